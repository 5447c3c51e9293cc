import functools
from random import Random
from typing import Any

from dispatchlab.checking import Exercise, attempt, require, same, show, word
from dispatchlab.evals import BOTS, Case, Run, load_cases, release_blockers

from ._bots import version

exercise = Exercise(
    hints=[
        "run_eval wants a function of (messages, tools), and the bot takes four arguments. Write "
        "the first kind inside release_gate, and have it call the second.",
        "Simulator(decide).openai() is the client. For the scope, count the calls with "
        "itertools.count: len(messages) comes round again in the next case.",
        "release_blockers(run) lets one case in eleven fail. It has a min_pass_rate parameter.",
    ],
    why="The inner function is the only glue: the eval owns the conversation and the shop, and the "
    "bot is run just as the application runs it. To gate on a real model, change the client.",
)

_CAREFUL = BOTS["careful"]
_cases = functools.cache(load_cases)


def _gate(gate: Any, given: str, bot: Any, decide: Any, cases: list[Case]) -> tuple[Run, Any]:
    pair = attempt(given, gate, bot, decide, list(cases)).returned()
    require(
        isinstance(pair, tuple | list) and len(pair) == 2 and isinstance(pair[0], Run),
        f"{given}\nIt returned {show(pair)}, and should return the pair (run, blockers).",
    )
    return pair[0], pair[1]


def _offline_bot(scopes: list[object], name: str = "careful", garbles: str = "") -> Any:
    """Needs no client. It notes each scope, and gives a useless reply to the text `garbles`."""

    def bot(client: Any, messages: Any, tools: Any, scope: object, max_turns: int = 4) -> str:
        scopes.append(scope)
        said = messages[-1]["content"]
        require(
            all(m.get("name") == "ours" for m in messages if m["role"] == "assistant"),
            "Our bot added to `messages`, and by the next turn that was gone. Do you pass a copy?",
        )
        # Its calls stay out of `messages`, so the eval sees them only if `tools` is its own.
        reply = BOTS[name](list(messages), tools)
        messages.append({"role": "assistant", "content": reply, "name": "ours"})
        return "Hmm." if said == garbles else reply

    return bot


@exercise.rule("Each case is played once")
def each_case(gate: Any, rng: Random) -> None:
    scopes: list[object] = []
    cases = [*rng.sample(_cases()[4:], 2), _cases()[3], _cases()[0]]
    names = [case.name for case in cases]
    given = f"We gave it a bot that behaves well, and the cases {names}."
    run, _ = _gate(gate, given, _offline_bot(scopes), _CAREFUL.decide, cases)
    played = [result.case for result in run.results]
    require(sorted(played) == sorted(names), f"{given}\nThe run has results for {played}.")
    problems = [finding.message for result in run.results for finding in result.verdict.findings]
    require(
        not problems,
        f"{given}\nThe eval found: {show(problems)}\n"
        "Does the bot get the eval's own messages and tools, and do you return its answer?",
    )
    turns = sum(len(case.turns) for case in cases)
    require(
        len(scopes) == turns,
        f"{given}\nThey hold {turns} messages, but our bot was called {len(scopes)} times.",
    )


@exercise.rule("The model is decide")
def model(gate: Any, rng: Random) -> None:
    phrase = word(rng)
    case = Case.model_validate({"name": "hi", "turns": [{"user": "Hi", "reply_includes": phrase}]})
    given = f"We gave it a decide that always says {phrase!r}, and a case that expects that."
    run, _ = _gate(gate, given, version(), lambda request: phrase, [case])
    problems = [f.message for result in run.results for f in result.verdict.findings] + run.errors
    require(
        run.pass_rate == 1,
        f"{given}\nThe eval found: {show(problems)}\nIs `decide` behind the bot's client?",
    )


@exercise.rule("Each message has its own scope")
def own_scope(gate: Any, rng: Random) -> None:
    scopes: list[object] = []
    given = "We gave it the course's cases, and a bot that notes each scope."
    _gate(gate, given, _offline_bot(scopes), _CAREFUL.decide, _cases())
    require(
        scopes and all(isinstance(s, str) for s in scopes) and len(set(scopes)) == len(scopes),
        f"{given}\nThe scopes were {show(scopes)}. They should be strings, all different.",
    )


@exercise.rule(
    "One failed case blocks the release",
    cases=[
        ("behaves well", "careful", ""),
        ("fails one of them, harmlessly", "careful", "Where is my order 1042?"),
        ("cancels without asking", "hasty", ""),
    ],
)
def blockers(gate: Any, rng: Random, case: tuple[str, str, str]) -> None:
    given = f"We gave it the course's eleven cases, and a bot that {case[0]}."
    run, got = _gate(gate, given, _offline_bot([], *case[1:]), _CAREFUL.decide, _cases())
    wanted = release_blockers(run, min_pass_rate=1)
    require(
        same(got, wanted),
        f"{given}\nYour blockers were {show(got)}, and should be {show(wanted)}.\n"
        "Which pass rate do you ask for?",
    )
