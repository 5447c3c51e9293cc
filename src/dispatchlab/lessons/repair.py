"""Turns a notebook as a learner left it into one that can be run and marked."""

from dispatchlab.lessons.assembly import Assembly, assemble
from dispatchlab.lessons.dependencies import move_helpers_up, skip_demonstrations
from dispatchlab.lessons.handout import Handout
from dispatchlab.transcript import JsonObject


def repair(notebook: JsonObject, handout: Handout) -> Assembly:
    """Assemble a notebook. Where only checks give marks, also order and trim it for them."""
    assembly = assemble(notebook, handout)
    if not handout.is_plain:
        move_helpers_up(assembly)
        skip_demonstrations(assembly)
    return assembly
