"""Generators of the awkward inputs on which subtly wrong code shows itself, in a shop's words.

Each takes the rule's `rng`. A low draw always gives a plainer value than a high one, which is
what lets a failing input be made smaller.
"""

import itertools
import json
from collections import defaultdict
from collections.abc import Sequence
from random import Random
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

T = TypeVar("T")

_COLOURS = ("red", "blue", "green", "black", "white", "brown", "grey", "navy", "pink", "cream")
_MATERIALS = ("suede", "canvas", "leather", "mesh", "wool", "rubber", "cork", "denim", "felt")
_GOODS = (
    "boot", "loafer", "sandal", "trainer", "slipper", "clog", "brogue", "mule", "pump", "insole",
    "strap", "wader",
)  # fmt: skip
_VERBS = ("find", "track", "count", "list", "price", "reserve", "wrap", "weigh", "label", "ship")
_THINGS = (
    "parcel", "stock", "voucher", "receipt", "basket", "delivery", "invoice", "laces", "polish",
    "exchange", "gift", "pallet",
)  # fmt: skip
_WORDS = tuple(map("_".join, itertools.product(_COLOURS, _MATERIALS, _GOODS)))
_TOOL_NAMES = tuple(map("_".join, itertools.product(_VERBS, _THINGS)))
_ORDER_IDS = tuple(map(str, range(2000, 5000)))
_ODD_PIECES = (
    ", size 42½, café brown 👟", ', the "wide" pair', ", {size} or {{size}}", ", 50% off %s",
    ", see C:\\new", ", <b>now</b> & fast", ", (a+b)* or $1?", ",  two  spaces", ",\tin stock",
)  # fmt: skip
_FILLER = ", and the left one pinches"
_TEXT_LIKE_VALUES = ("null", "0042", "true", "[]", '{"ok": false}', "1.50", "None")
_NUMBERS = (0, 1, -1, 0.0, 2.0, 0.1 + 0.2, 1e-9, 2**53 + 1)
_EMPTY_VALUES: tuple[Any, ...] = (None, "", 0, False, 0.0)

_taken: WeakKeyDictionary[Random, defaultdict[str, set[str]]] = WeakKeyDictionary()


def chance(rng: Random, probability: float = 0.5) -> bool:
    """Say yes with this probability. Put the plainer input under no."""
    return rng.random() >= 1 - probability


def word(rng: Random) -> str:
    """Name a product, such as `navy_suede_boot`. One `rng` gives 1,080 before any comes again."""
    return _unused(rng, "word", _WORDS)


def tool_name(rng: Random) -> str:
    """Name a tool, such as `track_parcel`. One `rng` gives 120 before any comes again."""
    return _unused(rng, "tool name", _TOOL_NAMES)


def order_id(rng: Random) -> str:
    """Give an order's id, from `2000` to `4999`. One `rng` gives all before any comes again."""
    return _unused(rng, "order id", _ORDER_IDS)


def call_ids(rng: Random, count: int) -> list[str]:
    """Give distinct ids of calls that are easily mixed up, such as `call_1` and `call_10`.

    They differ by a last digit, by letter case or by a space, and are often not in sorted order.
    """
    stem = f"call_{rng.randrange(1, 90)}"
    alike = [stem, f"{stem}0", stem.capitalize(), f"{stem} ", f"{stem}00"]
    left = alike + [f"{stem}_{number}" for number in range(count - len(alike))]
    return [left.pop(rng.randrange(len(left))) for _ in range(count)]


def text(rng: Random) -> str:
    """Write a text that is never blank, and that stripping, cutting or lower-casing often changes.

    It may be over 300 characters long, span lines, or hold quotes, braces and emoji.
    """
    written = word(rng).replace("_", " ")
    if chance(rng):
        written = f"My {written.title()}"
    if chance(rng):
        written += rng.choice(_ODD_PIECES)
    if chance(rng, 0.3):
        written += "\nsecond line"
    if chance(rng, 0.4):
        written += _FILLER * 12 + f" ({order_id(rng)})"
    if chance(rng):
        written = f" {written}"
    if chance(rng):
        written += rng.choice((" ", "\n"))
    return written


