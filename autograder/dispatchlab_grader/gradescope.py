"""Makes a Gradescope autograder zip, and is what its `run_autograder` runs."""

import asyncio
import io
import json
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import dispatchlab
import dispatchlab_grader
from dispatchlab.documents import write_atomically
from dispatchlab.lessons.catalogue import installed_lessons
from dispatchlab.lessons.folder import visible_files
from dispatchlab.lessons.handout import Handout
from dispatchlab.lessons.material import ROOT, learner_copy, lesson_names
from dispatchlab.running import sandbox
from dispatchlab.running.launcher import launching
from dispatchlab.transcript import JsonObject
from dispatchlab_grader.course.assignments import ASSIGNMENT, Assignment
from dispatchlab_grader.grader import Grader
from dispatchlab_grader.intake.files import list_files
from dispatchlab_grader.intake.sorting import Sorter
from dispatchlab_grader.intake.submissions import Handouts
from dispatchlab_grader.term.identity import Identity
from dispatchlab_grader.term.records import Mark

_SCRIPTS = Path(__file__).with_name("gradescope_files")


def write_autograder(assignment: Assignment, handouts: Handouts, out: Path) -> None:
    """Write the zip for one assignment. It carries this package, since that is on no index."""
    pins = (ROOT / "requirements.txt").read_text(encoding="utf-8").replace("-e .\n", "")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "assignment.json", ASSIGNMENT.dump_json(_with_files_in(Path(), assignment))
        )
        archive.writestr("requirements.txt", pins)
        archive.writestr("others.json", json.dumps(_others(assignment, handouts)))
        for script in ("setup.sh", "run_autograder"):
            entry = zipfile.ZipInfo(script)
            entry.external_attr = 0o100755 << 16
            archive.writestr(entry, (_SCRIPTS / script).read_bytes())
        for name, path in (assignment.files | assignment.editable_files).items():
            archive.writestr(f"files/{name}", path.read_bytes())
        for name, path in _library(assignment).items():
            archive.writestr(f"lib/{name}", path.read_bytes())
    write_atomically(out, packed.getvalue())


def _others(assignment: Assignment, handouts: Handouts) -> JsonObject:
    """Give the notebooks that a student might hand in by mistake, or along with this one."""
    everything = {name: {name: learner_copy(name)} for name in lesson_names()}
    for name, notebooks in handouts.items():
        everything[name] = {stem: handout.notebook for stem, handout in notebooks.items()}
    return {name: notebooks for name, notebooks in everything.items() if name != assignment.name}


def _library(assignment: Assignment) -> dict[str, Path]:
    """List our two packages, with those of our lessons whose checks the assignment uses."""
    files: dict[str, Path] = {}
    for package in (dispatchlab, dispatchlab_grader):
        folder = Path(str(package.__file__)).parent
        own = (pair for pair in visible_files(folder).items() if not pair[0].startswith("_course/"))
        files |= {f"{folder.name}/{name}": path for name, path in own}
    used = {e for notebook in assignment.notebooks.values() for e in notebook.handout.exercise_ids}
    for lesson in installed_lessons().values():
        if used.intersection(lesson.exercise_ids):
            needed = lesson.checks_files() | {lesson.text_file.name: lesson.text_file}
            home = f"dispatchlab/_course/solutions/{lesson.name}"
            files |= {f"{home}/{name}": path for name, path in needed.items()}
    return files


def _with_files_in(folder: Path, assignment: Assignment) -> Assignment:
    return replace(
        assignment,
        files={name: folder / name for name in assignment.files},
        editable_files={name: folder / name for name in assignment.editable_files},
    )


def results_for(root: Path) -> JsonObject:
    """Grade the submission in a Gradescope container's `/autograder`."""
    described = root / "source" / "assignment.json"
    assignment = _with_files_in(
        root / "source" / "files", ASSIGNMENT.validate_json(described.read_bytes())
    )
    handouts = {name: notebook.handout for name, notebook in assignment.notebooks.items()}
    others = json.loads((root / "source" / "others.json").read_bytes())
    known = {name: {s: Handout(n) for s, n in each.items()} for name, each in others.items()}
    sorter = Sorter(known | {assignment.name: handouts}, is_known=bool)
    found = sorter.sort_one_persons(list_files(root / "submission"), Identity({"id": "student"}))
    notes = [n for each in found if each.assignment in (assignment.name, "") for n in each.notes]
    ours = [each for each in found if each.assignment == assignment.name and each.notebooks]
    if not ours:
        notes += [f"{each.label} is {each.assignment}." for each in found if each.notebooks]
        cause = " ".join(notes) or "No file was handed in."
        return {"score": 0, "output": f"Nothing could be graded. {cause}", "tests": []}
    chosen = max(reversed(ours), key=lambda each: each.time.timestamp() if each.time else 0)
    if len(ours) > 1:
        notes.append(f"{len(ours)} versions were handed in, and {chosen.label} was graded.")
    with launching([root / "submission", root / "results", described]) as launcher:
        launcher.warm_up(list(handouts.values()))
        record = asyncio.run(Grader(assignment, launcher).grade(chosen)).record
    # Only instructors see a script's own output, and a flag may quote a hidden test.
    print("\n".join(record.flags))
    tests = [
        _test(mark, f"{name}: " if len(handouts) > 1 else "")
        for name, result in record.notebooks.items()
        for mark in result.marks
        if mark.score is not None
    ]
    return {
        "score": sum(test["score"] for test in tests),
        "output": "\n".join([*notes, *record.repairs]),
        "stdout_visibility": "hidden",
        "output_format": "text",
        "test_output_format": "text",
        "tests": tests,
    }


def _test(mark: Mark, prefix: str) -> JsonObject:
    reasons = "\n\n".join(f"{breach['title']}\n{breach['message']}" for breach in mark.breaches)
    return {
        "name": prefix + mark.cell,
        "score": mark.score,
        "max_score": mark.max_score,
        "status": "passed" if mark.score == mark.max_score else "failed",
        "output": reasons if mark.is_attempted else "Not attempted.",
        "visibility": "visible",
    }


if __name__ == "__main__":
    if gaps := sandbox.gaps():
        print(f"Warning: here a submission could {' and '.join(gaps)}.", file=sys.stderr)
    folder = Path(sys.argv[1])
    write_atomically(folder / "results" / "results.json", json.dumps(results_for(folder), indent=1))
