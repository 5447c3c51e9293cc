"""What the sheets for Canvas and for Moodle share: whose each row is, and what to warn of."""

import re
from collections.abc import Collection, Iterator

from dispatchlab_grader.intake.sheets import Sheet
from dispatchlab_grader.outputs.overview import Overview
from dispatchlab_grader.outputs.tables import as_csv
from dispatchlab_grader.term.matching import matches_of


def rows_by_student(sheet: Sheet, overview: Overview) -> Iterator[tuple[str, list[str]]]:
    """Give each row of a sheet whose student is known."""
    office = overview.office
    for row, identity in sheet.people:
        sender = office.term.senders.get(identity.key)
        students = sender.students if sender else matches_of(identity, office.people).sure
        if len(students) == 1:
            yield next(iter(students)), row


def left_out(sheet: Sheet, overview: Overview, lessons: Collection[str]) -> Iterator[str]:
    """Warn of the work for these lessons that gets no mark in the sheet, or not all of it."""
    listed = {student for student, _ in rows_by_student(sheet, overview)}
    for row in (row for row in overview.listed_rows if row.assignment in (*lessons, "")):
        if row.student not in listed:
            yield f"{row.student} handed in work, but matches no row of {sheet.name}."
        elif row.score is None and not row.is_excused:
            yield f"{row.student} has no mark in {sheet.name}, because the work was unreadable."
        elif row.waiting and not row.is_excused:
            yield f"{sheet.name} counts the manual marks still to give in {row.assignment} as 0."


def stated_points(cell: str) -> float | None:
    found = re.fullmatch(r"\s*(\d+)(?:[.,](\d+))?\s*", cell)
    return float(f"{found[1]}.{found[2] or 0}") if found else None


def to_upload(sheet: Sheet) -> str:
    return "\ufeff" + as_csv([sheet.header, *sheet.rows])
