"""What needs the instructor, each item with the way to settle it."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from dispatchlab_grader.course.policy import POLICY_FILE
from dispatchlab_grader.outputs.overview import Overview
from dispatchlab_grader.outputs.rows import Row

UNKNOWN_LESSON = "unknown"


@dataclass
class Item:
    """One matter for the instructor.

    Attributes:
        remedies: Each a few words and a command, which lacks only its `--course`. The command is
            empty where the words say what to do.
    """

    title: str
    text: str
    remedies: list[tuple[str, str]] = field(default_factory=list)
    student: str = ""


def questions(overview: Overview) -> Iterator[Item]:
    """Give the items about who is who."""
    term, policy = overview.office.term, overview.office.unknown_in_policy
    held = defaultdict(list)
    for attempt in term.attempts.values():
        held[attempt.sender].append(attempt.assignment or "an unreadable file")
    asked = [(key, s) for key, s in term.senders.items() if s.is_open and s.question]
    if sum(len(sender.candidates) == 1 for _, sender in asked) > 1:
        text = "Several of the questions below have one student of the same name."
        yield Item("Names", text, [("If each is that student", _command("settle", "--by-name"))])
    for key, sender in asked:
        settle, what = ("settle", sender.number), ", ".join(dict.fromkeys(held[key]))
        remedies = [(f"If it is {c}", _command(*settle, "--student", c)) for c in sender.candidates]
        remedies += [
            ("To give it to any student, or a new one", _command(*settle, "--student", "ID")),
            ("To leave it out", _command(*settle, "--discard")),
        ]
        text = f"{sender.question} It holds {what}, not yet graded." if what else sender.question
        yield Item(f"Question {sender.number}: whose is {sender.label}?", text, remedies)
    for student in overview.students.values() if overview.office.people.has_roster else ():
        if not student.is_listed:
            remedies = [
                ("If they are another student", _command("roster", "--same", student.id, "ID")),
                ("If they belong in the class, import a roster that has them", ""),
                ("To remove them and their marks", _command("roster", "--remove", student.id)),
            ]
            yield Item("Not on the roster", "", remedies, student.id)
    for typed in policy:
        text = "No student has this id. Once there is a roster, `grade` refuses that."
        yield Item(
            f"{POLICY_FILE}: students.{typed}",
            text,
            [("Correct it or take it out, unless they are yet to hand in", "")],
        )


def matters_of_marks(overview: Overview) -> Iterator[Item]:
    """Give the items about work, the unreadable first and those that only wait for a mark last."""
    rows = sorted(overview.rows.values(), key=lambda row: (row.score is not None, not row.flags))
    waiting = defaultdict(list)
    for row in rows:
        if row.flags and not row.is_excused:
            title = f"{row.assignment or 'A file of no known lesson'} is {row.status}"
            text = " ".join(flag.text for flag in row.flags)
            yield Item(title, text, list(_remedies(row)), row.student)
        if row.waiting and not row.is_excused:
            waiting[row.assignment].append(row.student)
    for assignment, students in sorted(waiting.items()):
        where = f"Open Nbgrader > Formgrader > Manual Grading > {assignment}, and afterwards"
        title = f"{assignment}: {len(students)} waiting for a manual mark"
        yield Item(title, ", ".join(sorted(students)), [(where, _command("grade"))])


def _remedies(row: Row) -> Iterator[tuple[str, str]]:
    reviewed = _command("attempts", row.student, "--reviewed", row.assignment or UNKNOWN_LESSON)
    if row.score is None:
        yield "Grade a sound copy when it comes, or else to count it as missing", reviewed
        return
    if any(flag.key.startswith("manual") for flag in row.flags):
        yield "Change the mark in Formgrader > Manual Grading if it no longer fits", ""
    if len(row.attempts) > 1:
        yield "To see and choose among the attempts", _command("attempts", row.student)
    yield "When you have looked, and the mark is to stand", reviewed


def _command(*words: object) -> str:
    return shlex.join(["dispatchlab", *map(str, words)])
