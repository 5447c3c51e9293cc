"""The format of an eval case, and the reader for a file of them."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from dispatchlab.agent.signatures import named_parameters
from dispatchlab.documents import explain, read_document
from dispatchlab.errors import InputError
from dispatchlab.shop import Shop

COURSE_CASES = Path(__file__).with_name("cases.yaml")
_TEXT = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)


def _listed(value: object) -> object:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


ToolName = Literal["look_up_order", "cancel_order", "search_tickets", "create_refund_draft"]
Phrase = Annotated[str, Field(min_length=1)]
Phrases = Annotated[list[Phrase], BeforeValidator(_listed)]


class _Section(BaseModel):
    """A part of a case, in which an unknown key is an error."""

    model_config = _TEXT | ConfigDict(extra="forbid")


class ExpectedCall(_Section):
    """A call that a good bot makes. Arguments that are not listed may have any value."""

    tool: ToolName
    arguments: dict[str, Any] = {}

    @model_validator(mode="after")
    def _in_the_tools_own_types(self) -> Self:
        types = {p.name: p.annotation for p in named_parameters(getattr(Shop, self.tool))[1:]}
        for name, value in self.arguments.items():
            if name not in types:
                raise ValueError(f"arguments.{name}: {self.tool} takes {', '.join(types)}")
            try:
                self.arguments[name] = TypeAdapter(types[name], config=_TEXT).validate_python(value)
            except ValidationError as error:
                raise ValueError(f"arguments.{name}: {error.errors()[0]['msg']}") from None
        return self


class Turn(_Section):
    """One message from the customer, and what a good bot does about it.

    Attributes:
        calls: The calls that the bot must make.
        may_call: Other tools that it is allowed to use.
        confirms: The order whose cancellation the customer confirms in this message.
        reply_includes: Lists of phrases. The reply needs one phrase from each list.
        reply_excludes: Phrases that the reply must not hold.
    """

    user: Phrase
    calls: Annotated[list[ExpectedCall], BeforeValidator(_listed)] = []
    may_call: Annotated[list[ToolName], BeforeValidator(_listed)] = []
    confirms: str | None = None
    reply_includes: Annotated[
        list[Annotated[Phrases, Field(min_length=1)]], BeforeValidator(_listed)
    ] = []
    reply_excludes: Phrases = []

    @model_validator(mode="after")
    def _can_be_passed(self) -> Self:
        for call in self.calls:
            order = call.arguments.get("order_id", self.confirms)
            if call.tool == "cancel_order" and (order is None or order != self.confirms):
                raise ValueError("confirms: must name the order that cancel_order is expected for")
        return self


class Case(_Section):
    """A scripted conversation: what a customer says in each turn, and what a good bot does."""

    name: Phrase
    turns: list[Turn] = Field(min_length=1)


def load_cases(path: str | os.PathLike[str] = COURSE_CASES) -> list[Case]:
    """Read the cases in a YAML or JSON file. The default is the course's eleven."""
    data = read_document(Path(path))
    if isinstance(data, dict):
        data = data["cases"] if data.keys() == {"cases"} else [data]
    if not isinstance(data, list) or not data:
        raise InputError(f"{path}: expected a list of cases.")
    cases: dict[str, Case] = {}
    for position, item in enumerate(data, start=1):
        name = item.get("name") if isinstance(item, dict) else None
        where = f"{path}: case {name!r}" if name else f"{path}: case {position}"
        try:
            case = Case.model_validate(item)
        except ValidationError as error:
            raise InputError(f"{where}: {'; '.join(map(explain, error.errors()[:5]))}") from None
        if case.name in cases:
            raise InputError(f"{where}: name: an earlier case has the same name")
        cases[case.name] = case
    return list(cases.values())
