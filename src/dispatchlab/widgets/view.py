"""What all widgets share."""

import os
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

from dispatchlab.widgets.rendering import render, styles


class View(ABC):
    """Live where a kernel runs, and static HTML or plain text everywhere else."""

    @abstractmethod
    def text(self) -> str:
        """The same on every run."""

    @abstractmethod
    def html(self) -> str:
        """Readable with no kernel and no script."""

    def controls(self) -> list[Any]:
        """The ipywidgets of the live form, if it has one."""
        return []

    @cached_property
    def widget(self) -> Any:
        import ipywidgets

        if not (controls := self.controls()):
            return None
        sheet = ipywidgets.HTML(styles(), layout={"display": "none"})
        return ipywidgets.VBox([sheet, *controls]).add_class("dl-live")

    def __repr__(self) -> str:
        return self.text()

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        bundle = {"text/plain": self.text(), "text/html": styles() + self.html()}
        is_unattended = os.environ.get("DISPATCHLAB_STATIC") or os.environ.get("NBGRADER_EXECUTION")
        if is_unattended or self.widget is None:
            return bundle
        return {**self.widget._repr_mimebundle_(), **bundle}


def note_html(text: str) -> str:
    return render("note.html", text=text)


def button(label: str, on_click: Any, **layout: str) -> Any:
    import ipywidgets

    control = ipywidgets.Button(description=label, layout={"width": "auto", **layout})
    control.on_click(lambda _: on_click())
    return control
