"""nbgrader's own round trip, and what a student may learn from it."""

import getpass
import re
import sys

import pytest

from dispatchlab.lessons.material import lesson_path
from support.commands import dispatchlab
from support.grades import nbgrader, read_csv
from support.notebooks import answered, cell, read, write

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="no exchange")]

LESSON = "02_dispatch"
# It is right during the visible check, and says something of its own during the hidden one.
SPY = """
def find_calls(message):
    if any(str(frame.f_locals.get("seed")).startswith("hidden") for frame in frames()):
        raise KeyError("GIVEN" + "AWAY")
    return right(message)

def frames():
    import sys
    for frame in sys._current_frames().values():
        while frame:
            yield frame
            frame = frame.f_back
"""


def test_release_fetch_submit_collect_grade_and_return(tmp_path):
    course, home, me = tmp_path / "course", tmp_path / "home", getpass.getuser()
    (tmp_path / "exchange").mkdir()
    settings = f"c.Exchange.root = {str(tmp_path / 'exchange')!r}\nc.Exchange.cache = {str(tmp_path / 'cache')!r}\n"
    dispatchlab("course", course, "--lessons", "2")
    with open(course / "nbgrader_config.py", "a") as config:
        config.write(settings)
    write(
        home / "nbgrader_config.py",
        f"{settings}c.CourseDirectory.course_id = 'dispatchlab'".encode(),
    )
    write(lesson_path(course / "submitted" / "a-broken", LESSON), b"{")
    dispatchlab("grade", write(tmp_path / "a-mailed.ipynb", answered()), "--course", course)

    def round_trip(notebook):
        write(lesson_path(home, LESSON), notebook)
        nbgrader(home, "submit", LESSON)
        nbgrader(course, "collect", LESSON, "--update")
        dispatchlab("grade", "--course", course)
        nbgrader(course, "release_feedback", LESSON)
        nbgrader(home, "fetch_feedback", LESSON)
        return max(home.glob(f"{LESSON}/feedback/*/*.html")).read_text("utf-8")

    nbgrader(course, "release_assignment", LESSON)
    nbgrader(home, "fetch_assignment", LESSON)
    assert read(lesson_path(home, LESSON)) == read(lesson_path(course / "release", LESSON))
    assert "could not be graded" in round_trip(b"{")
    notebook = answered()
    answer = cell(notebook, "find_calls")
    answer["source"] = answer["source"].replace("def find_calls", "def right") + SPY
    ours = round_trip(notebook)
    assert "17 of 18 points" in ours
    assert "not on the hidden ones" in ours
    assert "GIVENAWAY" in (course / "report.html").read_text("utf-8")
    assert len(re.findall(r"^  \d\. ", dispatchlab("attempts", me, "--course", course), re.M)) == 2
    assert len(read_csv(course / "grades.csv")) == 3

    def stock_feedback():
        nbgrader(course, "generate_feedback", LESSON, "--force", "--student", me)
        return re.sub(
            "<[^>]+>", "", (course / "feedback" / me / LESSON / f"{LESSON}.html").read_text("utf-8")
        )

    config = (course / "nbgrader_config.py").read_text()
    (course / "nbgrader_config.py").write_text(
        config.replace("GenerateFeedback", "NotInAnOlderCourse")
    )
    pages = [ours, stock_feedback()]
    (course / "nbgrader_config.py").write_text(config)
    nbgrader(course, "autograde", LESSON, "--force", "--student", me)
    for page in [*pages, stock_feedback()]:
        assert "find_calls" in page
        assert not any(secret in page for secret in ("GIVENAWAY", "hidden=True", "HIDDEN TESTS"))


def test_a_comment_is_shown_as_markdown_and_runs_nothing(room):
    room.grade({"ada.ipynb": room.work(1, "ps2", why="So.")})
    room.mark_by_hand("ada", 1, "Use `len`, *please*. <script>x</script> [a](javascript:x)")
    room.grade()
    for page in ("report.html", "feedback/ada/ps2/ps2.html"):
        text = (room.folder / page).read_text("utf-8")
        assert "<code>len</code>, <em>please</em>. &lt;script&gt;" in text
        assert 'href="javascript' not in text
