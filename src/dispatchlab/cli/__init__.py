"""The `dispatchlab` command. Each subcommand imports what it needs when it runs."""

import errno
import importlib.metadata
import importlib.util
import io
import os
import sys
import sysconfig
from typing import Annotated, Any

import typer
import typer.core

from dispatchlab.errors import InputError

# The distribution dispatchlab-slim has only the commands for work.
HAS_COURSE = importlib.util.find_spec("dispatchlab.cli.learner") is not None
DISTRIBUTION = "dispatchlab" if HAS_COURSE else "dispatchlab-slim"
_AT_WORK = ("simulator", "logs", "evals")
_WITH_THE_COURSE = ("learner", "live", "instructor", "term", "website", *_AT_WORK, "authoring")


class _Commands(typer.core.TyperGroup):
    """The group of commands, whose help gives no type for a flag, since a flag takes no value."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        for command in (self, *self.commands.values()):
            for parameter in command.get_params(ctx):
                if getattr(parameter, "is_flag", False):
                    parameter.metavar = " "
        return super().parse_args(ctx, args)


app = typer.Typer(
    cls=_Commands,
    help="A course on building and testing the code around a tool-calling model."
    if HAS_COURSE
    else "Tools for testing the code around a tool-calling model.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in _WITH_THE_COURSE if HAS_COURSE else _AT_WORK:
    app.add_typer(importlib.import_module(f"{__name__}.{module}").app)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"dispatchlab {importlib.metadata.version(DISTRIBUTION)}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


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
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        advice = " Nothing was lost. Free some space, and run this again." if is_full else ""
        print(f"dispatchlab: {where}{error.strerror or error}.{advice}", file=sys.stderr)
        sys.exit(2)
