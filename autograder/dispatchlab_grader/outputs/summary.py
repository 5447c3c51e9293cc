"""What a command says on the screen when it has brought a course up to date."""

import shlex
from collections import Counter

from dispatchlab_grader.outputs.overview import Overview
from dispatchlab_grader.outputs.queue import UNKNOWN_LESSON, questions

_MOST_ITEMS = 20


def print_summary(
    overview: Overview,
    reported: set[tuple[str, str]] | None,
    graded: set[int],
    written: list[str],
    warnings: list[str],
) -> None:
    course = overview.office.course
    rows = [
        row
        for row in overview.listed_rows
        if reported is None or (row.student, row.assignment) in reported
    ]
    if rows or reported is None:
        fresh = graded | overview.office.reception.new
        unchanged = sum(fresh.isdisjoint(a.number for a in row.attempts) for row in rows)
        counts = sorted(Counter(row.status for row in rows).items())
        statuses = ", ".join(f"{count} {status}" for status, count in counts) or "nothing to grade"
        handed = "1 submission" if len(rows) == 1 else f"{len(rows)} submissions"
        print(f"{handed} ({unchanged} unchanged): {statuses}.")
    for row in rows:
        if row.flags:
            name = overview.students[row.student].name
            who = f"{row.student} ({name})" if name else row.student
            print_line(
                f"  {who} {row.assignment or UNKNOWN_LESSON} is {row.status}: {row.notes[:400]}"
            )
    if waiting := sum(bool(row.waiting) and not row.is_excused for row in rows):
        print(f"{waiting} waiting for a manual mark in Formgrader.")
    asked = list(questions(overview))
    for item in asked[:_MOST_ITEMS]:
        title = item.title if item.title.endswith("?") else f"{item.title}."
        print_line(f"{item.student}: {title}" if item.student else f"{title} {item.text}")
        for words, command in item.remedies[:2]:
            whole = f": {command} --course {shlex.quote(str(course.folder))}" if command else "."
            print_line(f"  {words}{whole}")
    if len(asked) > _MOST_ITEMS:
        print(f"report.html lists {len(asked) - _MOST_ITEMS} more of these.")
    for warning in warnings:
        print_line(f"Warning: {warning}")
    feedback = course.config.directory.feedback_directory
    print(f"Wrote {', '.join(written)} and {feedback}/ in {course.folder}.")


def print_line(line: str) -> None:
    """Print text that students wrote, with nothing in it that a terminal would obey."""
    print("".join(letter if letter.isprintable() else " " for letter in line).rstrip())
