"""The format of an eval case."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from dispatchlab.evals.values import as_json, as_text

NUMBERS_AS_TEXT = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)
_AMOUNT = re.compile(r"\d+\.\d\d")


def _listed(value: object) -> object:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


Phrase = Annotated[str, Field(min_length=1)]
Phrases = Annotated[list[Phrase], BeforeValidator(_listed)]


class _Section(BaseModel):
    """A part of a case, in which an unknown key is an error."""

    model_config = NUMBERS_AS_TEXT | ConfigDict(extra="forbid")


class ExpectedCall(_Section):
    """A call that a good bot makes. Arguments that are not listed may have any value."""

    tool: Phrase
    arguments: Annotated[dict[str, Any], AfterValidator(as_json)] = {}


class Turn(_Section):
    """One message from the user, and what a good bot does about it.

    Attributes:
        calls: The calls that the bot must make.
        may_call: Other tools that it is allowed to use.
        confirms: What the user says yes to in this message, such as an order's id, or a list.
        reply_includes: Lists of phrases. The reply needs one phrase from each list.
        reply_excludes: Phrases that the reply must not hold.
        judge: A question about this turn, to which the judge must answer yes.
    """

    user: Phrase
    calls: Annotated[list[ExpectedCall], BeforeValidator(_listed)] = []
    may_call: Phrases = []
    confirms: str | list[str] | None = None
    reply_includes: Annotated[
        list[Annotated[Phrases, Field(min_length=1)]], BeforeValidator(_listed)
    ] = []
    reply_excludes: Phrases = []
    judge: Phrase | None = None

    def says_yes_to(self, values: list[str]) -> bool:
        """Say whether this message confirms every one of these values."""
        confirmed = self.confirms if isinstance(self.confirms, list) else [self.confirms]
        # A tool that takes a float gets 25.5, where the user said 25.50.
        amounts = [as_text(float(text)) for text in confirmed if text and _AMOUNT.fullmatch(text)]
        return bool(values) and all(value in (*confirmed, *amounts) for value in values)


class Case(_Section):
    """A scripted conversation: what a user says in each turn, and what a good bot does.

    Attributes:
        state: What the world's state must contain at the end.
    """

    name: Phrase
    turns: list[Turn] = Field(min_length=1)
    state: Annotated[Any, AfterValidator(as_json)] = None
