"""The widget in which the learner writes the call, and their own dispatcher answers it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from dispatchlab.transcript import Transcript
from dispatchlab.widgets.stepper import Stepper
from dispatchlab.widgets.view import View, button, note_html

OTHER = "another name…"


class BeTheModel(View):
    """A form for a tool's name and arguments, with a stepper that shows what the call did.

    `send(name, arguments)` makes a call. The form starts with `name` and `arguments` in it.
    """

    def __init__(
        self,
        send: Callable[[str, str], Transcript],
        tools: Sequence[str],
        name: str,
        arguments: str,
        if_empty: str,
    ) -> None:
        self._send = send
        self._tools = tools
        self._name = name
        self._arguments = arguments
        self._if_empty = if_empty

    @cached_property
    def _example(self) -> Stepper:
        return self._run(self._name, self._arguments)

    def _run(self, name: str, arguments: str) -> Stepper:
        return Stepper(self._send(name, arguments), self._if_empty)

    def text(self) -> str:
        return self._example.text()

    def html(self) -> str:
        return (
            note_html("With a kernel running, you type the call yourself.") + self._example.html()
        )

    def controls(self) -> list[Any]:
        import ipywidgets

        wide = {"width": "95%", "max_width": "44em"}
        tool = ipywidgets.Dropdown(
            options=[*dict.fromkeys([self._name, *self._tools]), OTHER], description="Tool"
        )
        invented = ipywidgets.Text("track_parcel", description="Name", layout={"display": "none"})
        arguments = ipywidgets.Textarea(self._arguments, description="Arguments", layout=wide)
        result = ipywidgets.HTML(self._example.html(), layout={"width": "auto"})

        def offer_a_name(change: Any) -> None:
            invented.layout.display = None if change.new == OTHER else "none"

        def send() -> None:
            name = invented.value if tool.value == OTHER else tool.value
            result.value = self._run(name, arguments.value).html()

        tool.observe(offer_a_name, "value")
        go = button("Send the call", send, align_self="flex-start")
        return [tool, invented, arguments.add_class("dl-code"), go, result]
