"""Pauses a run, and asks what happens next."""

from functools import partial
from typing import Any

from dispatchlab.checking import Choice, Question
from dispatchlab.transcript import Transcript
from dispatchlab.widgets.diagram import arrows
from dispatchlab.widgets.rendering import render
from dispatchlab.widgets.view import View, button


class Predict(View):
    def __init__(self, question: Question, transcript: Transcript) -> None:
        self._question = question
        self._arrows = arrows(transcript.steps)
        self._before = self._arrows[: question.pause_after]

    def text(self) -> str:
        choices = [f"  - {choice.text}" for choice in self._question.choices]
        return "\n".join([*map(str, self._before), self._question.prompt, *choices])

    def html(self) -> str:
        return self._part("question") + self._part("all_choices")

    def controls(self) -> list[Any]:
        import ipywidgets

        verdict = ipywidgets.HTML(self._part("verdict"))

        def choose(choice: Choice) -> None:
            verdict.value = self._part("verdict", choice)

        choices = [
            button(choice.text, partial(choose, choice)).add_class("dl-choice")
            for choice in self._question.choices
        ]
        return [ipywidgets.HTML(self._part("question")), *choices, verdict]

    def _part(self, part: str, chosen: Choice | None = None) -> str:
        after = self._arrows[len(self._before) :]
        values: dict[str, Any] = {
            "question": self._question,
            "before": self._before,
            "after": after,
        }
        return render("predict.html", part=part, chosen=chosen, **values)
