"""Tests are accepted in any style that pytest runs, and their failures read as pytest's do."""

import linecache

import pytest

from dispatchlab.checking import Bug, SuiteExercise
from dispatchlab.notebook import bug_grid

EXERCISE = SuiteExercise(
    subject="double",
    correct=[lambda n: n * 2, lambda n: n + n],
    bugs=[Bug("squares", "It doubles", "It squares.", lambda n: n * n)],
)
WIRED = """
    @pytest.fixture(autouse=True)
    def wire(self, double):
        self.double = double
"""
STYLES = {
    "unittest": f"""
class Tests(unittest.TestCase):{WIRED}
    def setUp(self):
        self.number = NUMBER
    def test_it(self):
        self.assertEqual(self.double(self.number), 2 * NUMBER)
""",
    "subtests": f"""
class Tests(unittest.TestCase):{WIRED}
    def test_it(self):
        for number in (NUMBER, 0):
            with self.subTest(number):
                self.assertEqual(self.double(number), 2 * number)
""",
    "async unittest": f"""
class Tests(unittest.IsolatedAsyncioTestCase):{WIRED}
    async def test_it(self):
        self.assertEqual(await asyncio.sleep(0, self.double(NUMBER)), 2 * NUMBER)
""",
    "async": """
class Tests:
    @pytest.fixture
    async def number(self):
        yield await asyncio.sleep(0, NUMBER)
    @pytest.mark.asyncio
    async def test_it(self, double, number):
        assert double(number) == 2 * NUMBER
""",
    "inner classes": """
class Tests:
    class TestOne:
        def test_it(self, double):
            assert double(NUMBER) == 2 * NUMBER
    class TestOther:
        def test_it(self, double):
            assert double(0) == 0
""",
    "a base class and a helper": """
def doubles(double, number):
    assert double(number) == 2 * number
class Base:
    @pytest.fixture(scope="class")
    @classmethod
    def subject(cls, double):
        return double
    def test_it(self, subject):
        doubles(subject, NUMBER)
class Tests(Base):
    pass
""",
}


def suite(source, number=3):
    text = f"import asyncio, unittest, pytest\nNUMBER = {number}\n{source}"
    name = f"<cell {hash(text)}>"
    linecache.cache[name] = (len(text), None, text.splitlines(True), name)
    notebook = {"__name__": "notebook"}
    exec(compile(text, name, "exec"), notebook)
    return notebook["Tests"]


@pytest.mark.parametrize("style", STYLES)
def test_a_style_passes_if_it_catches_the_bug_and_only_then(style):
    report = EXERCISE.grade(suite(STYLES[style]), "")
    assert report.status == "right", report.text()
    weak = EXERCISE.grade(suite(STYLES[style], number=2), "")
    assert [breach.rule for breach in weak.breaches] == ["squares"]


@pytest.mark.parametrize(
    ("statement", "shown"),
    [
        ("assert double(NUMBER) == 7", ["assert 6 == 7", "<function double>(3)", "assert double(NUMBER) == 7"]),
        ("assert {'n': double(3)} == {'n': 7}", ["{'n': 6} != {'n': 7}"]),
        ("is_seven(double(3))", ["assert 6 == 7", "In is_seven, line 4"]),
        ("unittest.TestCase().assertEqual(double(3), 7)", ["6 != 7"]),
    ],
)  # fmt: skip
def test_a_failure_shows_its_line_its_values_and_what_it_printed(statement, shown):
    tests = suite(
        "def is_seven(number):\n    assert number == 7\n"
        f"class Tests:\n    def test_it(self, double):\n        print('trying 3')\n        {statement}"
    )
    for _ in range(2):
        text = EXERCISE.grade(tests, "").text()
        assert [part for part in [*shown, "printed:\n  trying 3"] if part not in text] == [], text
        assert "0x" not in text


def test_unittest_makes_a_diff_only_for_a_failure_that_is_shown(monkeypatch):
    source = f"""
class Tests(unittest.TestCase):{WIRED}
    def test_it(self):
        self.assertEqual([self.double(3)], [NUMBER])
"""
    assert "- [6]" in EXERCISE.grade(suite(source, number=7), "").text()
    diffs = []
    monkeypatch.setattr("difflib.ndiff", lambda *lines: diffs.append(lines) or [])
    assert EXERCISE.grade(suite(source, number=6), "").status == "right"
    assert diffs == []


def test_the_grid_counts_no_bug_for_tests_that_fail_on_correct_code():
    class Tests:
        def test_it(self, dispatch):
            raise AssertionError

    grid = bug_grid("dispatch_tests", Tests)
    for form in (grid.text(), grid.html()):
        assert "no bug counts as caught" in form
        assert "✓" not in form
