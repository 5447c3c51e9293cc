"""The command that builds a static site."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command(rich_help_panel="Instructors")
def site(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder, or a site made before.")],
    course: Annotated[
        Path | None, typer.Option(help="Hold only this course's released lessons.")
    ] = None,
) -> None:
    """Build a static site on which the lessons run in a browser, with no server and no install."""
    from dispatchlab.website.building import build_site

    build_site(folder, course, lambda stage: print(stage, flush=True))
    print(
        f"Wrote {folder}. To try it, run this and open http://localhost:8000\n"
        f"  python3 -m http.server --bind 127.0.0.1 --directory {shlex.quote(str(folder))}"
    )
