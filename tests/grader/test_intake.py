import json
import stat
import zipfile

import pytest

from dispatchlab.errors import InputError
from dispatchlab.lessons.handout import Handout
from dispatchlab.lessons.material import learner_copy, lesson_names
from dispatchlab_grader.intake import files as listing
from dispatchlab_grader.intake.sorting import Sorter
from support.downloads import bundle, zipped
from support.notebooks import answered, write

RELEASES = {name: {name: Handout(learner_copy(name))} for name in lesson_names()}
WORK = json.dumps(answered()).encode()
LOOP, STATISTICS = (
    json.dumps(answered(name)).encode() for name in ("05_loop", "11_eval_statistics")
)
ATTEMPT = "attempt_2026-02-01-10-00-00"


def taken_in(tmp_path, files, as_zip=False, known=(), releases=RELEASES):
    """Each submission, with its sender's id. That is empty if the layout does not tell."""
    if as_zip:
        source = write(tmp_path / "class.ZIP", zipped(files))
    else:
        source = tmp_path / "in"
        for name, content in files.items():
            write(source / name, content)
    download = Sorter(releases, known.__contains__).sort(listing.list_files(source), source.name)
    return [(h.identity.first_id, each) for h in download.hand_ins for each in h.submissions]


def whose(*arguments, **options):
    return sorted((student, s.assignment[:2]) for student, s in taken_in(*arguments, **options))


@pytest.mark.parametrize("as_zip", [False, True])
@pytest.mark.parametrize(
    ("names", "students"),
    [
        (["a/02_dispatch/02_dispatch.ipynb", "b/05_loop/x.ipynb"], ["a", "b"]),
        (["a/02_dispatch/02_dispatch.ipynb"], ["a"]),
        (["a/homework.IPYNB"], ["a"]),
        (["class/submitted/a/02_dispatch/02_dispatch.ipynb"], ["a"]),
        (["class/a.ipynb", "class/zoe\u0308 (1).ipynb", "class/b_02_dispatch.ipynb"], ["a", "b", "zoë"]),
        (["02_dispatch/a.ipynb", "__MACOSX/._a.ipynb", "b/.ipynb_checkpoints/b.ipynb", "notes.md"], ["a"]),
        (["studenta_11_901_02_dispatch.ipynb", "studentb_LATE_12_902_x.ipynb", "LATE_anon_q7_903_x.ipynb"], ["11", "12", "q7"]),
        (["Student Á_21_assignsubmission_file_/x.ipynb", "Student B_22_assignsubmission_file_x.ipynb"], ["21", "22"]),
        (["Student A_21_assignsubmission_file/x.ipynb"], ["21"]),
        (["van_der_berg_11_901_x.ipynb", "de_la_cruz_LATE_12_902_2_final.ipynb"], ["11", "12"]),
        (["week1/a/x.ipynb", "section 2/b/x.ipynb", "section 2/c.ipynb"], ["a", "b", "c"]),
        (["a.json", "b.ipynb.txt", "c/x.txt", "d/x.ipynb.json", "e_hw2.ipynb"], ["a", "b", "c", "d", "e"]),
        ([f"Lab 2_a_b_{ATTEMPT}_x.ipynb", f"Lab 2_c_b_{ATTEMPT}_x.ipynb"], ["a_b", "c_b"]),
        ([f"02_dispatch_a_b_{ATTEMPT}_x_1_2_y.ipynb"], ["a_b"]),
        ([f"My_first_lab_a_{ATTEMPT}_x.ipynb", f"My_first_lab_b_{ATTEMPT}_x.ipynb"], ["a", "b"]),
        ([f"My_first_lab_a_{ATTEMPT}_x.ipynb"], [""]),
        (["02_dispatch.ipynb", "Untitled1.ipynb", "lab 2 (1).ipynb"], ["", "", ""]),
        (["red/a.ipynb", "red/b.ipynb", "red/c.ipynb", "d/x.ipynb"], ["", "", "", "d"]),
    ],
)  # fmt: skip
def test_layouts(tmp_path, names, students, as_zip):
    found = whose(tmp_path, dict.fromkeys(names, WORK), as_zip)
    assert found == [(name, "02") for name in students]


@pytest.mark.parametrize(
    ("names", "known", "students"),
    [
        (["ada/lesson2.ipynb", "ada/lesson5.ipynb"], [], ["ada", "ada"]),
        (["ada/dispatch.ipynb", "ada/my loop final.ipynb"], [], ["ada", "ada"]),
        (["ada/monday.ipynb", "ada/friday.ipynb"], ["ada"], ["ada", "ada"]),
        (["ada/monday.ipynb", "ada/friday.ipynb"], [], ["", ""]),
        (["spring/ada.ipynb", "spring/bo.ipynb"], ["ada", "bo"], ["ada", "bo"]),
        (["02_dispatch.ipynb", "05_loop/05_loop.ipynb"], ["in"], ["in", "in"]),
        (["02_dispatch.ipynb", "loop.ipynb"], [], ["", ""]),
    ],
)
def test_one_folder_with_two_lessons_is_never_two_students(tmp_path, names, known, students):
    files = dict(zip(names, (WORK, LOOP), strict=True))
    assert [student for student, _ in whose(tmp_path, files, known=known)] == students


