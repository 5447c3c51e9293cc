"""A slider, with an optional Play button. ipywidgets' own have no names for a screen reader."""

from pathlib import Path

import anywidget
import traitlets


class Slider(anywidget.AnyWidget):
    """A slider over the whole numbers from 1 to `last`. With `can_play`, it has a Play button."""

    _esm = (Path(__file__).parent / "templates" / "slider.js").read_text(encoding="utf-8")

    label = traitlets.Unicode().tag(sync=True)
    value = traitlets.Int(1).tag(sync=True)
    last = traitlets.Int(1).tag(sync=True)
    can_play = traitlets.Bool(False).tag(sync=True)

    def move(self, by: int) -> None:
        self.value = max(1, min(self.value + by, self.last))
