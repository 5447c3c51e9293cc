"""Has a released Dispatch Lab write what its users would have stored, and packs all of it.

    git worktree add /tmp/release COMMIT
    PYTHONPATH=/tmp/release/src:/tmp/release/autograder:tests \
        python tests/released/write_archive.py tests/released/COMMIT.tar.xz
"""

import contextlib
import json
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from nbgrader.api import Gradebook

from dispatchlab.agent import run_loop
from dispatchlab.lessons.material import ROOT, lesson_path
from dispatchlab.shop import Shop
from dispatchlab.sim import Recorder, Simulator, call
from dispatchlab.transcript import Transcript
from support import surface
from support.commands import dispatchlab
from support.notebooks import answered, cell, code, insert, read, write


def a_learners_files():
    dispatchlab("init", "work")
    notebook = answered(only=["find_calls", "dispatch", "dispatch_tests"])
    cell(notebook, "run_call")["source"] = "def run_call(call, registry):\n    return None"
    write(lesson_path(Path("work"), "02_dispatch"), insert(notebook, "dispatch", code("mine = 1")))
    Path("status.txt").write_text(dispatchlab("status", "work"), encoding="utf-8")
    dispatchlab("export", "work", "--student", "bundled", "--out", "bundled.dispatchlab.zip")


def a_graded_course():
    course = Path("course")
    dispatchlab("course", course, "--seed", "private")
    source = read(path := lesson_path(course / "source", "02_dispatch"))
    cell(source, "find_calls-check")["metadata"]["nbgrader"]["points"] = 3
    source["cells"][0]["source"] = "".join(source["cells"][0]["source"]) + "\n\nDue on Friday."
    write(path, source)
    with open(course / "nbgrader_config.py", "a") as config:
        config.write("c.LateSubmissionPlugin.penalty_method = 'zero'\n")
    dispatchlab("simulate-class", "handed-in", "--students", 13)
    shutil.copy("bundled.dispatchlab.zip", "handed-in")
    write(lesson_path(Path("handed-in/writer"), "12_capstone"), answered("12_capstone"))
    write(Path("handed-in/twice/full.ipynb"), answered())
    write(Path("handed-in/twice/start.ipynb"), answered(only=["find_calls"]))
    write(Path("handed-in/twice/notes.txt"), b"Mine.")
    late = write(lesson_path(Path("handed-in/late"), "02_dispatch"), answered())
    late.with_name("timestamp.txt").write_text("2026-03-02 12:00:00.000000 UTC")
    dispatchlab("grade", "handed-in", "--course", course)
    with Gradebook("sqlite:///course/gradebook.db", "dispatchlab") as book:
        book.update_or_create_assignment("02_dispatch", duedate="2026-03-01 12:00 UTC")
        written = ("release_note", "12_capstone", "12_capstone", "writer")
        book.find_grade(*written).manual_score = 1.5
        book.find_comment(*written).manual_comment = "Clear, but *short*."
        book.find_grade("dispatch-calls", "02_dispatch", "02_dispatch", "bundled").manual_score = 1
        book.db.commit()
    dispatchlab("grade", "handed-in", "--course", course)


def files_from_work():
    script = [call("look_up_order", {"order_id": "1042"}), "It has shipped."]
    recorder, transcript = Recorder(Simulator(script)), Transcript()
    question = [{"role": "user", "content": "Where is 1042?"}]
    run_loop(Simulator().openai(http_client=recorder.http_client()), list(question), Shop().tools)
    recorder.save("recording.json")
    with transcript.recording():
        run_loop(Simulator(script).openai(), list(question), Shop().tools)
    write(Path("transcript.json"), transcript.to_dict())
    dispatchlab("eval", "--bot", "careful")
    Path("eval.html").unlink()
    shutil.copy(ROOT / "src" / "dispatchlab" / "evals" / "cases.yaml", ".")
    guide = (ROOT / "docs" / "fixtures.md").read_text(encoding="utf-8")
    Path("fixtures.yaml").write_text(guide.split("```yaml\n")[1].split("```")[0], encoding="utf-8")


def the_public_surface():
    modules = surface.modules_in((ROOT / "docs" / "reference.md").read_text(encoding="utf-8"))
    described = {"modules": modules, "functions": surface.functions(modules)}
    Path("surface.json").write_text(json.dumps(described | {"commands": surface.commands()}))


if __name__ == "__main__":
    with (
        tarfile.open(sys.argv[1], "w:xz") as archive,
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
    ):
        for step in (a_learners_files, a_graded_course, files_from_work, the_public_surface):
            step()
        archive.add(".")
