"""`dispatchlab eval`."""

import os
import signal
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dispatchlab.cli.progress import progress_bar
from dispatchlab.documents import write_atomically
from dispatchlab.errors import InputError

if TYPE_CHECKING:
    from dispatchlab.evals import Run
    from dispatchlab.evals.trials import Bot

app = typer.Typer()

KEY_VARIABLE = "DISPATCHLAB_API_KEY"
MAX_TRIALS = 50_000
ERRORS_IN_A_ROW = 5
BLOCKED, INTERRUPTED = 1, 130


@app.command("eval", rich_help_panel="At work")
def evaluate(
    cases: Annotated[
        Path | None, typer.Argument(help="YAML or JSON. Default: the course's.")
    ] = None,
    bot: Annotated[str, typer.Option(help="careful, hasty, flaky, or file.py:function.")] = "",
    url: Annotated[str, typer.Option(help=f"OpenAI-compatible. Key: ${KEY_VARIABLE}.")] = "",
    model: Annotated[str, typer.Option(help="The model to ask for at --url.")] = "",
    trials: Annotated[int, typer.Option(min=1, help="Trials of each case.")] = 1,
    seed: Annotated[int, typer.Option(help="For a simulated bot's flaws.")] = 0,
    baseline: Annotated[Path | None, typer.Option(help="An earlier run's JSON.")] = None,
    min_pass_rate: Annotated[float, typer.Option(min=0, max=1)] = 0.9,
    json_out: Annotated[Path, typer.Option("--json", help="The results.")] = Path("eval.json"),
    html_out: Annotated[Path, typer.Option("--html", help="The board.")] = Path("eval.html"),
    resume: Annotated[bool, typer.Option("--resume", help="Finish the run in --json.")] = False,
) -> None:
    """Run eval cases on a bot. Exits with 1 if the release rule blocks it."""
    from dispatchlab.evals import BOTS, Run, load_cases, release_blockers
    from dispatchlab.evals.live import find_bot, model_bot
    from dispatchlab.widgets.eval_board import EvalBoard

    if bool(bot) == bool(url) or bool(url) != bool(model):
        raise InputError("Give either --bot, or --url with --model.")
    name = model or (f"{bot} (simulated)" if bot in BOTS else bot)
    run = Run(name, load_cases(cases) if cases else load_cases(), trials, seed)
    if len(run.cases) * trials > MAX_TRIALS:
        raise InputError(f"One run may have at most {MAX_TRIALS:,} trials in all.")
    earlier = Run.load(baseline) if baseline else None
    if earlier and not any(case in earlier.cases for case in run.cases):
        raise InputError(f"{baseline} has none of these cases, so there is nothing to compare.")
    files = [path.resolve() for path in (cases, baseline, json_out, html_out) if path]
    if len(set(files)) < len(files):
        raise InputError("The cases, --baseline, --json and --html must be different files.")
    if resume:
        saved = Run.load(json_out)
        if (saved.name, saved.cases, saved.seed) != (
            name,
            run.cases,
            seed,
        ) or saved.trials > trials:
            raise InputError(f"{json_out} is a run with another bot, cases, seed or more trials.")
        run.results = saved.results
    player = model_bot(url, model, os.environ.get(KEY_VARIABLE, "")) if url else find_bot(bot)

    finished = _play(run, player, json_out)
    board = EvalBoard([earlier, run] if earlier else [run], min_pass_rate)
    write_atomically(html_out, board.page())
    print(f"{board.text()}\nWrote {json_out} and {html_out}.")
    if not finished:
        print("Interrupted. Add --resume to go on from here.")
        raise typer.Exit(INTERRUPTED)
    raise typer.Exit(BLOCKED if release_blockers(run, earlier, min_pass_rate) else 0)


def _play(run: "Run", bot: "Bot", path: Path) -> bool:
    """Saves as it goes, so that even a kill keeps nearly all. Returns False if interrupted."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    next_save, errors = 0.0, 0
    try:
        with progress_bar("Trials", len(run.cases) * run.trials) as show:
            for result in run.play(bot):
                show(len(run.results))
                if (started := time.monotonic()) >= next_save:
                    run.save(path)
                    next_save = started + 20 * (time.monotonic() - started)
                errors = errors + 1 if result.verdict.error else 0
                if errors == ERRORS_IN_A_ROW:
                    break
    except KeyboardInterrupt:
        return False
    except NotImplementedError as error:
        raise InputError("The bot raised NotImplementedError.") from error
    finally:
        run.save(path)
    return True
