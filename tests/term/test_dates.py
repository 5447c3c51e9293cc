"""`course.toml`: dates, penalties, weights and totals."""

from datetime import UTC, datetime, timedelta

import pytest

from dispatchlab.errors import InputError
from dispatchlab_grader.course.policy import (
    TEMPLATE,
    Policy,
    read_policy,
    without_students_or_dates,
)
from support.downloads import blackboard
from support.grades import nbgrader, read_csv
from support.notebooks import files_in

FULL = """\
timezone = "Europe/Berlin"
[late]
percent_per_day = 10
[lessons.ps1]
due = 2026-03-27T23:59:00
weight = 3
[students.ada]
extension_days = { ps1 = 3 }
"""


def policy_of(tmp_path, text):
    (tmp_path / "course.toml").write_bytes(text.encode())
    return read_policy(tmp_path / "course.toml", ["ps1", "ps2"])


@pytest.mark.parametrize(("old", "new", "said"), [
    ("Berlin", "Berlim", "timezone: .*Europe/Berlin"),
    ("percent_per_day = 10", "percent_per_day = -1", "late.percent_per_day"),
    ("percent_per_day = 10", "percent = 10", "late.percent"),
    ("percent_per_day = 10", "percent_per_day = 10%", "percent_per_day = 10%"),
    ("lessons.ps1", "lessons.ps11", "lessons.ps11: .*'ps1'"),
    ("lessons.ps1", "lesson.ps1", "lesson: unknown key"),
    ("2026-03-27T23:59:00", '"03/04/2026"', "lessons.ps1.due"),
    ("2026-03-27T23:59:00", "20260327", "lessons.ps1.due"),
    ("weight = 3", "weight = true", "lessons.ps1.weight"),
    ("weight = 3", "weight = nan", "lessons.ps1.weight"),
    ("{ ps1 = 3 }", "3", "students.ada.extension_days"),
    ("{ ps1 = 3 }", "{ ps3 = 3 }", "students.ada.extension_days: .*'ps3'"),
    ("extension_days = { ps1 = 3 }", 'excused = "ps1"', "students.ada.excused"),
])  # fmt: skip
def test_a_mistake_is_refused_with_its_key(tmp_path, old, new, said):
    with pytest.raises(InputError, match=said):
        policy_of(tmp_path, FULL.replace(old, new))


@pytest.mark.parametrize(
    "due", ["2026-03-27T23:59:59", '"2026-03-27 23:59:59"', "2026-03-27", "2026-03-27T22:59:59Z"]
)
def test_each_way_to_write_a_date(tmp_path, due):
    text = "\ufeff" + FULL.replace("2026-03-27T23:59:00", due).replace("\n", "\r\n")
    assert policy_of(tmp_path, text).due("ps1") == datetime(2026, 3, 27, 22, 59, 59, tzinfo=UTC)


def test_an_extension_ends_at_the_same_time_of_day_when_the_clocks_change(tmp_path):
    policy = policy_of(tmp_path, FULL)
    assert policy.extension("ada", "ps1", policy.due("ps1")) == timedelta(days=3, hours=-1)


def test_a_new_file_says_nothing_and_next_years_has_no_students_or_dates(tmp_path):
    assert policy_of(tmp_path, TEMPLATE) == Policy()
    copied = policy_of(tmp_path, without_students_or_dates(FULL))
    assert (copied.students, copied.due("ps1"), copied.weight("ps1")) == ({}, None, 3)
    assert copied.late.percent_per_day == 10


