"""Writes CSV, in which users' text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence


def number(value: float | None) -> str:
    return "" if value is None else f"{value:g}"


def as_csv(rows: Iterable[Sequence[str]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def as_text(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    is_formula = cell.lstrip().startswith(tuple("=+-@")) and not re.fullmatch(r"[-+]?[\d.,]*", cell)
    return f"'{cell}" if is_formula else cell
