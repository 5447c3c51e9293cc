"""The widget that shows a conversation as a sequence diagram, one step at a time."""

from typing import Any

from dispatchlab.transcript import Transcript
from dispatchlab.widgets.diagram import arrows
from dispatchlab.widgets.log_page import LoggedConversation, log_page
from dispatchlab.widgets.rendering import render
from dispatchlab.widgets.view import View, button, note_html

ROWS = 9
STATIC_ROWS = 60


class Stepper(View):
    """A sequence diagram of a transcript, with controls to walk through its steps.

    `if_empty` is shown when the transcript has no steps. `caption` says what the run is.
    """

    def __init__(
        self, transcript: Transcript, if_empty: str = "Nothing happened.", *, caption: str = ""
    ) -> None:
        self._caption = caption
        self.transcript = transcript
        self._arrows = arrows(transcript.steps)
        self._if_empty = if_empty

    def text(self) -> str:
        steps = "\n".join(map(str, self._arrows[-STATIC_ROWS:])) or self._if_empty
        return f"{self._caption}\n{steps}" if self._caption else steps

    def html(self) -> str:
        if not self._arrows:
            return note_html(self._if_empty)
        caption = note_html(self._caption) if self._caption else ""
        return caption + render("stepper_static.html", arrows=self._arrows[-STATIC_ROWS:])

    def page(self, title: str) -> str:
        """Render a whole HTML page, which steps through with no kernel and no network."""
        return log_page(title, [LoggedConversation(1, "", self.transcript)])

    def frame(self, number: int) -> str:
        """Render the diagram around one step, counted from 1, with that step's details."""
        first = max(0, min(number - 1 - ROWS // 2, len(self._arrows) - ROWS))
        return render(
            "stepper_frame.html",
            arrows=self._arrows[first : first + ROWS],
            current=self._arrows[number - 1],
            total=len(self._arrows),
        )

    def controls(self) -> list[Any]:
        import ipywidgets

        from dispatchlab.widgets.forms import Slider

        if not self._arrows:
            return []
        last = len(self._arrows)
        start = last if self._arrows[-1].step.failed else 1
        picture = ipywidgets.HTML(self.frame(start))
        slider = Slider(label="Step", value=start, last=last, can_play=True)
        slider.observe(lambda change: setattr(picture, "value", self.frame(change.new)), "value")
        back = button("Back", lambda: slider.move(-1))
        forward = button("Next", lambda: slider.move(1))
        bar = ipywidgets.HBox([back, forward, slider], layout={"flex_flow": "row wrap"})
        caption = [ipywidgets.HTML(note_html(self._caption))] if self._caption else []
        return [*caption, bar.add_class("dl-steps"), picture]
