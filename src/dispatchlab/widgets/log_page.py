"""The page that shows the conversations of a log, each with its own stepper."""

from collections.abc import Sequence
from dataclasses import dataclass

from dispatchlab.transcript import Transcript
from dispatchlab.widgets.diagram import arrows
from dispatchlab.widgets.rendering import render

MAX_CONVERSATIONS = 100


@dataclass(frozen=True)
class LoggedConversation:
    """One conversation of a log, with its number and its place in the file."""

    number: int
    place: str
    transcript: Transcript

    @property
    def title(self) -> str:
        return f"Conversation {self.number} ({self.place})"

    @property
    def broken(self) -> list[str]:
        """The rules that it breaks."""
        return [step.text for step in self.transcript.steps if step.kind == "rejected"]

    @property
    def opening(self) -> str:
        """The user's first words."""
        return next((step.text for step in self.transcript.steps if step.kind == "user"), "")


def log_page(title: str, conversations: Sequence[LoggedConversation]) -> str:
    """Render a whole HTML page, which needs no kernel and no network. Broken ones come first."""
    shown = sorted(conversations, key=lambda each: not each.broken)[:MAX_CONVERSATIONS]
    return render(
        "log_page.html",
        title=title,
        total=len(conversations),
        broken=sum(bool(each.broken) for each in conversations),
        conversations=[(each, arrows(each.transcript.steps)) for each in shown],
    )
