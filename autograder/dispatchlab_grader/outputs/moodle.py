"""Fills in a Moodle grading worksheet, and packs the feedback as Moodle takes it."""

import io
import re
import zipfile
from collections import Counter

from dispatchlab_grader.intake.naming import names_found_in
from dispatchlab_grader.intake.sheets import Sheet
from dispatchlab_grader.outputs.feedback import pages_of
from dispatchlab_grader.outputs.overview import Overview
from dispatchlab_grader.outputs.rows import Row
from dispatchlab_grader.outputs.tables import as_text, number
from dispatchlab_grader.outputs.uploads import left_out, rows_by_student, stated_points
from dispatchlab_grader.term.identity import name_key
from dispatchlab_grader.term.store import SavedSheet

_NO = ("no", "nein", "non")


def lessons_of(sheet: Sheet, saved: SavedSheet, overview: Overview) -> list[str]:
    """Tell which lessons a worksheet is for, since it does not say. Empty if nothing tells."""
    if stated := saved.stated or names_found_in(sheet.name, overview.max_scores):
        return sorted(stated)
    term = overview.office.term
    participants = {(i.ids["moodle"], name_key(i.name)) for _, i in sheet.people}
    sent = set()
    for attempt in (attempt for attempt in term.attempts.values() if attempt.notebooks):
        sender = term.senders[attempt.sender].identity if attempt.sender in term.senders else None
        if sender and (sender.ids.get("moodle"), name_key(sender.name)) in participants:
            sent.add((attempt.sender, attempt.assignment))
    senders, times = len({sender for sender, _ in sent}), Counter(name for _, name in sent)
    # One student's wrong file must not add a lesson to everyone's mark.
    usual = {name for name, count in times.items() if 2 * count >= senders}
    with_work = {assignment for _, assignment in overview.rows} - {""}
    only_one = with_work if len(with_work) == 1 else set()
    return sorted(usual & {*saved.came_with} or usual or saved.came_with or only_one)


def fill_moodle(sheet: Sheet, lessons: list[str], overview: Overview) -> list[str]:
    """Give each student the sum of their marks for these lessons. Give the warnings."""
    warnings = list(left_out(sheet, overview, lessons))
    ours = sum(sum(overview.max_scores[lesson].values()) for lesson in lessons)
    if len(lessons) > 1:
        added = " and ".join(lessons)
        warnings.append(f"{sheet.name} gets the sum of {added}. --moodle-lessons changes that.")
    grade, comments = sheet.column("grade") or 0, sheet.column("comments")
    for student, row in rows_by_student(sheet, overview):
        work = _work(student, lessons, overview)
        if group := _other_group(sheet.cell(row, "group"), work, overview):
            again = "Grade that download again with this worksheet."
            warnings.append(f"{student} has the mark of {group}, but is in another group. {again}")
        if not work or any(each.score is None for each in work):
            continue
        if any(each.is_excused for each in work) or sheet.cell(row, "changeable").lower() in _NO:
            warnings.append(f"{student} has no mark in {sheet.name}: it is excused, or locked.")
            continue
        score, stated = sum(each.score or 0 for each in work), sheet.cell(row, "maximum")
        if stated_points(row[grade]) != score:
            row[grade] = number(score)
        if comments is not None:
            row[comments] = _comment(row[comments], work, overview)
        if (most := stated_points(stated)) not in (None, ours):
            scale = f"out of {stated}, but its marks are out of {number(ours)}"
            warnings.append(f"{sheet.name} has {' and '.join(lessons)} {scale}.")
        if most is not None and score > most:
            above = f"{number(score)}, above Moodle's maximum of {stated}"
            warnings.append(f"{student} has {above}. Moodle will not take that.")
    return warnings


def feedback_zip(sheet: Sheet, lessons: list[str], overview: Overview) -> bytes:
    """Pack the pages under the names that "Upload multiple feedback files" knows students by."""
    packed = io.BytesIO()
    participants = {id(row): identity for row, identity in sheet.people}
    with zipfile.ZipFile(packed, "w") as archive:
        for student, row in rows_by_student(sheet, overview):
            identity = participants[id(row)]
            name = re.sub(r'[_/\\:*?"<>|&\x00-\x1f]', " ", identity.name).strip(" .")
            prefix = f"{name or 'Participant'}_{identity.first_id}_assignsubmission_file_"
            for work in _work(student, lessons, overview):
                for notebook, path in pages_of(overview, work).items():
                    stem = "-".join(dict.fromkeys([work.assignment, notebook]))
                    entry = zipfile.ZipInfo(f"{prefix}{stem}.html")
                    archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _other_group(stated: str, work: list[Row], overview: Overview) -> str:
    """Give the group that handed in a student's work, if their row puts them in another."""
    term = overview.office.term
    keys = (row.counts.sender for row in work if row.counts and row.counts.sender in term.senders)
    names = (term.senders[key].identity.name for key in keys)
    others = (n for n in names if name_key(n) in term.groups and name_key(n) != name_key(stated))
    return next(others, "") if stated else ""


def _work(student: str, lessons: list[str], overview: Overview) -> list[Row]:
    return [overview.rows[student, name] for name in lessons if (student, name) in overview.rows]


def _comment(old: str, work: list[Row], overview: Overview) -> str:
    """Bring our earlier comment up to date, and keep all that the teacher wrote."""
    new = "; ".join(f"{w.assignment}: {number(w.score)} of {number(w.max_score)}" for w in work)
    one = rf"(?:{'|'.join(map(re.escape, overview.max_scores))}): [\d.]+ of \d+(?:\.\d+)?"
    if not old.strip():
        return as_text(new)
    return re.sub(rf"{one}(?:; {one})*", lambda _: new, old, count=1)
