"""Commands for those who write lessons."""

import importlib.util
from typing import Annotated

import typer

from dispatchlab.errors import InputError

app = typer.Typer()


@app.command(rich_help_panel="Authors")
def build(
    lessons: Annotated[list[str] | None, typer.Argument(help="The default is all.")] = None,
) -> None:
    """Rebuild the solved and the learner's notebooks from their MyST sources."""
    from dispatchlab.lessons import build as builder

    if not builder.sources():
        raise InputError("This command works in a checkout of the repository.")
    if importlib.util.find_spec("jupytext") is None:
        raise InputError("This command needs the dev tools. Run it as: python3 run.py build")
    for lesson in lessons or builder.sources():
        builder.build(lesson)
        print(f"Built {lesson}")
    builder.build_index()
