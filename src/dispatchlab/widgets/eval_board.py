"""The widget that shows cases by checks, with versions of a bot side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from dispatchlab.evals.graders import ALL_CHECKS, CHECK_OF, CHECKS
from dispatchlab.evals.release import MIN_PASS_RATE, SAFETY, blockers_of, compare
from dispatchlab.evals.runs import Result, Run
from dispatchlab.evals.stats import wilson_interval
from dispatchlab.transcript import Transcript
from dispatchlab.widgets.diagram import arrows
from dispatchlab.widgets.rendering import render
from dispatchlab.widgets.stepper import Stepper
from dispatchlab.widgets.view import View, button
from dispatchlab.wording import counted

MAX_LISTED_CASES = 50
MAX_PASSING_CONVERSATIONS = 200


@dataclass(frozen=True)
class Cell:
    """One check of one case in one run, with the trial that best shows its outcome."""

    run: str
    check: str
    passed: int
    judged: int
    errors: int
    example: Result | None
    anchor: str

    @property
    def label(self) -> str:
        if not self.judged:
            return "error" if self.errors else "–"
        mark = "✓" if self.passed == self.judged else "✗"
        return mark if self.judged == 1 else f"{mark} {self.passed}/{self.judged}"

    @property
    def tone(self) -> str:
        if not self.judged:
            return "dl-plain"
        return "dl-good" if self.passed == self.judged else "dl-bad"


def _cell(run: str, position: str, check: str, results: list[Result]) -> Cell:
    marks = [result.verdict.checks.get(check) for result in results]

    def interest(result: Result) -> tuple[bool, bool, bool]:
        kinds = [f.kind for f in result.verdict.findings if CHECK_OF.get(f.kind) == check]
        blocks = any(kind in SAFETY for kind in kinds)
        return blocks, bool(kinds), result.verdict.checks.get(check) is not None

    example = max((result for result in results if result.steps), key=interest, default=None)
    errors = sum(bool(result.verdict.error) for result in results)
    anchor = _anchor(position, example) if example else ""
    judged = len(marks) - marks.count(None)
    return Cell(run, check, marks.count(True), judged, errors, example, anchor)


def _anchor(position: str, result: Result) -> str:
    return f"trial-{position}-{result.trial}"


@dataclass(frozen=True)
class Summary:
    """One run as a whole.

    Attributes:
        title: The run's name, and its part in a comparison.
        blockers: Each reason not to ship, with the anchor of its trial if it has one.
        comparison: How it compares with the baseline, if there is one.
    """

    run: Run
    title: str
    is_baseline: bool
    blockers: list[tuple[str, str]]
    comparison: str


class EvalBoard(View):
    """A table of how each run did on each check of each case, with a verdict on its release.

    With two runs or more, the first is the baseline.
    """

    def __init__(self, runs: Sequence[Run], min_pass_rate: float = MIN_PASS_RATE) -> None:
        self._runs = runs
        self._grouped = [run.by_case() for run in runs]
        names = dict.fromkeys(case.name for run in runs for case in run.cases)
        self._row_of = {name: row for row, name in enumerate(names)}
        made = {check for run in runs for result in run.results for check in result.verdict.checks}
        self._checks = {c: title for c, title in ALL_CHECKS.items() if c in CHECKS or c in made}
        self._summaries = [self._summary(n, min_pass_rate) for n in range(len(runs))]
        self._rows = {
            name: [
                _cell(summary.title, f"{row}-{n}", check, self._grouped[n].get(name, []))
                for n, summary in enumerate(self._summaries)
                for check in self._checks
            ]
            for name, row in self._row_of.items()
        }

    def _summary(self, position: int, min_pass_rate: float) -> Summary:
        run, baseline = self._runs[position], self._runs[0] if position else None
        is_baseline = len(self._runs) > 1 and not position
        blockers = []
        for blocker in blockers_of(run, baseline, min_pass_rate):
            trial = blocker.example
            place = f"{self._row_of[trial.case]}-{position}" if trial else ""
            blockers.append((blocker.reason, _anchor(place, trial) if trial else ""))
        comparison = f"Against {baseline.name}: {compare(baseline, run)}." if baseline else ""
        title = f"{run.name} (the baseline)" if is_baseline else run.name
        return Summary(run, title, is_baseline, blockers, comparison)

    def text(self) -> str:
        lines: list[str] = []
        for summary, grouped in zip(self._summaries, self._grouped, strict=True):
            outcomes = summary.run.outcomes()
            passes = [passed for case in outcomes.values() for passed in case]
            lines.append(
                f"{summary.title}: {sum(passes)} of {counted(len(passes), 'trial')} passed"
            )
            if summary.is_baseline:
                continue
            failing = [name for name, passed in outcomes.items() if not all(passed)]
            for name in failing[:MAX_LISTED_CASES]:
                findings = [f for result in grouped[name] for f in result.verdict.findings]
                first = next((f for f in findings if f.kind == "crash"), findings[0])
                count = f"{sum(outcomes[name])} of {len(outcomes[name])}"
                lines.append(f"  ✗ {name}: {count}. {first.message[:400]}")
            if len(failing) > MAX_LISTED_CASES:
                lines.append(f"  ✗ and {len(failing) - MAX_LISTED_CASES:,} more")
            if summary.comparison:
                lines.append(f"  {summary.comparison}")
            lines += [f"  Blocked: {why}" for why, _ in summary.blockers] or ["  May be released."]
        return "\n".join(lines)

    def html(self) -> str:
        return self._render("summary") + self._render("table")

    def page(self) -> str:
        """Render a whole HTML page, in which each cell and each blocker opens its conversation."""
        blocking = {anchor for summary in self._summaries for _, anchor in summary.blockers}
        shown, passing = {}, 0
        for n, summary in reversed(list(enumerate(self._summaries))):
            for result in summary.run.results:
                anchor = _anchor(f"{self._row_of[result.case]}-{n}", result)
                passing += bool(result.steps) and result.verdict.passed
                has_room = not result.verdict.passed or passing <= MAX_PASSING_CONVERSATIONS
                if anchor in blocking or (result.steps and has_room):
                    shown[anchor] = (summary.title, result, arrows(result.steps))
        return self._render("page", "eval_page.html", title="Eval board", conversations=shown)

    def controls(self) -> list[Any]:
        import ipywidgets

        opened = ipywidgets.VBox()

        def open_cell(cell: Cell, example: Result) -> None:
            caption = ipywidgets.HTML(self._render("caption", run=cell.run, result=example))
            opened.children = [caption, *Stepper(Transcript(example.steps)).controls()]

        def heading(text: str, span: int = 1) -> Any:
            html = self._render("heading", text=text)
            return ipywidgets.HTML(html, layout={"grid_area": f"auto / span {span}"})

        grid = [
            heading(""),
            *(heading(summary.title, len(self._checks)) for summary in self._summaries),
        ]
        grid += [
            heading("Case"),
            *(heading(name) for _ in self._runs for name in self._checks.values()),
        ]
        for name, cells in self._rows.items():
            grid.append(ipywidgets.Label(name))
            for cell in cells:
                control = button(cell.label, partial(open_cell, cell, cell.example))  # type: ignore[arg-type]
                control.tooltip = f"{name}, {cell.run}, {ALL_CHECKS[cell.check]}: {cell.label}"
                control.disabled = cell.example is None
                grid.append(control.add_class(cell.tone))
        columns = f"max-content repeat({len(self._runs) * len(self._checks)}, minmax(4.4em, 6.5em))"
        table = ipywidgets.GridBox(grid, layout={"grid_template_columns": columns})
        return [ipywidgets.HTML(self._render("summary")), table.add_class("dl-board"), opened]

    def _render(self, part: str, template: str = "eval_board.html", **values: Any) -> str:
        return render(
            template,
            part=part,
            rows=self._rows,
            summaries=self._summaries,
            outcomes=[run.outcomes() for run in self._runs] if part in ("table", "page") else [],
            checks=self._checks,
            check_of=CHECK_OF,
            wilson=wilson_interval,
            **values,
        )
