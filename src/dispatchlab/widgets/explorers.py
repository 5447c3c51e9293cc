"""Widgets in which the learner changes something about an eval and watches the result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dispatchlab.evals.release import Comparison
from dispatchlab.widgets.eval_board import EvalBoard
from dispatchlab.widgets.rendering import render
from dispatchlab.widgets.view import View, button


class FlawSwitches(View):
    """An eval board that is run again whenever a flaw is switched on or off."""

    def __init__(
        self,
        board_for: Callable[[Sequence[str]], EvalBoard],
        flaws: Mapping[str, str],
        on: Sequence[str],
    ) -> None:
        self._board_for = board_for
        self._flaws = flaws
        self._on = on
        self._first = board_for(on)

    def text(self) -> str:
        return self._first.text()

    def html(self) -> str:
        return self._first.html()

    def controls(self) -> list[Any]:
        import ipywidgets

        board = ipywidgets.VBox(self._first.controls())
        switches = {
            name: ipywidgets.Checkbox(
                name in self._on, description=text, indent=False, layout={"width": "27em"}
            )
            for name, text in self._flaws.items()
        }

        def run_again(_: object) -> None:
            on = [name for name, switch in switches.items() if switch.value]
            board.children = self._board_for(on).controls()

        for switch in switches.values():
            switch.observe(run_again, "value")
        return [ipywidgets.HBox(list(switches.values()), layout={"flex_flow": "row wrap"}), board]


@dataclass(frozen=True)
class Measurement:
    """One simulated eval of an old bot and a new one.

    Attributes:
        bots: By name, each bot's true pass rate, its measured one, and the interval of that.
    """

    bots: Mapping[str, tuple[float, float, tuple[float, float]]]
    comparison: Comparison


class VerdictExplorer(View):
    """A pair of sliders that shows how many cases and trials it takes to tell two bots apart.

    `measure(cases, trials, draw)` simulates an eval. Each `draw` is another sample of cases.
    """

    MOST_CASES = 200
    MOST_TRIALS = 10

    def __init__(
        self, measure: Callable[[int, int, int], Measurement], cases: int, trials: int
    ) -> None:
        self._measure = measure
        self._cases = cases
        self._trials = trials

    def text(self) -> str:
        measured = self._measure(self._cases, self._trials, 0)
        rates = [f"{name}: {rate:.0%} passed" for name, (_, rate, _) in measured.bots.items()]
        return "\n".join([*rates, f"The new bot is {measured.comparison}."])

    def html(self) -> str:
        return self._picture(self._cases, self._trials, 0)

    def controls(self) -> list[Any]:
        import ipywidgets

        from dispatchlab.widgets.forms import Slider

        cases = Slider(label="Cases", value=self._cases, last=self.MOST_CASES)
        trials = Slider(label="Trials", value=self._trials, last=self.MOST_TRIALS)
        picture = ipywidgets.HTML(self.html())
        draw = 0

        def update(new_draw: bool = False) -> None:
            nonlocal draw
            if new_draw:
                draw += 1
            picture.value = self._picture(cases.value, trials.value, draw)

        for slider in (cases, trials):
            slider.observe(lambda _: update(), "value")
        again = button("Draw new cases", lambda: update(new_draw=True), align_self="flex-start")
        return [cases, trials, again, picture]

    def _picture(self, cases: int, trials: int, draw: int) -> str:
        measured = self._measure(cases, trials, draw)
        return render("verdict.html", measured=measured, cases=cases, trials=trials)
