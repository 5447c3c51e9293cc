"""OpenAI's rules for a tool's parameters, which are the same at Chat Completions and Responses."""

from collections.abc import Iterator
from dataclasses import dataclass

from dispatchlab.sim.wire.shapes import NULL, Node, Violation
from dispatchlab.transcript import JsonObject

_REFUSED_WHEN_STRICT = ("oneOf", "uniqueItems")


@dataclass(frozen=True)
class SchemaRules:
    """The names that one API's list of rules gives to the rules for a schema."""

    open_object: str
    optional: str
    no_items: str
    keyword: str


def schema_violations(tool: Node, rules: SchemaRules) -> Iterator[Violation]:
    """Yield a violation for each part of a tool's parameters that OpenAI refuses."""
    schema = tool.get("parameters", dict, NULL)
    is_strict = tool.get("strict", bool, NULL)
    for where, part in _parts(schema):
        problems = list(_strict_problems(part, where, rules)) if is_strict else []
        if _has_type(part, "array") and "items" not in part:
            problem = f"the array at {where} has no items. Say what it holds, or write items: {{}}."
            problems.append((rules.no_items, problem))
        for rule, problem in problems:
            yield tool.violation(rule, "parameters", problem, "invalid_function_parameters")


def _strict_problems(part: JsonObject, where: str, rules: SchemaRules) -> Iterator[tuple[str, str]]:
    for keyword in _REFUSED_WHEN_STRICT:
        if keyword in part:
            yield rules.keyword, f"strict mode does not allow the {keyword} at {where}."
    if "$ref" in part and (beside := sorted(part.keys() & {"description", "default", "title"})):
        yield (
            rules.keyword,
            f"the $ref at {where} has {', '.join(beside)} beside it. It must stand alone.",
        )
    if not _has_type(part, "object"):
        return
    if part.get("additionalProperties") is not False:
        yield (
            rules.open_object,
            f"the object at {where} is open. Set additionalProperties to false.",
        )
    properties, required = part.get("properties"), part.get("required")
    listed = set(map(str, required)) if isinstance(required, list) else set()
    if isinstance(properties, dict) and (optional := sorted(properties.keys() - listed)):
        problem = (
            f"the object at {where} leaves {', '.join(optional)} out of required. "
            "Strict mode needs every property there: make an optional one nullable."
        )
        yield rules.optional, problem


def _has_type(part: JsonObject, kind: str) -> bool:
    stated = part.get("type")
    return stated == kind or (isinstance(stated, list) and kind in stated)


def _parts(schema: object, where: str = "the root") -> Iterator[tuple[str, JsonObject]]:
    """Yield a JSON Schema and each schema inside it, with a name for its place."""
    if not isinstance(schema, dict):
        return
    yield where, schema
    for key in ("properties", "$defs", "definitions"):
        if isinstance(schema.get(key), dict):
            for name, inner in schema[key].items():
                yield from _parts(inner, repr(name))
    options = schema.get("anyOf")
    for inner in [schema.get("items"), *(options if isinstance(options, list) else ())]:
        yield from _parts(inner, where)
