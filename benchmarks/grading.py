"""Times the class grader on simulated classes.

    python benchmarks/grading.py [release] [stock] [term] [copies]    with no argument, all

release    against the released commit, in turns
stock      against stock nbgrader
term       one late submission, in a course of 60 students and in one of 600
copies     planted copies, in a class of 60 and in one of 600
"""

import compileall
import contextlib
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from dispatchlab.lessons.material import ROOT, learner_copy

sys.path.insert(0, str(ROOT / "tests"))
from support.answers import handout_of, known_answers, solution_source
from support.copies import disguised
from support.grades import marks, read_csv
from support.notebooks import cell, write

LESSON = "05_loop"
TERM = ("01_registry", "03_tool_tests", "02_dispatch")
RELEASE = "d633f53"
SEED = "benchmark"
Env = dict[str, str] | None


def timed(*arguments: object, folder: Path, env: Env = None) -> tuple[float, float, float]:
    """Run a module. Give the seconds, and the most megabytes that it held, alone and in all."""
    command = [sys.executable, "-m", *map(str, arguments)]
    os.sync()
    start, own, family = time.perf_counter(), 0, 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen(command, cwd=folder, env=env, **quiet)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            own = max(own, process.memory_info().rss)
            members = [process, *process.children(recursive=True)]
            family = max(family, sum(member.memory_info().rss for member in members))
        # Each look takes processor time from what is being timed.
        with contextlib.suppress(psutil.TimeoutExpired):
            process.wait(0.5)
    assert process.returncode == 0, command
    return time.perf_counter() - start, own / 2**20, family / 2**20


def simulated(folder: Path, lesson: str, students: int, seed: int = 0) -> Path:
    work = folder / f"{lesson}-{students}-{seed}"
    if not work.exists():
        options = ("--lesson", lesson, "--students", students, "--seed", seed, "--tidy")
        timed("dispatchlab", "simulate-class", work, *options, folder=folder)
    return work


def copy_of(course: Path) -> Path:
    return Path(shutil.copytree(course, tempfile.mkdtemp(dir=course.parent), dirs_exist_ok=True))


def grade(label: str, work: Path, course: Path, *options: str, env: Env = None) -> float:
    command = ("dispatchlab", "grade", work, "--course", ".", *options)
    seconds, own, family = timed(*command, folder=course, env=env)
    print(f"{label}: {seconds:.1f} s, {own:.0f} MB, {family:.0f} MB with kernels", flush=True)
    return seconds


def against_the_release(folder: Path, blank: Path) -> None:
    (old := folder / "release").mkdir()
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    subprocess.run(["tar", "x"], input=archive, cwd=old, check=True)
    compileall.compile_dir(old, quiet=1)
    env = {**os.environ, "PYTHONPATH": f"{old / 'src'}{os.pathsep}{old / 'autograder'}"}
    timed("dispatchlab", "course", "old", "--seed", SEED, folder=folder, env=env)
    work, versions = (
        simulated(folder, LESSON, 60),
        {RELEASE: (folder / "old", env), "Today": (blank, None)},
    )
    times, found = {name: [] for name in versions}, []
    # Each goes first as often as the other, since the machine drifts.
    for name in [RELEASE, "Today", "Today", RELEASE] * 4:
        course, environment = versions[name]
        times[name].append(grade(name, work, graded := copy_of(course), env=environment))
        found.append(marks(graded))
    assert all(each == found[0] for each in found)
    for name, seconds in times.items():
        spread = f"{min(seconds):.1f} to {max(seconds):.1f}"
        print(f"{name}: median {statistics.median(seconds):.1f} s, from {spread}")


