"""The widget that shows cases by checks, with versions of a bot side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from dispatchlab.evals.graders import CHECK_OF, CHECKS
from dispatchlab.evals.release import MIN_PASS_RATE, compare, release_blockers
from dispatchlab.evals.runs import Result, Run
from dispatchlab.evals.stats import wilson_interval
from dispatchlab.transcript import Transcript
from dispatchlab.widgets.diagram import arrows
from dispatchlab.widgets.rendering import render
from dispatchlab.widgets.stepper import Stepper
from dispatchlab.widgets.view import View, button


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
    kept = [result for result in results if result.steps]
    failed_first = [False, True, None]
    example = min(kept, key=lambda r: failed_first.index(r.verdict.checks.get(check)), default=None)
    errors = sum(bool(result.verdict.error) for result in results)
    anchor = f"trial-{position}-{example.trial if example else ''}"
    judged = len(marks) - marks.count(None)
    return Cell(run, check, marks.count(True), judged, errors, example, anchor)


class EvalBoard(View):
    """A table of how each run did on each check of each case, with a verdict on its release.

    With two runs or more, the first is the baseline.
    """

    def __init__(self, runs: Sequence[Run], min_pass_rate: float = MIN_PASS_RATE) -> None:
        self._runs = runs
        names = list(dict.fromkeys(case.name for run in runs for case in run.cases))
        grouped = [run.by_case() for run in runs]
        self._rows = {
            name: [
                _cell(run.name, f"{row}-{n}", check, grouped[n].get(name, []))
                for n, run in enumerate(runs)
                for check in CHECKS
            ]
            for row, name in enumerate(names)
        }
        self._summaries: list[dict[str, Any]] = [
            {
                "run": run,
                "blockers": release_blockers(run, runs[0] if n else None, min_pass_rate),
                "comparison": f"Against {runs[0].name}: {compare(runs[0], run)}." if n else "",
            }
            for n, run in enumerate(runs)
        ]

    def text(self) -> str:
        lines: list[str] = []
        for run, summary in zip(self._runs, self._summaries, strict=True):
            outcomes = run.outcomes()
            passes = [passed for case in outcomes.values() for passed in case]
            role = " (the baseline)" if len(self._runs) > 1 and not lines else ""
            lines.append(f"{run.name}{role}: {sum(passes)} of {len(passes)} trials passed")
            crashes = (f for r in run.results for f in r.verdict.findings if f.kind == "crash")
            if crash := next(crashes, None):
                lines.append(f"  {crash.message}")
            lines += [f"  ✗ {n}: {sum(p)} of {len(p)}" for n, p in outcomes.items() if not all(p)]
            if summary["comparison"]:
                lines.append(f"  {summary['comparison']}")
            if summary["blockers"]:
                lines += [f"  Blocked: {why}" for why in summary["blockers"]]
            else:
                lines.append("  May be released.")
        return "\n".join(lines)

    def html(self) -> str:
        return self._render("summary") + self._render("table")

    def page(self) -> str:
        """Render a whole HTML page, in which each cell opens its conversation."""
        cells = {c.anchor: c for row in self._rows.values() for c in row if c.example}
        shown = [(cell, arrows(cell.example.steps)) for cell in cells.values() if cell.example]
        return self._render("page", "eval_page.html", title="Eval board", conversations=shown)

    def controls(self) -> list[Any]:
        import ipywidgets

        opened = ipywidgets.VBox()

        def open_cell(cell: Cell, example: Result) -> None:
            caption = ipywidgets.HTML(self._render("caption", cell=cell))
            opened.children = [caption, *Stepper(Transcript(example.steps)).controls()]

        def heading(text: str, span: int = 1) -> Any:
            html = self._render("heading", text=text)
            return ipywidgets.HTML(html, layout={"grid_area": f"auto / span {span}"})

        grid = [heading(""), *(heading(run.name, len(CHECKS)) for run in self._runs)]
        grid += [heading("Case"), *(heading(name) for _ in self._runs for name in CHECKS.values())]
        for name, cells in self._rows.items():
            grid.append(ipywidgets.Label(name))
            for cell in cells:
                control = button(cell.label, partial(open_cell, cell, cell.example))  # type: ignore[arg-type]
                control.tooltip = f"{name}, {cell.run}, {CHECKS[cell.check]}: {cell.label}"
                control.disabled = cell.example is None
                grid.append(control.add_class(cell.tone))
        columns = f"max-content repeat({len(self._runs) * len(CHECKS)}, minmax(3.6em, 6.5em))"
        table = ipywidgets.GridBox(grid, layout={"grid_template_columns": columns})
        return [ipywidgets.HTML(self._render("summary")), table.add_class("dl-board"), opened]

    def _render(self, part: str, template: str = "eval_board.html", **values: Any) -> str:
        return render(
            template,
            part=part,
            runs=self._runs,
            rows=self._rows,
            summaries=self._summaries,
            outcomes=[run.outcomes() for run in self._runs] if part in ("table", "page") else [],
            checks=CHECKS,
            check_of=CHECK_OF,
            wilson=wilson_interval,
            **values,
        )
