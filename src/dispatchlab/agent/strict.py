"""OpenAI's strict mode: the schemas that it accepts, and the nulls that it makes a model write."""

from typing import Any

from dispatchlab.transcript import JsonObject

# Strict mode refuses these. `validate_arguments` still holds a call to what they said.
_LEFT_OUT = ("default", "discriminator", "oneOf", "prefixItems", "uniqueItems")
_FORMATS = ("date", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "time", "uuid")
_NAMED_SCHEMAS = ("properties", "$defs", "definitions")


def strict_schema(schema: JsonObject) -> JsonObject:
    """Make a copy of a schema that OpenAI's strict mode accepts, or raise `ValueError`.

    Objects are closed and every property is required. One that was optional may be null instead.
    """
    # The root must be an object itself, but a recursive model's root is only a reference.
    if "$ref" in schema:
        beside = {key: value for key, value in schema.items() if key != "$ref"}
        schema = _resolved(schema, schema) | beside
    return dict(_strict(schema))


def items_of_tuple(schema: JsonObject) -> JsonObject:
    """Return one schema that each item of a tuple fits. OpenAI refuses an array without one."""
    kinds: list[JsonObject] = []
    for kind in _positions(schema):
        if kind not in kinds:
            kinds.append(kind)
    if len(kinds) > 1:
        return {"anyOf": kinds}
    return kinds[0] if kinds else {}


def without_stand_in_nulls(value: Any, schema: Any, root: JsonObject) -> Any:
    """Copy a value, without each null that stands for an optional field which was left out."""
    schema = _resolved(schema, root)
    if isinstance(value, dict | list) and (options := _options(schema, root)):
        fitting = (option for option in options if _could_describe(option, value))
        return without_stand_in_nulls(value, next(fitting, {}), root)
    if isinstance(value, list):
        kinds = [*schema.get("prefixItems", ()), *[schema.get("items")] * len(value)]
        return [without_stand_in_nulls(*pair, root) for pair in zip(value, kinds, strict=False)]
    if not isinstance(value, dict):
        return value
    properties, kept = schema.get("properties", {}), {}
    for name, inner in value.items():
        kind = properties.get(name, schema.get("additionalProperties"))
        is_optional = name in properties and name not in schema.get("required", ())
        if inner is None and is_optional and not _allows_null(kind, root):
            continue
        kept[name] = without_stand_in_nulls(inner, kind, root)
    return kept


def _strict(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    if "allOf" in schema:
        if len(schema["allOf"]) != 1:
            raise ValueError("Strict mode cannot describe an allOf of several schemas.")
        beside = {key: value for key, value in schema.items() if key != "allOf"}
        return _strict(schema["allOf"][0] | beside)
    strict = {key: value for key, value in schema.items() if key not in _LEFT_OUT}
    if strict.get("format") not in _FORMATS:
        strict.pop("format", None)
    for key in _NAMED_SCHEMAS:
        if key in schema:
            strict[key] = {name: _strict(inner) for name, inner in schema[key].items()}
    if _positions(schema):
        strict["items"] = _strict(items_of_tuple(schema))
    elif "items" in schema:
        strict["items"] = _strict(schema["items"])
    elif "array" in schema.get("type", ()):
        raise ValueError("Strict mode cannot describe an array whose items have no type.")
    if options := schema.get("anyOf") or schema.get("oneOf"):
        strict["anyOf"] = [_strict(option) for option in options]
    if "$ref" in strict and len(strict) > 1:
        # A reference must stand alone. Writing it out would never end for a recursive model.
        strict["anyOf"] = [{"$ref": strict.pop("$ref")}]
    if "object" in schema.get("type", ()) or "properties" in schema:
        strict |= _closed(strict)
    return strict


def _closed(schema: JsonObject) -> JsonObject:
    """Return the keys that close an object, and make its optional properties nullable."""
    if schema.get("additionalProperties", False) is not False or "patternProperties" in schema:
        raise ValueError("Strict mode cannot describe an object with free-form keys.")
    required = schema.get("required", ())
    properties = {
        name: inner if name in required else {"anyOf": [inner, {"type": "null"}]}
        for name, inner in schema.get("properties", {}).items()
    }
    return {
        "type": schema.get("type", "object"),
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _positions(schema: JsonObject) -> list[JsonObject]:
    """List the schemas of a tuple's positions. Older schemas write them as a list in `items`."""
    items = schema.get("items")
    return list(schema.get("prefixItems") or (items if isinstance(items, list) else ()))


def _resolved(schema: Any, root: JsonObject) -> JsonObject:
    """Follow a reference such as `#/$defs/Address`. A schema of `true` becomes an empty one."""
    if not isinstance(schema, dict):
        return {}
    if "$ref" not in schema:
        return schema
    target = root
    for key in schema["$ref"].split("/")[1:]:
        target = target[key]
    return target


def _options(schema: JsonObject, root: JsonObject) -> list[JsonObject]:
    """List the choices of a union, with those of any union inside it."""
    options = []
    for option in schema.get("anyOf") or schema.get("oneOf") or ():
        option = _resolved(option, root)
        options += _options(option, root) or [option]
    return options


def _could_describe(schema: JsonObject, value: JsonObject | list[Any]) -> bool:
    """Say whether a union's choice has the shape, the keys and the tag of this value."""
    if isinstance(value, list):
        return schema.get("type") == "array"
    if "properties" not in schema:
        return schema.get("type") == "object"
    properties = schema["properties"]
    if not set(schema.get("required", ())) <= value.keys() <= properties.keys():
        return False
    given = {name: inner for name, inner in value.items() if inner is not None}
    return all(properties[name].get("const", inner) == inner for name, inner in given.items())


def _allows_null(schema: Any, root: JsonObject) -> bool:
    schema = _resolved(schema, root)
    if options := _options(schema, root):
        return any(_allows_null(option, root) for option in options)
    if "enum" in schema:
        return None in schema["enum"]
    return "null" in schema.get("type", "null")
