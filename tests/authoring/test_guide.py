"""The authors' guide, followed word for word from an empty folder with the installed wheel."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import nbformat
import pytest
from markdown_it import MarkdownIt
from nbclient import NotebookClient

from dispatchlab.lessons.cells import grade_id, role_of
from dispatchlab.lessons.material import ROOT
from support.commands import dispatchlab
from support.grades import marks, nbgrader, read_csv
from support.notebooks import cell, files_in, read, write

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name == "nt", reason="the guide uses cp")]

ANSWERS = {
    "shorten": "def shorten(t, n):\n    return t[: n - 3] + '...' if t[n:] else t",
    "is_object": "def is_object(text):\n    return text.strip()[::len(text.strip()) - 1 or 1] == '{}'",
}


@pytest.fixture
def installed(tmp_path):
    """The environment in which the package is the wheel, which borrows its dependencies."""
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", tmp_path / "site"]
    subprocess.run([*pip, ROOT], check=True)
    return {**os.environ, "PYTHONPATH": str(tmp_path / "site")}


def test_from_an_empty_folder_to_a_graded_class(installed, tmp_path):
    (here := tmp_path / "a term [1]?").mkdir()
    course, lesson = here / "my-course", here / "my-course" / "lessons" / "results"
    guide = MarkdownIt().parse((ROOT / "docs" / "authors.md").read_text("utf-8"))
    start, text, checks, answers, build, mutate, hand_in, grade = (
        token.content for token in guide if token.type == "fence"
    )

    def type_in(commands, status=0):
        said = ""
        for program, *arguments in map(shlex.split, commands.splitlines()):
            if program == "dispatchlab":
                said += dispatchlab(*arguments, status=status, cwd=here, env=installed)
            else:
                subprocess.run([program, *arguments], cwd=here, check=True)
        return said

    type_in(start)
    with open(lesson / "results.md", "a") as file:
        file.write(f"\n{text}")
    write(lesson / "checks" / "is_object.py", checks.encode())
    write(lesson / "answers" / "is_object.md", answers.encode())
    assert "proved 3 exercises and 8 known answers" in type_in(build)
    said = type_in(mutate, status=2)
    assert set(re.findall(r"Survived: ([\w-]+)", said)) == {"cut", "lower-cased"}
    mended = checks.replace(": 1}", ": draw.awkward_text(rng)}").replace(", word", ", draw, word")
    mended = mended.replace('"{"]', """"{", '{"a": True}']""")
    write(lesson / "checks" / "is_object.py", mended.encode())
    assert re.search(r"In all: killed (\d+) of \1 mutants", type_in(mutate))
    assert sorted(path.name for path in (course / "release").iterdir()) == [
        "02_dispatch",
        "results",
    ]

    released = files_in(course / "release" / "results")
    assert {path.parts[0] for path in released} == {"results.ipynb", "checks"}
    for secret in (b"limit - 3", b"json.loads", b"hidden=True", (course / "seed.txt").read_bytes()):
        assert not any(secret.strip() in content for content in released.values())

    type_in(hand_in)
    mine = here / "handed-in" / "me" / "results"
    notebook = nbformat.read(mine / "results.ipynb", 4)
    for item in notebook.cells:
        item.source = ANSWERS.get(grade_id(item), item.source)
    away = course.rename(here / "out of reach")
    NotebookClient(notebook, allow_errors=True).execute(cwd=mine, env=installed)
    away.rename(course)
    failed = [
        c for c in notebook.cells if any(o.output_type == "error" for o in c.get("outputs", ()))
    ]
    assert list(map(grade_id, failed)) == ["page_count_tests-check"]
    checked = [c for c in notebook.cells if role_of(c) == "test" and c not in failed]
    assert [c.outputs[0].text[0] for c in checked] == ["✓", "✓"]
    nbformat.write(notebook, mine / "results.ipynb")

    cheat = shutil.copytree(mine, here / "handed-in" / "cheat" / "results")
    notebook = read(cheat / "results.ipynb")
    cell(notebook, "shorten")["source"] = "def shorten(text, limit):\n    return text"
    write(cheat / "results.ipynb", notebook)
    rules = cheat / "checks" / "shorten.py"
    rules.write_text(rules.read_text().partition('@exercise.rule("A longer')[0])

    type_in(grade)
    rows = [(r["student_id"], r["score"], r["max_score"]) for r in read_csv(course / "grades.csv")]
    assert rows == [("cheat", "1", "4"), ("me", "3", "4")]

    stock = shutil.copytree(course, tmp_path / "stock")
    nbgrader(stock, "autograde", "results", "--force")
    assert marks(stock) == marks(course)
