"""The widget that draws ranges of rates, one below another on one scale."""

from collections.abc import Mapping, Sequence

from dispatchlab.errors import InputError
from dispatchlab.widgets.rendering import render
from dispatchlab.widgets.view import View
from dispatchlab.wording import percent


class RangeChart(View):
    """A table with a bar from 0% to 100% in each row. A third rate in a row is drawn as a dot."""

    def __init__(self, rows: Mapping[str, Sequence[float]], headings: Sequence[str]) -> None:
        for label, rates in rows.items():
            if len(rates) not in (2, 3) or len(rates) != len(headings) - 1:
                raise InputError(
                    f"The row {label!r} needs two or three rates, each with a heading."
                )
            if not all(0 <= rate <= 1 for rate in rates) or rates[0] > rates[1]:
                raise InputError(f"The row {label!r} needs rates from 0 to 1, the low end first.")
        self._rows = rows
        self._headings = headings

    def text(self) -> str:
        lines = [[label, *map(percent, rates)] for label, rates in self._rows.items()]
        return "\n".join(" | ".join(line) for line in [list(self._headings), *lines])

    def html(self) -> str:
        return render("ranges.html", rows=self._rows, headings=self._headings)
