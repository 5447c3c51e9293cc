import math
from collections.abc import Sequence
from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import Exercise, attempt, require, show, word

exercise = Exercise(
    hints=[
        "Loop over the attempts, with `return request()` in a try statement. A bare `raise` in "
        "an except clause raises the same exception again.",
        "Only an APIStatusError has .status_code and .response.headers, so give it an except "
        "clause of its own. The other two are always retried, and nothing else needs catching.",
        "With n counted from 0, the backoff is min(2**n, 8) + jitter(). A header's value is "
        "text, so convert it. Before you sleep, ask whether another attempt will follow.",
    ],
    why="The last attempt stands outside the loop and outside any try statement, so its failure "
    "comes out as it is and no wait follows it. The except clauses name only what may pass: a "
    "bug in our own code is never retried.",
    finished=[agent.Retry.run],
)


def _status(status: int, retry_after: int | None = None) -> Exception:
    import httpx2
    import openai

    kinds: dict[int, type[openai.APIStatusError]] = {
        400: openai.BadRequestError,
        401: openai.AuthenticationError,
        403: openai.PermissionDeniedError,
        404: openai.NotFoundError,
        409: openai.ConflictError,
        422: openai.UnprocessableEntityError,
        429: openai.RateLimitError,
    }
    kind = openai.InternalServerError if status >= 500 else kinds.get(status, openai.APIStatusError)
    headers = {} if retry_after is None else {"retry-after": str(retry_after)}
    response = httpx2.Response(status, headers=headers, request=httpx2.Request("POST", "/"))
    text = f"status {status}" + (f", retry-after {retry_after}" if headers else "")
    return kind(text, response=response, body=None)


def _without_a_status() -> list[Exception]:
    import httpx2
    import openai

    request = httpx2.Request("POST", "/")
    return [
        openai.APIConnectionError(request=request),
        openai.APITimeoutError(request=request),
        agent.StreamCut("No finish reason."),
    ]


class _Run:
    """The answer, on a request that raises each of `errors` and then returns `value`."""

    def __init__(
        self, answer: Any, rng: Random, errors: Sequence[Exception], attempts: int, value: Any = 1
    ) -> None:
        self.errors, self.value = errors, value
        self.waits = [0.0]  # before the first attempt, then after each
        self.jitters: list[float] = []

        def jitter() -> float:
            self.jitters.append(rng.uniform(0.05, 0.95))
            return self.jitters[-1]

        story = ", then ".join([*(f"raise {e!r}" for e in errors), f"return {show(value)}"])
        self.given = f"With attempts={attempts}, request() was set to {story}."
        self.outcome = attempt(self.given, answer, self._request, attempts, self._sleep, jitter)

    def _request(self) -> object:
        made = len(self.waits) - 1
        require(made <= len(self.errors), f"{self.given}\nYou called it again after it returned.")
        self.waits.append(0)
        if made < len(self.errors):
            raise self.errors[made]
        return self.value

    def _sleep(self, seconds: float) -> None:
        require(
            isinstance(seconds, int | float),
            f"{self.given}\nYou called sleep({show(seconds)}), and it needs a number.",
        )
        self.waits[-1] += seconds

    def must_return(self, advice: str = "") -> None:
        got = self.outcome.returned(advice)
        require(got is self.value, f"{self.given}\nYou returned {show(got)}.\n{advice}")
        self._must_end_after(len(self.errors) + 1, advice)

    def must_raise(self, attempts: int, advice: str) -> None:
        error = self.errors[attempts - 1]
        raised = self.outcome.raised(type(error), advice)
        self._must_end_after(attempts, advice)
        require(raised is error, f"{self.given}\nRaise the very exception of attempt {attempts}.")

    def _must_end_after(self, attempts: int, advice: str) -> None:
        made = len(self.waits) - 1
        require(made == attempts, f"{self.given}\nAttempts made: {made}, not {attempts}.\n{advice}")
        require(not self.waits[0], f"{self.given}\nYou waited before the first attempt.")
        require(not self.waits[-1], f"{self.given}\nYou waited after the last attempt you made.")

    def must_wait(self, failure: int, seconds: int, *, jittered: bool) -> None:
        wait = self.waits[failure]
        extras = self.jitters if jittered else [0.0]
        used = [extra for extra in extras if math.isclose(wait, seconds + extra)]
        should = f"{seconds} s plus a fresh jitter()" if jittered else f"the header's {seconds} s"
        require(
            used,
            f"{self.given}\nAfter failure {failure} you gave sleep {wait:g} s. "
            f"It should get {should}.",
        )
        extras.remove(used[0])


@exercise.rule("A success is returned at once")
def success(answer: Any, rng: Random) -> None:
    for value in ({"text": word(rng)}, None, ""):
        for attempts in (1, 3):
            _Run(answer, rng, [], attempts, value).must_return()


@exercise.rule("Failures that may pass are retried")
def retried(answer: Any, rng: Random) -> None:
    statuses = (408, 409, 429, 500, 503, 529, rng.randint(505, 599))
    for error in (*map(_status, statuses), *_without_a_status()):
        for attempts in (2, 4):
            _Run(answer, rng, [error], attempts, word(rng)).must_return("This failure may pass.")


@exercise.rule("Any other failure is raised at once")
def not_retried(answer: Any, rng: Random) -> None:
    others = (KeyError(word(rng)), agent.TruncatedReply("Out of tokens."), _status(400, 2))
    for error in (*map(_status, (400, 401, 403, 404, 413, 422, 499)), *others):
        advice = f"Asking again will not cure {error!r}."
        _Run(answer, rng, [error], 3).must_raise(1, advice)
        _Run(answer, rng, [_status(500), error], 4).must_raise(2, advice)


@exercise.rule("The waits double, up to a limit")
def backoff(answer: Any, rng: Random) -> None:
    errors = [*map(_status, (500, 429, 503)), *_without_a_status()]
    for failures in (rng.sample(errors, 2), rng.sample(errors, 6)):
        run = _Run(answer, rng, failures, 7)
        run.must_return()
        for failure, seconds in enumerate([1, 2, 4, 8, 8, 8][: len(failures)], start=1):
            run.must_wait(failure, seconds, jittered=True)


@exercise.rule("The server's wait comes first")
def retry_after(answer: Any, rng: Random) -> None:
    for status, seconds in ((429, rng.randint(10, 59)), (503, 1), (429, 60), (429, 0)):
        errors = [_status(500), _status(status, seconds), agent.StreamCut("No finish reason.")]
        run = _Run(answer, rng, errors, 4)
        run.must_return()
        run.must_wait(2, seconds, jittered=False)
        run.must_wait(3, 4, jittered=True)
    for seconds in (61, rng.randint(100, 999)):
        _Run(answer, rng, [_status(429, seconds)], 3).must_raise(1, "That is too long to wait.")


@exercise.rule("The last failure is raised", cases=[1, 2, 4])
def gives_up(answer: Any, rng: Random, attempts: int) -> None:
    for last in (_status(500), _status(429, rng.randint(2, 9)), *_without_a_status()):
        errors = [*(_status(503) for _ in range(attempts - 1)), last]
        _Run(answer, rng, errors, attempts).must_raise(attempts, "The first try is an attempt too.")
