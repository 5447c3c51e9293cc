"""Remembers which answer each manual mark was given to, so that a change under it is seen."""

import hashlib
from collections.abc import Iterator, Mapping

from dispatchlab_grader.gradebook.database import Standing
from dispatchlab_grader.term.attempts import Entry
from dispatchlab_grader.term.records import Record, Result


def remember_judged(
    entry: Entry, standings: Mapping[str, Standing], record: Record, essence: str
) -> None:
    """Tie each mark that was given since we last looked to its answer in `record`."""
    for key, _, given, answer in _given_by_hand(standings, record, essence):
        if key not in entry.judged or entry.judged[key][0] != given:
            entry.judged[key] = given, answer


def outdated_marks(
    entry: Entry, standings: Mapping[str, Standing], record: Record, essence: str
) -> Iterator[tuple[str, str]]:
    """Give each cell whose manual mark was for another answer, and a hash of the present one."""
    for key, cell, given, answer in _given_by_hand(standings, record, essence):
        was_given, was_answer = entry.judged.get(key, ("", ""))
        if was_given == given and was_answer != answer:
            yield cell, answer


def _given_by_hand(
    standings: Mapping[str, Standing], record: Record, essence: str
) -> Iterator[tuple[str, str, str, str]]:
    for notebook, standing in standings.items():
        result = record.notebooks.get(notebook, Result())
        for cell, given in standing.by_hand.items():
            answer = _what_is_judged(cell, result, essence)
            yield f"{notebook}/{cell}", cell, _hash(given), _hash(answer)


def _what_is_judged(cell: str, result: Result, essence: str) -> object:
    mark = next((mark for mark in result.marks if mark.cell == cell), None)
    if mark is None:
        return result.answers.get(cell, "").strip()
    if mark.is_attempted and mark.exercise not in result.answers:
        # A task has no answer of its own, and judges all of the work.
        return essence
    # The same answer may now pass, since a helper in another cell has changed.
    return result.answers.get(mark.exercise, "").strip(), mark.score == mark.max_score


def _hash(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]
