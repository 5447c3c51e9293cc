import copy
import itertools
from collections.abc import Collection
from random import Random
from typing import Any

from dispatchlab.checking import Exercise, Outcome, attempt, draw, show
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

_PROBLEMS = ("vague_name", "no_guidance", "wrong_required", "unbounded", "drafts_and_sends")
_VAGUE = ("do", "handle", "manage", "process", "run", "data", "stuff")
_SPECIFIC_NAMES = (
    "download_invoice", "undo_exchange", "find_runner", "list_runs", "search_database",
    "call_handler", "list_processed_orders", "get_info", "make_thing", "re-run_search",
    "export_data2", "ship_ship", "go_to", "search_v2", "find_the_last_parcel_of_a_customer",
)  # fmt: skip
_USE, _AVOID = "Use it when a parcel is late.", "Not for refunds."
_TEXT = {"type": "string"}
_FLAG = {"type": "boolean"}
_MANY_TEXTS = {f"line_{number}": _TEXT for number in range(1, 25)}


def _definition(
    name: str,
    description: str = f"{_USE} {_AVOID}",
    fields: JsonObject | None = None,
    required: list[str] | None = None,
) -> JsonObject:
    """Build a definition that is sound, apart from what is passed in."""
    properties = {"order_id": _TEXT} if fields is None else fields
    if required is None:
        required = [key for key, field in properties.items() if "default" not in field]
    parameters = {"type": "object", "properties": properties, "required": required}
    return {"name": name, "description": description, "parameters": parameters}


def _expect(review: Any, definition: JsonObject, problems: Collection[str], advice: str) -> Outcome:
    outcome = attempt(f"The definition was {show(definition)}.", review, copy.deepcopy(definition))
    outcome.equals(set(problems), advice)
    return outcome


@exercise.rule("A specific name")
def names(review: Any, rng: Random) -> None:
    advice = "Split the name at underscores. Count the words, and look for each in VAGUE_WORDS."
    verb, thing = draw.tool_name(rng).split("_")
    vague = [thing, "do", "draft", f"{verb}{thing}", f"{verb}-{thing}", "process_data"]
    for part in _VAGUE:
        vague += [f"{part}_{thing}", f"{verb}_{part}", f"{verb}_{part}_{thing}"]
    for name in (*vague, f"{verb}_the_last_{thing}_of_a_test_run"):
        _expect(review, _definition(name), ["vague_name"], advice)
    for name in (f"{verb}_{thing}", *_SPECIFIC_NAMES):
        _expect(review, _definition(name), [], advice)
    elsewhere = _definition(f"{verb}_{thing}", f"{_USE} {_AVOID} do run it", {"data": _TEXT})
    _expect(review, elsewhere, [], "Only the words of the tool's name can make it vague.")


@exercise.rule("When to use it, and when not")
def guidance(review: Any, rng: Random) -> None:
    advice = "Both phrases must be there, letter for letter, anywhere in the text and in any case."
    name, long = draw.tool_name(rng), draw.awkward_text(rng)
    lacking = ["", "Finds things.", _USE, _AVOID, f"{_USE} {_USE}", f"{_AVOID} {_AVOID}"]
    for near in ("Use it if", "Use when", "Use this when", "Use it, when", "Use it\nwhen"):
        lacking.append(f"{near} a parcel is late. {_AVOID}")
    for near in ("Not meant for", "Never for", "Do not use for", "Not  for", "Not-for"):
        lacking.append(f"{_USE} {near} refunds.")
    for text in lacking:
        _expect(review, _definition(name, text), ["no_guidance"], advice)
    for text in (
        f"Finds things. {_AVOID} {_USE}",
        f"{_USE.lower()} {_AVOID.upper()}",
        f"{_USE.upper()} {_AVOID.title()}",
        f"Finds things.\n\n{_USE}\n\nArgs:\n{_AVOID}",
        f"{_USE} {_AVOID} {_USE} {_AVOID}",
        "Reuse it whenever you cannot format an address.",
        "not for, use it when",
        f"{long}{_USE}{long}{_AVOID}",
    ):
        _expect(review, _definition(name, text), [], advice)
    fields = {"order_id": _TEXT | {"description": f"{_USE} {_AVOID}"}}
    advice = "Only the tool's own description counts."
    _expect(review, _definition(name, "Finds things.", fields), ["no_guidance"], advice)


