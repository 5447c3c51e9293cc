"""The history that the Responses API keeps for `previous_response_id`."""

from dispatchlab.sim.wire import RESPONSES
from dispatchlab.sim.wire.shapes import Malformed, Violation
from dispatchlab.transcript import JsonObject

MAX_RESPONSES = 1_000
MAX_BYTES = 256 * 2**20


class StoredResponses:
    def __init__(self) -> None:
        self._histories: dict[str, tuple[list[JsonObject], int]] = {}
        self._bytes = 0

    def keep(self, request: JsonObject, response: JsonObject, size: int) -> None:
        self._histories[response["id"]] = RESPONSES.history(request) + response["output"], size
        self._bytes += size
        while len(self._histories) > MAX_RESPONSES or self._bytes > MAX_BYTES:
            self._bytes -= self._histories.pop(next(iter(self._histories)))[1]

    def expand(self, request: JsonObject) -> JsonObject:
        """The request with the stored items in front of its own."""
        previous = request.get("previous_response_id")
        if not isinstance(previous, str) or not isinstance(request.get("input") or "", str | list):
            return request
        if previous not in self._histories:
            message = f"previous_response_id: no response {previous[:100]!r} is stored here."
            code = "previous_response_not_found"
            raise Malformed(Violation("shape", message, "previous_response_id", code))
        return {**request, "input": self._histories[previous][0] + RESPONSES.history(request)}
