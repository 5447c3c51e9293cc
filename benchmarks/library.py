"""Times the import, the checks, the stepper, the simulator and evals. Run it on an idle machine."""

import compileall
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from dispatchlab import agent
from dispatchlab.checking import SuiteExercise
from dispatchlab.lessons.catalogue import find_exercise
from dispatchlab.lessons.material import ROOT
from dispatchlab.shop import Shop
from dispatchlab.sim import Simulator, call
from dispatchlab.transcript import Transcript
from dispatchlab.widgets.stepper import Stepper

sys.path.insert(0, str(ROOT / "tests"))
from support import wire
from support.answers import evaluate, exercises, solution_source


def milliseconds(job: Callable[[], object], times: int = 5) -> float:
    """The median, after one run to warm up."""
    taken = []
    for _ in range(times + 1):
        start = time.perf_counter()
        job()
        taken.append(1000 * (time.perf_counter() - start))
    return median(taken[1:])


def python(*arguments: str, folder: str | None = None) -> Callable[[], object]:
    return lambda: subprocess.run([sys.executable, *arguments], capture_output=True, cwd=folder)


def imports() -> None:
    for statement in ("pass", "import dispatchlab", "from dispatchlab import check, hint"):
        print(f"python -c {statement!r}: {milliseconds(python('-c', statement)):.0f} ms")


def checks() -> None:
    taken: dict[bool, dict[str, float]] = {False: {}, True: {}}
    for lesson, name in exercises():
        exercise, answer = find_exercise(name), evaluate(lesson, name, solution_source(name))
        whole = milliseconds(lambda e=exercise, a=answer: e.grade(a, "visible"), 3)
        taken[isinstance(exercise, SuiteExercise)][name] = whole
    for is_suite, times in taken.items():
        slowest = max(times, key=times.__getitem__)
        print(
            f"{len(times)} {'test-writing' if is_suite else 'code'} checks: median "
            f"{median(times.values()):.0f} ms, slowest {times[slowest]:.0f} ms ({slowest})"
        )


def stepper() -> None:
    client = Simulator([*[call("look_up_order", {"order_id": "1042"})] * 249, "Done."]).openai()
    with Transcript().recording() as transcript:
        agent.run_loop(client, [wire.USER], Shop().tools, 250)
    view = Stepper(transcript)
    click = view.controls()[0].children[1].click
    taken = []
    for _ in view.transcript.steps[1:]:
        start = time.perf_counter()
        click()
        taken.append(1000 * (time.perf_counter() - start))
    print(
        f"A click in {len(taken) + 1} steps: median {median(taken):.1f}, worst {max(taken):.1f} ms"
    )


def simulator() -> None:
    for path in (wire.CHAT, wire.RESPONSES, wire.MESSAGES):
        figures = []
        for size in (10, 200, 1000, 2000):
            ids = [f"c{n}" for n in range(size // 2 - 1)]
            rounds = [m for i in ids for m in wire.asks(path, i) + wire.answers(path, i)]
            raw = json.dumps(wire.request(path, [wire.USER, *rounds, wire.USER])).encode()
            fake = Simulator.from_fixtures(
                {"match": {"userMessage": "where"}, "response": {"content": "Hi"}}
            )
            assert fake.handle(path, raw).status == 200
            figures.append(
                f"{size}: {milliseconds(lambda f=fake, p=path, r=raw: f.handle(p, r), 31):.2f}"
            )
        print(f"{path}, ms by messages: {', '.join(figures)}")


def evals() -> None:
    for trials in (91, 910):
        with tempfile.TemporaryDirectory() as folder:
            command = python(
                "-m", "dispatchlab", "eval", "--bot", "flaky", f"--trials={trials}", folder=folder
            )
            seconds = milliseconds(command, 1) / 1000
            size = Path(folder, "eval.html").stat().st_size // 1000
        print(f"dispatchlab eval, {11 * trials:,} trials: {seconds:.1f} s, board {size} kB")


if __name__ == "__main__":
    compileall.compile_dir(ROOT / "src", quiet=1)
    for part in (imports, checks, stepper, simulator, evals):
        part()
