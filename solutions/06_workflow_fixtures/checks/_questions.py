from dispatchlab import agent
from dispatchlab.checking import Choice, Question
from dispatchlab.shop import Shop
from dispatchlab.sim import Simulator

from ._bench import look_up, workflow_of

_ASKED = {"role": "user", "content": "Where is order 1042?"}


def _simulator() -> Simulator:
    return Simulator.from_fixtures(workflow_of("status", look_up("1042"), "Found: {{tool.result}}"))


def _ask_twice() -> str:
    client, registry, messages = _simulator().openai(), Shop().tools, [_ASKED]
    agent.run_loop(client, messages, registry)
    return agent.run_loop(client, [*messages, _ASKED], registry)


def _forget_the_history() -> str:
    sim, registry = _simulator(), Shop().tools
    for _ in range(2):
        reply = sim.openai().chat.completions.create(model="simulated", messages=[_ASKED])
        agent.run_call(reply.choices[0].message.tool_calls[0], registry)
    sim.assert_fixture_matched("status", times=2)
    return "The assertion passed."


QUESTIONS = {
    "second_turn": Question(
        _ask_twice,
        pause_after=9,
        prompt="A look-up workflow has run to its end, and the customer asks again in the same "
        "conversation. The history still holds the first result. What does the simulator send?",
        choices=[
            Choice(
                "The call again",
                "Only the current turn decides the phase, and this turn has no result yet. The "
                "call's id gets a suffix, so that no id appears twice in the conversation.",
                right=True,
            ),
            Choice(
                "The response, filled in from the old result",
                "That result belongs to an earlier turn. The order may have moved since.",
            ),
            Choice(
                "An error, because the fixture has been used up",
                "A script runs out. A fixture answers as often as it matches.",
            ),
        ],
    ),
    "matched_twice": Question(
        _forget_the_history,
        pause_after=6,
        prompt="This loop is broken: it never adds to the history, so its second request is the "
        "same as its first. It stops after two. What does "
        'assert_fixture_matched("status", times=2) do?',
        choices=[
            Choice(
                "It is never reached, because the second request is rejected",
                "The request holds no call, so no result is missing. It is a valid first request.",
            ),
            Choice(
                "It fails, because phase 2 never ran",
                "Phase 2 never ran, but this assertion does not look at phases.",
            ),
            Choice(
                "It passes",
                "The fixture answered two requests, both in phase 1. The model never saw a "
                "result, the customer got no reply, and the test is green.",
                right=True,
            ),
        ],
    ),
}
