import io
import json
import stat
import zipfile

import pytest

from dispatchlab.errors import InputError
from dispatchlab.lessons.handout import Handout
from dispatchlab.lessons.material import learner_copy, lesson_names
from dispatchlab_grader.intake import files as listing
from dispatchlab_grader.intake.submissions import Intake
from support.notebooks import answered, write

RELEASES = {name: {name: Handout(learner_copy(name))} for name in lesson_names()}
WORK = json.dumps(answered()).encode()


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def taken_in(tmp_path, files, as_zip=False):
    if as_zip:
        source = write(tmp_path / "class.ZIP", zipped(files))
    else:
        source = tmp_path / "in"
        for name, content in files.items():
            write(source / name, content)
    return Intake(listing.list_files(source), RELEASES).submissions()


@pytest.mark.parametrize("as_zip", [False, True])
@pytest.mark.parametrize(
    ("names", "students"),
    [
        (["a/02_dispatch/02_dispatch.ipynb", "b/05_loop/x.ipynb"], ["a", "b"]),
        (["a/02_dispatch/02_dispatch.ipynb"], ["a"]),
        (["a/homework.IPYNB"], ["a"]),
        (["class/submitted/a/02_dispatch/02_dispatch.ipynb"], ["a"]),
        (["class/a.ipynb", "class/zoe\u0308 (1).ipynb", "class/b_02_dispatch.ipynb"], ["a", "b", "zoë"]),
        (["02_dispatch/a.ipynb", "__MACOSX/._a.ipynb", "b/.ipynb_checkpoints/b.ipynb", "notes.txt"], ["a"]),
        (["studenta_11_901_02_dispatch.ipynb", "studentb_LATE_12_902_x.ipynb", "LATE_anon_q7_903_x.ipynb"], ["11", "12", "q7"]),
        (["Student Á_21_assignsubmission_file_/x.ipynb", "Student B_22_assignsubmission_file_x.ipynb"], ["21", "22"]),
        (["Student A_21_assignsubmission_file/x.ipynb"], ["21"]),
    ],
)  # fmt: skip
def test_layouts(tmp_path, names, students, as_zip):
    found = taken_in(tmp_path, dict.fromkeys(names, WORK), as_zip)
    assert [(s.student, s.assignment) for s in found] == [
        (name, "02_dispatch") for name in students
    ]


@pytest.mark.parametrize("lesson", lesson_names())
def test_a_lesson_is_known_by_its_content_alone(tmp_path, lesson):
    cells = [
        {"cell_type": c["cell_type"], "source": c["source"]} for c in learner_copy(lesson)["cells"]
    ]
    assert taken_in(tmp_path, {"a/01_registry.ipynb": {"cells": cells}})[0].assignment == lesson


def test_of_two_versions_the_later_counts_or_else_the_fuller(tmp_path):
    blank = json.dumps(answered(only=[])).encode()
    files = {
        "a_1_10_x.ipynb": WORK,
        "a_1_11_x.ipynb": blank,
        "b/x.ipynb": WORK,
        "b/x (1).ipynb": blank,
    }
    found = taken_in(tmp_path, files)
    assert [s.notebooks["02_dispatch"].label for s in found] == ["a_1_11_x.ipynb", "b/x.ipynb"]
    assert "not b/x (1).ipynb" in found[1].notes[0]


def test_nobody_who_handed_something_in_is_left_out(tmp_path):
    files = {
        "a/work.pdf": b"%PDF",
        "b.zip": b"junk",
        "c.zip": zipped({"../x.ipynb": WORK}),
        "d.zip": zipped({"x.ipynb": WORK}),
    }
    found = taken_in(tmp_path, files)
    assert [(s.student, not s.notebooks) for s in found] == [
        ("a", True),
        ("b", True),
        ("c", True),
        ("d", False),
    ]
    assert found[3].notebooks["02_dispatch"].read() == WORK


def test_a_link_is_never_followed(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.ipynb").symlink_to(write(tmp_path / "solution.ipynb", WORK))
    assert "link" in taken_in(tmp_path, {})[0].notes[0]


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