def against_stock(folder: Path, blank: Path) -> None:
    work, stock, steps = simulated(folder, LESSON, 60), copy_of(blank), []
    shutil.copytree(work, stock / "submitted")
    times = [grade("Ours", work, course := copy_of(blank))]
    single = grade("Ours, with --jobs 1", work, copy_of(blank), "--jobs", "1")
    # A machine's speed drifts, so ours is timed before, between and after stock's steps.
    for step in ("autograde", "generate_feedback"):
        steps.append(timed("nbgrader", step, LESSON, folder=stock)[0])
        times.append(grade("Ours", work, copy_of(blank)))
    assert marks(stock) == marks(course)
    print(f"Stock: {steps[0]:.0f} s + {steps[1]:.0f} s, with the same marks in every cell")
    print(
        f"Ratio: {sum(steps) / statistics.median(times):.1f}; {sum(steps) / single:.1f} with 1 job"
    )


def one_late_submission(folder: Path, blank: Path) -> None:
    courses, times = {60: copy_of(blank), 600: copy_of(blank)}, {60: [], 600: []}
    for students, course in courses.items():
        dates = "".join(f"lessons.{lesson}.due = 2026-02-01\n" for lesson in TERM)
        (course / "course.toml").write_text(f"late.percent_per_day = 10\n{dates}")
        for lesson in TERM:
            grade(f"{students} of {lesson}", simulated(folder, lesson, students), course)
    for turn in range(1, 6):
        late = simulated(folder, TERM[-1], 1, seed=turn)
        notebook = next(late.rglob("*.ipynb"))
        notebook.write_text(notebook.read_text().replace("# simulated", f"# {turn}, simulated"))
        notebook.with_name("timestamp.txt").write_text(f"2026-02-1{turn} 12:00")
        for students, course in courses.items():
            times[students].append(grade(f"One late among {students}", late, course))
    small, large = map(statistics.median, times.values())
    print(f"Medians: {small:.1f} s and {large:.1f} s, which is {large / small:.2f} times as long")


def class_with_copies(work: Path, students: int) -> set[tuple[str, str]]:
    """Write a class in which every tenth student copies, and give each with the one they copied."""
    rng, exercises = random.Random(students), handout_of(LESSON).exercise_ids
    rights = {e: [a.source for a in known_answers(LESSON, e) if not a.breaks] for e in exercises}
    originals = {"(solutions)": {exercise: solution_source(exercise) for exercise in exercises}}
    planted = set()
    for number in range(1, students + 1):
        student = f"simulated-{number:03}"
        if number % 10:
            # There are few known answers, so a statement of their own sets each student apart.
            answers = {e: f"{rng.choice(rights[e])}\nmine = {number}" for e in exercises}
            originals[student] = answers
        else:
            other = "(solutions)" if number % 30 == 0 else f"simulated-{number - 5:03}"
            answers = {exercise: disguised(text) for exercise, text in originals[other].items()}
            planted.add((student, other))
        notebook = learner_copy(LESSON)
        for exercise, text in answers.items():
            cell(notebook, exercise)["source"] = text
        write(work / student / f"{LESSON}.ipynb", notebook)
    return planted


def planted_copies(folder: Path, blank: Path) -> None:
    times = []
    for students in (60, 600):
        planted = class_with_copies(work := folder / f"copies-{students}", students)
        times.append(grade(f"{students} students", work, course := copy_of(blank)))
        rows = read_csv(course / "similarity.csv")
        named = {frozenset((row["student_id"], row["other"])) for row in rows}
        found = named & set(map(frozenset, planted))
        print(f"Found {len(found)} of {len(planted)} copies, and named {len(named - found)} others")
    print(f"600 took {times[1] / times[0]:.1f} times as long as 60")


PARTS = {
    "release": against_the_release,
    "stock": against_stock,
    "term": one_late_submission,
    "copies": planted_copies,
}

if __name__ == "__main__":
    for package in ("src", "autograder", "solutions"):
        compileall.compile_dir(ROOT / package, quiet=1)
    with tempfile.TemporaryDirectory() as name:
        making = timed("dispatchlab", "course", "blank", "--seed", SEED, folder=Path(name))
        print(f"Making a course: {making[0]:.1f} s")
        for part in sys.argv[1:] or PARTS:
            PARTS[part](Path(name), Path(name, "blank"))
