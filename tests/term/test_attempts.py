"""Which attempt counts, whatever the order in which downloads are graded."""

import contextlib
import random
import shutil

import pytest

from dispatchlab_grader.gradebook.database import Gradebook
from dispatchlab_grader.term.store import Term
from support.downloads import blackboard, bundle
from support.grades import marks, nbgrader, read_csv
from support.notebooks import read, write

pytestmark = pytest.mark.slow

CUT = b'{"cells": [{"cell_type": "co'


def test_last_weeks_folder_undoes_nothing(room):
    first = {"ada.ipynb": room.work(4), "bo_7_10_x.ipynb": room.work(4)}
    room.grade(first)
    room.grade({"ada.ipynb": room.work(1), "bo_7_20_x.ipynb": room.work(2)})
    assert "(2 unchanged)" in room.grade(first)
    assert [room.mark("ada"), room.mark("7")] == [("1", "graded"), ("2", "graded")]
    assert "return 1" in (room.folder / "submitted/ada/ps1/ps1.ipynb").read_text()


@pytest.mark.parametrize("name", ["ada/ps1.ipynb", "ada.ipynb", "ada/essay.pdf", "ada.zip"])
def test_an_unreadable_resubmission_leaves_the_earlier_mark(room, name):
    room.grade({"ada.ipynb": room.work(3)})
    room.grade({name: CUT})
    assert room.mark("ada") == ("3", "flagged")
    assert room.totals()["ada"]["total"] == "75"
    assert "cannot be read" in (room.folder / "feedback/ada/ps1/ps1.html").read_text("utf-8")
    room.grade({"ada.ipynb": room.work(4)})
    assert room.mark("ada") == ("4", "graded")


def test_unreadable_work_holds_up_the_total_until_it_is_settled(room):
    room.grade({"ada/ps1.ipynb": CUT, "bo.ipynb": CUT, "cy.ipynb": room.work(4)})
    assert [(t["ps1"], t["total"]) for t in room.totals().values()] == [("unreadable", "")] * 2 + [
        ("100", "100")
    ]
    room.command("attempts", "ada", "--reviewed", "ps1")
    room.command("attempts", "bo", "--reviewed", "unknown")
    assert [(t["ps1"], t["total"]) for t in room.totals().values()][:2] == [("missing", "0")] * 2


def test_the_instructors_choice_stands_and_a_later_arrival_is_flagged(room):
    room.grade({"a_7_10_x.ipynb": room.work(4), "a_7_20_x.ipynb": room.work(1)})
    listed = room.command("attempts", "7")
    assert "upload 10: 4 of 4 automatic\n" in listed
    assert "upload 20: 1 of 4 automatic  <- counts" in listed
    room.command("attempts", "7", "--use", 1)
    assert room.mark("7") == ("4", "graded")
    room.grade({"a_7_30_x.ipynb": room.work(2)})
    assert room.mark("7") == ("4", "flagged")
    room.command("attempts", "7", "--latest", "ps1")
    assert room.mark("7") == ("2", "graded")
    assert "no attempt 9" in room.command("attempts", "7", "--use", 9, status=2)
    assert "no student" in room.command("attempts", "8", status=2)


def test_a_manual_mark_is_flagged_when_its_answer_changes_and_only_then(room):
    def hand_in(score, why):
        room.grade({"ada.ipynb": room.work(score, "ps2", why=why)})
        return room.mark("ada", "ps2")

    hand_in(1, "One reason.")
    room.mark_by_hand("ada", 2)
    assert hand_in(2, "One reason.") == ("4", "graded")
    assert hand_in(3, "Another.") == ("5", "flagged")
    room.grade()
    assert "manual mark" in room.row("ada", "ps2")["notes"]
    room.mark_by_hand("ada", 1)
    room.grade()
    assert room.mark("ada", "ps2") == ("4", "graded")
    assert hand_in(3, "A third.") == ("4", "flagged")
    room.command("attempts", "ada", "--reviewed", "ps2")
    assert hand_in(4, "A third.") == ("5", "graded")
    assert hand_in(4, "A fourth.") == ("5", "flagged")


def test_a_mark_given_under_stock_nbgrader_is_flagged_too(room):
    write(room.folder / "submitted/ada/ps2/ps2.ipynb", room.work(1, "ps2", why="One."))
    nbgrader(room.folder, "autograde", "ps2")
    room.mark_by_hand("ada", 2)
    room.grade({"ada.ipynb": room.work(1, "ps2", why="Another.")})
    assert room.mark("ada", "ps2") == ("3", "flagged")


