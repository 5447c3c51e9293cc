"""Two ways to settle each thing that the contract leaves open, one for each correct bot."""

import functools
import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, kw_only=True)
class Style:
    """The choices of one bot, on none of which a test may rely.

    Attributes:
        word_failure: Makes a failure's message from the reason for it.
        shape_key: Makes a key from the text of the scope, the tool and the arguments.
        hides_key: Whether the model is neither offered `idempotency_key` nor allowed to send it.
        records_cut_calls: Whether the calls of a reply that was cut off go into `messages`.
    """

    model: str
    word_failure: Callable[[str], str]
    write_json: Callable[..., str]
    write_time: Callable[[datetime], str]
    shape_key: Callable[[str], str]
    hides_key: bool
    reverses_tools: bool
    runs_last_calls: bool
    records_cut_calls: bool
    records_answer: bool
    keeps_sdk_objects: bool


PLAIN = Style(
    model="simulated",
    word_failure=lambda reason: reason,
    write_json=functools.partial(json.dumps, ensure_ascii=False),
    write_time=lambda moment: moment.isoformat().replace("+00:00", "Z"),
    shape_key=lambda intention: intention,
    hides_key=False,
    reverses_tools=False,
    runs_last_calls=True,
    records_cut_calls=False,
    records_answer=True,
    keeps_sdk_objects=False,
)
OPPOSITE = Style(
    model="support-model",
    word_failure=lambda reason: "No luck",
    write_json=functools.partial(json.dumps, separators=(",", ":"), sort_keys=True),
    write_time=lambda moment: moment.isoformat(" ", "microseconds"),
    shape_key=lambda intention: hashlib.sha256(intention.encode()).hexdigest(),
    hides_key=True,
    reverses_tools=True,
    runs_last_calls=False,
    records_cut_calls=True,
    records_answer=False,
    keeps_sdk_objects=True,
)
