from random import Random
from typing import Any

from dispatchlab.checking import Exercise, attempt, word
from dispatchlab.sim.journal import Entry, Journal

exercise = Exercise(
    hints=[
        "First list the phases of the entries that count: this fixture's, with status 200.",
        "Then ask whether there is a 2 anywhere after the first 1. There may be no 1 at all.",
    ],
    why="Filtering first leaves a short list of ones and twos. A count of that list says nothing, "
    "and nor does a set: the question is whether a result came back after the calls went out.",
    finished=[Journal.assert_workflow_completed],
)


def _judge(answer: Any, rng: Random, rows: str, expected: bool, advice: str) -> None:
    """A row is a phase. `o` marks another fixture's, `!` a failure and `-` no fixture at all."""
    name, journal = word(rng), Journal()
    for row in rows.split():
        if row == "-":
            journal.add(Entry("chat", {}, 404), 0)
            continue
        fixture = f"{name}-{word(rng)}" if "o" in row else name
        status = rng.choice([400, 429, 500]) if "!" in row else 200
        journal.add(Entry("chat", {}, status, fixture, int(row[0])), 0)
    shown = [(entry.fixture, entry.phase, entry.status) for entry in journal]
    given = f"The name was {name!r}. As (fixture, phase, status), the journal held {shown}."
    attempt(given, answer, journal, name).equals(expected, advice)


@exercise.rule(
    "Phase 1 and then phase 2 gives True",
    cases=["1 2", "1 1 2", "1 2 1", "2 1 2", "1 2 1 2", "1o - 1 2o - 2 1o", "1 2! 2", "1! 1 2 2!"],
)
def completed(answer: Any, rng: Random, rows: str) -> None:
    _judge(answer, rng, rows, True, "One such pair is enough, whatever else is in the journal.")


@exercise.rule("A missing phase gives False", cases=["1 1", "1", "2 2", "2", ""])
def missing(answer: Any, rng: Random, rows: str) -> None:
    _judge(answer, rng, rows, False, "Do you look for each of the two phases?")


@exercise.rule("The order matters", cases=["2 1", "2 2 1 1", "1o 2 1", "1! 2 1"])
def order(answer: Any, rng: Random, rows: str) -> None:
    _judge(answer, rng, rows, False, "No phase 2 that counts comes after a phase 1 that counts.")


@exercise.rule("Only that fixture counts", cases=["1o 2o", "1 2o", "1o 2"])
def other_fixtures(answer: Any, rng: Random, rows: str) -> None:
    _judge(answer, rng, rows, False, "Do you compare the whole name, for both phases?")


@exercise.rule("Only status 200 counts", cases=["1 2!", "1! 2"])
def failures(answer: Any, rng: Random, rows: str) -> None:
    _judge(answer, rng, rows, False, "Do you look at the status, for both phases?")
