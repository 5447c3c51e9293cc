"""The run behind the latest check, kept for `replay`."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from dispatchlab.checking.report import Report
from dispatchlab.notebook.freshness import Basis, following
from dispatchlab.transcript import Transcript

if TYPE_CHECKING:
    from dispatchlab.widgets.stepper import Stepper


@dataclass
class _Checked:
    """The answer that was checked last, with its report on each part."""

    exercise: str
    answer: object
    basis: Basis
    is_a_suite: bool
    reports: dict[str | None, Report] = field(default_factory=dict)


_latest: list[_Checked] = []
_last_broken_rule: dict[str, str] = {}
_shown: list["Stepper"] = []


def forget() -> None:
    """Note that a check has begun, so that no earlier run is the latest any more."""
    while _shown:
        _shown.pop().mark_out_of_date("Another check has run since this was drawn.")


def remember(report: Report, answer: object, *, is_a_suite: bool) -> None:
    """Keep a check's report, beside those on the other parts of the same answer."""
    is_same = _latest and _latest[0].exercise == report.exercise and _latest[0].answer is answer
    if not is_same or _latest[0].basis.changed():
        _latest[:] = [_Checked(report.exercise, answer, Basis(), is_a_suite)]
    reports = _latest[0].reports
    reports.pop(report.part, None)
    reports[report.part] = report
    if report.status == "wrong":
        _last_broken_rule[report.exercise] = report.breaches[0].title


def clear() -> None:
    """Drop the kept run, because a later check ended with no report."""
    _latest.clear()


def replay() -> "Stepper":
    """Step through your latest check: the run on which it failed, or one on which it passed."""
    from dispatchlab.widgets.stepper import Stepper

    if not _latest:
        view = Stepper(Transcript(), "There is no finished check to show. Run one, and then this.")
    else:
        caption, transcript = _chosen(_latest[0])
        view = Stepper(transcript, caption, caption=caption if transcript.steps else "")
    _shown.append(view)
    return following(view, _latest[0].basis if _latest else None)


def _chosen(checked: _Checked) -> tuple[str, Transcript]:
    """Choose the run to show, and say what it is. A part that fails comes first."""
    reports = list(checked.reports.values())[::-1]
    report = next((each for each in reports if each.status != "right"), reports[0])
    verdict = report.text().partition("\n")[0]
    if not report.attempted:
        return f"{verdict}, so there is no run to show.", Transcript()
    if checked.is_a_suite:
        return f"{verdict}. The bug grid shows each test against each bug.", Transcript()
    if report.breaches:
        title, transcript, happened = report.breaches[0].title, report.transcript, "breaks"
    else:
        runs = {title: run for each in reports for title, run in each.passing_runs.items()}
        # The rule that was broken last time is the one that the learner has just mended.
        title = _last_broken_rule.get(checked.exercise, "")
        if title not in runs:
            title = min(runs, key=lambda each: any(s.failed for s in runs[each].steps), default="")
        transcript, happened = runs.get(title, Transcript()), "keeps"
    if not transcript.steps:
        return f"{verdict}. That check has no run to step through.", transcript
    return f"{verdict}. This run {happened} the rule “{title}”.", transcript
