"""The state of an agent as JSON, so that another process can resume a pause for approval."""

import copy
from dataclasses import dataclass

from pydantic import TypeAdapter, ValidationError

from dispatchlab.agent.budgets import Used
from dispatchlab.agent.results import ToolResult
from dispatchlab.transcript import JsonObject, ToolCall

FORMAT = "dispatchlab.agent/1"


@dataclass
class OpenCall:
    """A call of the current turn, with its result once it has one."""

    call: ToolCall
    result: ToolResult | None = None


@dataclass
class SavedAgent:
    """All that an agent knows of its conversation.

    Attributes:
        adapter: The name of the adapter's class. The history is in the form of its API.
        open_calls: The calls of the current turn. Those that have a result do not run again.
    """

    adapter: str
    history: list[JsonObject]
    open_calls: list[OpenCall]
    used: Used

    def to_dict(self) -> JsonObject:
        """Return a copy of the state that holds only JSON values."""
        return {"format": FORMAT, **TypeAdapter(SavedAgent).dump_python(self, mode="json")}

    @staticmethod
    def from_dict(saved: JsonObject) -> "SavedAgent":
        """Read what `to_dict` returned, or raise `ValueError`."""
        if not isinstance(saved, dict) or saved.get("format") != FORMAT:
            raise ValueError(f"This is not a saved agent in the format {FORMAT}.")
        try:
            return TypeAdapter(SavedAgent).validate_python(copy.deepcopy(saved))
        except ValidationError as error:
            raise ValueError(f"This saved agent is damaged. {error}") from None
