"""JSON values as the graders see them: made from any object, searched, and compared."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping, MappingView
from typing import Any

from pydantic_core import to_jsonable_python

from dispatchlab.documents import field_path


def _described(value: object) -> object:
    """Describe an object by its own words, or by its attributes if it has no words of its own."""
    if type(value).__repr__ is object.__repr__ and hasattr(value, "__dict__"):
        return {name: repr(inner) for name, inner in vars(value).items() if name[0] != "_"}
    return repr(value)


def as_json(value: Any, *, unknown: Callable[[object], object] | None = _described) -> Any:
    """Make a JSON copy of a value. Dates, sets and models become what pydantic makes of them.

    Any other object goes through `unknown`. With None for that, it raises `ValueError`.
    """
    if _is_like_a_mapping(value):
        return {_as_key(key): as_json(inner, unknown=unknown) for key, inner in dict(value).items()}
    if isinstance(value, list | tuple | MappingView):
        return [as_json(item, unknown=unknown) for item in value]  # type: ignore[union-attr]
    # Reading a generator would use it up before the bot got it.
    if isinstance(value, Iterator) and unknown:
        return unknown(value)
    return to_jsonable_python(value, inf_nan_mode="null", fallback=unknown)


def logged_value(value: object) -> Any:
    """Make a JSON copy of any value at all, even one that holds itself or is not text."""
    try:
        return as_json(value)
    except (ValueError, RuntimeError):
        return f"<{type(value).__name__} that is not JSON>"


def as_text(value: object) -> str:
    """Write a single value as a person would, so that 17, 17.0 and "17" are the same."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def texts_in(value: Any, *, with_keys: bool = False) -> Iterator[str]:
    """Yield each single value inside a JSON value, as text. Null is no value."""
    if isinstance(value, dict):
        yield from value if with_keys else ()
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from texts_in(item, with_keys=with_keys)
    elif value is not None:
        yield as_text(value)


def texts_under(names: Collection[str], value: Any) -> Iterator[tuple[str, str]]:
    """Yield each single value that lies under one of these keys, at any depth, with its key."""
    if isinstance(value, list):
        for item in value:
            yield from texts_under(names, item)
    elif isinstance(value, dict):
        for key, inner in value.items():
            if key in names:
                yield from ((key, text) for text in texts_in(inner))
            else:
                yield from texts_under(names, inner)


def differences(wanted: Any, found: Any, path: tuple[str | int, ...] = ()) -> Iterator[str]:
    """Say where `found` does not contain `wanted`.

    Keys that `wanted` leaves out may be anything. A list must have the same items, in order.
    """
    place = field_path(path) or "the whole"
    if isinstance(wanted, dict) and isinstance(found, dict):
        for key, inner in wanted.items():
            if key in found:
                yield from differences(inner, found[key], (*path, key))
            else:
                yield f"{field_path((*path, key))} is missing, and should be {_shown(inner)}"
    elif isinstance(wanted, list) and isinstance(found, list) and len(wanted) == len(found):
        for position, pair in enumerate(zip(wanted, found, strict=True)):
            yield from differences(*pair, (*path, position))
    elif wanted != found or isinstance(wanted, bool) != isinstance(found, bool):
        yield f"{place} is {_shown(found)}, and should be {_shown(wanted)}"


def contains(found: Any, wanted: Any) -> bool:
    return next(differences(wanted, found), None) is None


def _is_like_a_mapping(value: object) -> bool:
    # A row from SQLite is no Mapping, though `dict` reads it.
    return isinstance(value, Mapping) or all(
        hasattr(type(value), name) for name in ("keys", "__getitem__")
    )


def _as_key(key: object) -> str:
    return key if type(key) is str else as_text(as_json(key))


def _shown(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 200 else f"{text[:200]}…"
