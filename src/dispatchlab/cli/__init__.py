"""The `dispatchlab` command. Each subcommand imports what it needs when it runs."""

import io
import os
import sys
import sysconfig

import typer

from dispatchlab.cli import authoring, evals, instructor, learner, simulator
from dispatchlab.errors import InputError

app = typer.Typer(
    help="A course on building and testing the code around a tool-calling model.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for commands in (learner, instructor, simulator, evals, authoring):
    app.add_typer(commands.app)


def main() -> None:
    # A terminal or pipe with a narrow encoding must not fail on a tick or an accent.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    # nbgrader runs `alembic`, and notebooks run `dispatchlab`, though no environment is activated.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    try:
        app(prog_name="dispatchlab")
    except InputError as error:
        print(f"dispatchlab: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        print(f"dispatchlab: {where}{error.strerror or error}", file=sys.stderr)
        sys.exit(2)
