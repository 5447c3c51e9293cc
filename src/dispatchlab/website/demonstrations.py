"""The outputs that a lesson's reading page may show, none of which gives an answer away."""

import asyncio
from pathlib import Path

from dispatchlab.lessons.cells import is_code, is_tagged_to_skip, role_of, source_of
from dispatchlab.lessons.handout import Handout
from dispatchlab.lessons.names import names_in
from dispatchlab.running.conditions import Conditions, Desk
from dispatchlab.running.jobs import Job
from dispatchlab.running.launcher import launching
from dispatchlab.running.runner import Runner
from dispatchlab.transcript import JsonObject

Outputs = dict[str, list[JsonObject]]
"""The outputs of a notebook's cells, by each cell's code. A cell that was edited finds none."""

_EXERCISES = ("answer", "written", "test")
_SECONDS = 120


def as_saved(solved: JsonObject) -> Outputs:
    """Choose from the outputs of one of our own solved notebooks.

    Of a cell that draws on an answer, only a conversation is kept. It shows what the exercise's
    text asks for, and none of the code.
    """
    dependent = draws_on_an_answer(solved)
    outputs: Outputs = {}
    for cell in filter(is_code, solved["cells"]):
        if role_of(cell) not in _EXERCISES:
            is_free = source_of(cell) not in dependent
            kept = [each for each in cell["outputs"] if is_free or _is_a_conversation(each)]
            # The same code in two places, such as `replay()`, shows two different things.
            outputs[source_of(cell)] = [] if source_of(cell) in outputs else kept
    return outputs


def by_running(released: JsonObject, name: str, files: dict[str, Path]) -> Outputs:
    """Run an instructor's lesson as it was released, so that nothing secret can come out of it."""
    cells = [cell for cell in released["cells"] if is_code(cell) and not is_tagged_to_skip(cell)]
    dependent = draws_on_an_answer(released)
    jobs = [Job(source_of(cell)) for cell in cells if source_of(cell) not in dependent]
    exercises = Handout(released).exercise_ids
    conditions = Conditions(Desk(name, files), exercises, cell_seconds=_SECONDS)
    with launching() as launcher:
        asyncio.run(Runner(launcher, conditions).run(jobs))
    # A warning names the temporary folder in which the cell ran.
    return {
        job.source: [output for output in job.outputs if output.get("name") != "stderr"]
        for job in jobs
        if not job.error
    }


def draws_on_an_answer(notebook: JsonObject) -> set[str]:
    """Give the code of the exercises' cells, and of each cell that uses what one of them made."""
    dependent: set[str] = set()
    # `replay` shows the latest check.
    made = {"replay"}
    for cell in filter(is_code, notebook["cells"]):
        names = names_in(source_of(cell))
        if role_of(cell) in _EXERCISES or names.needed & made:
            dependent.add(source_of(cell))
            made |= names.bound
        else:
            made -= names.bound - {"replay"}
    return dependent


def _is_a_conversation(output: JsonObject) -> bool:
    html = "".join(output.get("data", {}).get("text/html", ""))
    return 'class="dl-row"' in html and "<table" not in html