def test_a_lessons_number_is_not_an_id_of_canvass(tmp_path):
    files = {f"smith_{year}_11_eval_statistics.ipynb": STATISTICS for year in (2027, 2028)}
    files |= {"smith_2027_05_loop.ipynb": LOOP, "jones_2027_11_eval_statistics.ipynb": STATISTICS}
    expected = [
        ("jones_2027", "11"),
        ("smith_2027", "05"),
        ("smith_2027", "11"),
        ("smith_2028", "11"),
    ]
    assert whose(tmp_path, files) == expected


def test_a_blackboard_receipt_gives_the_name_and_is_no_work(tmp_path):
    receipt = b"Name: Ada Ray (a_ray)\r\nAssignment: My_lab\r\n"
    files = {f"My_lab_a_ray_{ATTEMPT}.txt": receipt, f"My_lab_a_ray_{ATTEMPT}_x.ipynb": WORK}
    ((student, submission),) = taken_in(tmp_path, files)
    assert (student, submission.files, submission.time.day) == ("a_ray", {}, 1)


def test_a_lesson_that_the_course_lacks_passes_for_no_other(tmp_path):
    held = {"02_dispatch": RELEASES["02_dispatch"]}
    others = {f"{name}/{name}.ipynb": answered(name) for name in lesson_names() if name not in held}
    files = {"a.zip": bundle("a", "2026-01-01", others)}
    assert not any(s.notebooks for _, s in taken_in(tmp_path, files, releases=held))


def test_a_backup_is_no_version_and_unrelated_folders_are_no_students(tmp_path):
    files = {
        "a/02_dispatch/02_dispatch.ipynb": answered(only=[]),
        "a/backups/02_dispatch.1f.ipynb": WORK,
    }
    files |= {"photos/x.jpg": b"x", "tax/2026.pdf": b"x", "old/n.ipynb": {"cells": []}}
    ((student, submission),) = taken_in(tmp_path, files)
    assert (student, submission.label) == ("a", "a/02_dispatch/02_dispatch.ipynb")


@pytest.mark.parametrize("lesson", lesson_names())
def test_a_lesson_is_known_by_its_content_alone(tmp_path, lesson):
    cells = [
        {"cell_type": c["cell_type"], "source": c["source"]} for c in learner_copy(lesson)["cells"]
    ]
    assert taken_in(tmp_path, {"a/01_registry.ipynb": {"cells": cells}})[0][1].assignment == lesson


def test_of_two_versions_the_later_counts_or_else_the_fuller(tmp_path):
    blank = json.dumps(answered(only=[])).encode()
    files = {
        "a_1_10_x.ipynb": WORK,
        "a_1_11_x.ipynb": blank,
        "b/x.ipynb": WORK,
        "b/x (1).ipynb": blank,
    }
    last = {student: s.label for student, s in taken_in(tmp_path, files)}
    assert last == {"1": "a_1_11_x.ipynb", "b": "b/x.ipynb"}


def test_nobody_who_handed_something_in_is_left_out(tmp_path):
    files = {
        "a/work.pdf": b"%PDF",
        "b.zip": b"junk",
        "c.zip": zipped({"../x.ipynb": WORK}),
        "d.zip": zipped({"x.ipynb": WORK}),
    }
    found = taken_in(tmp_path, files)
    assert sorted((student, not s.notebooks) for student, s in found) == [
        ("a", True),
        ("b", True),
        ("c", True),
        ("d", False),
    ]
    assert dict(found)["d"].notebooks["02_dispatch"].read() == WORK


def test_a_link_is_never_followed(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.ipynb").symlink_to(write(tmp_path / "solution.ipynb", WORK))
    assert "link" in taken_in(tmp_path, {})[0][1].notes[0]


LINK = zipfile.ZipInfo("a.ipynb")
LINK.external_attr = (stat.S_IFLNK | 0o777) << 16


@pytest.mark.parametrize(
    ("files", "cause"),
    [({"../a.ipynb": b""}, "outside"), ({"/a.ipynb": b""}, "outside"), ({"a\\..\\..\\b": b""}, "outside"),
     ({"C:/a.ipynb": b""}, "outside"), ({LINK: b"x"}, "link"), ({"a": b"x" * 101}, "too large"),
     (dict.fromkeys("abcd", b""), "more than 3 files")],
)  # fmt: skip
def test_a_dangerous_zip_is_refused(tmp_path, monkeypatch, files, cause):
    monkeypatch.setattr(listing, "MAX_BYTES", 100)
    monkeypatch.setattr(listing, "MAX_FILES", 3)
    with pytest.raises(InputError, match=cause):
        taken_in(tmp_path, files, as_zip=True)