@exercise.rule("Truly required fields")
def required_fields(review: Any, rng: Random) -> None:
    advice = 'Exactly the fields with no "default" key belong in required, in any order.'
    name = draw.tool_name(rng)

    def expect(fields: JsonObject, listed: list[str] | None, is_wrong: bool) -> None:
        definition = _definition(name, fields=fields, required=listed)
        if listed is None:
            del definition["parameters"]["required"]
        _expect(review, definition, ["wrong_required"] if is_wrong else [], advice)

    expect({"order": _TEXT | {"default": ""}, "order_id": _TEXT}, ["order_id"], False)

    needed = ["order_id", "size", "colour"]
    defaults: list[object] = ["gift", "", None, 0, False, []]
    for default in defaults:
        fields = {"note": _TEXT | {"default": default}} | dict.fromkeys(needed, _TEXT)
        expect(fields, needed, is_wrong=False)
        expect(fields, ["note", *needed], is_wrong=True)
    for order in itertools.permutations(needed):
        expect(fields, list(order), is_wrong=False)
        expect(fields, list(order[:2]), is_wrong=True)
    for third in ("note", "email", "Colour", "colour ", "col", "colours"):
        expect(fields, ["order_id", "size", third], is_wrong=True)
    expect(fields, [*needed, "email"], is_wrong=True)

    optional = {"note": fields["note"]}
    some_fields: dict[str, Any]
    for some_fields in ({}, optional, fields):
        expect(some_fields, [], is_wrong=some_fields is fields)
        expect(some_fields, None, is_wrong=some_fields is fields)
        expect(some_fields, ["note"], is_wrong=True)
    odd: dict[str, Any] = {
        "default": _FLAG,
        "Size": _TEXT | {"description": "Optional. The default is 42."},
        "address": {"type": "object", "properties": optional, "required": ["street"]},
    }
    for some_fields in (odd, _MANY_TEXTS):
        expect(some_fields, list(some_fields), is_wrong=False)
        expect(some_fields, list(some_fields)[:-1], is_wrong=True)


@exercise.rule("Bounded numbers", cases=["integer", "number"])
def bounds(review: Any, rng: Random, kind: str) -> None:
    name, top = draw.tool_name(rng), rng.randint(2, 500)
    bounded = {"type": kind, "minimum": 0, "maximum": top}
    advice = 'Every integer or number needs both "minimum" and "maximum". Nothing else will do.'
    too_little: list[JsonObject] = [
        {},
        {"minimum": 1},
        {"maximum": top},
        {"default": 1},
        {"enum": [1, 2]},
        {"exclusiveMinimum": 0, "maximum": top},
        {"minimum": 1, "exclusiveMaximum": top},
        {"description": "The minimum is 1, and the maximum is 9."},
    ]
    for keys in too_little:
        loose = {"pairs": {"type": kind, **keys}}
        for fields in (loose, loose | {"size": bounded}, {"note": _TEXT, "size": bounded} | loose):
            _expect(review, _definition(name, fields=fields), ["unbounded"], advice)
    halves = {"pairs": {"type": kind, "minimum": 1}, "size": {"type": kind, "maximum": top}}
    for fields in (halves, _MANY_TEXTS | {"pairs": {"type": kind}}):
        _expect(review, _definition(name, fields=fields), ["unbounded"], advice)

    advice = "Ask only whether both keys are there. Any value is a bound, and so is 0."
    for low, high in ((0, top), (-top, 0), (1, 1), (0.5, 9.5), (1, 10**18), (top, 1)):
        fields = {"size": bounded | {"minimum": low, "maximum": high}}
        _expect(review, _definition(name, fields=fields), [], advice)
    others = {
        kind: _TEXT | {"description": f"The {kind} on the label.", "maxLength": 9},
        "gift": _FLAG | {"default": False},
        "sizes": {"type": "array", "items": {"type": kind}},
        "box": {"type": "object", "properties": {"width": {"type": kind}}},
    }
    advice = "Only a member of properties whose own type is integer or number needs bounds."
    _expect(review, _definition(name, fields=others), [], advice)


