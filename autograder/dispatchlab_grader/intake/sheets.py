"""Reads a roster, a Canvas gradebook or a Moodle worksheet, as people really save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from dispatchlab.errors import InputError
from dispatchlab_grader.term.identity import Identity, Kind, name_key

System = Literal["canvas", "moodle", "roster"]

MAX_SHEET_BYTES = 20 * 2**20
_DELIMITERS = ",;\t|"
_MOST_LINES_ABOVE = 20
# The forms of each heading, without case, spaces or punctuation. Moodle translates its own.
_HEADINGS = {
    "id": ("id", "studentid", "username", "userid"),
    "sis": ("sisuserid", "idnumber", "idnummer", "numérodidentification", "númerodeid"),
    "login": ("sisloginid",),
    "email": ("email", "emailaddress", "emailadresse", "adressedecourriel", "direccióndecorreo"),
    "name": ("name", "student", "fullname", "studentname", "vollständigername", "nomcomplet",
             "nombrecompleto"),
    "first_name": ("firstname", "givenname"),
    "last_name": ("lastname", "surname", "familyname"),
    "group": ("group", "gruppe", "groupe", "grupo"),
    "participant": ("identifier", "identifiant", "identificador"),
    "grade": ("grade", "bewertung", "note", "calificación", "valutazione", "cijfer", "nota"),
    "maximum": ("maximumgrade", "bestwertung", "notemaximale", "calificaciónmáxima", "notamáxima"),
    "comments": ("feedbackcomments", "feedbackalskommentar", "feedbackparcommentaires",
                 "comentariosderetroalimentación"),
    "changeable": ("gradecanbechanged",),
}  # fmt: skip
_PARTICIPANT = re.compile(r"[^\W\d_][^\d]*?(\d+)")
_NEEDS = {
    "canvas": "a Canvas gradebook, which has the headings ID, and Student or LastName",
    "moodle": "a Moodle grading worksheet, which has the headings Identifier and Grade",
    "roster": "a roster: a CSV with the heading id, a Canvas gradebook or a Moodle worksheet",
}


class Sheet:
    """A table of people, with each cell just as it was saved.

    Attributes:
        system: Where it comes from. If that is not stated, its headings tell.
        rows: The rows under the headings, less the empty ones.
        people: Those rows that are a person, each with what it says of them.
    """

    def __init__(self, content: bytes, name: str, system: System | None = None) -> None:
        self.content = content
        self.name = name
        self.header, self.rows = self._table(_decoded(content, name), system)
        self.system: System = system or self._system()
        self.people = self._people()

    def column(self, meaning: str) -> int | None:
        return _column(self.header, meaning)

    def cell(self, row: Sequence[str], meaning: str) -> str:
        column = self.column(meaning)
        return "" if column is None else " ".join(row[column].split())

    def _table(self, text: str, system: System | None) -> tuple[list[str], list[list[str]]]:
        lines = list(io.StringIO(text, newline=""))
        starts = (
            (start, delimiter)
            for start, line in enumerate(lines[:_MOST_LINES_ABOVE])
            for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True)[:1]
            if _is_a_header(next(csv.reader([line[:100_000]], delimiter=delimiter), []), system)
        )
        start, delimiter = next(starts, (None, ""))
        if start is None:
            raise InputError(f"{self.name} is not {_NEEDS[system or 'roster']}.")
        try:
            header, *rows = csv.reader(lines[start:], delimiter=delimiter, strict=True)
        except csv.Error as error:
            raise InputError(f"{self.name} is not valid CSV: {error}.") from None
        rows = [row for row in rows if any(map(str.strip, row))]
        if long := next((row for row in rows if any(map(str.strip, row[len(header) :]))), None):
            raise InputError(
                f"{self.name}: the row of {long[0]!r} has more cells than there are headings. "
                f"Does a name hold a {delimiter!r} and lack quotes?"
            )
        return header, [(row + [""] * len(header))[: len(header)] for row in rows]

    def _system(self) -> System:
        words = set(map(_plain, self.header))
        first = self.rows[0][0] if self.rows else ""
        is_translated = self.column("maximum") is not None and _PARTICIPANT.fullmatch(first)
        if self.column("participant") is not None or is_translated:
            return "moodle"
        is_canvas_name = bool(words & {"student", "lastname"}) and "id" in words
        has_canvas_ids = bool(words & {"sisuserid", "sisloginid"})
        has_canvas_look = {"student", "section"} <= words or _plain(first) == "pointspossible"
        has_canvas_look |= any(re.search(r"\(\d+\)\s*$", heading) for heading in self.header)
        return "canvas" if is_canvas_name and (has_canvas_ids or has_canvas_look) else "roster"

    def _people(self) -> list[tuple[list[str], Identity]]:
        read = [(row, self._identity(row)) for row in self.rows if row != self.header]
        nameless = (i.name for row, i in read if not i.ids and i.name)
        if self.system == "roster" and (name := next(nameless, None)):
            raise InputError(f"{self.name}: {name} has no id.")
        people = [(row, identity) for row, identity in read if identity.ids]
        distinct = list({identity.key: identity for _, identity in people}.values())
        names: dict[str, str] = {}
        for identity in distinct:
            first = names.setdefault(identity.first_id.casefold(), identity.name)
            if name_key(first) != name_key(identity.name):
                both = f"{first} and {identity.name}"
                raise InputError(f"{self.name}: {both} both have the id {identity.first_id}.")
        # An address that several rows share, such as `none@`, tells nobody apart.
        owners = {(kind, v.casefold(), i.first_id) for i in distinct for kind, v in i.ids.items()}
        uses = Counter((kind, value) for kind, value, _ in owners)
        for _, identity in people:
            first_id, *others = identity.ids.items()
            unique = [(kind, value) for kind, value in others if uses[kind, value.casefold()] == 1]
            identity.ids = dict([first_id, *unique])
        return people

    def _identity(self, row: list[str]) -> Identity:
        first, last, name = (self.cell(row, each) for each in ("first_name", "last_name", "name"))
        if self.system == "canvas" and name.count(",") == 1:
            last, first = map(str.strip, name.split(","))
            name = ""
        ids: dict[Kind, str] = {}
        if self.system == "moodle":
            number = re.search(r"\d+", row[self.column("participant") or 0])
            ids["moodle"] = number[0] if number else ""
        else:
            ids["canvas" if self.system == "canvas" else "id"] = _id(self.cell(row, "id"))
        kinds: tuple[Kind, ...] = ("sis", "login", "email")
        if all(map(_plain, ids.values())):
            ids |= {kind: _id(self.cell(row, kind)) for kind in kinds}
        ids = {kind: value for kind, value in ids.items() if _plain(value)}
        if rounded := next((v for v in ids.values() if re.fullmatch(r"\d[.,]\d+E\+\d+", v)), None):
            raise InputError(f"{self.name}: a spreadsheet has rounded an id to {rounded}.")
        group = self.cell(row, "group") if self.system == "moodle" else ""
        name = name or f"{first} {last}".strip()
        return Identity(ids, name, first, last, is_listed=True, group=group)


def read_sheet(path: Path, system: System | None = None) -> Sheet:
    if path.stat().st_size > MAX_SHEET_BYTES:
        raise InputError(f"{path} is larger than {MAX_SHEET_BYTES // 2**20} MB.")
    return Sheet(path.read_bytes(), path.name, system)


def _decoded(content: bytes, name: str) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8 text. In Excel, save it as CSV UTF-8.") from None


def _is_a_header(cells: list[str], system: System | None) -> bool:
    def has(*meanings: str) -> bool:
        return any(_column(cells, meaning) is not None for meaning in meanings)

    if system == "canvas":
        return has("id") and has("name", "last_name")
    if system == "moodle":
        return has("grade") and len(list(filter(None, cells))) > 1
    return has("id", "participant") or (has("grade") and has("maximum"))


def _column(header: Sequence[str], meaning: str) -> int | None:
    plain = [_plain(heading) for heading in header]
    return next((plain.index(form) for form in _HEADINGS[meaning] if form in plain), None)


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading).casefold()


def _id(text: str) -> str:
    """Excel may have saved 1042 as 1042.0."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", text)
