import json
from collections.abc import Callable
from typing import Any

from dispatchlab import agent
from dispatchlab.agent.dispatching import bind_call
from dispatchlab.agent.registry import Tools
from dispatchlab.agent.results import error_result
from dispatchlab.checking import SuiteExercise, seeder
from dispatchlab.transcript import JsonObject, ToolCall, calls_in

from ._conversation import NotJson, ask, parsed, result, user


def _results(calls: list[ToolCall], registry: Tools, bug: str) -> list[JsonObject]:
    results = []
    for call in calls:
        if bug == "runs_twice":
            agent.execute(call, registry)
        outcome = agent.execute(call, registry)
        content = outcome.content
        if bug == "stock_text":
            content = '{"ok": true}'
        elif bug == "quotes_text" and parsed(content) is NotJson:
            content = json.dumps(content)
        elif bug == "bare_failure" and outcome.is_error:
            content = '{"ok": false}'
        results.append(result(call.id, content))
        if outcome.is_error and bug == "failure_twice":
            results.append(outcome.to_chat())
    if bug == "swaps_ids":
        return [result(c.id, r["content"]) for c, r in zip(calls, reversed(results), strict=True)]
    return results


def _version(bug: str = "") -> Callable[..., object]:
    def bot(client: Any, registry: Tools, question: str) -> object:
        messages = [user(question)]
        said = ask(client, messages, registry).to_dict()
        if not said.get("tool_calls"):
            if bug == "asks_again":
                return ask(client, messages, registry).content
            return said.get("content")
        if bug == "first_call_only":
            del said["tool_calls"][1:]
        results = _results(calls_in(said), registry, bug)
        if bug == "drops_question":
            messages.clear()
        if bug != "throws_away":
            messages += [said, *results]
        return ask(client, messages, None if bug == "drops_tools" else registry).content

    return bot


def _compact_result(call: ToolCall, registry: Tools) -> JsonObject:
    try:
        tool, keywords = bind_call(call.name, call.arguments, registry)
        value = tool(**agent.validate_arguments(tool, keywords))
        content = agent.to_content(value)
        if isinstance(value, str):
            return result(call.id, content)
        data = json.loads(content)
    except Exception as error:
        data = json.loads(error_result(call, error).content)
        data["message"] = str(error) if isinstance(error, agent.BadCall) else "That did not work."
    return result(call.id, json.dumps(data, separators=(",", ":"), sort_keys=True))


def _other_bot(client: Any, registry: Tools, question: str) -> object:
    options = {"model": "another-model", "tool_choice": "auto"}
    message = ask(client, [user(question)], registry, **options)
    if message.tool_calls:
        said = message.model_dump()
        results = [_compact_result(call, registry) for call in reversed(calls_in(said))]
        message = ask(client, [user(question), said, *results], registry, **options)
    return message.content


_bug = seeder(_version)


exercise = SuiteExercise(
    hints=[
        "Start with one test: sim = Simulator([a call, some text]), run the bot on sim.openai(), "
        'and look at sim.requests[1]["messages"]. Every message there is a plain dict.',
        "Give each call an id of your own, and build a dict from each tool message's id to its "
        "parsed content. Then neither the order of the results nor their spacing matters.",
        "Four scripts are enough: text alone, a call that fails, two calls whose values differ, "
        "and a call to a tool of your own that returns a string. "
        "Count the tool's runs with shop.attempts, and remember the question and the "
        '"tools" of the second request.',
    ],
    why="Most of these bugs send a legal request, so only an assertion on sim.requests finds "
    "them. The two orders arrive on different days, or swapped ids would not show. Results are "
    "found by id and parsed, so that any order and any spacing will do.",
    subject="bot",
    correct=[_version(), _other_bot],
    bugs=[
        _bug(
            "throws_away",
            "The tool's value is sent back",
            "It runs the tools, then sends only the question again.",
        ),
        _bug(
            "stock_text",
            "The tool's value is sent back",
            'It sends {"ok": true}, whatever the tool returned.',
        ),
        _bug(
            "quotes_text",
            "The tool's value is sent back",
            "When a tool returns plain text, it sends that as JSON, in quotes.",
        ),
        _bug(
            "first_call_only",
            "Every call is answered",
            "It keeps only the first call, and cuts the others out of the model's message.",
        ),
        _bug(
            "swaps_ids",
            "Each result has its own call's id",
            "With two calls, each gets the other's result.",
        ),
        _bug("runs_twice", "Each call runs once", "It runs each tool twice, and sends one result."),
        _bug(
            "failure_twice",
            "A failed call gets one result",
            "When a call fails, it sends the result twice.",
        ),
        _bug(
            "bare_failure",
            "A failed call gets one result",
            'When a call fails, it sends only {"ok": false}.',
        ),
        _bug(
            "drops_question",
            "The question is still there",
            "It leaves the question out of the second request.",
        ),
        _bug("drops_tools", "Both requests offer the tools", "Its second request has no tools."),
        _bug(
            "asks_again",
            "A reply with no calls ends the round",
            "It makes a second request even when the first reply has no calls.",
        ),
    ],
)
