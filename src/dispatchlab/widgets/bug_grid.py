"""The widget that shows a learner's tests against the seeded bugs."""

from collections.abc import Sequence
from dataclasses import dataclass

from dispatchlab.widgets.rendering import render
from dispatchlab.widgets.view import View, note_html
from dispatchlab.wording import counted


@dataclass(frozen=True)
class Row:
    """One version of the code, and whether each test failed on it."""

    label: str
    is_bug: bool
    failed: Sequence[bool]


@dataclass(repr=False, eq=False)
class BugGrid(View):
    """A table with a column for each test and a row for each version of the code.

    Attributes:
        note: A remark for the learner. With no rows, it is all that is shown.
    """

    tests: Sequence[str]
    rows: Sequence[Row]
    note: str = ""

    @property
    def passes_on_correct_code(self) -> bool:
        return not any(any(row.failed) for row in self.rows if not row.is_bug)

    @property
    def summary(self) -> str:
        if not self.passes_on_correct_code:
            return "Your tests fail on correct code, so no bug counts as caught yet."
        bugs = [row for row in self.rows if row.is_bug]
        return f"Your tests caught {sum(map(self.is_good, bugs))} of {counted(len(bugs), 'bug')}."

    def is_good(self, row: Row) -> bool:
        if row.is_bug:
            return any(row.failed) and self.passes_on_correct_code
        return not any(row.failed)

    def verdict(self, row: Row) -> str:
        if not row.is_bug:
            return "✓ passes" if self.is_good(row) else "✗ false alarm"
        if self.is_good(row):
            return "✓ caught"
        return "? not counted" if any(row.failed) else "✗ survived"

    def text(self) -> str:
        if not self.rows:
            return self.note.strip()
        verdicts = [f"{self.verdict(row)}: {row.label}" for row in self.rows]
        return "\n".join([self.summary, *verdicts, self.note]).strip()

    def html(self) -> str:
        return render("bug_grid.html", grid=self) if self.rows else note_html(self.note)