@pytest.mark.slow
def test_penalties_follow_the_file_and_reach_nbgraders_export(room):
    def scores():
        nbgrader(room.folder, "export", "--to", "export.csv", "--assignment", "ps1")
        exported = {
            r["student_id"]: float(r["score"]) for r in read_csv(room.folder / "export.csv")
        }
        ours = {r["student_id"]: float(r["score"]) for r in read_csv(room.folder / "grades.csv")}
        assert exported == pytest.approx(ours)
        return ours

    room.policy(FULL)
    room.grade({
        blackboard("on-time", "2026-03-27", "23-59-00"): room.work(4),
        blackboard("a-second", "2026-03-27", "23-59-01"): room.work(2),
        blackboard("weeks", "2026-04-20"): room.work(4),
        blackboard("ada", "2026-03-30"): room.work(4),
        "x_LATE_7_1_x.ipynb": room.work(4),
    })  # fmt: skip
    assert scores() == {"on-time": 4, "a-second": 1.6, "weeks": 0, "ada": 4, "7": 4}
    assert "LATE" in room.row("7")["notes"]
    room.policy(FULL.partition("[students")[0])
    room.grade()
    assert scores()["ada"] == 2.8
    room.policy("")
    room.grade()
    assert scores() == {"on-time": 4, "a-second": 2, "weeks": 4, "ada": 4, "7": 4}


@pytest.mark.slow
def test_a_timestamp_is_read_rightly_or_flagged(room):
    room.policy(FULL.partition("[students")[0])
    stamps = {
        "2026-07-01 10:00:00.000000 UTC": ("2026-07-01T12:00:00+02:00", "graded"),
        "2026-07-01 10:00:00 -0800": ("2026-07-01T20:00:00+02:00", "graded"),
        "2026-07-01 10:00 Asia/Tokyo": ("2026-07-01T03:00:00+02:00", "graded"),
        "2026-07-01 10:00 CEST": ("2026-07-01T10:00:00+02:00", "graded"),
        "2026-07-01 10:00 PST": ("2026-07-01T10:00:00+02:00", "flagged"),
        "05/02/2026 09:00": ("", "flagged"),
    }
    files = {f"s{n}/timestamp.txt": stamp.encode() for n, stamp in enumerate(stamps)}
    room.grade(files | {f"s{n}/x.ipynb": room.work(4) for n in range(len(stamps))})
    rows = read_csv(room.folder / "grades.csv")
    assert [(row["handed_in"], row["status"]) for row in rows] == list(stamps.values())


@pytest.mark.slow
def test_where_the_file_is_silent_formgraders_dates_stand(room):
    room.grade({blackboard("ada", "2026-03-03"): room.work(4)})
    with room.gradebook() as book:
        book.find_assignment("ps1").duedate = datetime(2026, 3, 1)
        book.find_submission("ps1", "ada").extension = timedelta(days=1)
    late = "[late]\npercent_per_day = 25\n"
    for text, score in ((late, "2"), (f"{late}[lessons.ps1]\ndue = 2026-03-05", "4"), (late, "2")):
        room.policy(text)
        room.grade()
        assert room.row("ada")["score"] == score


@pytest.mark.slow
def test_what_counts_towards_a_total(room):
    room.command("roster", room.file("r.csv", "id\nada\nbo\ncy\ndi\n"))
    room.policy("[lessons.ps2]\ndue = 2126-01-01")
    room.grade({"ada.ipynb": room.work(2), "ada_ps2.ipynb": room.work(3, "ps2")})
    assert room.totals()["ada"] == {"name": "", "ps1": "50", "total": "50"}
    room.policy("""
        lessons.ps2 = { due = 2026-01-01, weight = 3 }
        students.bo.excused = ["ps2"]
        students.cy.extension_days.ps2 = 3650
    """)
    room.grade({"bo.ipynb": room.work(4), "cy.ipynb": room.work(1), "di.ipynb": room.work(4)})
    assert [list(row.values())[1:] for row in room.totals().values()] == [
        ["50", "50", "50"], ["100", "excused", "100"], ["25", "extended", "25"], ["100", "missing", "25"],
    ]  # fmt: skip


@pytest.mark.slow
@pytest.mark.parametrize("text", ["[students.adaa]\nexcused = ['ps1']", "[lessons.ps3]"])
def test_a_mistake_changes_nothing(room, text):
    room.command("roster", room.file("r.csv", "id\nada\n"))
    room.policy(text)
    before = files_in(room.folder)
    with pytest.raises(InputError, match=r"students\.adaa|lessons\.ps3"):
        room.grade({"ada.ipynb": room.work(2)})
    assert before.items() <= files_in(room.folder).items()
    room.policy("")
    assert "nothing to grade" in room.grade()
