"""The history that an API keeps for its client: `previous_response_id`, or Anthropic's `thread`."""

from dispatchlab.sim.wire import MESSAGES, RESPONSES, Api
from dispatchlab.sim.wire.shapes import Malformed, Violation
from dispatchlab.transcript import JsonObject

MAX_REPLIES = 1_000
MAX_BYTES = 256 * 2**20
_HELD_BY_A_THREAD = ("system", "tools")


class StoredHistories:
    """The latest conversations that a client may continue by a reply's id."""

    def __init__(self) -> None:
        self._held: dict[str, tuple[JsonObject, int]] = {}
        self._bytes = 0

    def keep(self, api: Api, request: JsonObject, reply: JsonObject, size: int) -> None:
        """Store the conversation up to this reply, if the API would store it."""
        if api is RESPONSES and request.get("store") is not False:
            held = {"input": api.history(request) + reply["output"]}
        elif api is MESSAGES and request.get("thread"):
            said = [{"role": "assistant", "content": reply["content"]}] if reply["content"] else []
            held = {key: request[key] for key in _HELD_BY_A_THREAD if key in request}
            held["messages"] = api.history(request) + said
        else:
            return
        self._held[reply["id"]] = held, size
        self._bytes += size
        while len(self._held) > MAX_REPLIES or self._bytes > MAX_BYTES:
            oldest = next(iter(self._held))
            _, freed = self._held.pop(oldest)
            self._bytes -= freed

    def expand(self, api: Api, request: JsonObject) -> JsonObject:
        """Return the request with the stored history in front of its own."""
        thread = request.get("thread")
        if api is RESPONSES and isinstance(request.get("input") or "", str | list):
            key, param = "input", "previous_response_id"
            previous = request.get("previous_response_id")
        elif (
            api is MESSAGES
            and isinstance(thread, dict)
            and isinstance(request.get("messages"), list)
        ):
            key, param = "messages", "thread"
            previous = thread.get("previous_message_id")
        else:
            return request
        if not isinstance(previous, str):
            return request
        held, _ = self._held.get(previous, ({}, 0))
        if key not in held:
            message = (
                f"{param}: no reply {previous[:100]!r} is stored here. One that was made with "
                "store=False never is. Send the whole history."
            )
            rule = "R13" if api is RESPONSES else "shape"
            raise Malformed(Violation(rule, message, param, "previous_response_not_found"))
        return {**held, **request, key: held[key] + api.history(request)}
