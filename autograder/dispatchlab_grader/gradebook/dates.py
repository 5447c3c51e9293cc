"""Writes due dates, extensions and late penalties through to nbgrader's gradebook."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from nbgrader import api

from dispatchlab_grader.course.config import Config
from dispatchlab_grader.course.policy import Policy
from dispatchlab_grader.gradebook.database import Gradebook, Standing
from dispatchlab_grader.term.store import Term, WrittenThrough

_DAY = timedelta(days=1)


@dataclass
class Dates:
    """The dates as they stand in the gradebook. `handed_in` and `late` are by student too."""

    due: dict[str, datetime] = field(default_factory=dict)
    handed_in: dict[tuple[str, str], datetime] = field(default_factory=dict)
    late: dict[tuple[str, str], timedelta] = field(default_factory=dict)


def days_begun(late: timedelta) -> int:
    return math.ceil(late / _DAY)


def write_dates(gradebook: Gradebook, policy: Policy, term: Term) -> Dates:
    """Put the policy's dates in the gradebook, and take back those that it no longer states."""
    db, dates, forgotten = gradebook.db, Dates(), list[str]()

    def settled(key: str, stated: float | None, standing: float | None) -> float | None:
        ours = term.dates.get(key)
        before = ours.before if ours and ours.ours == standing else standing
        if stated is not None:
            term.dates[key] = WrittenThrough(stated, before)
            return stated
        if ours:
            forgotten.append(key)
        return before

    for name, old in db.query(api.Assignment.name, api.Assignment.duedate).all():
        stated, standing = policy.due(name), old and old.replace(tzinfo=UTC).timestamp()
        if (due := settled(name, stated.timestamp() if stated else None, standing)) is not None:
            dates.due[name] = datetime.fromtimestamp(due, UTC)
        if due != standing:
            new = dates.due[name].replace(tzinfo=None) if name in dates.due else None
            db.query(api.Assignment).filter_by(name=name).update({"duedate": new})
    table = api.SubmittedAssignment
    columns = (table.id, table.student_id, api.Assignment.name, table.timestamp, table.extension)
    for row_id, student, name, time, old in db.query(*columns).join(api.Assignment).all():
        granted = policy.extension(student, name, dates.due.get(name))
        seconds = settled(row_id, _seconds(granted), _seconds(old))
        if seconds != _seconds(old):
            extension = None if seconds is None else timedelta(seconds=seconds)
            db.query(table).filter_by(id=row_id).update({"extension": extension})
        if time:
            dates.handed_in[student, name] = time = time.replace(tzinfo=UTC)
        if time and name in dates.due:
            late = time - dates.due[name] - timedelta(seconds=seconds or 0)
            dates.late |= {(student, name): late} if late > timedelta(0) else {}
    # In this order, a command that is cut short still knows which dates were its own.
    term.commit()
    db.commit()
    for key in forgotten:
        del term.dates[key]
    return dates


def _seconds(extension: timedelta | None) -> float | None:
    return None if extension is None else extension.total_seconds()


def write_penalties(
    gradebook: Gradebook,
    standings: dict[tuple[str, str], dict[str, Standing]],
    dates: Dates,
    policy: Policy,
    config: Config,
) -> None:
    """Work out each penalty anew, by the policy or else by the plugin that nbgrader would use."""
    assigning = config.preprocessor("AssignLatePenalties")
    plugin = assigning.plugin_class(parent=assigning)
    points = {name: sum(most.values()) for name, most in gradebook.max_scores().items()}
    changed: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for (student, assignment), notebooks in standings.items():
        late, owed = dates.late.get((student, assignment)), 0.0
        if late and policy.late:
            owed = points[assignment] * policy.late.percent_per_day / 100 * days_begun(late)
        for name, standing in notebooks.items():
            earned = sum(standing.scores.values())
            if late and not policy.late:
                owed = plugin.late_submission_penalty(student, earned, late.total_seconds()) or 0
            penalty = round(max(0, min(owed, earned)), 9)
            owed -= penalty
            if penalty != standing.penalty:
                standing.penalty = changed[student, assignment][name] = penalty
    for pair, penalties in changed.items():
        for notebook in gradebook.submission(*pair).notebooks:
            if notebook.name in penalties:
                notebook.late_submission_penalty = penalties[notebook.name] or None
    gradebook.db.commit()
