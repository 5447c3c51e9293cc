"""Two people are never merged, and one never becomes two, by a guess."""

import re

import pytest

from dispatchlab.errors import InputError
from support.downloads import blackboard, bundle, moodle, worksheet
from support.grades import nbgrader, read_csv

pytestmark = pytest.mark.slow

CANVAS = (
    'Student,ID,SIS User ID,SIS Login ID,Section\n"Ray, Ada",11,12,aray,A\n"Lin, Bo",12,77,blin,A\n'
)


def marks_of(room):
    return {student: [row.get("ps1"), row.get("ps2")] for student, row in room.totals().items()}


def questions(said):
    return re.findall(r"Question (\d+)", said)


def test_two_bundles_with_no_id_wait_for_the_instructor(room):
    files = {
        f"my-work{copy}.dispatchlab.zip": bundle(
            "", "2026-02-01", {"ps1/ps1.ipynb": room.work(score)}
        )
        for copy, score in ((" (1)", 1), ("", 2))
    }
    first, second = questions(room.grade(files))
    assert room.totals() == {}
    assert questions(room.grade(files)) == [first, second]
    room.command("settle", first, "--student", "ada")
    room.command("settle", second, "--discard")
    assert questions(room.grade(files)) == []
    assert marks_of(room) == {"ada": ["25", None]}
    room.command("settle", first, "--student", "bo")
    room.command("roster", "--remove", "ada")
    assert marks_of(room) == {"bo": ["25", None]}
    assert [path.name for path in room.folder.glob("feedback/*")] == ["bo"]


def test_two_blackboard_attempts_are_one_persons(room):
    room.grade(
        {
            blackboard("a_ray", "2026-02-02"): room.work(1),
            blackboard("a_ray", "2026-02-01"): room.work(4),
        }
    )
    assert marks_of(room) == {"a_ray": ["25", None]}


@pytest.mark.parametrize("second_ids", [(21, 22), (12, 11)])
def test_worksheets_join_two_moodle_assignments(room, second_ids):
    for lesson, (one, other) in {"ps1": (11, 12), "ps2": second_ids}.items():
        files = {
            moodle("Sam Lee", one): room.work(3, lesson),
            moodle("Sam Lee", other): room.work(0, lesson),
        }
        room.grade(
            files, moodle=worksheet((one, "Sam Lee", "a@x.test"), (other, "Sam Lee", "b@x.test"))
        )
        assert [row["Grade"] for row in read_csv(room.folder / "moodle-upload.csv")] == ["3", "0"]
    assert marks_of(room) == {"11": ["75", "50"], "12": ["0", "0"]}


def test_a_name_alone_joins_nothing_until_the_instructor_says(room):
    room.grade({moodle("Ada Ray", 11): room.work(4), moodle("Bo Lin", 12): room.work(2)})
    said = room.grade(
        {
            moodle(name, n): room.work(3, "ps2")
            for name, n in (("Ada Ray", 21), ("Bo Lin", 22), ("Cy Po", 23))
        }
    )
    assert len(questions(said)) == 2
    assert marks_of(room) == {
        "11": ["100", "unsettled"],
        "12": ["50", "unsettled"],
        "23": ["missing", "50"],
    }
    assert room.totals()["11"]["total"] == ""
    room.command("settle", "--by-name")
    assert marks_of(room)["11"] == ["100", "50"]
    assert len(room.totals()) == 3


@pytest.mark.parametrize("group", ["Group 1", "Red Pandas"])
@pytest.mark.parametrize("roster_first", [True, False])
def test_a_moodle_groups_id_is_no_persons(room, group, roster_first):
    rows = [
        (11, "Ada Ray", "a@x.test", "Others"),
        (12, "Bo Lin", "b@x.test", group),
        (13, "Cy Po", "c@x.test", group),
    ]
    if roster_first:
        room.command("roster", room.file("r.csv", worksheet(*(row[:3] for row in rows))))
    said = room.grade({moodle(group, 11): room.work(4)})
    assert bool(questions(said)) == (roster_first or group == "Group 1")
    room.grade(moodle=worksheet(*rows))
    by_name = {row["name"]: row["ps1"] for row in room.totals().values()}
    assert by_name == {"Ada Ray": "missing", "Bo Lin": "100", "Cy Po": "100"}
    assert [row["Grade"] for row in read_csv(room.folder / "moodle-upload.csv")] == ["", "4", "4"]


@pytest.mark.parametrize("roster_first", [True, False])
def test_an_sis_id_that_is_another_students_canvas_id(room, roster_first):
    files = {"rayada_11_1_x.ipynb": room.work(1), "linbo_12_2_x.ipynb": room.work(2)}
    if not roster_first:
        room.grade(files)
    room.grade(files, canvas=CANVAS)
    assert [row["ps1"] for row in read_csv(room.folder / "canvas-upload.csv")] == ["1", "2"]
    assert len(questions(room.grade({"12.ipynb": room.work(4), "77.ipynb": room.work(3)}))) == 1
    assert marks_of(room) == {"11": ["25", None], "12": ["75", None]}


