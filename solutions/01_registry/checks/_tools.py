"""Made-up tools to hand to an answer."""

import decimal
import enum
import functools
import typing
from collections.abc import Callable
from random import Random
from types import MethodType
from typing import Any

from dispatchlab.checking import draw, require
from dispatchlab.shop import Shop


class Colour(enum.StrEnum):
    RED = "red"


class Cents(int):
    """A kind of int, which is not int itself."""


_ANNOTATIONS = {
    "Any": Any, "Cents": Cents, "Colour": Colour, "Decimal": decimal.Decimal,
    "Literal": typing.Literal, "Optional": typing.Optional,
}  # fmt: skip


def untouchable(
    name: str, parameters: str = "", docstring: str | None = None, returns: str = ""
) -> Any:
    """Make a real function with this name and signature. Running it breaks the current rule."""

    def ran() -> None:
        require(False, f"You ran the function {name!r}. Are there brackets after it in your code?")

    namespace: dict[str, Any] = {"ran": ran, **_ANNOTATIONS}
    exec(_compiled(parameters, returns), namespace)
    tool = namespace["tool"]
    tool.__name__, tool.__qualname__, tool.__doc__ = name, f"Shop.{name}", docstring
    return tool


@functools.lru_cache(maxsize=64)
def _compiled(parameters: str, returns: str) -> Any:
    # The local variable is there to be mistaken for a parameter.
    arrow = f" -> {returns}" if returns else ""
    return compile(f"def tool({parameters}){arrow}: result = ran()", __file__, "exec")


def method(name: str, parameters: str = "", docstring: str | None = None) -> Any:
    """Make an `untouchable` method of a shop."""
    return MethodType(untouchable(name, f"self, {parameters}", docstring), Shop())


def of_every_kind(rng: Random) -> list[Callable[..., Any]]:
    """Give functions with different, portable names: plain, decorated, bound, async, built in."""

    async def check_courier() -> None: ...

    return [
        untouchable(draw.tool_name(rng)),
        untouchable(draw.tool_name(rng), "size: int, *items, **extras", "Find a shoe."),
        Shop().logged(untouchable(draw.tool_name(rng))),
        method(draw.tool_name(rng)),
        check_courier,
        len,
    ]


def easily_confused(rng: Random) -> list[str]:
    """Give different, portable names that tidying or a loose match would change or mix up."""
    name = draw.tool_name(rng)
    return [
        name, name.title(), name.upper(), name[:-1], f"{name}_2", f"_{name}", f"{name}_",
        f"__{name}__", f"tool_{name}", name.replace("_", "-"), "items", "tool",
    ]  # fmt: skip
