import inspect
from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import Exercise, require, same, show, word
from dispatchlab.sim import Reply, fault

from ._inputs import listed, must_hold
from ._scene import Scene

exercise = Exercise(
    hints=[
        "Start from `for _ in range(max_turns):`, with one request at the top of its body. The "
        "line after the loop is reached only when the turns have run out.",
        "After each request, decide as next_action did. With no calls, add the answer to "
        "`messages` and return. With calls and the finish reason 'length', raise before you add "
        "or run anything.",
        "Otherwise add message.to_dict(), then agent.run_call(...) for each call. Use append or "
        "+=, since `messages = messages + ...` makes a new list that the caller never sees.",
    ],
    why="There is one request in the whole function, inside a for loop, so the limit cannot be "
    "overshot. Every way out comes either before a reply is added or after its last result, so "
    "the caller is never left with a call that has no answer.",
    finished=[agent.run_loop],
)

_SECOND_QUESTION = ("system", "user", "assistant", "user")


@exercise.rule("Returns the model's answer", part="history")
def returns_answer(run_loop: Any, rng: Random) -> None:
    text = f"{word(rng).title()}.\n"
    Scene(rng).play(run_loop, f"The model answered {text!r} at once.", [text]).equals(text)
    given = "The model's reply had no calls, and its content was None."
    Scene(rng).play(run_loop, given, [""]).equals("", "With no text, return an empty string.")


@exercise.rule("Every request offers the tools", part="history")
def offers_tools(run_loop: Any, rng: Random) -> None:
    scene = Scene(rng)
    outcome = scene.play(run_loop, "The model made a call, then answered.", [scene.search(), "Ok"])
    for number in (1, 2):
        tools = scene.request(number, outcome).get("tools")
        require(
            same(tools, agent.tool_definitions(scene.registry)),
            f"{scene.given}\nIn request {number}, tools was {show(tools)}.\n"
            "Does every request pass tools=agent.tool_definitions(registry)?",
        )


@exercise.rule("Every request holds the whole history", part="history")
def whole_history(run_loop: Any, rng: Random) -> None:
    scene = Scene(rng, _SECOND_QUESTION)
    replies = [Reply(calls=[scene.search()]), Reply(word(rng), [scene.look_up()]), Reply("Ok")]
    given = "The model made a call, then another with some text beside it, then answered."
    outcome = scene.play(run_loop, given, replies)
    advice = "Do you keep each reply as it came, followed by its results, and send them all?"
    for done in range(len(replies)):
        sent = scene.request(done + 1, outcome, advice).get("messages") or []
        must_hold(given, f"request {done + 1}", sent, scene.history(replies[:done]), advice)
    scene = Scene(rng, ["user", "assistant"] * rng.randint(15, 20) + ["user"])
    given = f"You were given a history of {len(scene.messages)} messages."
    sent = scene.request(1, scene.play(run_loop, given, ["Ok"])).get("messages") or []
    require(len(sent) == len(scene.history([])), f"{given}\nYou sent {len(sent)}. Send them all.")


@exercise.rule("The caller's list grows in place", part="history")
def grows_in_place(run_loop: Any, rng: Random) -> None:
    scene = Scene(rng, _SECOND_QUESTION)
    replies = [Reply(calls=[scene.look_up()]), Reply(word(rng))]
    scene.play(run_loop, "The model made a call, then answered.", replies).returned()
    scene.must_have_kept(replies, "Do you add to `messages` itself, the answer included?")


@exercise.rule("Every call gets a result", part="calls")
def every_call(run_loop: Any, rng: Random) -> None:
    scene = Scene(rng)
    reply = Reply(calls=[scene.look_up(), scene.search()])
    given = f"The model asked for two tools in one turn: {listed(reply.calls)}."
    outcome = scene.play(run_loop, given, [reply, "Ok"])
    answered = [
        result.get("tool_call_id") for result in scene.results_in(scene.request(2, outcome))
    ]
    if len(answered) == 1:
        refused = ", so the API refused it with a 400" * (scene.simulator.journal[1].status == 400)
        advice = (
            "Does your loop stop at tool_calls[0]?"
            if answered == [reply.calls[0].id]
            else "Do you add each result inside the loop over the calls?"
        )
        require(
            False, f"{given}\nYour next request answered only {answered[0]}{refused}.\n{advice}"
        )
    scene.must_have_sent_results(2, outcome, reply, "Add what agent.run_call returns for each.")
    outcome.returned()


@exercise.rule("Each call runs once, in order", part="calls")
def runs_once(run_loop: Any, rng: Random) -> None:
    scene = Scene(rng)
    first = scene.with_a_repeat().calls
    again = scene.call(first[0].name, first[0].arguments)
    given = (
        f"The model asked for {listed(first)}, and in the next turn for {listed([again])}. "
        "The last two repeat earlier calls, under new ids."
    )
    scene.play(run_loop, given, [first, again, "Ok"]).returned()
    scene.must_have_run(given, [*first, again], "Is there one agent.run_call for each, in order?")


