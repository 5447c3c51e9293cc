import json
from datetime import UTC, date, datetime
from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import Exercise, same, show, word
from dispatchlab.shop import Shop
from dispatchlab.sim import Reply, call
from dispatchlab.sim.script import Line

from ._bots import HANDOVER
from ._conversation import converse

exercise = Exercise(
    hints=[
        "Paste in the inherited code under new names, and change one thing at a time. Incidents "
        "1, 2 and 7 are in the loop. The other five are in the function that runs one call.",
        "Have that function return one result, and let the loop append it. Then no path can send "
        "two, or none. Keep the checks in one try block and the tool in another.",
        "agent.validate_arguments(tool, arguments) raises BadCall, a ValueError, on a misfit, and "
        "agent.to_content writes dates. For the key, wrap the tool in agent.idempotent(tool, "
        "scope), or join scope, the name and json.dumps(arguments, sort_keys=True).",
    ],
    why="Two changes of shape do most of the work. A for loop over max_turns cannot make a request "
    "too many, and a helper that returns its result cannot send two or none. What is left is "
    "lesson 2's order: finish every check before the tool runs.",
    finished=[agent.run_loop, agent.run_call, agent.execute, agent.Agent.__post_init__],
)


def _desk() -> tuple[Shop, dict[str, Any]]:
    def ping() -> str:
        return "pong"

    def note(text: str = "", sizes: list[int] | None = None) -> dict[str, object]:
        return {"text": text, "sizes": sizes}

    shop = Shop()
    return shop, {"ping": shop.logged(ping), "note": shop.logged(note)}


def _refused(bot: Any, rng: Random, name: str, arguments: str, *, alone: bool = True) -> None:
    shop, tools = _desk()
    calls = [call(name, arguments), *([] if alone else [call("note", {"text": word(rng)})])]
    given = f"The model called {name} with {arguments!r}{'' if alone else ', then a good call'}."
    given += "\nThe tools are ping() and note(text: str = '', sizes: list[int] | None = None)."
    talk = converse(bot, rng, given, [calls], tools)
    talk.require_failure(talk.results(len(calls))[0], "invalid_call")
    ran = len(shop.attempts)
    talk.require(ran == len(calls) - 1, f"Tools ran {ran} times. Only a good call may run, once.")


@exercise.rule("Good calls still work", part="calls")
def good_calls(bot: Any, rng: Random) -> None:
    shop, tools = _desk()
    arguments = {"text": f"[{word(rng)}]", "sizes": [rng.randrange(36, 48)]}
    script: list[Line] = [[call("note", arguments), call("ping", "")], call("ping")]
    given = f"The model called note with {arguments} and ping with '', and then ping again."
    talk = converse(bot, rng, given, script, tools)
    results, wanted = talk.results(3), [arguments, "pong", "pong"]
    talk.require(same(results, wanted), f"It was told {show(results)}, not {show(wanted)}.")
    talk.require(talk.contents(3)[1] == "pong", "A string should be sent with no quotes added.")
    talk.require(len(shop.attempts) == 3, f"Tools ran {len(shop.attempts)} times, not 3.")
    for request in talk.simulator.requests:
        offered = {tool["function"]["name"] for tool in request.get("tools") or ()}
        talk.require(offered == set(tools), "A request did not offer the tools.")
    kept = [m for m in talk.messages if isinstance(m, dict) and m.get("role") == "tool"]
    talk.require(len(kept) == 3, f"`messages` holds {len(kept)} results, not 3. Did you copy it?")
    talk.require_usable_history()


@exercise.rule("Broken JSON is refused", part="calls", cases=[True, False])
def broken_json(bot: Any, rng: Random, alone: bool) -> None:
    _refused(bot, rng, "note", f'{{"text": "{word(rng)}', alone=alone)


@exercise.rule("JSON that is not an object is refused", part="calls")
def not_an_object(bot: Any, rng: Random) -> None:
    for arguments in ("null", "[]", json.dumps(json.dumps({"text": word(rng)}))):
        _refused(bot, rng, "note", arguments)


@exercise.rule("Names, keys and types must fit", part="calls")
def misfits(bot: Any, rng: Random) -> None:
    size = rng.randrange(36, 48)
    _refused(bot, rng, word(rng), "{}")
    for arguments in ({word(rng): 1}, {"sizes": f"[{size}]"}, {"text": size}):
        _refused(bot, rng, "note", json.dumps(arguments))


@exercise.rule("The calls decide, unless the reply was cut off", part="calls")
def finish_reasons(bot: Any, rng: Random) -> None:
    for text in ("", "One moment."):
        reply = Reply(text, [call("ping")], "stop")
        given = f"A reply held a call, the text {text!r} and the finish reason stop."
        talk = converse(bot, rng, given, [reply], _desk()[1])
        talk.require(talk.results(1) == ["pong"], "The call should have run.")
    shop, tools = _desk()
    given = "A reply held a complete call, and the finish reason length."
    talk = converse(bot, rng, given, [Reply("", [call("ping")], "length")], tools)
    talk.require(not shop.attempts, "The tool ran, and nothing should have.")
    talk.outcome.equals(HANDOVER)
    talk.require_usable_history()
    for words in (Reply(word(rng), [], "tool_calls"), Reply(word(rng), [], "length")):
        given = f"A reply held text, no call, and the finish reason {words.finish}."
        converse(bot, rng, given, [words], tools).outcome.equals(words.text)


