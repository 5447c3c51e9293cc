"""`dispatchlab eval`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

import typer

from dispatchlab.errors import InputError

if TYPE_CHECKING:
    from dispatchlab.evals import Run
    from dispatchlab.evals.judges import Judge

app = typer.Typer()

KEY_VARIABLE = "DISPATCHLAB_API_KEY"
JUDGE_KEY_VARIABLE = "DISPATCHLAB_JUDGE_API_KEY"
MAX_TRIALS = 50_000
SECONDS_FOR_IMPORTS = 5


@app.command("eval", rich_help_panel="At work")
def evaluate(
    cases: Annotated[
        Path | None, typer.Argument(help="YAML or JSON. Default: the course's.")
    ] = None,
    bot: Annotated[str, typer.Option(help="careful, hasty, flaky, or file.py:function.")] = "",
    url: Annotated[str, typer.Option(help=f"OpenAI-compatible. Key: ${KEY_VARIABLE}.")] = "",
    model: Annotated[str, typer.Option(help="The model to ask for at --url.")] = "",
    world: Annotated[str, typer.Option(help="file.py:function. Default: the shop.")] = "",
    judge: Annotated[str, typer.Option(help="file.py:function, for the cases' questions.")] = "",
    judge_url: Annotated[str, typer.Option(help=f"Or a model. Key: ${JUDGE_KEY_VARIABLE}.")] = "",
    judge_model: Annotated[str, typer.Option(help="The model to ask for at --judge-url.")] = "",
    trials: Annotated[int, typer.Option(min=1, help="Trials of each case.")] = 1,
    concurrency: Annotated[int, typer.Option(min=1, help="The most trials to play at once.")] = 1,
    timeout: Annotated[float, typer.Option(help="The seconds that each trial may take.")] = 600,
    seed: Annotated[int, typer.Option(help="For a simulated bot's flaws.")] = 0,
    baseline: Annotated[Path | None, typer.Option(help="An earlier run's JSON.")] = None,
    min_pass_rate: Annotated[float, typer.Option(min=0, max=1, help="Below it, blocked.")] = 0.9,
    json_out: Annotated[Path, typer.Option("--json", help="The results.")] = Path("eval.json"),
    html_out: Annotated[Path, typer.Option("--html", help="The board.")] = Path("eval.html"),
    junit: Annotated[Path | None, typer.Option(help="Also write JUnit XML, for CI.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Finish the run in --json.")] = False,
) -> None:
    """Run eval cases on a bot. Exits with 1 if the release rule blocks it."""
    from dispatchlab.cli.eval_run import EvalRun, Outputs, exiting_after
    from dispatchlab.evals import Run, defaults
    from dispatchlab.evals.case_files import read_cases
    from dispatchlab.evals.judges import require_judge
    from dispatchlab.evals.live import model_bot
    from dispatchlab.evals.loading import file_of, find_bot, find_world, is_simulated, try_world
    from dispatchlab.evals.workers import Workers

    if bool(bot) == bool(url) or bool(url) != bool(model):
        raise InputError("Give either --bot, or --url with --model.")
    if world and not cases:
        raise InputError(
            "The course's cases are for its shop. Give a file of cases for your world."
        )
    workers = Workers(concurrency, timeout)
    # Resolved now, because a user's code may change the working directory.
    outputs = Outputs(json_out.absolute(), html_out.absolute(), junit and junit.absolute())
    outputs.require_apart_from([cases, baseline, *map(file_of, (bot, world, judge))])
    cases = cases or defaults.cases_file()

    maker = find_world(world) if world else None
    with exiting_after(timeout + SECONDS_FOR_IMPORTS, f"{world} did not make a world in time."):
        sample = try_world(maker, world) if maker else defaults.world()
    name = model or (f"{bot} (simulated)" if is_simulated(bot) else bot)
    run = Run(
        name, read_cases(cases, sample), trials, seed, world=world, judge=judge or judge_model
    )
    if len(run.cases) * trials > MAX_TRIALS:
        raise InputError(f"One run may have at most {MAX_TRIALS:,} trials in all.")
    referee = _judge(judge, judge_url, judge_model, url)
    try:
        require_judge(run.cases, referee)
    except InputError as error:
        raise InputError(
            f"{cases}: {error} Give --judge, or --judge-url and --judge-model."
        ) from None
    earlier = _baseline(baseline, run) if baseline else None
    if resume:
        _take_up(outputs.json, run)
    player = model_bot(url, model, os.environ.get(KEY_VARIABLE, "")) if url else find_bot(bot)

    results = run.play(player, world=maker, judge=referee, workers=workers)
    raise typer.Exit(EvalRun(run, earlier, min_pass_rate, outputs).finish(results, workers))


def _judge(function: str, url: str, model: str, bots_url: str) -> "Judge | None":
    from dispatchlab.evals.live import model_judge
    from dispatchlab.evals.loading import find_judge

    if (function and url) or bool(url) != bool(model):
        raise InputError("Give either --judge, or --judge-url with --judge-model.")
    if not url:
        return find_judge(function) if function else None
    # The key for the bot's provider must not go to another.
    is_one_provider = not bots_url or urlsplit(bots_url)[:2] == urlsplit(url)[:2]
    shared_key = os.environ.get(KEY_VARIABLE, "") if is_one_provider else ""
    return model_judge(url, model, os.environ.get(JUDGE_KEY_VARIABLE, shared_key))


def _baseline(path: Path, run: "Run") -> "Run":
    from dispatchlab.evals import Run

    earlier = Run.load(path)
    graded = earlier.rates()
    shared = {case.name: case for case in earlier.cases if case.name in graded}
    if not any(shared.get(case.name) == case for case in run.cases):
        raise InputError(f"{path} has graded none of these cases, so there is nothing to compare.")
    return earlier


def _take_up(path: Path, run: "Run") -> None:
    """Give a run the results that an earlier try at it saved."""
    from dispatchlab.evals import Run

    saved = Run.load(path)
    parts = {"bot": "name", "cases": "cases", "seed": "seed", "world": "world", "judge": "judge"}
    for label, part in parts.items():
        if getattr(saved, part) != getattr(run, part):
            raise InputError(f"{path} cannot be resumed, because this differs: the {label}.")
    if saved.trials > run.trials:
        raise InputError(f"{path} cannot be resumed, because it has more trials.")
    run.results = saved.results
    kept = sum(result.verdict.is_decided for result in saved.results)
    print(f"Resuming. Trials kept from the bot as it was then: {kept:,}.")
