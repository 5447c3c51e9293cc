"""The base class and the small parts that all widgets share."""

import os
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

from dispatchlab.widgets.rendering import render, styles


class View(ABC):
    """A widget that is live where a kernel runs, and static HTML or plain text elsewhere."""

    @abstractmethod
    def text(self) -> str:
        """Return the plain form, which is the same on every run."""

    @abstractmethod
    def html(self) -> str:
        """Return the static form, which can be read with no kernel and no script."""

    def controls(self) -> list[Any]:
        """Build the ipywidgets of the live form, if there is one."""
        return []

    @cached_property
    def widget(self) -> Any:
        """The live form, or None if there is none."""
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
