"""A mistake in a lesson is reported with its file and line, and nothing is released."""

import re

import pytest

from dispatchlab.authoring.known_answers import read_known_answers
from dispatchlab.authoring.new_lesson import write_new_lesson
from dispatchlab.authoring.review import leaks_in, mistakes_in
from dispatchlab.authoring.text import read_text
from dispatchlab.errors import LessonError
from support.commands import dispatchlab
from support.grades import grade
from support.notebooks import files_in
from support.plain_courses import hand_in

TEXT, CHECKS, ANSWERS = "mine.md", "checks/shorten.py", "answers/shorten.md"


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), "utf-8")


def line_named(said, folder):
    """The text of the line at which the first mistake points."""
    name, line = re.search(r"mine[/\\](\S+):(\d+): ", said).groups()
    return (folder / name).read_text("utf-8").splitlines()[int(line) - 1]


def review(lesson):
    try:
        return "\n".join(map(str, mistakes_in(lesson, read_text(lesson.text_file))))
    except LessonError as error:
        return str(error)


@pytest.mark.parametrize(("file", "old", "new", "cause", "line"), [
    (TEXT, ":answer: shorten", ":anwser: shorten", "Did you mean", "```{code-cell}"),
    (TEXT, ":points: 2", ":points: two", "needs `points`", "```{code-cell}"),
    (TEXT, ":answer: page_count_tests", ":answer: shorten", "has the id 'shorten'", "```{code-cell}"),
    (TEXT, ":answer: shorten\n", "", "would be handed out", "BEGIN SOLUTION"),
    (TEXT, "    ### END SOLUTION\n", "", "nbgrader cannot release", "def shorten"),
    (TEXT, 'check("shorten"', 'check("shortn"', "no cell|No cell|no checks/shortn.py", "shorten"),
    (TEXT, '"shorten", shorten)', '"shorten", shorten, part="a")', "No rule has the part", 'part="a"'),
    (TEXT, '"shorten", shorten)', '"shorten", shorten)\n### BEGIN HIDDEN TEST', "students see it", "HIDDEN"),
    (TEXT, 'predict("long_result")', "### BEGIN HIDDEN TESTS", "belong in a cell", "HIDDEN"),
    (CHECKS, "spare):", "spare)", "SyntaxError", "def fits"),
    (CHECKS, "cases=[4, 30]", "cases=CASES", "NameError", "CASES"),
    (CHECKS, "cases=[4, 30]", "cases=[]", "could never fail", "def too_long"),
    (ANSWERS, "wrong fits", "wrong fit", "no rule 'fit'", "## wrong fit"),
    (ANSWERS, "-limit - 3", "-limit - 4", "does not hold", "## wrong too_long"),
    (ANSWERS, "## right:", "## correct:", "A known answer is", "## correct"),
    ("checks/_questions.py", ", right=True", "", "exactly one choice", "long_result"),
])  # fmt: skip
def test_what_shows_without_running(tmp_path, file, old, new, cause, line):
    lesson = write_new_lesson(tmp_path / "mine")
    edit(lesson.folder / file, old, new)
    said = review(lesson)
    assert re.search(cause, said)
    assert line in line_named(said, lesson.folder)


def test_files_as_windows_saves_them_are_the_same_lesson(tmp_path):
    clean, saved = (write_new_lesson(tmp_path / folder / "mine") for folder in "ab")
    for name, content in files_in(saved.folder).items():
        (saved.folder / name).write_bytes(b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"))
    assert review(saved) == review(clean) == ""
    assert read_text(saved.text_file).notebook == read_text(clean.text_file).notebook


def test_space_at_the_ends_of_lines_changes_no_known_answer(tmp_path):
    path = write_new_lesson(tmp_path / "mine").answers_file("shorten")
    clean = read_known_answers(path)
    path.write_text(path.read_text().replace("\n", " \n"))
    assert read_known_answers(path) == clean


def test_a_solution_in_a_file_that_students_get_is_pointed_out(tmp_path):
    lesson = write_new_lesson(tmp_path / "mine")
    text = read_text(lesson.text_file)
    assert list(leaks_in(lesson, text)) == []
    solution = 'if len(text) <= limit:\n  return text\nreturn text[: limit - 3] + "..."'
    (lesson.folder / "notes.txt").write_text(f"Notes\n{solution}")
    assert re.search(r"notes.txt:2: .* solves shorten", str(next(leaks_in(lesson, text))))


@pytest.mark.slow
@pytest.mark.parametrize(("file", "old", "new", "cause", "line"), [
    (TEXT, "limit - 3]", "limit]", r"shorten.py:\d+", 'check("shorten"'),
    (TEXT, "import pytest\n", "import pytest\nimport pandaz\n", "pandaz", "import pandaz"),
    (TEXT, "    ### BEGIN SOLUTION\n    if len(text) <= limit:\n        return text\n", "    if len(text) <= limit:\n        return text\n    ### BEGIN SOLUTION\n", 'must say "not attempted"', "def shorten"),
    (ANSWERS, "+len(text) >= limit", "+limit < len(text)", "wrong answer passes", "## wrong fits"),
    (ANSWERS, "wrong too_long", "wrong fits", "but breaks too_long", "forgets to count"),
    (ANSWERS, "else text", "else None", "right answer fails", "## right"),
])  # fmt: skip
def test_what_the_proof_finds(tmp_path, file, old, new, cause, line):
    dispatchlab("new", "mine", "--course", tmp_path)
    edit(tmp_path / "lessons" / "mine" / file, old, new)
    said = dispatchlab("build", "--course", tmp_path, status=2)
    assert re.search(cause, said)
    assert line in line_named(said, tmp_path / "lessons" / "mine")
    assert not list(tmp_path.rglob("*.ipynb"))


@pytest.mark.slow
def test_a_rule_that_is_fixed_later_reaches_the_marks(tmp_path):
    course, lesson = tmp_path / "course", tmp_path / "course" / "lessons" / "mine"
    dispatchlab("new", "mine", "--course", course)
    (lesson / "answers" / "shorten.md").rename(lesson / "misplaced.md")
    (lesson / "sizes.py").write_text("LOST = [4, 30]")
    edit(lesson / CHECKS, "cases=[4, 30]", "cases=__import__('sizes').LOST")
    edit(lesson / CHECKS, "cases=[0, 1, 20]", "cases=[1, 20]")
    assert "misplaced.md:1: Students get" in dispatchlab("build", "mine", "--course", course)
    off_by_one = "def shorten(t, n): return t if len(t) < n else t[: n - 3] + '...'"
    hand_in(course / "release" / "mine", tmp_path / "in" / "a", shorten=off_by_one)
    assert grade(tmp_path / "in", course)["a"]["score"] == "2"
    edit(lesson / CHECKS, "cases=[1, 20]", "cases=[0, 1]")
    edit(lesson / TEXT, ":points: 2", ":points: 5")
    dispatchlab("build", "mine", "--course", course)
    row = grade(tmp_path / "in", course)["a"]
    assert (row["score"], row["max_score"]) == ("0", "6")
