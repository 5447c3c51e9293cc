"""The few verbs that rules are written in."""

import reprlib
from collections.abc import Awaitable, Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

from dispatchlab.checking.blame import describe_error, without_internals
from dispatchlab.starters import is_starter
from dispatchlab.transcript import Step, active_transcript

E = TypeVar("E", bound=BaseException)

_EASY_TO_COMPARE = 140
# Each breach of the rule that is running, so that one which the answer swallows still counts.
breaches_raised: ContextVar[list["RuleBroken"]] = ContextVar("breaches_raised")
shows_attempts: ContextVar[bool] = ContextVar("shows_attempts", default=False)


class RuleBroken(BaseException):
    """The exception that ends a rule which the answer broke, with the message for the learner.

    It is not an `Exception`, so that it escapes from a tool or a fake that the answer calls.
    """

    def __init__(self, message: str) -> None:
        super().__init__(message)
        breaches_raised.get([]).append(self)


def require(condition: object, message: str) -> None:
    """Break the current rule unless `condition` holds. Say what was given and what happened."""
    if not condition:
        raise RuleBroken(message)


def same(got: object, expected: object) -> bool:
    """Say whether two values are equal by type and value, all the way down.

    The `==` of `got` is never asked, so an object that claims to equal everything fails.
    """
    if isinstance(expected, dict):
        return (
            isinstance(got, dict)
            and len(got) == len(expected)
            and all(any(same(k, key) and same(v, expected[key]) for k, v in dict.items(got))
                    for key in expected)
        )  # fmt: skip
    if isinstance(expected, list | tuple):
        return (
            isinstance(got, list | tuple)
            and isinstance(got, list) == isinstance(expected, list)
            and len(got) == len(expected)
            and all(map(same, got, expected))
        )
    if isinstance(expected, set | frozenset):
        return (
            isinstance(got, set | frozenset)
            and len(got) == len(expected)
            and all(any(same(item, wanted) for item in got) for wanted in expected)
        )
    if isinstance(expected, str):
        return isinstance(got, str) and str.__eq__(expected, got) is True
    return got is expected or (type(got) is type(expected) and expected == got)


class _Brief(reprlib.Repr):
    """A `repr` that is short enough for a message."""

    def repr_function(self, function: Any, level: int) -> str:
        return f"<function {function.__name__}>"

    repr_method = repr_function

    def repr_instance(self, value: Any, level: int) -> str:
        return without_internals(super().repr_instance(value, level))

    def repr_dict(self, value: dict[Any, Any], level: int) -> str:
        # The base class sorts the keys, and a learner should see them as they wrote them.
        if level <= 0:
            return "{...}"
        items = list(value.items())[: self.maxdict]
        shown = [f"{self.repr1(k, level - 1)}: {self.repr1(v, level - 1)}" for k, v in items]
        if len(value) > self.maxdict:
            shown.append("...")
        return "{" + ", ".join(shown) + "}"


_brief = _Brief()
_brief.maxstring = _brief.maxother = 160
_brief.maxdict = _brief.maxlist = _brief.maxtuple = 8


def show(value: object) -> str:
    """Return a short `repr` of a value, for a message."""
    return _brief.repr(value)


def where_they_differ(got: object, expected: object) -> str:
    """Say what was returned and what should be. If that is long, point to the first difference."""
    said = f"It returned {show(got)}, and should return {show(expected)}."
    if len(said) <= _EASY_TO_COMPARE:
        return said
    path, got, expected = _first_difference("", got, expected)
    if isinstance(got, str | list) and type(got) is type(expected) and len(got) != len(expected):
        unit = "characters" if isinstance(got, str) else "items"
        said += f"\nresult{path} has {len(got)} {unit}, and should have {len(expected)}."
    elif path:
        said += f"\nresult{path} is {show(got)}, and should be {show(expected)}."
    return said


def _first_difference(path: str, got: Any, expected: Any) -> tuple[str, Any, Any]:
    keys: Iterable[Any] = ()
    if type(got) is dict and type(expected) is dict and got.keys() == expected.keys():
        keys = expected
    elif type(got) in (list, tuple) and type(got) is type(expected) and len(got) == len(expected):
        keys = range(len(got))
    for key in keys:
        if not same(got[key], expected[key]):
            return _first_difference(f"{path}[{key!r}]", got[key], expected[key])
    return path, got, expected


@dataclass(frozen=True)
class Outcome:
    """The result of one call of the answer: the value that it returned, or its exception.

    Attributes:
        given: A sentence that describes the call. Each message opens with it.
    """

    given: str
    value: Any = None
    error: Exception | None = None

    def returned(self, advice: str = "") -> Any:
        """Return the call's value, or break the rule if the call raised."""
        if self.error is not None:
            raise RuleBroken(f"{self.given}\nIt raised {describe_error(self.error)}\n{advice}")
        return self.value

    def equals(self, expected: object, advice: str = "") -> None:
        """Break the rule unless the call returned the `same` as `expected`."""
        if not same(self.returned(advice), expected):
            raise RuleBroken(f"{self.given}\n{where_they_differ(self.value, expected)}\n{advice}")

    def raised(self, kind: type[E], advice: str = "") -> E:
        """Return the call's exception, or break the rule unless the call raised this kind."""
        if isinstance(self.error, kind):
            return self.error
        if self.error is None:
            did = f"returned {show(self.value)}."
        else:
            did = f"raised {describe_error(self.error)}"
        raise RuleBroken(f"{self.given}\nIt should raise {kind.__name__}, but it {did}\n{advice}")

    async def awaited(self) -> "Outcome":
        """Await what an `async` answer returned: `outcome = await attempt(...).awaited()`."""
        pending = self.returned()
        require(isinstance(pending, Awaitable), f"{self.given}\nIt should be an async function.")
        try:
            return _noted(Outcome(self.given, await pending))
        except Exception as error:
            return _failed(self.given, error)


def attempt(given: str, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Outcome:
    """Call the answer. `given` is a sentence that tells the learner what the input was."""
    if shows_attempts.get():
        active_transcript().add(Step("check", given))
    try:
        return _noted(Outcome(given, function(*args, **kwargs)))
    except Exception as error:
        return _failed(given, error)


def _failed(given: str, error: Exception) -> Outcome:
    if is_starter(error):
        raise error
    return _noted(Outcome(given, error=error))


def _noted(outcome: Outcome) -> Outcome:
    """Add a step for how a call of the answer ended, if its run is kept for `replay`."""
    if not shows_attempts.get() or isinstance(outcome.value, Awaitable):
        return outcome
    transcript = active_transcript()
    if outcome.error is None:
        transcript.add(Step("answer", show(outcome.value)))
    elif not transcript.steps or transcript.steps[-1].kind != "rejected":
        transcript.add(Step("raise", describe_error(outcome.error)))
    return outcome
