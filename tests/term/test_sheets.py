"""Rosters and sheets as people save them, and the trip back to Canvas and Moodle."""

import csv
import io
import zipfile

import pytest

from dispatchlab.errors import InputError
from dispatchlab_grader.intake.sheets import Sheet
from support.downloads import moodle, worksheet
from support.grades import read_csv

ROSTER = 'id,first_name,last_name,email\nada,Áda,Ray,a@x.test\n007,Bo,"Lin, Jr",\n'
CANVAS = """\
Student,ID,SIS Login ID,Section,Lab: PS 1 (77),ps10 (78),Notes
    Points Possible,,,,4.00,9,
"Á, Student",11,sa,One,,1,=A1+1
=cmd(),12,sb,One,EX,2,-late
"Po, Cy",13,sc,One,3.5,,@home
"""
MOODLE = worksheet((11, "Student Á", "a@x.test"), (12, "Bo_Lin", "b@x.test"))


def with_separator(text, separator):
    written = io.StringIO()
    csv.writer(written, delimiter=separator).writerows(csv.reader(io.StringIO(text)))
    return written.getvalue()


FORMS = {
    "semicolons": lambda text: with_separator(text, ";"),
    "tabs": lambda text: with_separator(text, "\t"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "old Mac": lambda text: text.replace("\n", "\r"),
    "upper case": lambda text: text.split("\n")[0].upper() + text[text.index("\n") :],
    "empty rows": lambda text: "\n,,,\n" + text.replace("\n", "\n\n,,,\n"),
    "a title": lambda text: "Marks, by id; spring\n\n" + with_separator(text, ";"),
    "Excel's hint": lambda text: "sep=;\n" + with_separator(text, ";"),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("system", "text"), {"roster": ROSTER, "canvas": CANVAS, "moodle": MOODLE}.items()
)
def test_a_sheet_as_people_save_it_is_the_clean_one(system, text, form):
    clean, saved = Sheet(text.encode(), "s.csv"), Sheet(FORMS[form](text).encode(), "s.csv")
    assert (saved.system, saved.rows, saved.people) == (system, clean.rows, clean.people)
    assert len(clean.people) >= 2


@pytest.mark.parametrize(("content", "said"), [
    (ROSTER.encode("cp1252"), "CSV UTF-8"),
    (b"name,mark\nAda,3\n", "heading id"),
    (b"id,name\nada,Ada Ray\nADA,Ada Lin\n", "both have the id"),
    (b"id,name\n,Ada Ray\n", "Ada Ray has no id"),
    (b"id,name\nada,Ray, Ada\n", "more cells"),
    (b"id,name\n1.23457E+11,Ada\n", "rounded"),
])  # fmt: skip
def test_what_is_ambiguous_is_refused_with_its_cause(content, said):
    with pytest.raises(InputError, match=said):
        Sheet(content, "s.csv")


def test_an_address_that_rows_share_joins_nobody():
    sheet = Sheet(b"id,email\nada,none@x.test\nbo,none@x.test\n", "s.csv")
    assert [identity.ids for _, identity in sheet.people] == [{"id": "ada"}, {"id": "bo"}]


@pytest.mark.slow
@pytest.mark.parametrize("has_two_name_columns", [False, True])
def test_canvas_gets_all_stored_marks_and_keeps_every_other_cell(room, has_two_name_columns):
    text = CANVAS
    if has_two_name_columns:
        rows = [[row[0], "", *row[1:]] for row in csv.reader(io.StringIO(CANVAS))]
        rows[0][:2], rows[2][:2], rows[4][:2] = (
            ["LastName", "FirstName"],
            ["Á", "Student"],
            ["Po", "Cy"],
        )
        text = "".join(",".join(row) + "\n" for row in rows)
    room.grade({"a_11_1_x.ipynb": room.work(1), "c_12_2_x.ipynb": room.work(2)})
    said = room.grade(
        {"z_99_3_x.ipynb": room.work(3), "sc.ipynb": room.work(2.5, "ps2")}, canvas=text
    )
    expected = list(csv.DictReader(io.StringIO(text)))
    for row, added in zip(expected, ["6", "", "", "2.5"], strict=True):
        row["ps2"] = added
    expected[1]["Lab: PS 1 (77)"] = "1"
    assert read_csv(room.folder / "canvas-upload.csv") == expected
    assert "99 handed in work, but matches no row" in said
    assert "still to give" not in said
    assert "still to give in ps2" in room.grade({"sc.ipynb": room.work(1, "ps2", why="So.")})
    assert room.totals()["11"]["name"] == "Student Á"
    room.grade({"a_11_4_x.ipynb": room.work(4)})
    assert read_csv(room.folder / "canvas-upload.csv")[1]["Lab: PS 1 (77)"] == "4"


@pytest.mark.slow
def test_moodle_gets_marks_fresh_comments_and_feedback_files(room):
    comments = ["ps1: 1 of 4", "<p>ps1: 1 of 4</p> See me.", "=My own words"]
    names = ["Ada Ray", "Bo_Lin", "Cy Po"]
    rows = [(11 + n, names[n], f"{n}@x.test", "", comments[n]) for n in range(3)]
    room.grade(
        {moodle(name.replace("_", " "), 11 + n): room.work(4 - n) for n, name in enumerate(names)}
    )
    room.grade({"someone.ipynb": room.work(3, "ps2")})
    said = room.grade(moodle=worksheet(*rows, most=3))
    assert [(r["Grade"], r["Feedback comments"], r["Last modified (grade)"]) for r in read_csv(room.folder / "moodle-upload.csv")] == [
        ("4", "ps1: 4 of 4", "-"), ("3", "<p>ps1: 3 of 4</p> See me.", "-"), ("2", "=My own words", "-"),
    ]  # fmt: skip
    assert said.count("above Moodle's maximum") == 1
    with zipfile.ZipFile(room.folder / "moodle-feedback.zip") as archive:
        parts = [name.split("_", 4)[1:] for name in archive.namelist()]
        assert parts == [[str(n), "assignsubmission", "file", "ps1.html"] for n in (11, 12, 13)]
        assert b"3 of 4 points" in archive.read(archive.namelist()[1])