@exercise.rule("A failure goes back to the model", part="calls")
def failures(run_loop: Any, rng: Random) -> None:
    scene, text = Scene(rng), word(rng)
    reply = scene.bad_day()
    given = (
        f"The model asked for {listed(reply.calls)}. The first three fail: an invented name, "
        "broken JSON and a timeout."
    )
    outcome = scene.play(run_loop, given, [reply, text])
    advice = "agent.run_call turns each failure into a result. Do you send it like any other?"
    scene.must_have_sent_results(2, outcome, reply, advice)
    outcome.equals(text)


@exercise.rule("The calls decide, not the finish reason", part="calls")
def calls_decide(run_loop: Any, rng: Random) -> None:
    advice = "Do you go by message.tool_calls?"
    scene, text = Scene(rng), word(rng)
    reply = Reply("Let me check.", [scene.look_up()], "stop")
    given = f"The reply held text and {listed(reply.calls)}, and its finish reason was 'stop'."
    outcome = scene.play(run_loop, given, [reply, text])
    scene.must_have_sent_results(2, outcome, reply, advice)
    outcome.equals(text, advice)
    given = (
        f"The reply held the text {text!r} and no calls, but its finish reason was 'tool_calls'."
    )
    Scene(rng).play(run_loop, given, [Reply(text, (), "tool_calls")]).equals(text, advice)


@exercise.rule("At most max_turns requests", part="limits")
def turn_limit(run_loop: Any, rng: Random) -> None:
    if stated := inspect.signature(run_loop).parameters.get("max_turns"):
        require(same(stated.default, 8), "max_turns should be 8 when the caller leaves it out.")
    for limit in (1, rng.randint(2, 3)):
        scene = Scene(rng, _SECOND_QUESTION if limit == 1 else ["user"])
        given = f"max_turns was {limit}, and the model made a call in every reply."
        outcome = scene.play(run_loop, given, [scene.search() for _ in range(limit)], limit)
        outcome.raised(agent.TurnLimitReached)
        sent = len(scene.simulator.requests)
        require(sent == limit, f"{given}\nYou gave up after {sent} requests. What do you count?")


@exercise.rule("An answer on the last request counts", part="limits")
def last_request(run_loop: Any, rng: Random) -> None:
    scene, text = Scene(rng, _SECOND_QUESTION), word(rng)
    given = f"max_turns was 2. The first reply held three calls, and the second was {text!r}."
    outcome = scene.play(run_loop, given, [scene.with_a_repeat(), text], 2)
    outcome.equals(text, "Do you count requests, and look for an answer before you give up?")


@exercise.rule("A truncated call never runs", part="limits")
def truncated(run_loop: Any, rng: Random) -> None:
    advice = "Do you look at the finish reason before you run any call?"
    for arguments in ('{"query": "la', "", "{}"):
        scene = Scene(rng)
        reply = Reply("", [scene.look_up(), scene.call("search_tickets", arguments)], "length")
        given = (
            f"The model asked for {listed(reply.calls)}. The second had the arguments "
            f"{arguments!r}, and the finish reason was 'length'."
        )
        outcome = scene.play(run_loop, given, [reply, "Ok"])
        scene.must_have_run(given, [], advice)
        outcome.raised(agent.TruncatedReply, advice)
        require(len(scene.simulator.requests) == 1, f"{given}\nYou asked again before you raised.")
    text = word(rng)
    given = f"The reply held the text {text!r} and no calls, and its finish reason was 'length'."
    outcome = Scene(rng).play(run_loop, given, [Reply(text, (), "length")])
    outcome.equals(text, "Only a reply with calls raises TruncatedReply.")


@exercise.rule(
    "An exception leaves a usable history", part="limits", cases=["limit", "cut", "server"]
)
def usable_history(run_loop: Any, rng: Random, ending: str) -> None:
    import openai

    scene = Scene(rng)
    done = Reply(calls=[scene.look_up()])
    if ending == "limit":
        outcome = scene.play(run_loop, "max_turns was 1, and the model made a call.", [done], 1)
        outcome.raised(agent.TurnLimitReached)
    elif ending == "cut":
        given = "The model made a call. Its next reply was cut off inside another."
        cut = Reply("", [scene.call("look_up_order", '{"ord')], "length")
        scene.play(run_loop, given, [done, cut]).raised(agent.TruncatedReply)
    else:
        given = "The model made a call. The next request failed with HTTP status 500."
        outcome = scene.play(run_loop, given, [done, fault("server_error")])
        outcome.raised(openai.InternalServerError, "Let the client's exceptions pass through.")
    scene.must_have_kept([done], "It should hold each finished turn, and no part of another.")
