import pytest

from dispatchlab.errors import InputError
from dispatchlab_grader.outputs.sheets import CanvasSheet, MoodleSheet, Row
from support.grades import read_csv

CANVAS = """\
Student,ID,SIS Login ID,Section,Lab: 02 Dispatch (77)
    Points Possible,,,,18
"Á, Student",11,sa,One,
=cmd(),12,sb,One,4
"""
MOODLE = """\
Identifier,Full name,Grade,Maximum Grade,Last modified (grade),Feedback comments
Participant 11,Student Á,,100.00,-,
Participant 12,Student B,,100.00,-,
"""
GRADES = [
    Row("11", "02_dispatch", 17, 18, "graded", ""),
    Row("12", "02_dispatch", None, 18, "unreadable", ""),
    Row("99", "02_dispatch", 3, 18, "graded", ""),
]


def filled(tmp_path, kind, content, grades=GRADES):
    (tmp_path / "in.csv").write_bytes(content)
    sheet = kind(tmp_path / "in.csv")
    warnings = sheet.fill(grades)
    sheet.save(tmp_path / "out.csv")
    return read_csv(tmp_path / "out.csv"), " ".join(warnings)


def test_canvas(tmp_path):
    grades = [*GRADES, Row("SB", "05_loop", 2.5, 17, "graded", "")]
    rows, warnings = filled(tmp_path, CanvasSheet, CANVAS.encode(), grades)
    assert [row["Lab: 02 Dispatch (77)"] for row in rows] == ["18", "17", "4"]
    assert [row["05_loop"] for row in rows] == ["17", "", "2.5"]
    assert rows[2]["Student"] == "'=cmd()"
    assert "99 handed in work, but matches no row" in warnings
    assert "12 has no mark" in warnings


def test_moodle(tmp_path):
    rows, warnings = filled(tmp_path, MoodleSheet, MOODLE.encode())
    assert [(row["Grade"], row["Last modified (grade)"]) for row in rows] == [
        ("17", "-"),
        ("", "-"),
    ]
    assert "out of 100.00" in warnings
    assert (
        filled(tmp_path, MoodleSheet, MOODLE.replace(",Grade", ",Bewertung").encode())[0][0][
            "Bewertung"
        ]
        == "17"
    )


@pytest.mark.parametrize(("kind", "text"), [(CanvasSheet, CANVAS), (MoodleSheet, MOODLE)])
def test_a_sheet_saved_by_excel_gives_the_same_result(tmp_path, kind, text):
    excel = text.replace(",", ";").replace("Á; ", "Á, ").replace("\n", "\r\n").encode("utf-8-sig")
    assert filled(tmp_path, kind, excel) == filled(tmp_path, kind, text.encode())
    with pytest.raises(InputError, match="CSV UTF-8"):
        filled(tmp_path, kind, text.encode("cp1252"))
    with pytest.raises(InputError, match="first line"):
        filled(tmp_path, kind, b"name,mark\n")
