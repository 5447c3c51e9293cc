"""Keeps the term's students and the gradebook's in step, whichever of them was changed."""

from typing import Any

from nbgrader import api

from dispatchlab_grader.course.folder import Course
from dispatchlab_grader.gradebook.database import Gradebook
from dispatchlab_grader.gradebook.folders import set_aside
from dispatchlab_grader.gradebook.manual import remember_judged
from dispatchlab_grader.term.identity import Identity
from dispatchlab_grader.term.people import People
from dispatchlab_grader.term.records import Record
from dispatchlab_grader.term.store import Term, pair_key

_COLUMNS = (api.Student.id, api.Student.first_name, api.Student.last_name, api.Student.email)


def follow_the_gradebook(gradebook: Gradebook, term: Term, people: People) -> None:
    """Take in the students that were added through nbgrader, and drop what was removed there."""
    ids = gradebook.assignment_ids()
    intact = {name for name, known in term.gradebook_ids.items() if ids.get(name) == known}
    term.gradebook_ids.update(ids)
    recorded = {row[0]: row for row in gradebook.db.query(*_COLUMNS)}
    for student in people.students.values():
        if student.is_in_gradebook and student.id not in recorded:
            if intact:
                people.remove(student.id)
            else:
                student.is_in_gradebook = False
                people.students[student.id] = student
    for known, first, last, email in recorded.values():
        if known in term.merges:
            continue
        name = f"{first or ''} {last or ''}".strip()
        identity = Identity({"course": known}, name, first or "", last or "")
        identity.ids |= {"email": email} if email else {}
        if known not in people.students:
            people.add(identity)
        elif name and not people.students[known].name:
            people.learn(people.students[known], identity)
    submitted = gradebook.submitted()
    for (whose, assignment), attempts in term.work().items():
        is_stored = term.entry(whose, assignment).stored is not None
        if is_stored and (whose, assignment) not in submitted and whose not in term.merges.values():
            # With its assignment gone too, the gradebook is a new one, and is filled again.
            for attempt in attempts if assignment in intact else ():
                term.disown(attempt, whose)
            del term.entries[pair_key(whose, assignment)]


def write_students(gradebook: Gradebook, term: Term) -> None:
    """Give the gradebook everyone on the roster, and the names of those that it has."""
    db = gradebook.db
    recorded = {row[0]: row[1:] for row in db.query(*_COLUMNS)}
    wanted = [s for s in term.students.values() if s.is_listed or s.id in recorded]
    for student in wanted:
        first, last = student.first_name, student.last_name
        if not (first or last):
            first, _, last = student.name.rpartition(" ")
        theirs = recorded.get(student.id, (None, None, None))
        if not student.is_listed and any(theirs[:2]):
            first, last = theirs[:2]
        values = (first or None, last or None) if first or last else theirs[:2]
        values = (*values, student.email or theirs[2])
        fields = dict(zip(("first_name", "last_name", "email"), values, strict=True))
        if student.id not in recorded:
            db.add(api.Student(id=student.id, **fields))
        elif values != theirs:
            db.query(api.Student).filter_by(id=student.id).update(fields)
    db.commit()
    for student in (student for student in wanted if not student.is_in_gradebook):
        student.is_in_gradebook = True
        term.students[student.id] = student


def follow_the_attempts(course: Course, gradebook: Gradebook, term: Term) -> None:
    """Move or remove each submission whose work is now another student's, or nobody's."""
    work = term.work()
    for student, assignment in sorted(gradebook.submitted()):
        stored = term.entry(student, assignment).stored
        is_still_theirs = any(a.number == stored for a in work.get((student, assignment), ()))
        if student in term.merges or (stored is not None and not is_still_theirs):
            attempt = term.attempts.get(str(stored))
            heir = _final(student, term) if student in term.merges else ""
            heir = heir or (attempt.students[0] if attempt and attempt.students else "")
            is_left_with_work = any(a.notebooks for a in work.get((student, assignment), ()))
            if not is_left_with_work:
                _hand_on(course, gradebook, term, (student, assignment), heir)
    for student in term.merges:
        gradebook.db.query(api.Student).filter_by(id=student).delete()
        gradebook.db.commit()
        for assignment in gradebook.assignment_ids():
            set_aside(course, student, assignment, "autograded", "feedback")
            term.entries.pop(pair_key(student, assignment), None)
    term.merges.clear()
    term.commit()


def _final(student: str, term: Term) -> str:
    while student in term.merges:
        student = term.merges[student]
    return student


def _hand_on(
    course: Course, gradebook: Gradebook, term: Term, pair: tuple[str, str], heir: str
) -> None:
    """Give a submission's manual marks to the student whose work it is, and then remove it."""
    student, assignment = pair
    submission, old = gradebook.submission(*pair), term.entry(*pair)
    if heir:
        new, target = term.entry(heir, assignment), gradebook.submission(heir, assignment)
        for whose, entry in ((student, old), (heir, new)):
            standings = gradebook.standings(whose).get((whose, assignment), {})
            attempt = term.attempts.get(str(entry.stored))
            record = term.record_of(entry.stored) or Record()
            remember_judged(entry, standings, record, attempt.essence if attempt else "")
        new.judged, new.stored_as = old.judged | new.judged, ""
        new.chosen, new.stored = new.chosen or old.chosen, new.stored or old.stored
        new.notices += _copy_manual_marks(submission, target) if target else []
        term.entries[pair_key(heir, assignment)] = new
        term.commit()
    if heir and not target:
        gradebook.book.update_or_create_student(heir)
        submission.student_id = heir
        gradebook.db.commit()
    else:
        gradebook.book.remove_submission(assignment, student)
    set_aside(course, student, assignment, "submitted", "autograded", "feedback")
    term.entries.pop(pair_key(*pair), None)
    term.folders.pop(pair_key(*pair), None)
    term.commit()


def _copy_manual_marks(source: Any, target: Any) -> list[str]:
    """Fill in what only `source` was given by hand. Give a note of each mark that differs."""
    notices = []
    kinds = {"grades": ("manual_score", "extra_credit"), "comments": ("manual_comment",)}
    for kind, fields in kinds.items():
        theirs = {c.cell_id: c for notebook in target.notebooks for c in getattr(notebook, kind)}
        for cell in (c for notebook in source.notebooks for c in getattr(notebook, kind)):
            for name in fields:
                given, kept = getattr(cell, name), getattr(theirs[cell.cell_id], name)
                if kept is None:
                    setattr(theirs[cell.cell_id], name, given)
                elif given not in (None, kept):
                    under = f"Under the id {source.student_id}, {cell.name} was given {given!r}"
                    notices.append(f"{under}. {kept!r} was kept.")
    return notices
