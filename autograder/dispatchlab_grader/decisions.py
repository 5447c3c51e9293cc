"""What an instructor decides about a student's attempts."""

from dispatchlab.errors import InputError
from dispatchlab_grader.gradebook.dates import Dates
from dispatchlab_grader.office import Office
from dispatchlab_grader.outputs.overview import Overview
from dispatchlab_grader.term.store import pair_key


def choose(office: Office, student: str, position: int) -> None:
    """Make one attempt count, whatever comes later."""
    theirs = [attempt for attempt in office.term.attempts.values() if student in attempt.students]
    if not 1 <= position <= len(theirs):
        raise InputError(f"{student} has no attempt {position}. They have {len(theirs)}.")
    chosen = theirs[position - 1]
    if not chosen.notebooks:
        raise InputError(f"Attempt {position} cannot be read. {' '.join(chosen.notes)}")
    entry = office.term.entry(student, chosen.assignment)
    entry.chosen = chosen.number
    entry.reviewed = sorted({*entry.reviewed, *(f"arrived {each.number}" for each in theirs)})
    office.term.entries[pair_key(student, chosen.assignment)] = entry


def follow_the_latest(office: Office, student: str, assignment: str) -> None:
    entry = office.term.entry(student, assignment)
    entry.chosen = None
    office.term.entries[pair_key(student, assignment)] = entry


def mark_as_reviewed(office: Office, student: str, assignment: str) -> None:
    """Settle the flags that the work has now. Any that comes later is a new one."""
    overview = Overview(office, office.gradebook.standings(student), Dates())
    if not (row := overview.rows.get((student, assignment))):
        raise InputError(f"{student} has handed in nothing for {assignment or 'no known lesson'}.")
    row.entry.reviewed += [flag.key for flag in row.flags]
    office.term.entries[pair_key(student, assignment)] = row.entry
