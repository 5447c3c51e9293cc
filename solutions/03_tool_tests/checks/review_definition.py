import copy
from random import Random
from typing import Any

from dispatchlab.checking import Exercise, attempt, word
from dispatchlab.transcript import JsonObject

exercise = Exercise(
    hints=[
        'Start with words = definition["name"].split("_"), the description in lower case, and '
        "the properties. Then write one `if` for each problem.",
        'The fields that should be required are those where `"default" not in field`. Compare '
        'them, as a set, with parameters.get("required", []).',
        'Ask `"minimum" in field`, not `field.get("minimum")`: a bound of 0 is still a bound, '
        "and the same goes for a default.",
    ],
    why="Each question is asked separately, so one review reports every problem. The name is "
    "split into words, or `do` would be found in `download`. Bounds and defaults are tested "
    "with `in`, since 0, False and None are all real values.",
)

_VAGUE = ("do", "handle", "manage", "process", "run", "data", "stuff")
_TEXT = {"type": "string"}


def _definition(
    rng: Random,
    name: str = "",
    description: str | None = None,
    fields: JsonObject | None = None,
    required: list[str] | None = None,
) -> JsonObject:
    """A sound definition, apart from what is passed in. An empty `required` is left out."""
    properties = {word(rng): _TEXT} if fields is None else fields
    parameters: JsonObject = {"type": "object", "properties": properties}
    if listed := list(properties) if required is None else required:
        parameters["required"] = listed
    if description is None:
        description = f"Use it when asked for {word(rng)}. Not for {word(rng)}."
    name = name or f"find_{word(rng)}"
    return {"name": name, "description": description, "parameters": parameters}


def _expect(review: Any, definition: JsonObject, problems: set[str], advice: str) -> None:
    given = f"The definition was {definition!r}."
    attempt(given, review, copy.deepcopy(definition)).equals(problems, advice)


@exercise.rule("A specific name")
def names(review: Any, rng: Random) -> None:
    advice = "Count the name's words, and compare each whole word with VAGUE_WORDS."
    vague = [word(rng), f"get_{word(rng)}_data", *(f"{verb}_{word(rng)}" for verb in _VAGUE)]
    for name in vague:
        _expect(review, _definition(rng, name), {"vague_name"}, advice)
    for name in (f"download_{word(rng)}", f"find_{word(rng)}_runner"):
        _expect(review, _definition(rng, name), set(), advice)


@exercise.rule("When to use it, and when not")
def guidance(review: Any, rng: Random) -> None:
    advice = "Both phrases must be there, anywhere in the text and in any case."
    use, avoid = f"Use it when asked for {word(rng)}.", f"Not for {word(rng)}."
    for text in ("", word(rng), use, avoid):
        _expect(review, _definition(rng, description=text), {"no_guidance"}, advice)
    for text in (f"Finds things. {avoid} {use}", f"{use.lower()} {avoid.upper()}"):
        _expect(review, _definition(rng, description=text), set(), advice)


@exercise.rule("Truly required fields")
def required_fields(review: Any, rng: Random) -> None:
    advice = 'Exactly the fields with no "default" key belong in required, in any order.'
    first, second, optional = word(rng), word(rng), word(rng)
    for default in (word(rng), "", None):
        fields = {first: _TEXT, second: _TEXT, optional: _TEXT | {"default": default}}
        _expect(review, _definition(rng, fields=fields, required=[second, first]), set(), advice)
    for listed in ([first], [], [first, optional], [*fields], [first, second, word(rng)]):
        definition = _definition(rng, fields=fields, required=listed)
        _expect(review, definition, {"wrong_required"}, advice)
    _expect(review, _definition(rng, fields={}), set(), advice)


@exercise.rule("Bounded numbers", cases=["integer", "number"])
def bounds(review: Any, rng: Random, kind: str) -> None:
    advice = "Every integer or number needs both keys, and 0 counts as a bound."
    top = rng.randint(2, 500)
    bounded = {"type": kind, "minimum": 0, "maximum": top}
    for given in ({}, {"minimum": 1}, {"maximum": top}):
        fields = {word(rng): bounded, word(rng): {"type": kind, **given}, word(rng): bounded}
        _expect(review, _definition(rng, fields=fields), {"unbounded"}, advice)
    fields = {word(rng): bounded, word(rng): bounded | {"minimum": -top, "maximum": 0}}
    _expect(review, _definition(rng, fields=fields), set(), advice)


@exercise.rule("Drafting apart from sending", cases=["send", "submit"])
def drafting(review: Any, rng: Random, verb: str) -> None:
    advice = "Look for whole words, both in the name and among the names of the fields."
    thing, flag = word(rng), {verb: {"type": "boolean"}}
    for name, fields in ((f"draft_and_{verb}_{thing}", None), (f"create_{thing}_draft", flag)):
        _expect(review, _definition(rng, name, fields=fields), {"drafts_and_sends"}, advice)
    for name, fields in (
        (f"{verb}_{thing}", flag),
        (f"draft_{thing}", {"sender": _TEXT, "submitted_by": _TEXT}),
        (f"draft_{thing}_sender", None),
        (f"{verb}_drafted_{thing}", None),
    ):
        _expect(review, _definition(rng, name, fields=fields), set(), advice)


@exercise.rule("Every problem is reported")
def every_problem(review: Any, rng: Random) -> None:
    fields = {word(rng): {"type": "integer"}, "send": {"type": "boolean"}}
    problems = {"vague_name", "no_guidance", "wrong_required", "unbounded", "drafts_and_sends"}
    definition = _definition(rng, "handle_draft", word(rng), fields, [])
    _expect(review, definition, problems, "Do you stop at the first problem?")
    _expect(review, _definition(rng), set(), "This one is sound.")
