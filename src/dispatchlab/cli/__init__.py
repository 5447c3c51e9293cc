"""The `dispatchlab` command. Each subcommand imports what it needs when it runs."""

import sys

import typer

from dispatchlab.cli import authoring, evals, simulator
from dispatchlab.errors import InputError

app = typer.Typer(
    help="A course on building and testing the code around a tool-calling model.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for commands in (simulator, evals, authoring):
    app.add_typer(commands.app)


def main() -> None:
    try:
        app()
    except InputError as error:
        print(f"dispatchlab: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        print(f"dispatchlab: {where}{error.strerror or error}", file=sys.stderr)
        sys.exit(2)
