"""Takes into the term what a course of format 1 kept: a record for each student and lesson."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from dispatchlab.transcript import JsonObject
from dispatchlab_grader.gradebook.manual import remember_judged
from dispatchlab_grader.office import Office
from dispatchlab_grader.term.attempts import Attempt
from dispatchlab_grader.term.identity import Identity
from dispatchlab_grader.term.records import Mark, Record, Result
from dispatchlab_grader.term.store import pair_key

# The notes that tell of files which that format did not keep, and so cannot be made again.
_OF_OTHER_FILES = re.compile(r"versions were handed in|does not say whose|\.(ipynb|zip)\S*: ", re.I)


def migrate(office: Office) -> None:
    """Add the old records to the attempts that `submitted` has just been read into."""
    term, gradebook = office.term, office.gradebook
    stored = {(each["student"], each["lesson"]): each for each in _records(office.course.state)}
    work, standings = term.work(), gradebook.standings()
    for pair, old in stored.items():
        attempts = work.get(pair, [])
        if old["status"] == "unreadable" and all(attempt.notebooks for attempt in attempts):
            identity = Identity({"course": pair[0]})
            sender = office.reception.meet(identity, pair[0], term.next_number("batches"))
            number = term.next_number("attempts")
            term.save(
                Attempt(number, sender, [], pair[1], "an earlier download", notes=old["notes"])
            )
        elif old["status"] != "unreadable" and attempts:
            first = attempts[-1]
            first.notes += filter(_OF_OTHER_FILES.search, old["notes"])
            first.needs_a_look = old["status"] == "flagged" and bool(first.notes)
            first.is_migrated, first.can_be_late = True, first.time is not None
            term.save(first)
            entry = term.entry(*pair)
            result = Result([Mark(**mark) for mark in old["marks"]], old["answers"])
            remember_judged(entry, standings.get(pair, {}), Record(notebooks={pair[1]: result}), "")
            term.entries[pair_key(*pair)] = entry
    for (student, lesson), attempts in work.items():
        was_graded = office.course.config.folder_of("autograded", lesson, student).exists()
        if lesson and was_graded and (student, lesson) not in standings:
            # The instructor removed it from the gradebook, which leaves its folders behind.
            for attempt in attempts:
                term.disown(attempt, student)
    left = {student for student, _ in [*term.work(), *standings, *stored]}
    for student in {student for student, _ in work} - left:
        office.people.remove(student)
    office.reception.attribute()


def _records(state: Path) -> Iterator[JsonObject]:
    for path in sorted(state.glob("records/*/*.json")):
        try:
            yield json.loads(path.read_bytes())
        except ValueError:
            # That format too took a damaged record for none.
            continue