def awkward_text(rng: Random) -> str:
    """Write a text of over 5,000 characters that has everything that `text` has only by chance."""
    pieces = "".join(_ODD_PIECES)
    return f" My {word(rng).title()}{pieces}\nsecond line{_FILLER * 200} ({order_id(rng)})\n"


def any_case(rng: Random, name: str) -> str:
    """Return a name as it is, or half of the time with capitals, as in `Track_Parcel`."""
    return name.title() if chance(rng) else name


def number(rng: Random) -> int | float:
    """Give a finite number: a whole one, one with many decimals, or an edge such as 0 or 2.0."""
    kind = rng.randrange(3)
    if kind == 0:
        return rng.randrange(1, 999)
    return rng.uniform(0, 200) if kind == 1 else rng.choice(_NUMBERS)


def json_value(rng: Random, depth: int = 2) -> Any:
    """Give a value that JSON can carry, with lists and objects nested up to `depth` deep.

    It is often empty, or text that reads like another type. A list often repeats an item.
    """
    kind = rng.randrange(6 if depth else 4)
    if kind == 0:
        return rng.choice(_EMPTY_VALUES)
    if kind == 1:
        return number(rng)
    if kind == 2:
        return text(rng)
    if kind == 3:
        return rng.choice((True, *_TEXT_LIKE_VALUES))
    if kind == 4:
        return with_repeats(rng, [json_value(rng, depth - 1) for _ in range(rng.randrange(4))])
    return json_object(rng, depth - 1)


def json_object(rng: Random, depth: int = 1) -> dict[str, Any]:
    """Give up to three `json_value`s, under keys that could be a function's parameters."""
    return {word(rng): json_value(rng, depth) for _ in range(rng.randrange(4))}


def with_repeats(rng: Random, items: Sequence[T]) -> list[T]:
    """Return the items as a list, half of the time with one of them in it twice."""
    repeated = list(items)
    if repeated and chance(rng):
        repeated.insert(rng.randrange(len(items) + 1), rng.choice(items))
    return repeated


def conversation(rng: Random, turns: int | None = None) -> list[dict[str, Any]]:
    """Write a whole conversation as Chat Completions messages, with up to four user turns.

    A turn has up to two rounds of up to three calls. Text may stand beside calls, results may be
    empty or out of order, two calls may be alike but for their ids, and a later round may use an
    id again.
    """
    messages: list[dict[str, Any]] = []
    if chance(rng):
        messages.append({"role": "system", "content": text(rng)})
    ids = call_ids(rng, 5)
    for _ in range(rng.randint(1, 4) if turns is None else turns):
        messages.append({"role": "user", "content": text(rng)})
        for _ in range(rng.randrange(3)):
            messages += _round_of_calls(rng, ids)
        messages.append({"role": "assistant", "content": text(rng)})
    return messages


def _round_of_calls(rng: Random, ids: Sequence[str]) -> list[dict[str, Any]]:
    functions = [
        {"name": tool_name(rng), "arguments": json.dumps({"order_id": order_id(rng)})}
        for _ in range(rng.randint(1, 2))
    ]
    unused = list(ids)
    calls = [
        {"id": unused.pop(rng.randrange(len(unused))), "type": "function", "function": {**function}}
        for function in with_repeats(rng, functions)
    ]
    results = [
        {
            "role": "tool",
            "tool_call_id": call["id"],
            "content": "" if chance(rng, 0.2) else text(rng),
        }
        for call in calls
    ]
    if chance(rng, 0.3):
        results.reverse()
    beside = text(rng) if chance(rng) else None
    return [{"role": "assistant", "content": beside, "tool_calls": calls}, *results]


def _unused(rng: Random, kind: str, values: Sequence[str]) -> str:
    """Pick a value that this generator has not given yet, so that a rule can tell two apart."""
    taken = _taken.setdefault(rng, defaultdict(set))[kind]
    if len(taken) == len(values):
        taken.clear()
    position = rng.randrange(len(values))
    while values[position] in taken:
        position = (position + 1) % len(values)
    taken.add(values[position])
    return values[position]