def test_a_roster_joins_two_ids_and_keeps_the_first_with_all_manual_marks(room):
    room.grade({"aray.ipynb": room.work(4)})
    room.grade({"rayada_11_1_x.ipynb": room.work(1, "ps2", why="So.")})
    room.mark_by_hand("11", 2, "Good.")
    room.command("roster", room.file("r.csv", CANVAS))
    assert marks_of(room) == {"aray": ["100", "50"], "12": ["missing", "missing"]}
    assert (room.mark("aray", "ps2"), room.row("aray")["name"]) == (("3", "graded"), "Ada Ray")
    assert "Ada Ray" in (room.folder / "feedback/aray/ps2/ps2.html").read_text("utf-8")
    with room.gradebook() as book:
        assert [(s.id, s.first_name, s.last_name) for s in book.students] == [
            ("12", "Bo", "Lin"),
            ("aray", "Ada", "Ray"),
        ]
    assert "aray Ada Ray" in room.command("attempts", "11")


def test_a_mistyped_id_is_listed_and_can_be_joined(room):
    room.command("roster", room.file("r.csv", "id,name\nada,Ada Ray\n"))
    room.grade({"ada.ipynb": room.work(1, "ps2", why="One.")})
    assert "roster --same adaa ID" in room.grade({"adaa.ipynb": room.work(4, "ps2", why="Two.")})
    room.mark_by_hand("ada", 1)
    room.mark_by_hand("adaa", 2)
    room.command("roster", "--same", "adaa", "ada")
    assert list(room.totals()) == ["ada"]
    assert room.mark("ada", "ps2") == ("5", "flagged")
    assert "was given 2.0" in room.row("ada", "ps2")["notes"]


@pytest.mark.parametrize("typed", ["ada_final", "Ada Ray", "a.ray"])
def test_an_id_that_is_like_one_on_the_roster_is_a_question(room, typed):
    room.command("roster", room.file("r.csv", "id,name,email\nada,Ada Ray,a.ray@x.test\n"))
    assert "--student ada" in room.grade({f"{typed}.ipynb": room.work(4), "bo.ipynb": room.work(3)})
    assert room.totals()["ada"]["total"] == ""


def test_two_spellings_in_one_download_are_a_question_and_in_two_are_one_student(room):
    (number,) = questions(
        room.grade({"Bo.ipynb": room.work(1), "bo.json": room.work(2), "cy.ipynb": room.work(3)})
    )
    room.command("settle", number, "--student", "bo2")
    room.grade({"CY.ipynb": room.work(4)})
    assert marks_of(room) == {"Bo": ["25", None], "bo2": ["50", None], "cy": ["100", None]}


def test_a_groups_members_are_never_carried_over_to_another_assignment(room):
    def sheet(first, *members):
        names = ("Ada", "Bo", "Cy")
        return worksheet(
            *(
                (first + n, x, f"{x}@x.test", "Red" if x in members else "Blue")
                for n, x in enumerate(names)
            )
        )

    first = {moodle("Red", 2): room.work(4)}
    room.grade(first, moodle=sheet(11, "Ada", "Bo"))
    assert "12 has the mark of Red" in room.grade(moodle=sheet(11, "Ada", "Cy"))
    room.grade(first, moodle=sheet(11, "Ada", "Cy"))
    assert len(questions(room.grade({moodle("Red", 2): room.work(3, "ps2")}))) == 1
    room.grade(moodle=sheet(21, "Ada", "Bo"))
    room.grade(first)
    assert marks_of(room) == {
        "11": ["100", "50"],
        "12": ["missing", "50"],
        "13": ["100", "missing"],
    }


@pytest.mark.parametrize(("roster", "typed", "asked"), [("id\nada\nbo\n", "ada", 1), ("", "me", 2)])
def test_a_bundle_whose_name_and_id_disagree_is_a_question(room, roster, typed, asked):
    if roster:
        room.command("roster", room.file("r.csv", roster))
    files = {
        f"{name}.zip": bundle(typed, "2026-02-01", {"ps1/ps1.ipynb": room.work(n)})
        for n, name in enumerate(("ada", "bo"))
    }
    assert len(questions(room.grade(files))) == asked


def test_namesakes_in_one_blackboard_download_are_two_students(room):
    files = {}
    for username in ("sl1", "sl2"):
        name = blackboard(username, "2026-02-01")
        files |= {
            name: room.work(4),
            name.replace("_work.ipynb", ".txt"): f"Name: Sam Lee ({username})\n".encode(),
        }
    room.grade(files)
    assert [row["name"] for row in room.totals().values()] == ["Sam Lee"] * 2


def test_a_student_removed_through_nbgrader_stays_away_until_their_work_is_given_again(room):
    files = {"ada.ipynb": room.work(4)}
    room.grade(files | {"bo.ipynb": room.work(1)})
    nbgrader(room.folder, "db", "student", "remove", "ada", "--force")
    room.grade()
    assert list(room.totals()) == ["bo"]
    room.grade(files)
    assert room.mark("ada") == ("4", "graded")


def test_unrelated_folders_make_no_students(room):
    with pytest.raises(InputError, match="no notebook of this course"):
        room.grade({"photos/a.jpg": b"x", "tax/b.pdf": b"x", "thesis/n.ipynb": {"cells": []}})
    room.grade()
    assert room.totals() == {}


def test_a_name_stays_text(room):
    room.command("roster", room.file("r.csv", "id,name\nada,=1+1 <img src=x>\n"))
    room.grade({"ada.ipynb": room.work(4)})
    assert room.row("ada")["name"] == room.totals()["ada"]["name"] == "'=1+1 <img src=x>"
    for page in ("report.html", "feedback/ada/ps1/ps1.html"):
        text = (room.folder / page).read_text("utf-8")
        assert ("&lt;img src=x&gt;" in text, "<img" in text) == (True, False)
