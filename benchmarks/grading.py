"""Times the class grader against stock nbgrader on one simulated class.

python benchmarks/grading.py [stock] [scale]    with no argument, both
"""

import compileall
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from dispatchlab.lessons.material import ROOT

sys.path.insert(0, str(ROOT / "tests"))
from support.grades import marks

LESSON = "05_loop"


def timed(*arguments: object, folder: Path) -> tuple[float, float]:
    """Wall seconds, and the most megabytes that the command's own process held."""
    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", *map(str, arguments)]
    process = psutil.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.1)
    assert process.returncode == 0, command
    return time.perf_counter() - start, peak / 2**20


def prepared(folder: Path, name: str, students: int) -> Path:
    course = Path(shutil.copytree(folder / "blank", folder / name))
    options = ("--lesson", LESSON, "--students", students, "--tidy")
    timed("dispatchlab", "simulate-class", "submitted", *options, folder=course)
    return course


def ours(course: Path, students: int, *options: str) -> float:
    seconds, peak = timed(
        "dispatchlab", "grade", "submitted", "--course", ".", *options, folder=course
    )
    label = " ".join([f"{students} submissions", *options])
    print(f"{label}: {seconds:.1f} s, {seconds / students:.2f} s each, {peak:.0f} MB", flush=True)
    return seconds


def main(parts: list[str]) -> None:
    for package in ("src", "autograder"):
        compileall.compile_dir(ROOT / package, quiet=1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print(f"Making a course: {timed('dispatchlab', 'course', 'blank', folder=folder)[0]:.1f} s")
        times = [ours(course := prepared(folder, "first", 60), 60)]
        single = ours(prepared(folder, "single", 60), 60, "--jobs", "1")
        if "stock" in parts:
            stock, steps = prepared(folder, "stock", 60), []
            # A machine's speed drifts, so ours is timed before, between and after stock's steps.
            for step in ("autograde", "generate_feedback"):
                steps.append(timed("nbgrader", step, LESSON, folder=stock)[0])
                times.append(ours(prepared(folder, f"after-{step}", 60), 60))
            assert marks(stock) == marks(course)
            print(f"Stock: {steps[0]:.0f} s + {steps[1]:.0f} s, with the same marks in every cell")
            ratios = ", ".join(f"{sum(steps) / seconds:.1f}" for seconds in times)
            print(f"Ratio: {sum(steps) / statistics.median(times):.1f}, the median of {ratios}")
            print(f"With --jobs 1: {sum(steps) / single:.1f}", flush=True)
        if "scale" in parts:
            ours(prepared(folder, "large", 600), 600)


if __name__ == "__main__":
    main(sys.argv[1:] or ["stock", "scale"])
