"""Makes a Gradescope autograder zip, and is what its `run_autograder` runs."""

import asyncio
import io
import json
import sys
import zipfile
from pathlib import Path

import dispatchlab
import dispatchlab_grader
from dispatchlab.documents import write_atomically
from dispatchlab.errors import InputError
from dispatchlab.exercises import suggestion
from dispatchlab.lessons.material import ROOT
from dispatchlab.lessons.reading import parse_notebook
from dispatchlab.transcript import JsonObject
from dispatchlab_grader.course import Course
from dispatchlab_grader.intake import Intake, list_files
from dispatchlab_grader.kernels import limits, sandbox
from dispatchlab_grader.kernels.launcher import launching
from dispatchlab_grader.marking import Lesson, Mark, mark

_SCRIPTS = Path(__file__).with_name("gradescope_files")


def write_autograder(course: Course, name: str, out: Path) -> None:
    """The zip carries this package, since it is on no index."""
    if name not in course.lessons():
        raise InputError(f"The course has no lesson {name!r}.{suggestion(name, course.lessons())}")
    lesson = {"name": name, "source": course.source(name), "release": course.release(name)}
    pins = (ROOT / "requirements.txt").read_text(encoding="utf-8").replace("-e .\n", "")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("lesson.json", json.dumps({"lesson": lesson, "seed": course.seed}))
        archive.writestr("requirements.txt", pins)
        for script in ("setup.sh", "run_autograder"):
            entry = zipfile.ZipInfo(script)
            entry.external_attr = 0o100755 << 16
            archive.writestr(entry, (_SCRIPTS / script).read_bytes())
        for package in (dispatchlab, dispatchlab_grader):
            folder = Path(str(package.__file__)).parent
            for path in sorted(folder.rglob("*")):
                inside = path.relative_to(folder.parent)
                if path.is_file() and not {"__pycache__", "_course"} & set(inside.parts):
                    archive.writestr(f"lib/{inside.as_posix()}", path.read_bytes())
    write_atomically(out, packed.getvalue())


def results_for(root: Path) -> JsonObject:
    settings = json.loads((root / "source" / "lesson.json").read_bytes())
    lesson = Lesson(**settings["lesson"])
    files = list_files(root / "submission")
    found = Intake(files, {lesson.name: lesson.release}, student="student").submissions()
    if not found or found[0].problem:
        cause = found[0].problem if found else "No file was handed in."
        return {"score": 0, "output": f"Nothing could be graded. {cause}", "tests": []}
    private = [root / "submission", root / "results", root / "source" / "lesson.json"]
    with launching(lesson.exercises, lesson.imports, private) as launcher:
        notebook = parse_notebook(found[0].read())
        marked = asyncio.run(
            mark(notebook, lesson, launcher, settings["seed"], limits.CELL_SECONDS)
        )
    return {
        "score": sum(result.score or 0 for result in marked.marks),
        "output": "\n".join([*marked.flags, *found[0].notes, *marked.repairs]),
        "output_format": "text",
        "test_output_format": "text",
        "tests": [_test(result) for result in marked.marks if result.score is not None],
    }


def _test(result: Mark) -> JsonObject:
    reasons = "\n\n".join(f"{breach['title']}\n{breach['message']}" for breach in result.breaches)
    return {
        "name": result.cell,
        "score": result.score,
        "max_score": result.max_score,
        "status": "passed" if result.score == result.max_score else "failed",
        "output": reasons if result.is_attempted else "Not attempted.",
        "visibility": "visible",
    }


if __name__ == "__main__":
    if gaps := sandbox.gaps():
        print(f"Warning: here a submission could {' and '.join(gaps)}.", file=sys.stderr)
    folder = Path(sys.argv[1])
    write_atomically(folder / "results" / "results.json", json.dumps(results_for(folder), indent=1))
