"""The mistakes that a mutant makes while it runs.

Each leaves a value of another type alone. A list or dict that it does not change stays the very
same object, so that a mutant makes no second mistake.
"""

import copy
import functools
import inspect
from collections.abc import Callable, ItemsView, Iterator, KeysView, ValuesView
from typing import Any

CUT_AT = 200
_IDS = ("id", "call_id", "tool_call_id", "tool_use_id")
# What a loop may be given in place of a list.
ITERABLES = (Iterator, ItemsView, KeysView, ValuesView, range)


def _also_in_members(mistake: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Make a mistake in a value, or in each member of a dict such as a call's arguments."""

    def spoil(value: Any) -> Any:
        if type(value) is not dict:
            return mistake(value)
        changed = {key: spoil(member) for key, member in value.items()}
        return value if changed == value else changed

    return spoil


@_also_in_members
def stripped(value: Any) -> Any:
    return value.strip() if isinstance(value, str) else value


@_also_in_members
def lower_cased(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


@_also_in_members
def cut(value: Any) -> Any:
    return value[:CUT_AT] if isinstance(value, str) else value


@_also_in_members
def rounded(value: Any) -> Any:
    return round(value, 3) if isinstance(value, float) else value


def _of_a_list(change: Callable[[list[Any]], list[Any]]) -> Callable[[Any], Any]:
    @_also_in_members
    def mistake(value: Any) -> Any:
        if type(value) is tuple:
            return tuple(change(list(value)))
        if isinstance(value, (list, *ITERABLES)):
            changed = change(items := list(value))
            is_unchanged = list(map(id, changed)) == list(map(id, items))
            return value if is_unchanged and isinstance(value, list) else changed
        return value

    return mistake


@_of_a_list
def without_duplicates(items: list[Any]) -> list[Any]:
    """Keep one of each item. Calls or results that differ only in their ids count as one."""
    contents = [_without_ids(item) for item in items]
    return [item for n, item in enumerate(items) if contents[n] not in contents[:n]]


def _without_ids(item: Any) -> Any:
    members = item if isinstance(item, dict) else getattr(item, "__dict__", None)
    if not members or callable(item):
        return item
    return {name: value for name, value in members.items() if name not in _IDS}


@_of_a_list
def order_lost(items: list[Any]) -> list[Any]:
    return sorted(items, key=repr)


@_of_a_list
def order_reversed(items: list[Any]) -> list[Any]:
    return items[::-1]


@_of_a_list
def first_only(items: list[Any]) -> list[Any]:
    return items[:1]


@_of_a_list
def last_only(items: list[Any]) -> list[Any]:
    return items[-1:]


def without_empty_values(value: Any) -> Any:
    if isinstance(value, dict) and not all(value.values()):
        return {key: item for key, item in value.items() if item}
    return value


def equal_by_prefix(left: Any, right: Any) -> Any:
    if isinstance(left, str) and isinstance(right, str) and left and right:
        return left.startswith(right) or right.startswith(left)
    return left == right


def found_by_prefix(wanted: Any, among: Any) -> bool:
    if isinstance(among, str):
        return wanted in among
    return any(equal_by_prefix(wanted, item) for item in among)


def found_and_not_empty(key: Any, among: Any) -> bool:
    return bool(among.get(key)) if isinstance(among, dict) else key in among


def is_exactly(value: Any, classes: Any) -> bool:
    """Test a value as `isinstance` does, but refuse an instance of a subclass."""
    options = classes if isinstance(classes, tuple) else getattr(classes, "__args__", (classes,))
    return type(value) in options


def cached_by_first_argument(function: Callable[..., Any]) -> Callable[..., Any]:
    results: dict[str, Any] = {}
    # A repr may hold an address, which must not pass to a new object.
    kept_alive = []

    def key_of(args: tuple[Any, ...]) -> str:
        kept_alive.append(args)
        return repr(args[:1])

    @functools.wraps(function)
    def cached(*args: Any, **kwargs: Any) -> Any:
        if (key := key_of(args)) not in results:
            results[key] = function(*args, **kwargs)
        return results[key]

    @functools.wraps(function)
    async def cached_async(*args: Any, **kwargs: Any) -> Any:
        if (key := key_of(args)) not in results:
            results[key] = await function(*args, **kwargs)
        return results[key]

    return cached_async if inspect.iscoroutinefunction(function) else cached


_kept: list[Any] = []


def kept_between_calls(fresh: Any) -> Any:
    """Give the container of the first call to every call, as a global would."""
    if not _kept:
        _kept.append(copy.copy(fresh))
    return _kept[0]


def forget() -> None:
    """Drop what the last mutant kept."""
    _kept.clear()
