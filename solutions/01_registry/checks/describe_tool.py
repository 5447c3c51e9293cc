import copy
from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import Exercise, Outcome, attempt, require, same, show, word

from ._tools import untouchable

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


class _Sample:
    """A function and its schema. One parameter's name is the start of another's."""

    def __init__(self, rng: Random) -> None:
        self.name, stem = word(rng), word(rng)
        self.types = {stem: "str", f"{stem}_id": "str", word(rng): "int"}
        self.schema: dict[str, Any] = {
            "type": "object",
            "properties": {
                name: {"type": "string" if kind == "str" else "integer"}
                for name, kind in self.types.items()
            },
            "required": list(self.types),
            "additionalProperties": False,
        }
        self.sent = copy.deepcopy(self.schema)

    def describe(self, describe_tool: Any, docstring: str | None) -> Outcome:
        parameters = ", ".join(f"{name}: {kind}" for name, kind in self.types.items())
        given = f"The function was {self.name}({parameters}).\nIts docstring was {docstring!r}."
        function = untouchable(self.name, parameters, docstring)
        return attempt(given, describe_tool, function, self.sent)

    def details(self, describe_tool: Any, docstring: str) -> tuple[dict[str, Any], str]:
        """The inner dict of the definition, and the sentence that says what was given."""
        outcome = self.describe(describe_tool, docstring)
        definition = outcome.returned()
        require(
            isinstance(definition, dict)
            and same(definition.get("type"), "function")
            and isinstance(definition.get("function"), dict),
            f"{outcome.given}\nYou returned {show(definition)}.\n"
            "The outer dict should be {'type': 'function', 'function': {...}}.",
        )
        return definition["function"], outcome.given


def _docstring(description: str, notes: dict[str, str]) -> str:
    lines = "".join(f"        {name}: {text}\n" for name, text in notes.items())
    return f"{description}\n\n    Args:\n{lines}    " if notes else description


def _properties(details: dict[str, Any], given: str) -> dict[str, Any]:
    schema = details.get("parameters")
    found = schema.get("properties") if isinstance(schema, dict) else None
    require(
        isinstance(found, dict) and all(isinstance(each, dict) for each in found.values()),
        f"{given}\nYour 'parameters' was {show(schema)}. It should be the schema.",
    )
    return dict(found or {})


@exercise.rule("It has the shape of a tool definition", cases=[False, True])
def shape(describe_tool: Any, rng: Random, with_notes: bool) -> None:
    sample = _Sample(rng)
    notes = dict.fromkeys(sample.types, "Any.") if with_notes else {}
    details, given = sample.details(describe_tool, _docstring("Find a shoe.", notes))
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


@exercise.rule(
    "The description is the docstring up to Args:",
    cases=[
        "Find a ?.",
        "\n    Find a ?.\n    ",
        "Find a ?. Note: it is slow,\n    so ask once.\n\n    Not for refunds.",
    ],
)
def description(describe_tool: Any, rng: Random, text: str) -> None:
    text = text.replace("?", word(rng))
    for with_notes in (False, True):
        sample = _Sample(rng)
        notes = dict.fromkeys(sample.types, "Any.") if with_notes else {}
        details, given = sample.details(describe_tool, _docstring(text, notes))
        found = details.get("description")
        said = f"{given}\nYour description was {show(found)}."
        require(
            isinstance(found, str) and found.split() == text.split(),
            f"{said}\nIt should hold every word before 'Args:', and no others.",
        )
        require(
            found == str(found).strip() and "\n " not in str(found) and "  " not in str(found),
            f"{said}\nIt has spare white space. Do you use inspect.getdoc, and strip what you cut?",
        )


@exercise.rule("Each Args: line describes its parameter")
def notes(describe_tool: Any, rng: Random) -> None:
    for positions in ([0, 1, 2], [2, 1], [0], []):
        sample = _Sample(rng)
        names = list(sample.types)
        texts = [f"The {word(rng)}.", f"Format: {word(rng)} at 09:30.", f"Not the {names[0]}."]
        written = {names[position]: texts[position] for position in positions}
        padded = {name: f" {text} " for name, text in written.items()}
        docstring = _docstring("Find a shoe.", padded if len(written) == 2 else written)
        details, given = sample.details(describe_tool, docstring)
        found = {
            name: each["description"]
            for name, each in _properties(details, given).items()
            if "description" in each
        }
        require(
            same(found, written),
            f"{given}\nYour properties had the descriptions {show(found)}.\nThey should be "
            f"{written}.\nDo you cut each line at its first colon only, and strip both pieces?",
        )


@exercise.rule("The schema passed in is left as it was")
def schema_unchanged(describe_tool: Any, rng: Random) -> None:
    sample = _Sample(rng)
    docstring = _docstring("Find a shoe.", dict.fromkeys(sample.types, word(rng)))
    _, given = sample.details(describe_tool, docstring)
    require(
        same(sample.sent, sample.schema),
        f"{given}\nAfterwards, our own schema was {show(sample.sent)}.\n"
        "Is your copy deep? dict(...) and .copy() share the dicts inside.",
    )


@exercise.rule("A tool with no description is refused")
def no_description(describe_tool: Any, rng: Random) -> None:
    sample = _Sample(rng)
    for docstring in (None, "", " \n    ", _docstring("", dict.fromkeys(sample.types, "Any."))):
        advice = "Nothing there tells the model what the tool does."
        sample.describe(describe_tool, docstring).raised(ValueError, advice)
