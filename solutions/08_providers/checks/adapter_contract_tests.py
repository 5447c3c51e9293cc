import json
from collections.abc import Callable, Sequence
from dataclasses import replace

from dispatchlab import agent
from dispatchlab.agent import ToolResult, adapters
from dispatchlab.checking import Bug, SuiteExercise
from dispatchlab.transcript import JsonObject, Reply

_FINISHED: dict[str, adapters.Adapter] = {
    "chat": agent.ChatAdapter(),
    "responses": agent.ResponsesAdapter(),
    "messages": agent.MessagesAdapter(),
}
_OTHER_STYLE = "other_style"


class Adapter:
    """A finished adapter with one `quirk`: a bug, or another way to keep the contract."""

    def __init__(self, api: str, quirk: str) -> None:
        self._api, self._inner, self._quirk = api, _FINISHED[api], quirk

    def read(self, body: JsonObject) -> Reply:
        reply = self._inner.read(body)
        calls = list(reply.calls)
        match self._quirk:
            case "text_hides_calls" if reply.text:
                calls = []
            case "first_call_only":
                calls = calls[:1]
            case "python_arguments":
                calls = [replace(c, arguments=str(json.loads(c.arguments))) for c in calls]
            case "misses_the_cut":
                reply = replace(reply, finish_reason=None)
            case "other_style":
                compact = tuple(replace(c, arguments=_compact(c.arguments)) for c in calls)
                return Reply(reply.text, compact, reply.finish)
        return replace(reply, calls=calls)

    def echo(self, body: JsonObject) -> list[JsonObject]:
        entries = self._inner.echo(body)
        match self._quirk:
            case "drops_reasoning":
                return [entry for entry in entries if entry["type"] != "reasoning"]
            case "echoes_empty_reply":
                return entries or [{"role": "assistant", "content": []}]
            case "other_style" if self._api == "chat":
                return [{**e, "content": e["content"] or ""} for e in entries if _says_anything(e)]
        return entries

    def answer(self, results: Sequence[ToolResult]) -> list[JsonObject]:
        filler = "No reason was given." if self._quirk == _OTHER_STYLE else "The tool failed."
        if self._quirk == "empty_error":
            return self._with_content(results)
        if self._api == "messages" or self._quirk == _OTHER_STYLE:
            results = [
                replace(r, content=r.content or filler) if r.is_error else r for r in results
            ]
        if self._quirk == "swaps_results":
            pairs = zip(results, reversed(results), strict=True)
            results = [replace(other, call_id=own.call_id) for own, other in pairs]
        if self._quirk == "reverses_results":
            results = results[::-1]
        if self._quirk == "message_for_each":
            return [entry for result in results for entry in self._inner.answer([result])]
        entries = self._inner.answer(results)
        if self._quirk == _OTHER_STYLE and self._api == "messages":
            for block in (block for entry in entries for block in entry["content"]):
                if not block.get("is_error"):
                    block.pop("is_error", None)
        return entries

    def _with_content(self, results: Sequence[ToolResult]) -> list[JsonObject]:
        """Each content just as it was given, whatever the finished adapter makes of it."""
        entries = self._inner.answer(results)
        blocks = [block for entry in entries for block in entry["content"]]
        for block, result in zip(blocks, results, strict=True):
            block["content"] = result.content
        return entries


def _says_anything(message: JsonObject) -> bool:
    return bool(message["content"] or message.get("tool_calls"))


def _compact(arguments: str) -> str:
    try:
        return json.dumps(json.loads(arguments), separators=(",", ":"))
    except ValueError:
        return arguments


def _version(quirk: str = "", only: str | None = None) -> Callable[[str], Adapter]:
    def adapter_for(api: str) -> Adapter:
        return Adapter(api, quirk if only in (None, api) else "")

    return adapter_for


def _bug(part: str, api: str, name: str, title: str, does: str) -> Bug:
    return Bug(name, title, f"The {api} adapter {does}.", _version(name, api), part)


exercise = SuiteExercise(
    hints=[
        "The first three promises need one request: script a reply, and look at what read makes "
        "of its body. Use a reply with text and two calls that have arguments.",
        "The others need a second request, so the script needs a second line. Send "
        "[user('Hi'), *adapter.echo(body), *adapter.answer(results)]. A 400 fails the test.",
        "Being accepted is not enough: give two calls different results, and compare "
        "provider.results with the (id, content) pairs. An empty message is allowed at the very "
        "end of a history, so put a user message after the empty reply.",
    ],
    why="No test names an API or looks inside an entry of the history, so the same four serve "
    "for any adapter. The simulator judges the format. The one thing that it cannot know is which "
    "content belongs to which call, so the round trip asserts that, with contents that differ.",
    subject="adapter_for",
    correct=[_version(), _version(_OTHER_STYLE)],
    bugs=[
        _bug("reading", "messages", "text_hides_calls", "Every call is read",
             "finds no calls when text comes first"),
        _bug("reading", "responses", "first_call_only", "Every call is read",
             "reads only the first call"),
        _bug("reading", "messages", "python_arguments", "Arguments are JSON text",
             "writes the arguments with str(), in single quotes"),
        _bug("reading", "responses", "misses_the_cut", "A cut-off reply says so",
             "never reports that a reply was cut off"),
        _bug("echoing", "responses", "drops_reasoning", "Reasoning is echoed",
             "leaves reasoning items out of the history"),
        _bug("echoing", "chat", "swaps_results", "Each result reaches its own call",
             "pairs the ids with the contents in reverse"),
        _bug("echoing", "responses", "reverses_results", "Each result reaches its own call",
             "sends the results in reverse order"),
        _bug("echoing", "messages", "message_for_each", "Each result reaches its own call",
             "sends each result in a message of its own"),
        _bug("echoing", "messages", "empty_error", "An empty failure is accepted",
             "sends an empty failure as it is"),
        _bug("echoing", "messages", "echoes_empty_reply", "An empty reply does no harm",
             "puts a message with no blocks in the history"),
    ],
)  # fmt: skip