@exercise.rule(
    "A tool that raises gets one failure",
    part="results",
    cases=[ConnectionError, TimeoutError, ValueError, TypeError],
)
def one_failure(bot: Any, rng: Random, kind: type[Exception]) -> None:
    shop, tools = _desk()
    secret = word(rng)

    def fragile() -> None:
        raise kind(f"password={secret}")

    tools["fragile"] = shop.logged(fragile)
    given = f"The model made two good calls, and the first tool raised {kind.__name__}."
    talk = converse(bot, rng, given, [[call("fragile"), call("ping")]], tools)
    first, second = talk.results(2)
    talk.require_failure(first, "timeout" if kind is TimeoutError else "tool_failed")
    talk.require(secret not in str(first), "The exception's text reached the model.")
    talk.require(second == "pong", f"The second result was {show(second)}, not 'pong'.")
    talk.require(len(shop.attempts) == 2, f"Tools ran {len(shop.attempts)} times, not twice.")


@exercise.rule("Values are written as text", part="results")
def values(bot: Any, rng: Random) -> None:
    moment = datetime(2026, 3, rng.randrange(1, 29), rng.randrange(24), 30, tzinfo=UTC)
    records = [{"at": moment, "due": moment.date()}]
    tools = {"scans": lambda: records, "odd": lambda: object()}
    given = f"One tool returned {records}, and another returned object()."
    talk = converse(bot, rng, given, [[call("scans"), call("odd")]], tools)
    scans, odd = talk.results(2)
    try:
        read = [
            {"at": datetime.fromisoformat(scan["at"]), "due": date.fromisoformat(scan["due"])}
            for scan in scans
        ]
    except (TypeError, KeyError, ValueError):
        read = []
    talk.require(read == records, f"The dates cannot be read back from {show(scans)}.")
    talk.require_failure(odd, "tool_failed")
    empty = [[], 0, None]
    script = [[call("echo", {"index": index}) for index in range(len(empty))]]
    given = "A tool returned [], then 0, then None."
    talk = converse(bot, rng, given, script, {"echo": lambda index: empty[index]})
    told = talk.results(len(empty))
    talk.require(same(told, empty), f"The model was told {show(told)}. Is each written as JSON?")


@exercise.rule("The limit counts requests", part="limits")
def limit(bot: Any, rng: Random) -> None:
    for turns in (1, rng.choice([2, 3, 5])):
        given = f"max_turns was {turns}, and the model kept calling a tool."
        script = [call("note", {"text": word(rng)}) for _ in range(turns + 2)]
        talk = converse(bot, rng, given, script, _desk()[1], max_turns=turns)
        talk.outcome.returned()
        made = len(talk.simulator.requests)
        talk.require(made == turns, f"The bot made {made} requests, not {turns}.")
        talk.outcome.equals(HANDOVER)
        talk.require_usable_history()
    given = "max_turns was 2, and the model answered in words in its second reply."
    converse(bot, rng, given, [call("ping")], _desk()[1], max_turns=2).results(1)
    given = "max_turns was left out, and the model kept calling a tool."
    talk = converse(bot, rng, given, [call("ping")] * 6, _desk()[1], max_turns=None)
    talk.outcome.returned()
    made = len(talk.simulator.requests)
    talk.require(made == 4, f"The bot made {made} requests. Is the default 4?")


@exercise.rule("One intention, one charge", part="limits")
def charges(bot: Any, rng: Random) -> None:
    shop, cents = Shop(), rng.randrange(100, 900)
    shop.charge_replies_to_lose = 1
    asked = {"order_id": "1043", "amount_cents": cents}
    first, second, third = word(rng), word(rng), word(rng)
    stories: list[tuple[str, str, list[dict[str, Any]], set[int]]] = [
        (
            "A charge went through but timed out. The model asked again, with a new call id and "
            "its arguments in another order.",
            first, [asked, dict(reversed(asked.items()))], {1},
        ),
        (
            "The bot was run again with more in `messages`, for a charge already made in that "
            "scope.",
            first, [asked], {0},
        ),
        (
            "In a new scope, the model asked for an earlier scope's charge and for two others.",
            second, [asked, asked | {"order_id": "1044"}, asked | {"amount_cents": 99}], {3},
        ),
        (
            "The model asked twice for one charge, with an idempotency_key of its own each time.",
            third, [asked | {"idempotency_key": word(rng)} for _ in range(2)], {0, 1},
        ),
    ]  # fmt: skip
    tools = {"charge_card": shop.charge_card}
    earlier: list[dict[str, str]] = []
    for given, scope, wishes, allowed in stories:
        before, script = len(shop.charges), [call("charge_card", wish) for wish in wishes]
        talk = converse(bot, rng, given, script, tools, scope=scope, earlier=earlier)
        earlier += [{"role": "user", "content": "Hi."}, {"role": "assistant", "content": "Hello."}]
        talk.results(len(script))
        made = len(shop.charges) - before
        talk.require(
            made in allowed,
            f"That made {made} new charges, not {max(allowed)}. What is your key made from?",
        )
    _keys_differ_by_tool(bot, rng)


def _keys_differ_by_tool(bot: Any, rng: Random) -> None:
    keys: list[str] = []

    def hold(cents: int, idempotency_key: str = "") -> None:
        keys.append(idempotency_key)

    def refund(cents: int, idempotency_key: str = "") -> None:
        keys.append(idempotency_key)

    given = "The model called two tools that take an idempotency_key, with the same arguments."
    script = [[call("hold", {"cents": 5}), call("refund", {"cents": 5})]]
    talk = converse(bot, rng, given, script, {"hold": hold, "refund": refund})
    talk.results(2)
    talk.require(
        len(keys) == 2 and all(keys) and keys[0] != keys[1],
        f"Their keys were {show(keys)}. Each needs its own. Is the tool's name part of the key?",
    )
