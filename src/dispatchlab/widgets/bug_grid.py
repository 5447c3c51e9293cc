"""The widget that shows a learner's tests against the seeded bugs."""

from collections.abc import Sequence
from dataclasses import dataclass

from dispatchlab.widgets.rendering import render
from dispatchlab.widgets.view import View, note_html


@dataclass(frozen=True)
class Row:
    """One version of the code, and whether each test failed on it."""

    label: str
    is_bug: bool
    failed: Sequence[bool]

    @property
    def is_good(self) -> bool:
        return any(self.failed) == self.is_bug

    @property
    def verdict(self) -> str:
        if self.is_bug:
            return "✓ caught" if self.is_good else "✗ survived"
        return "✓ passes" if self.is_good else "✗ false alarm"


@dataclass(repr=False)
class BugGrid(View):
    """A table with a column for each test and a row for each version of the code.

    Attributes:
        note: A remark for the learner. With no rows, it is all that is shown.
    """

    tests: Sequence[str]
    rows: Sequence[Row]
    note: str = ""

    @property
    def summary(self) -> str:
        bugs = [row for row in self.rows if row.is_bug]
        return f"Your tests caught {sum(row.is_good for row in bugs)} of {len(bugs)} bugs."

    def text(self) -> str:
        if not self.rows:
            return self.note.strip()
        verdicts = [f"{row.verdict}: {row.label}" for row in self.rows]
        return "\n".join([self.summary, *verdicts, self.note]).strip()

    def html(self) -> str:
        return render("bug_grid.html", grid=self) if self.rows else note_html(self.note)
