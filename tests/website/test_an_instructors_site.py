"""The site of one course: what it holds, and what becomes of stored work when it changes."""

import io
import json
import re
import shutil
import zipfile

import pytest
from playwright.sync_api import expect

from dispatchlab.lessons.catalogue import installed_lessons
from dispatchlab.lessons.material import ROOT
from support import plain_courses as plain
from support.commands import dispatchlab
from support.grades import grade, nbgrader
from support.notebooks import answered, files_in, write
from support.website import PREFIX, broken_links, hosted, printed

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("one-course")]

LESSON = "clips/clips.ipynb"
DROPPED = "set 1/problem 1.ipynb"
SEED = "seed-5f1c9a"
ANSWER = 'def shorten(text, limit):\n    return text if len(text) <= limit else text[: limit - 3] + "." * 3'
DATA = {
    "prices.json": '{"lace": 1.0,  "id": 12345678901234567890}',
    "log.jsonl": '{"a": 1}\n{"a": 2}\n',
}
# An answer that changes what an earlier cell made is as secret as one that defines a name.
SECRET_CELLS = """
```{code-cell} ipython3
:given: notes

notes = []
```

```{code-cell} ipython3
:answer: noted

### BEGIN SOLUTION
notes.append("the-secret-" + "answer")
### END SOLUTION
```

```{code-cell} ipython3
:points: 1
:test: was-noted

assert notes
### BEGIN HIDDEN TESTS
assert "a-hidden-test"
### END HIDDEN TESTS
```

```{code-cell} ipython3
print("So far:", notes)
```
"""


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """A course with one of our lessons, two of its own, a plain assignment and a student."""
    root = tmp_path_factory.mktemp("taught")
    course, site = root / "course", root / "www" / PREFIX
    dispatchlab("course", course, "--lessons", "2", "--seed", SEED, "--solutions")
    for name in ("clips", "a_twin"):
        dispatchlab("new", name, "--course", course)
    for name, text in DATA.items():
        (course / "lessons" / "clips" / name).write_text(text)
    # Its exercise has the same id as the other lesson's, and another rule.
    for path in (course / "lessons" / "a_twin").rglob("*.*"):
        path.write_text(path.read_text().replace("...", "~~~"))
    with open(course / "lessons" / "a_twin" / "a_twin.md", "a") as text:
        text.write(
            f'{SECRET_CELLS}\n![One](<img/mon été.png>) <img src="img/mon été.png" alt="Two">\n'
        )
    write(
        course / "lessons" / "a_twin" / "img" / "mon été.png",
        (ROOT / "docs/images/stepper.png").read_bytes(),
    )
    dispatchlab("build", "--course", course)
    cells = [plain.locked("uses", "import pandas"), plain.function("double", "x", "2 * x")]
    plain.save(course / "source" / "set 1" / "problem 1.ipynb", [*cells, plain.graded("t", 1, "assert double(1) == 2")])  # fmt: skip
    nbgrader(course, "generate_assignment", "set 1")
    write(root / "in" / "zqstudent.ipynb", answered(only=["find_calls"]))
    grade(root / "in", course)
    said = dispatchlab("site", site, "--course", course)
    return course, site, said


def everything_in(site):
    for name, content in files_in(site).items():
        yield str(name), content
        if name.name.startswith("dispatchlab-") and name.suffix == ".whl":
            with zipfile.ZipFile(io.BytesIO(content)) as wheel:
                yield from ((inside, wheel.read(inside)) for inside in wheel.namelist())


def test_it_holds_the_released_lessons_and_nothing_private(taught):
    course, site, said = taught
    lessons = {"02_dispatch", "a_twin", "clips", "set 1"}
    assert {path.parent.name for path in site.glob("files/*/*.ipynb")} == lessons
    assert {path.parent.name for path in site.glob("lessons/*/*.html")} == lessons
    assert broken_links(site) == []
    assert re.findall("Warning: (.*?),", said) == ["set 1 imports pandas"]

    private = [
        SEED, "zqstudent", "the-secret-", "a-hidden-test", "find_calls, hidden", "### BEGIN SOLUTION",
        "return text[: limit - 3]", "2 * x\\n", "Teaching notes", str(course),
    ]  # fmt: skip
    held = dict(everything_in(site))
    assert [(n, p) for n, content in held.items() for p in private if p.encode() in content] == []
    others = set(installed_lessons()) - lessons
    assert [name for name in held if any(other in name for other in others)] == []
    assert [name for name in held if "/solutions/" in name and name.endswith((".md", ".ipynb"))] == []  # fmt: skip
    assert "So far: []" in (site / "lessons" / "a_twin" / "a_twin.html").read_text()


def test_work_is_kept_when_one_lesson_changes_and_another_is_dropped(taught, visit, tmp_path):
    course, site, _ = taught
    with hosted(site.parents[1]) as url:
        lite = visit(url)
        lite.open_for_typing(DROPPED)
        lite.type_over("def double", "def double(x): return x + x")
        lite.until_saved()
        lite.command("application:close-all")
        lite.open(LESSON)
        lite.run("import pytest")
        lite.run("def shorten", ANSWER)
        expect(lite.run('check("shorten"')).to_contain_text("✓ shorten")
        lite.page.evaluate("void (testKernel = jupyterapp.shell.currentWidget.sessionContext.session.kernel)")  # fmt: skip
        reading = (
            f"import json; print(json.dumps({{name: open(name).read() for name in {list(DATA)}}}))"
        )
        solution, data = map(printed, lite.execute("import dispatchlab; dispatchlab.solution('shorten')", reading))  # fmt: skip
        assert "without its solutions" in solution
        assert json.loads(data) == DATA
        astray = "import os; os.chdir('/'); dispatchlab.lessons.catalogue.lesson_here.cache_clear(); hint('shorten')"
        assert "a_twin and clips each have an exercise" in printed(lite.execute(astray)[0])
        lite.until_saved()

        edit(course / "lessons" / "clips" / "clips.md", "Start with a guess.", "Begin with a bet.")
        for step in ("source", "release"):
            shutil.rmtree(course / step / "set 1")
        dispatchlab("build", "clips", "--course", course)
        dispatchlab("site", site, "--course", course)
        lite.page.reload()
        expect(lite.page.get_by_text("Your lessons are up to date")).to_be_visible()
        lite.until_it_holds(ANSWER)
        text = "\n".join(lite.sources())
        assert ("Begin with a bet." in text, "Start with a guess." in text) == (True, False)

        bundle = lite.hand_in("s2", tmp_path)
    with zipfile.ZipFile(bundle) as archive:
        assert [name for name in archive.namelist() if "/" in name and "backups" not in name] == [LESSON, DROPPED]  # fmt: skip
    row = grade(tmp_path, course)["s2"]
    assert (row["assignment"], float(row["score"])) == ("clips", 2)
