from random import Random
from typing import Any

from dispatchlab.checking import Exercise, attempt, word
from dispatchlab.evals import grade
from dispatchlab.transcript import JsonObject

from ._logs import failed, made, succeeded

exercise = Exercise(
    hints=[
        'Start with the set of names that were used: {call["tool"] for call in calls}.',
        "Two kinds of name are at fault: needed but not used, and used but neither needed nor "
        "optional. Each is a difference of sets. Join them with | and sort.",
    ],
    why="Sets forget order and repeats, which this check should forgive: a good bot may retry a "
    "look-up. It looks both ways, since a grader that only looks for the needed tool passes a "
    "bot that calls everything.",
    finished=[grade],
)


def _names(rng: Random, count: int) -> list[str]:
    return sorted(f"{word(rng)}_{number}" for number in range(count))


def _expect(
    grade_tools: Any,
    used: list[str],
    needed: list[str],
    optional: list[str],
    at_fault: list[str],
    advice: str,
) -> None:
    given = f"The bot called {used}. needed was {needed}, and optional was {optional}."
    calls = [made(name, succeeded()) for name in used]
    attempt(given, grade_tools, calls, needed, optional).equals(at_fault, advice)


@exercise.rule("A needed tool that was not called is at fault")
def missing(grade_tools: Any, rng: Random) -> None:
    a, b = _names(rng, 2)
    advice = "Do you look for every needed tool?"
    _expect(grade_tools, [], [a], [], [a], advice)
    _expect(grade_tools, [a], [a, b], [], [b], advice)
    _expect(grade_tools, [a], [b], [a], [b], advice)
    _expect(grade_tools, [], [a], [a, b], [a], "A tool that is in both lists is still needed.")


@exercise.rule("So is a tool that was not allowed")
def not_allowed(grade_tools: Any, rng: Random) -> None:
    a, b, c = _names(rng, 3)
    _expect(grade_tools, [a, b], [a], [c], [b], "Do you look at every call that was made?")
    _expect(grade_tools, [a], [], [], [a], "With nothing needed or optional, no tool is allowed.")


@exercise.rule("Nothing else is at fault")
def fair(grade_tools: Any, rng: Random) -> None:
    a, b, c = _names(rng, 3)
    _expect(grade_tools, [], [], [], [], "Sometimes no call is the right decision.")
    for used in ([a], [c, a]):
        _expect(grade_tools, used, [a], [c], [], "An optional tool may be called or left out.")
    _expect(grade_tools, [b, a, b], [a, b], [], [], "Order and repeats make no difference.")


@exercise.rule("A call counts whatever its result", cases=[None, failed("not_found", "No luck.")])
def any_result(grade_tools: Any, rng: Random, result: JsonObject | None) -> None:
    name = word(rng)
    for needed, at_fault in (([name], []), ([], [name])):
        given = f"The bot called {name}, which gave {result}. needed was {needed}, optional []."
        attempt(given, grade_tools, [made(name, result)], needed, []).equals(
            at_fault, "The bot chose that tool, whether or not it worked."
        )


@exercise.rule("The list is sorted, with no repeats")
def tidy(grade_tools: Any, rng: Random) -> None:
    a, b, c, d, e = names = _names(rng, 5)
    advice = "Do you sort all the names together, and list each once?"
    _expect(grade_tools, [e, c, a, c], [d, b], [], names, advice)
