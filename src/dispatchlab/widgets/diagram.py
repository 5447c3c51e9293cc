"""The layout of a sequence diagram: where each step of a transcript goes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from dispatchlab.transcript import Step

LANES = ("User", "Model", "Your code", "Tools")
COLOURS = 6
_USER, _MODEL, _CODE, _TOOLS = range(4)
_ARROWS = {
    "system": (_CODE, _CODE, "System prompt"),
    "user": (_USER, _CODE, "The user speaks"),
    "request": (_CODE, _MODEL, "Your code asks the model"),
    "call": (_MODEL, _CODE, "The model asks for a tool"),
    "text": (_MODEL, _CODE, "The model answers in words"),
    "run": (_CODE, _TOOLS, "Your code runs a tool"),
    "return": (_TOOLS, _CODE, "The tool finishes"),
    "answer": (_CODE, _USER, "Your code returns"),
    "fault": (_MODEL, _CODE, "The request fails"),
    "rejected": (_MODEL, _CODE, "The API rejects the request"),
    "crash": (_CODE, _CODE, "The run goes wrong"),
    "fragment": (_MODEL, _CODE, "Part of a stream arrives"),
    "check": (_USER, _CODE, "The check tries your code"),
    "raise": (_CODE, _USER, "An exception comes out"),
    "result": (_CODE, _MODEL, "Your code has a result for the model"),
    "refusal": (_CODE, _MODEL, "Your code refuses the call"),
}


@dataclass(frozen=True)
class Tag:
    """The mark that a call and its result share."""

    label: str
    colour: int
    call_id: str


@dataclass(frozen=True)
class Arrow:
    """One step of a transcript, placed in the diagram.

    Attributes:
        number: Its position, counted from 1.
        start: The index in `LANES` of the lane that it leaves.
        end: The index of the lane that it reaches.
    """

    number: int
    step: Step
    start: int
    end: int
    heading: str
    tags: list[Tag]

    @property
    def route(self) -> str:
        ends = dict.fromkeys((LANES[self.start], LANES[self.end]))
        return " → ".join(ends)

    def __str__(self) -> str:
        marks = "".join(f"[{tag.label}] " for tag in self.tags)
        if self.step.failed:
            marks += "✗ "
        return f"{self.number:>2}. {self.route}: {marks}{self.step.text}"


def arrows(steps: Sequence[Step]) -> list[Arrow]:
    """Lay out the steps as arrows, and give each call and its result the same tag."""
    tags: dict[str, Tag] = {}
    calls, drawn = 0, []
    streamed: set[str] = set()
    for number, step in enumerate(steps, start=1):
        for call_id in step.call_ids:
            # A provider may use an id again in a later turn, and that is another call.
            is_new = step.kind in ("call", "fragment") and call_id not in streamed
            if is_new or call_id not in tags:
                tags[call_id] = Tag(_label(calls), calls % COLOURS, call_id)
                calls += 1
        start, end, heading = _ARROWS[step.kind]
        if step.kind == "request":
            streamed.clear()
        elif step.kind == "fragment":
            streamed.update(step.call_ids or [""])
        elif step.kind in ("call", "text") and streamed:
            # Nothing more is sent, so there is no arrow.
            start, end, heading = _MODEL, _MODEL, "What the fragments add up to"
        if step.kind == "rejected" and step.data is None:
            # It was found in a log. Whether any API refused it is not known.
            start, heading = _CODE, "The conversation breaks a rule"
        drawn.append(Arrow(number, step, start, end, heading, [tags[i] for i in step.call_ids]))
    return drawn


def where_it_broke(drawn: Sequence[Arrow]) -> int:
    """Return the number of the step that broke a rule or crashed, or 1 if none did."""
    for arrow in drawn:
        if arrow.step.kind == "rejected":
            calls = [each for each in drawn[: arrow.number] if each.step.kind == "call"]
            words = set(re.findall(r"[\w-]+", arrow.step.text))
            named = [each for each in calls if words.intersection(each.step.call_ids)]
            return (named[-1] if named else arrow).number
        if arrow.step.offending is not None or arrow.step.kind == "crash":
            return arrow.number
    return 1


def _label(position: int) -> str:
    """Name a call by its position: A to Z, then A1 to Z1, and so on."""
    lap, index = divmod(position, len(ascii_uppercase))
    letter = ascii_uppercase[index]
    return f"{letter}{lap}" if lap else letter
