"""Signatures as people write them, and the schemas that strict mode takes."""

import functools
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from dispatchlab.agent import ToolCall, dispatch, execute, strict_schema, tool_schema
from support.wire import CHAT, USER, post, request

if TYPE_CHECKING:
    from decimal import Decimal
    from sqlite3 import Connection

    from nowhere import Frame

pytestmark = pytest.mark.filterwarnings("error")


def run(tool, **arguments):
    return execute(ToolCall("c", "t", json.dumps(arguments)), {"t": tool}).content


def status_of(parameters, strict):
    function = {"name": "t", "strict": strict, "parameters": parameters}
    return post(CHAT, request(CHAT, [USER], tools=[{"type": "function", "function": function}]))[0]


def rooms(
    town: str = Field(description="Where.", alias="city"),
    most: int = Field(3, le=9),
    tags: list[str] = Field(default_factory=list),  # noqa: B008
    *,
    floor: Annotated[int, Field(default=1), {"unit": "storey"}],
):
    tags.append("seen")
    return f"{town} {most} {tags} {floor}"


def test_a_field_gives_the_description_the_limits_and_the_default():
    schema = tool_schema(rooms)["parameters"]
    assert schema["required"] == ["town"]
    assert schema["properties"]["town"] == {"description": "Where.", "type": "string"}
    assert schema["properties"]["most"] == {"default": 3, "maximum": 9, "type": "integer"}
    wanted = "Oslo 3 ['seen'] 1"
    assert run(rooms, town="Oslo") == run(rooms, town="Oslo", most=None, floor=None) == wanted
    assert dispatch("t", '{"town": "Oslo"}', {"t": rooms}) == wanted


@pytest.mark.parametrize("arguments", [{}, {"town": None}, {"town": "Oslo", "most": 10}, {"town": "Oslo", "floor": "2"}])  # fmt: skip
def test_a_call_that_breaks_a_field_does_not_run(arguments):
    assert json.loads(run(rooms, **arguments))["error_type"] == "invalid_call"


def pay(
    amounts: list["Decimal"], db: "Connection | None" = None, rows: "Frame[int]" = None
) -> "Frame":
    """Pay."""
    return repr(sum(amounts))


@pytest.mark.parametrize("tool", [pay, functools.partial(pay, db=None)])
def test_names_that_exist_only_for_the_type_checker(tool):
    assert tool_schema(tool)["description"] == "Pay."
    assert run(tool, amounts=["0.1", "0.2"]) == "Decimal('0.3')"
    assert "invalid_call" in run(tool, amounts=["lots"])


class Card(BaseModel):
    kind: Literal["card"]
    note: str = "by card"


class Cash(BaseModel):
    kind: Literal["cash"]
    note: str | None = "in cash"


class Tree(BaseModel):
    size: int = 1
    first: "Tree" = Field(None, description="The first branch.")


def order(
    payments: list[Annotated[Card | Cash, Field(discriminator="kind")]],
    tree: Tree,
    at: tuple[float, float] = (0, 0),
    pair: tuple[str, Card] | None = None,
    sizes: set[int] = frozenset(),
):
    """Order.

    Args:
        tree: What to plant.
    """
    return repr([[payment.note for payment in payments], tree.first.size, pair and pair[1].note])


def test_both_the_plain_and_the_strict_schema_are_accepted():
    schema = tool_schema(order)["parameters"]
    strict = strict_schema(schema)
    assert [status_of(schema, False), status_of(schema, True), status_of(strict, True)] == [200, 400, 200]  # fmt: skip
    assert schema == tool_schema(order)["parameters"]
    assert strict["properties"]["tree"]["description"] == "What to plant."
    at = {"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2}
    assert strict["properties"]["at"]["anyOf"][0] == at


def test_null_means_the_default_at_any_depth_unless_null_is_allowed():
    payments = [{"kind": kind, "note": None} for kind in ("card", "cash")]
    tree = {"size": None, "first": {"size": None, "first": None}}
    said = run(order, payments=payments, tree=tree, at=None, pair=["a", payments[0]])
    assert said == "[['by card', None], 1, 'by card']"


def test_a_null_that_stands_for_nothing_is_refused():
    def count(stock: dict[str, int], card: Card | None = None): ...

    assert "stock.boots" in run(count, stock={"boots": None})
    assert "card.kind" in run(count, stock={}, card={"kind": None})


@pytest.mark.parametrize(
    "schema",
    [
        Tree.model_json_schema(),
        {"properties": {"a": {"allOf": [{"$ref": "#/definitions/A"}], "description": "A."}},
         "definitions": {"A": {"type": "object", "properties": {"default": {"type": "array", "items": [{"type": "string"}]}}}}},
    ],
)  # fmt: skip
def test_schemas_from_elsewhere_become_strict(schema):
    strict = strict_schema(schema)
    assert (strict["type"], status_of(strict, True)) == ("object", 200)
    assert "allOf" not in json.dumps(strict)


@pytest.mark.parametrize("inner", [{"type": "array"}, {"allOf": [{}, {}]}, {"type": "object", "additionalProperties": True}])  # fmt: skip
def test_what_strict_mode_cannot_say_is_refused(inner):
    with pytest.raises(ValueError, match="Strict mode cannot"):
        strict_schema({"type": "object", "properties": {"a": inner}})


def test_a_model_cannot_see_or_change_what_partial_has_set():
    def refund(receipt: Annotated[Path, "Its file."], user: object, **more):
        return user

    tool = functools.partial(refund, user="kim")
    properties = strict_schema(tool_schema(tool)["parameters"])["properties"]
    assert properties == {"receipt": {"type": "string", "description": "Its file."}}
    assert run(tool, receipt="a") == "kim"
    assert "cannot be set" in run(tool, receipt="a", user="other")
