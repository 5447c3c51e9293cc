"""The widget in which the learner writes the call, and their own dispatcher answers it."""

from collections.abc import Callable, Sequence
from typing import Any

from dispatchlab.transcript import JsonObject, Transcript
from dispatchlab.widgets.stepper import Stepper
from dispatchlab.widgets.view import View, note_html


class BeTheModel(View):
    """A form for a tool's name and arguments, with a stepper that shows what the call did.

    `send(name, arguments)` makes a call. The form starts with `name` and `arguments` in it.
    `after_call` is told of each call that the learner makes.
    """

    how_to_update = "Send the call again."

    def __init__(
        self,
        send: Callable[[str, str], Transcript],
        tools: Sequence[str],
        name: str,
        arguments: str,
        if_empty: str,
        after_call: Callable[[], None],
    ) -> None:
        self._send = send
        self._tools = list(dict.fromkeys([name, *tools]))
        self._arguments = arguments
        self._if_empty = if_empty
        self._after_call = after_call
        self._example = Stepper(send(name, arguments), if_empty)

    def text(self) -> str:
        return self._example.text()

    def html(self) -> str:
        return (
            note_html("With a kernel running, you type the call yourself.") + self._example.html()
        )

    def controls(self) -> list[Any]:
        import ipywidgets

        from dispatchlab.widgets.forms import CallForm

        result = ipywidgets.HTML(self._example.html(), layout={"width": "auto"})

        def send(fields: JsonObject) -> None:
            try:
                transcript = self._send(fields["name"], fields["arguments"])
                result.value = Stepper(transcript, self._if_empty).html()
            except KeyboardInterrupt:
                result.value = note_html("This call was interrupted, so it has no result.")
            self.mark_out_of_date("")
            self._after_call()

        return [CallForm(send, tools=self._tools, arguments=self._arguments), result]