def test_a_later_bundle_does_not_make_an_unchanged_lesson_late(room):
    room.policy("[late]\npercent_per_day = 50\n[lessons.ps1]\ndue = 2026-02-02")
    run_again = room.work(4)
    run_again["cells"][0]["execution_count"] = 9
    room.grade({"a.zip": bundle("ada", "2026-02-09", {"ps1/ps1.ipynb": run_again})})
    assert room.mark("ada") == ("0", "graded")
    room.grade({"a.zip": bundle("ada", "2026-02-01", {"ps1/ps1.ipynb": room.work(4)})})
    assert room.mark("ada") == ("4", "graded")


def test_a_penalty_goes_with_its_attempt_and_a_time_that_is_none_is_flagged(room):
    room.policy("[late]\npercent_per_day = 50\n[lessons.ps1]\ndue = 2026-02-02")
    room.grade({"ada.ipynb": room.work(3)})
    room.grade({blackboard("ada", "2026-02-03"): room.work(4)})
    assert room.mark("ada") == ("2", "graded")
    room.command("attempts", "ada", "--use", 1)
    assert room.mark("ada") == ("3", "graded")
    room.grade({"bo/x.ipynb": room.work(3), "bo/timestamp.txt": b"last night"})
    assert room.mark("bo") == ("3", "flagged")


def test_going_back_to_an_earlier_version_counts(room):
    for attachment, score in ((10, 4), (20, 1), (30, 4)):
        room.grade({f"a_7_{attachment}_x.ipynb": room.work(score)})
    assert room.mark("7") == ("4", "graded")


def test_a_copy_of_the_course_and_a_lost_gradebook_keep_the_attempts(room):
    room.grade({"a_7_10_x.ipynb": room.work(4), blackboard("bo", "2026-02-01"): room.work(1)})
    before = room.command("attempts", "7"), (room.folder / "grades.csv").read_text()
    room.folder = shutil.copytree(
        room.folder, room.folder.with_name("copy"), copy_function=shutil.copy
    )
    (room.folder / "gradebook.db").unlink()
    room.grade()
    assert (room.command("attempts", "7"), (room.folder / "grades.csv").read_text()) == before
    assert marks(room.folder)["7", "ps1", "ps1-test"] == 4


def test_a_change_of_points_reaches_all_stored_work(room):
    room.grade({"ada.ipynb": room.work(2, "ps2", why="So.")})
    room.mark_by_hand("ada", 2)
    source = read(path := room.folder / "source/ps2/ps2.ipynb")
    source["cells"][2]["metadata"]["nbgrader"]["points"] = 1
    write(path, source)
    nbgrader(room.folder, "generate_assignment", "ps2", "--force")
    room.grade({"bo.ipynb": room.work(1)})
    row = room.row("ada", "ps2")
    assert (row["max_score"], row["notes"]) == ("5", "why has 2 by hand, out of 1.")


class Killed(BaseException):
    pass


@pytest.mark.parametrize("seed", range(6))
def test_shuffled_repeated_and_interrupted_downloads_end_alike(room, seed, monkeypatch):
    room.policy("[late]\npercent_per_day = 25\n[lessons.ps1]\ndue = 2026-02-02T13:00:00")
    downloads = [
        {
            f"ada_7_{10 + day}_x.ipynb": room.work(scores[0]),
            blackboard("bo", f"2026-02-0{day}"): room.work(scores[1]),
            "cy.zip": bundle("cy", f"2026-02-0{day}", {"ps1/ps1.ipynb": room.work(scores[2])}),
            "di/ps1.ipynb": room.work(scores[3]) if scores[3] else CUT,
            "di/timestamp.txt": f"2026-02-0{day} 12:00:00 UTC".encode(),
        }
        for day, scores in enumerate([(1, 4, 1, 1), (4, 1, 3, 2), (1, 3, 3, None)], start=1)
    ]
    rng, steps_left = random.Random(seed), None

    def mortal(step):
        def run(*arguments, **options):
            nonlocal steps_left
            if steps_left is not None and (steps_left := steps_left - 1) < 0:
                raise Killed
            return step(*arguments, **options)

        return run

    monkeypatch.setattr(Term, "commit", mortal(Term.commit))
    monkeypatch.setattr(Gradebook, "store", mortal(Gradebook.store))
    monkeypatch.setattr(Gradebook, "set_timestamp", mortal(Gradebook.set_timestamp))
    for files in rng.choices(downloads, k=2) + rng.sample(downloads, 3):
        steps_left = rng.randrange(1, 16)
        with contextlib.suppress(Killed):
            room.grade(files)
    steps_left = None
    room.grade(rng.choice([None, *downloads]))
    rows = read_csv(room.folder / "grades.csv")
    assert [(row["student_id"], row["score"], row["status"]) for row in rows] == [
        ("7", "1", "graded"), ("bo", "2", "graded"), ("cy", "3", "graded"), ("di", "2", "flagged"),
    ]  # fmt: skip
    assert {key[0]: score for key, score in marks(room.folder).items()} == {
        "7": 1,
        "bo": 3,
        "cy": 3,
        "di": 2,
    }
