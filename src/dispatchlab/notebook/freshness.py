"""The watch on what a widget rests on, so that it can say when the learner's code has changed."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from dispatchlab.checking.capture import ipython
from dispatchlab.lessons.cells import COURSE_ID_PREFIX
from dispatchlab.lessons.names import names_in

if TYPE_CHECKING:
    from dispatchlab.widgets.view import View

V = TypeVar("V", bound="View")


@dataclass(frozen=True)
class _Cell:
    """One run of a cell."""

    id: str | None
    source: str


_running = _Cell(None, "")
# For each global name, the cell that last gave it a value.
_makers: dict[str, _Cell] = {}
_followed: dict["View", "Basis"] = {}


class Basis:
    """The notebook's names that a cell uses, however indirectly, as they stand at one moment."""

    def __init__(self, cell: _Cell | None = None) -> None:
        self._cell = cell or _running
        values = _values()
        own = names_in(self._cell.source)
        makers = _makers | (dict.fromkeys(own.bound, self._cell) if cell is None else {})
        self._used: dict[str, tuple[_Cell, object]] = {}
        waiting = set(own.needed)
        while waiting:
            name = waiting.pop()
            if name in makers and name not in self._used:
                self._used[name] = makers[name], values.get(name)
                waiting |= names_in(makers[name].source).needed

    def renewed(self) -> "Basis":
        """Return the same cell's basis as it stands now."""
        return Basis(self._cell)

    def changed(self) -> list[str]:
        """List the names whose code is different now. Running a cell again is no change."""
        values, changed = _values(), []
        for name, (maker, value) in self._used.items():
            now = _makers.get(name, maker)
            # A later demonstration may use a variable's name again. That is no edit either.
            is_a_demonstration = now.id != maker.id and (now.id or "").startswith(COURSE_ID_PREFIX)
            is_an_edit = not is_a_demonstration or name in names_in(now.source).defined
            if is_an_edit and now.source != maker.source and values.get(name) is not value:
                changed.append(name)
        return sorted(changed)


def following(view: V, basis: Basis | None = None) -> V:
    """Have a widget say that it is out of date, as soon as the code behind it changes."""
    view.can_go_out_of_date = True
    if ipython():
        _followed[view] = basis or Basis()
        _look_at(view)
    return view


def latest(function: Any) -> Any:
    """Return a function that gives whatever the notebook now holds under this function's name."""
    name = getattr(function, "__name__", "")
    is_global = _values().get(name) is function
    return lambda: _values().get(name, function) if is_global else function


def before_cell(info: Any) -> None:
    """Note which cell is running. IPython calls this."""
    global _running
    _running = _Cell(getattr(info, "cell_id", None), info.raw_cell or "")


def after_cell(result: Any) -> None:
    """Note the names that a cell gave a value, and warn on the widgets that used the old ones."""
    _makers.update(dict.fromkeys(names_in(_running.source).bound, _running))
    for view in list(_followed):
        _look_at(view)


def _look_at(view: "View") -> None:
    if changed := _followed[view].changed():
        del _followed[view]
        view.mark_out_of_date(f"{changed[0]} has changed since this was drawn.")


def _values() -> dict[str, Any]:
    shell = ipython()
    return shell.user_ns if shell else {}