@exercise.rule("Drafting apart from sending", cases=["send", "submit"])
def drafting(review: Any, rng: Random, verb: str) -> None:
    advice = "Look for whole words in the tool's name, and for the whole name of a field."
    thing, flag = draw.tool_name(rng).split("_")[1], {verb: _FLAG}
    mixed: list[tuple[str, JsonObject]] = [
        (f"draft_and_{verb}_{thing}", {}),
        (f"{verb}_draft", {"order_id": _TEXT}),
        (f"{thing}_draft_then_{verb}", {}),
        ("draft_send_submit", flag),
        (f"create_{thing}_draft", flag),
        (f"draft_{thing}", {verb: _FLAG | {"default": False}, "note": _TEXT}),
        (f"create_draft_{thing}", {"note": _TEXT, verb: _TEXT}),
        (f"draft_{thing}", _MANY_TEXTS | flag),
    ]
    for name, fields in mixed:
        _expect(review, _definition(name, fields=fields), ["drafts_and_sends"], advice)
    _expect(review, _definition("draft", fields=flag), ["vague_name", "drafts_and_sends"], advice)

    near_misses = (f"{verb}_to", f"auto_{verb}", f"re{verb}", f"{verb}s", verb.title(), f"{verb} ")
    apart: list[tuple[str, JsonObject]] = [
        (f"{verb}_{thing}", flag),
        (f"{verb}_{thing}", {"draft": _FLAG}),
        *((f"draft_{thing}", {near: _FLAG}) for near in (*near_misses, "draft", "publish")),
        (f"draft_{thing}", {"mode": _TEXT | {"enum": ["save", verb], "description": verb}}),
        (f"draft_{thing}", {"options": {"type": "object", "properties": flag}}),
        *((f"draft_{thing}_{near}", {}) for near in ("sender", f"re{verb}", f"{verb}s", "pay")),
        *((f"{verb}_{near}", flag) for near in ("drafts", "drafted", "overdraft")),
    ]
    for name, fields in apart:
        _expect(review, _definition(name, fields=fields), [], advice)
    described = f"Write a draft and {verb} it. {_USE} {_AVOID}"
    for name in (f"draft_{thing}", f"{verb}_{thing}"):
        _expect(review, _definition(name, described), [], "The description has no part in this.")


def _with_problems(name: str, problems: Collection[str]) -> JsonObject:
    fields: JsonObject = {"order_id": _TEXT}
    if "unbounded" in problems:
        fields["percent"] = {"type": "integer"}
    if "drafts_and_sends" in problems:
        fields["send"] = _FLAG
    return _definition(
        f"handle_{name}_draft" if "vague_name" in problems else f"{name}_draft",
        _USE if "no_guidance" in problems else f"{_USE} {_AVOID}",
        fields,
        [] if "wrong_required" in problems else None,
    )


@exercise.rule("Every problem is reported")
def every_problem(review: Any, rng: Random) -> None:
    name = draw.tool_name(rng)
    advice = "Is each question asked, whatever the answers to the others?"
    for count in range(len(_PROBLEMS) + 1):
        for problems in itertools.combinations(_PROBLEMS, count):
            _expect(review, _with_problems(name, problems), problems, advice)

    sound, faulty = _with_problems(name, []), _with_problems(name, _PROBLEMS)
    first = _expect(review, faulty, _PROBLEMS, advice)
    second = _expect(review, sound, [], "Is something left over from an earlier call?")
    first.equals(set(_PROBLEMS), "A later call changed it. Do the two share a set?")
    if isinstance(second.value, set):
        second.value.add("unbounded")
    _expect(review, sound, [], "We had added to an earlier result. Do you use that set again?")
