"""Fills in a Canvas gradebook export. Only the cells of our marks change."""

import re
from collections.abc import Collection

from dispatchlab_grader.intake.naming import names_found_in
from dispatchlab_grader.intake.sheets import Sheet
from dispatchlab_grader.outputs.overview import Overview
from dispatchlab_grader.outputs.tables import as_text, number
from dispatchlab_grader.outputs.uploads import left_out, rows_by_student, stated_points

EXCUSED = "EX"
_ASSIGNMENT_ID = re.compile(r"\s*[(（]\d+[)）]\s*$")


def fill_canvas(sheet: Sheet, overview: Overview) -> list[str]:
    """Put each lesson in the column that is named like it, or in a new one. Give the warnings."""
    lessons = sorted({row.assignment for row in overview.rows.values() if row.score is not None})
    warnings = list(left_out(sheet, overview, overview.max_scores))
    points = next((r for r in sheet.rows if r[0].strip().casefold() == "points possible"), None)
    students = list(rows_by_student(sheet, overview))
    for lesson in lessons:
        columns = _columns_for(lesson, sheet, overview.max_scores)
        if len(columns) > 1:
            titles = " and ".join(sheet.header[column] for column in columns)
            warnings.append(f"{lesson} was left out of {sheet.name}: it could be {titles}.")
            continue
        if not columns:
            warnings.append(f"{sheet.name} has no column for {lesson}, so Canvas will add one.")
            sheet.header.append(as_text(lesson))
            for row in sheet.rows:
                row.append("")
        column, most = (columns or [-1])[0], sum(overview.max_scores[lesson].values())
        if points and not columns:
            points[column] = number(most)
        elif points and stated_points(points[column]) not in (None, most):
            scale = f"out of {points[column]}, but its marks are out of {number(most)}"
            warnings.append(f"{sheet.name} has {lesson} {scale}.")
        for student, row in students:
            work, is_excused = (
                overview.rows.get((student, lesson)),
                overview.office.policy.is_excused,
            )
            if row[column].strip().upper() in (EXCUSED, "EXCUSED"):
                if not is_excused(student, lesson):
                    warnings.append(
                        f"{student} has EX for {lesson} at Canvas, but not in course.toml."
                    )
            elif is_excused(student, lesson):
                row[column] = EXCUSED
            elif work and work.score is not None and stated_points(row[column]) != work.score:
                row[column] = number(work.score)
    return warnings


def _columns_for(lesson: str, sheet: Sheet, assignments: Collection[str]) -> list[int]:
    titles = [_words(_ASSIGNMENT_ID.sub("", title)) for title in sheet.header]
    wanted, names = _words(lesson), set(map(_words, assignments))
    same = [n for n, title in enumerate(titles) if title.split() == wanted.split()]
    return same or [
        column
        for column, title in enumerate(titles)
        if _ASSIGNMENT_ID.search(sheet.header[column]) and names_found_in(title, names) == [wanted]
    ]


def _words(title: str) -> str:
    """Give one text for `02_topic`, `2. Topic` and `02Topic`."""
    words = re.findall(r"\d+|[^\W\d_]+", title.casefold())
    return " ".join(word.lstrip("0") or "0" for word in words) or title
