import copy
from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import Exercise, require, same, show, word

from ._docstrings import PARAMETERS, Sample, laid_out
from ._tools import method

exercise = Exercise(
    hints=[
        "Cut the docstring in two at 'Args:'. text.partition('Args:') gives what is before it, "
        "the word itself, and what is after. The last two are empty if it is not there.",
        "inspect.getdoc gives None when there is no docstring. Strip the first half, and refuse "
        "the tool if nothing is left.",
        "Deep-copy the schema. Then cut each line of the second half that is not blank at its "
        "first colon, strip both pieces, and set copied['properties'][name]['description'].",
    ],
    why="partition cuts at the first match and never fails, so a docstring with no Args and a "
    "note with a colon in it need no special case. The copy is deep because the descriptions go "
    "two dicts down, and a shallow copy would share those with the caller.",
    finished=[agent.tool_schema],
)

_DESCRIPTIONS = (
    "Find a ?.",
    "Find a ?. Note: it is slow,\nso ask once.\n\nNot for refunds.\n\n\nNor for gifts.",
    "Args are checked first. Find a ?. Its args: all optional",
    "find a ? or earrings",
    "Find a ?.\n\nArguments:\nsize: as on the box\n\nReturns:\nA list.\n\nExample:\nUse it so:",
    '"Wide"  or  narrow, {size} 42½, 50% off, <b>café</b> 👟, C:\\new, `?`',
    "X",
)
_NOTES = (
    "The ?.",
    "Format: ? at 09:30.",
    "Not the order, and not size: that is another.",
    'as on the box (optional), such as "?"',
    ":) or one of these:",
    "Args  and  {more}, 42½, 50% off, C:\\new - 👟...",
)
_LONG = "Find a ?" + ", and the left one pinches" * 200 + "."


def _properties(details: dict[str, Any], given: str) -> dict[str, Any]:
    schema = details.get("parameters")
    found = schema.get("properties") if isinstance(schema, dict) else None
    require(
        isinstance(found, dict) and all(isinstance(each, dict) for each in found.values()),
        f"{given}\nYour 'parameters' was {show(schema)}. It should be the schema.",
    )
    return dict(found or {})


def _must_have_shape(sample: Sample, details: dict[str, Any], given: str) -> None:
    require(
        same(details.get("name"), sample.name),
        f"{given}\nYour 'name' was {show(details.get('name'))}. Is it the function's __name__?",
    )
    undescribed = {
        name: {key: value for key, value in each.items() if key != "description"}
        for name, each in _properties(details, given).items()
    }
    require(
        same({**details["parameters"], "properties": undescribed}, sample.schema),
        f"{given}\nThe schema was {sample.schema}.\nYours was {show(details['parameters'])}.\n"
        "It should gain descriptions, and otherwise stay the same.",
    )


@exercise.rule("It has the shape of a tool definition")
def shape(describe_tool: Any, rng: Random) -> None:
    samples = [Sample(rng), Sample(rng, 0), Sample(rng, 12).with_other_keys(), Sample(rng)]
    samples[1].name = f"_{samples[1].name.title()}_größe"
    samples[2].name = "_and_".join([samples[2].name] * 8)
    samples[3].make = method
    for sample in samples:
        for docstring in ("Find a shoe.", sample.documented()):
            sample.sent = copy.deepcopy(sample.schema)
            _must_have_shape(sample, *sample.details(describe_tool, sample.function(docstring)))

    sample = Sample(rng)
    function = sample.function(sample.documented())
    first, given = sample.details(describe_tool, function)
    samples[0].details(describe_tool, samples[0].function("Find a shoe."))
    _must_have_shape(sample, first, f"{given}\nIt was right until we described another tool.")
    details, given = sample.with_other_keys().details(describe_tool, function)
    _must_have_shape(sample, details, f"{given}\nWe had described it before, with another schema.")


