"""The verdict on one answer, and how it reads."""

import os
import textwrap
from dataclasses import dataclass, field
from typing import Literal

from dispatchlab.starters import STARTER_LINE
from dispatchlab.transcript import JsonObject, Transcript

Status = Literal["not attempted", "wrong", "right"]
RECEIPT_TYPE = "application/vnd.dispatchlab.receipt+json"
# A runner sets this to a token, and a check then publishes a receipt that bears it.
RECEIPTS_VARIABLE = "DISPATCHLAB_RECEIPTS"
# A runner has no use for `replay`, unless it sets this because it shows the whole notebook.
REPLAY_VARIABLE = "DISPATCHLAB_KEEP_RUNS"
RULES_EXPLAINED = 2
STEPS_IN_A_RECEIPT = 40
VISIBLE_SEED = "visible"


def hidden_seed() -> str:
    """Give the seed of the hidden tests, which an instructor sets in `DISPATCHLAB_SEED`."""
    return f"hidden/{os.environ.get('DISPATCHLAB_SEED', '')}"


class CheckFailed(AssertionError):
    """The error that `check` raises when at least one rule does not hold."""

    def __init__(self, message: str, report: "Report") -> None:
        super().__init__(message)
        self.report = report

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()


class NotAttempted(CheckFailed):
    """The error that `check` raises when the answer is still the starter."""


@dataclass(frozen=True)
class Breach:
    """One rule that an answer broke.

    Attributes:
        rule: The name of the rule's function, or of the seeded bug that survived.
        title: The rule as the lesson states it.
        message: What was given and what happened.
        transcript: The run on which it broke.
        printed: What the answer printed in that run.
        place: The file and line of the checks at which the run ended, if it raised.
    """

    rule: str
    title: str
    message: str
    transcript: Transcript = field(default_factory=Transcript)
    printed: str = ""
    place: tuple[str, int] | None = None


@dataclass(frozen=True)
class Report:
    """The verdict on one answer: of `total` rules, `held` held, and `breaches` were broken.

    Attributes:
        passing_runs: By its title, the last run of each rule that held, if attempts are shown.
    """

    exercise: str
    part: str | None
    total: int
    held: int
    breaches: list[Breach]
    attempted: bool = True
    passing_runs: dict[str, Transcript] = field(default_factory=dict)

    @property
    def status(self) -> Status:
        if not self.attempted:
            return "not attempted"
        return "right" if self.held == self.total else "wrong"

    @property
    def transcript(self) -> Transcript:
        """The run behind the first broken rule."""
        return self.breaches[0].transcript if self.breaches else Transcript()

    def text(self) -> str:
        name = self.exercise + (f" ({self.part})" if self.part else "")
        if not self.attempted:
            advice = f"Replace `{STARTER_LINE}` with your answer, and run that cell."
            return f"○ {name}: not attempted\n\n  {advice}"
        score = f"{self.held} of {self.total} {'rule holds' if self.total == 1 else 'rules hold'}"
        if self.status == "right":
            return f"✓ {name}: {score}"
        paragraphs = [f"✗ {name}: {score}"]
        for breach in self.breaches[:RULES_EXPLAINED]:
            paragraphs.append(f"{breach.title}\n{textwrap.indent(breach.message, '  ')}")
        if others := self.breaches[RULES_EXPLAINED:]:
            paragraphs.append("Also broken:\n" + "\n".join(f"  {b.title}" for b in others))
        if untried := self.total - self.held - len(self.breaches):
            paragraphs.append(f"Rules not tried, because of that: {untried}.")
        if printed := self.breaches[0].printed.strip():
            paragraphs.append(f"Your code printed:\n{textwrap.indent(printed, '  ')}")
        return "\n\n".join(paragraphs)

    def receipt(self) -> JsonObject:
        """Give what a runner outside the kernel needs for marks, feedback and proofs."""
        steps = self.transcript.steps[-STEPS_IN_A_RECEIPT:]
        return {
            "exercise": self.exercise,
            "status": self.status,
            "breaches": [
                {"rule": b.rule, "title": b.title, "message": b.message, "place": b.place}
                for b in self.breaches
            ],
            "steps": Transcript(steps).to_dict()["steps"],
        }
