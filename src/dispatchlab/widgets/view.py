"""The base class and the small parts that all widgets share."""

import os
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

from dispatchlab.widgets.rendering import render, styles


class View(ABC):
    """A widget that is live where a kernel runs, and static HTML or plain text elsewhere.

    Attributes:
        can_go_out_of_date: Whether it rests on the learner's code. It is then always live.
    """

    can_go_out_of_date = False
    how_to_update = "Run this cell again."
    _warning = ""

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

        from dispatchlab.widgets.forms import Minder

        controls = self.controls()
        if not controls and not self.can_go_out_of_date:
            return None
        unseen = ipywidgets.Box([ipywidgets.HTML(styles()), Minder()], layout={"display": "none"})
        body = controls or [ipywidgets.HTML(self.html())]
        return ipywidgets.VBox([unseen, self._banner, *body]).add_class("dl-live")

    @cached_property
    def _banner(self) -> Any:
        import ipywidgets

        return ipywidgets.HTML(self._warning)

    def mark_out_of_date(self, reason: str) -> None:
        """Say, above the widget, that it no longer shows the latest run. No reason clears that."""
        text = f"{reason} {self.how_to_update}"
        self._warning = render("out_of_date.html", text=text) if reason else ""
        if "_banner" in vars(self):
            self._banner.value = self._warning

    def __repr__(self) -> str:
        return self.text()

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        bundle = {"text/plain": self.text(), "text/html": styles() + self._warning + self.html()}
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