@exercise.rule("The description is the docstring up to Args:")
def description(describe_tool: Any, rng: Random) -> None:
    sample = Sample(rng)
    notes = dict.fromkeys(sample.parameters, "Any.")
    for pattern in (*_DESCRIPTIONS, _LONG):
        text = pattern.replace("?", word(rng).replace("_", " "))
        for docstring in (
            laid_out(text, {}),
            laid_out(text, notes) + "\n    ",
            laid_out(f"\n{text}", {}, indent=8) + "\n        ",
            laid_out(f"\n{text}", notes, indent=8, gap=""),
            laid_out(f" {text} ", notes, indent=0),
            laid_out(f"{text} ", {}),
        ):
            sample.sent = copy.deepcopy(sample.schema)
            details, given = sample.details(describe_tool, sample.function(docstring))
            found = details.get("description")
            said = f"{given}\nYour description was {show(found)}, and should be {show(text)}."
            require(
                isinstance(found, str) and found.split() == text.split(),
                f"{said}\nIt should hold every word before 'Args:', and no others.",
            )
            require(
                same(found, text) or same(found, " ".join(text.split())),
                f"{said}\nOnly the indentation and the white space at the ends should go. Do you "
                "use inspect.getdoc, and strip what you cut?",
            )


@exercise.rule("Each Args: line describes its parameter")
def notes(describe_tool: Any, rng: Random) -> None:
    texts = [text.replace("?", word(rng).replace("_", " ")) for text in (*_NOTES, _LONG)]
    few, many = Sample(rng), Sample(rng, len(PARAMETERS)).with_other_keys()
    order, order_id, plain_id = few.parameters
    sections = [
        (few, dict(zip(few.parameters, texts, strict=False))),
        (few, {plain_id: texts[1], order: texts[0]}),
        (few, {order_id: texts[0]}),
        (few, {}),
        *((few, {order: text}) for text in texts),
        (many, {name: rng.choice(texts[:2]) for name in reversed(many.parameters)}),
        (many, {"size": texts[0]}),
    ]
    # Above Args:, a line that looks like a note is only part of the description.
    above = f"Find a shoe.\n{order}: any will do."
    for sample, written in sections:
        padded = {name: f" {text} " for name, text in written.items()}
        for docstring in (
            laid_out("Find a shoe.", written) + "\n    ",
            laid_out(above, padded, indent=8, gap=""),
        ):
            sample.sent = copy.deepcopy(sample.schema)
            details, given = sample.details(describe_tool, sample.function(docstring))
            for name, each in _properties(details, given).items():
                _must_be_described(name, each, written.get(name), given)


def _must_be_described(name: str, found: dict[str, Any], text: str | None, given: str) -> None:
    said = f"{given}\nYour property {name!r} was {show(found)}."
    if text is None:
        require(
            "description" not in found,
            f"{said}\nIt has no line below 'Args:', so it should have no 'description'.",
        )
    else:
        require(
            same(found.get("description"), text),
            f"{said}\nIts description should be {show(text)}.\n"
            "Do you cut each line at its first colon only, and strip both pieces?",
        )


@exercise.rule("The schema passed in is left as it was")
def schema_unchanged(describe_tool: Any, rng: Random) -> None:
    for sample in (Sample(rng), Sample(rng, 5).with_other_keys(), Sample(rng, 0)):
        one_note = laid_out("Find a shoe.", dict.fromkeys(sample.parameters[:1], "Any."))
        for docstring in (sample.documented(), one_note, "Find a shoe.", sample.documented("")):
            outcome = sample.describe(describe_tool, sample.function(docstring))
            if docstring.startswith("Find"):
                outcome.returned()
            require(
                same(sample.sent, sample.schema),
                f"{outcome.given}\nAfterwards, our own schema was {show(sample.sent)}.\n"
                "Is your copy deep? dict(...) and .copy() share the dicts inside.",
            )


@exercise.rule("A tool with no description is refused")
def no_description(describe_tool: Any, rng: Random) -> None:
    advice = "Nothing there tells the model what the tool does."
    for sample in (Sample(rng), Sample(rng, 0)):
        only_notes = sample.documented("")
        for docstring in (None, "", " ", " \n    ", only_notes, only_notes.lstrip()):
            sample.describe(describe_tool, sample.function(docstring)).raised(ValueError, advice)
