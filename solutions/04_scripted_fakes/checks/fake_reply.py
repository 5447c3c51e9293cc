import copy
from random import Random
from typing import Any

from dispatchlab.checking import Exercise, attempt, require, same, show, word

from ._conversation import parsed

exercise = Exercise(
    hints=[
        "Build from the inside out: the calls, the message, the choice, the reply. Each {...} in "
        "the JSON above is one SimpleNamespace, and the reply is one more around them.",
        "A call is two objects. The outer one has id, type and function. The inner one has name "
        "and arguments, which json.dumps turns into text.",
        "An empty list is false, so `tool_calls or None` gives None when there are no calls.",
    ],
    why="The fake keeps the SDK's awkward parts on purpose: arguments as text, the extra "
    "`function` level, and None for no calls. Those are where a bot goes wrong, so a fake that "
    "smoothed them over would hide the very bugs that it is there to find.",
)

Calls = list[tuple[str, str, dict[str, Any]]]
_CHOICE = ("choices", 0)
_MESSAGE = (*_CHOICE, "message")
_CALLS = (*_MESSAGE, "tool_calls")
_SHORT_CUTS = {"content", "text", "message", "tool_calls", "name", "arguments", "finish_reason"}


def _calls(rng: Random, count: int) -> Calls:
    name = word(rng)
    return [(f"call_{word(rng)}", name, {word(rng): word(rng)}) for _ in range(count)]


def _spelt(path: tuple[str | int, ...]) -> str:
    return "reply" + "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in path)


class _Built:
    """The learner's reply, read one step at a time so that a gap can be named."""

    def __init__(self, fake_reply: Any, *arguments: Any) -> None:
        self.given = f"We called fake_reply({', '.join(map(show, arguments))})."
        self.reply = attempt(self.given, fake_reply, *copy.deepcopy(arguments)).returned()

    def read(self, *path: str | int) -> Any:
        value = self.reply
        for depth, step in enumerate(path):
            found = f"{self.given}\n{_spelt(path[:depth])} is {show(value)}"
            if isinstance(step, int):
                require(isinstance(value, list), f"{found}, and should be a list.")
                require(step < len(value), f"{found}, which has no item {step}.")
                value = value[step]
            else:
                require(not isinstance(value, dict), f"{found}. A dict cannot be read with dots.")
                require(hasattr(value, step), f"{found}, which has no attribute {step}.")
                value = getattr(value, step)
        return value

    def holds(self, expected: object, *path: str | int) -> None:
        value = self.read(*path)
        require(
            same(value, expected),
            f"{self.given}\n{_spelt(path)} is {show(value)}, and should be {show(expected)}.",
        )

    def has_length(self, count: int, *path: str | int) -> None:
        self.read(*path, 0)
        found = len(self.read(*path))
        require(found == count, f"{self.given}\n{_spelt(path)} has length {found}, not {count}.")


@exercise.rule("One choice, with the assistant's message", cases=[0, 2])
def message(fake_reply: Any, rng: Random, count: int) -> None:
    for text in (word(rng), "", None):
        built = _Built(fake_reply, text, _calls(rng, count))
        built.has_length(1, "choices")
        built.holds("assistant", *_MESSAGE, "role")
        built.holds(text, *_MESSAGE, "content")


@exercise.rule("Every call, in order", cases=[1, 3])
def every_call(fake_reply: Any, rng: Random, count: int) -> None:
    for text in (None, word(rng)):
        calls = [*sorted(_calls(rng, count - 1), reverse=True), *_calls(rng, 1)]
        built = _Built(fake_reply, text, calls)
        built.has_length(count, *_CALLS)
        for position, (call_id, name, _) in enumerate(calls):
            built.holds(call_id, *_CALLS, position, "id")
            built.holds("function", *_CALLS, position, "type")
            built.holds(name, *_CALLS, position, "function", "name")


@exercise.rule("Arguments become JSON text")
def arguments_as_text(fake_reply: Any, rng: Random) -> None:
    wanted: list[dict[str, Any]] = [{word(rng): "it's", "gift": True, "sizes": [42, None]}, {}]
    built = _Built(fake_reply, None, [(word(rng), word(rng), each) for each in wanted])
    for position, arguments in enumerate(wanted):
        path = (*_CALLS, position, "function", "arguments")
        text = built.read(*path)
        require(
            same(parsed(text), arguments),
            f"{built.given}\n{_spelt(path)} is {show(text)}.\n"
            f"It should be a string that json.loads reads as {show(arguments)}.",
        )


@exercise.rule("No calls means None")
def no_calls(fake_reply: Any, rng: Random) -> None:
    _Built(fake_reply, word(rng)).holds(None, *_CALLS)
    _Built(fake_reply, word(rng), []).holds(None, *_CALLS)


@exercise.rule("The finish reason fits", cases=[0, 1, 2])
def finish_reason(fake_reply: Any, rng: Random, count: int) -> None:
    for text in (word(rng), None):
        built = _Built(fake_reply, text, _calls(rng, count))
        built.holds("tool_calls" if count else "stop", *_CHOICE, "finish_reason")


@exercise.rule("Nothing that the SDK lacks")
def no_short_cuts(fake_reply: Any, rng: Random) -> None:
    from openai.types.chat import ChatCompletion, ChatCompletionMessage, chat_completion
    from openai.types.chat import chat_completion_message_function_tool_call as sdk_call

    levels: dict[tuple[str | int, ...], Any] = {
        (): ChatCompletion,
        _CHOICE: chat_completion.Choice,
        _MESSAGE: ChatCompletionMessage,
        (*_CALLS, 0): sdk_call.ChatCompletionMessageFunctionToolCall,
        (*_CALLS, 0, "function"): sdk_call.Function,
    }
    built = _Built(fake_reply, word(rng), _calls(rng, 1))
    for path, sdk_class in levels.items():
        part = built.read(*path)
        for name in sorted(_SHORT_CUTS | set(getattr(part, "__dict__", ()))):
            in_sdk = name in sdk_class.model_fields or hasattr(sdk_class, name)
            require(
                in_sdk or name.startswith("_") or not hasattr(part, name),
                f"{built.given}\n{_spelt((*path, name))} works on your reply, but not on the "
                "SDK's.\nA bot that used it would pass its tests and crash in production.",
            )
