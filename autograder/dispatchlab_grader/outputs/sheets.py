"""Writes CSV files, and fills in the sheets that Canvas and Moodle give an instructor."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from dispatchlab.documents import write_atomically
from dispatchlab.errors import InputError

MAX_SHEET_BYTES = 20 * 2**20
_ASSIGNMENT_ID = re.compile(r"[(（]\d+[)）]\s*$")
_DELIMITERS = ",;\t"
# Moodle writes its headings in the instructor's language.
_GRADE = ("grade", "bewertung", "note", "calificación", "valutazione", "cijfer", "nota")
_MOST = ("maximum grade", "bestwertung", "note maximale", "calificación máxima", "nota máxima")
_COMMENTS = ("feedback comments", "feedback als kommentar", "feedback par commentaires",
             "comentarios de retroalimentación")  # fmt: skip


@dataclass(frozen=True)
class Row:
    """A line of `grades.csv`."""

    student: str
    lesson: str
    score: float | None
    max_score: float | None
    status: str
    notes: str
    is_waiting: bool = False


def number(value: float | None) -> str:
    return "" if value is None else f"{value:g}"


def write_csv(
    path: Path, rows: Iterable[Sequence[str]], delimiter: str = ",", bom: str = ""
) -> None:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([map(_as_text, row) for row in rows])
    write_atomically(path, bom + text.getvalue())


def _as_text(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    is_formula = cell.lstrip().startswith(tuple("=+-@")) and not re.fullmatch(r"[-+]?[\d.,]*", cell)
    return f"'{cell}" if is_formula else cell


class _Sheet:
    def __init__(self, path: Path) -> None:
        self.path = path
        if path.stat().st_size > MAX_SHEET_BYTES:
            raise InputError(f"{path} is larger than {MAX_SHEET_BYTES // 2**20} MB.")
        try:
            text = path.read_bytes().decode("utf-8-sig")
            # Headings hold no free text, so their line tells the delimiter best.
            delimiter = max(_DELIMITERS, key=text.lstrip().partition("\n")[0].count)
            lines = list(
                csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
            )
        except UnicodeDecodeError:
            raise InputError(f"{path} is not UTF-8 text. In Excel, save it as CSV UTF-8.") from None
        except csv.Error as error:
            raise InputError(f"{path} is not valid CSV: {error}.") from None
        self.header, *rows = [line for line in lines if any(map(str.strip, line))] or [[]]
        self.rows = [row + [""] * (len(self.header) - len(row)) for row in rows]
        if long := next((row for row in self.rows if any(row[len(self.header) :])), None):
            raise InputError(
                f"{path}: the row of {long[0]!r} has more cells than the first line, "
                "which must hold the headings. Delete any line above them."
            )

    def column(self, *headings: str) -> int | None:
        plain = [heading.strip().casefold() for heading in self.header]
        return next((plain.index(heading) for heading in headings if heading in plain), None)

    def save(self, path: Path) -> None:
        write_csv(path, [self.header, *self.rows], bom="\ufeff")

    def _scale_warning(self, stated: str, row: Row) -> list[str]:
        most = re.fullmatch(r"\s*(\d+)(?:[.,](\d+))?\s*", stated)
        if not most or float(f"{most[1]}.{most[2] or 0}") == row.max_score:
            return []
        ours = number(row.max_score)
        return [f"{self.path} has {row.lesson} out of {stated}, but its marks are out of {ours}."]


class CanvasSheet(_Sheet):
    """The gradebook export. A lesson goes in the column named like it, or a new one."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        if self.column("id") is None or self.column("student") is None:
            raise InputError(
                f"{path} is not a Canvas gradebook: its first line lacks Student and ID."
            )

    def fill(self, grades: Sequence[Row]) -> list[str]:
        keys = [self.column(name) for name in ("sis login id", "sis user id", "id")]
        by_id = {_id(row[key]): row for key in keys if key is not None for row in self.rows}
        points = next((r for r in self.rows if r[0].strip().casefold() == "points possible"), None)
        warnings = []
        for grade in grades:
            row = by_id.get(_id(grade.student))
            if row is None or grade.score is None:
                warnings.append(_left_out(grade, self.path, is_listed=row is not None))
                continue
            column = self._column_for(grade.lesson)
            row[column] = number(grade.score)
            if points is not None:
                points[column] = points[column] or number(grade.max_score)
                warnings += self._scale_warning(points[column], grade)
        return list(dict.fromkeys(warnings))

    def _column_for(self, lesson: str) -> int:
        def letters(title: str) -> str:
            return re.sub(r"[\W_]", "", _ASSIGNMENT_ID.sub("", title)).casefold()

        titles = [letters(title) for title in self.header]
        found = [n for n, title in enumerate(titles) if title == letters(lesson)]
        found = found or [
            n
            for n, title in enumerate(titles)
            if letters(lesson) in title and _ASSIGNMENT_ID.search(self.header[n])
        ]
        if len(found) > 1:
            raise InputError(
                f"{self.path} has more than one column for {lesson}. Delete the others."
            )
        if not found:
            self.header.append(lesson)
            for row in self.rows:
                row[len(self.header) - 1 :] = [""]
        return found[0] if found else len(self.header) - 1


class MoodleSheet(_Sheet):
    """One assignment's grading worksheet. A student's lessons are added up."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        grade = self.column(*_GRADE)
        if grade is None:
            raise InputError(
                f"{path} has no column named Grade on its first line. Download the grading "
                "worksheet with Moodle's language set to English."
            )
        self._grade = grade

    def fill(self, grades: Sequence[Row]) -> list[str]:
        key = self.column("identifier") or 0
        by_id = {found[0]: row for row in self.rows if (found := re.search(r"\d+", row[key]))}
        comments, most, warnings = self.column(*_COMMENTS), self.column(*_MOST), []
        for student in dict.fromkeys(grade.student for grade in grades):
            theirs, row = [g for g in grades if g.student == student], by_id.get(student)
            unreadable = [grade for grade in theirs if grade.score is None]
            if row is None or unreadable:
                warnings.append(
                    _left_out((unreadable or theirs)[0], self.path, is_listed=row is not None)
                )
                continue
            row[self._grade] = number(sum(grade.score or 0 for grade in theirs))
            if comments is not None and not row[comments]:
                row[comments] = "; ".join(
                    f"{g.lesson}: {number(g.score)} of {number(g.max_score)}" for g in theirs
                )
            if most is not None and len(theirs) == 1:
                warnings += self._scale_warning(row[most], theirs[0])
        return list(dict.fromkeys(warnings))


def _id(text: str) -> str:
    """Excel may have saved 1042 as 1042.0."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", text.strip()).casefold()


def _left_out(grade: Row, sheet: Path, *, is_listed: bool) -> str:
    if is_listed:
        return f"{grade.student} has no mark in {sheet.name}, because the work was unreadable."
    return f"{grade.student} handed in work, but matches no row of {sheet.name}."
