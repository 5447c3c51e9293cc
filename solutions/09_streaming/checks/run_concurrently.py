import asyncio
import json
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.agent import ToolCall, ToolResult
from dispatchlab.agent.concurrency import execute_async
from dispatchlab.agent.results import error_result
from dispatchlab.checking import Exercise, Outcome, attempt, require, same, show, word

from ._virtual_time import run_in_virtual_time

exercise = Exercise(
    hints=[
        "First write an inner async function that runs one call and always returns a result. "
        "Then there is nothing left for gather to trip over.",
        "In that function, put `async with asyncio.timeout(seconds)` inside a try statement, "
        "and the dispatch inside that. A TimeoutError is an Exception like any other.",
        "`await asyncio.gather(*coroutines)` gives the results in order. Catch Exception and "
        "nothing wider, so that a cancellation passes through.",
    ],
    why="The deadline and the try statement are both inside the function for one call, so "
    "whatever happens to a call happens to it alone. gather never sees an exception, keeps the "
    "order, and passes a cancellation on to every task.",
    finished=[agent.execute_all, execute_async],
)

_HOUR = 3600
_MOMENT = 0.25


@dataclass(frozen=True)
class _Job:
    """What the tool does for one call. With `arguments`, it is a bad call and no tool runs."""

    takes: float = 0
    error: Exception | None = None
    arguments: str | None = None

    def __str__(self) -> str:
        if self.arguments is not None:
            return f"has the bad arguments {self.arguments!r}"
        does = f"raises {type(self.error).__name__}" if self.error else "returns"
        return f"{does} after {self.takes:g} s"


class _Turn:
    def __init__(self, rng: Random, jobs: Sequence[_Job], seconds: int) -> None:
        self.jobs, self.seconds, self.name = jobs, seconds, word(rng)
        self.values = [{"found": word(rng)} for _ in jobs]
        self.calls = [
            ToolCall(f"call_{word(rng)}", self.name, job.arguments or json.dumps({"job": n}))
            for n, job in enumerate(jobs)
        ]
        self.starts: list[tuple[int, float]] = []
        self.running: set[int] = set()
        self.took = 0.0
        lines = "".join(f"\n  {c.id} {job}" for c, job in zip(self.calls, jobs, strict=True))
        self.given = f"The deadline was {seconds} s, and the calls were:{lines or ' none.'}"

    async def tool(self, job: int) -> object:
        self.starts.append((job, asyncio.get_running_loop().time()))
        self.running.add(job)
        try:
            await asyncio.sleep(self.jobs[job].takes)
        finally:
            self.running.discard(job)
        if error := self.jobs[job].error:
            raise error
        return self.values[job]

    async def start(self, answer: Any) -> Outcome:
        registry = {self.name: self.tool}
        return await attempt(self.given, answer, list(self.calls), registry, self.seconds).awaited()

    async def must_have_stopped(self) -> None:
        await asyncio.sleep(_MOMENT)
        left = ", ".join(self.calls[n].id for n in sorted(self.running))
        require(not left, f"{self.given}\nYou left {left} running. Who cancels them?")

    def expected(self, n: int) -> ToolResult:
        job, call = self.jobs[n], self.calls[n]
        if job.arguments is not None:
            return agent.execute(call, {self.name: self.tool})
        error = TimeoutError() if job.takes > self.seconds else job.error
        return error_result(call, error) if error else ToolResult.of(call, self.values[n])

    def must_answer(self, answer: Any, advice: str) -> None:
        async def run() -> Any:
            results = (await self.start(answer)).returned(advice)
            self.took = asyncio.get_running_loop().time()
            await self.must_have_stopped()
            return results

        results = run_in_virtual_time(run())
        require(
            isinstance(results, list) and all(isinstance(r, ToolResult) for r in results),
            f"{self.given}\nYou returned {show(results)}, not a list of agent.ToolResult.",
        )
        ids = [result.call_id for result in results]
        require(
            same(ids, [call.id for call in self.calls]),
            f"{self.given}\nYour results were for {ids}. Each call needs one, in that order.",
        )
        for n, result in enumerate(results):
            expected = self.expected(n)
            require(
                same(astuple(result), astuple(expected)),
                f"{self.given}\nYou gave {result}\nand it should be {expected}.\n{advice}",
            )
            runs = [job for job, _ in self.starts].count(n)
            require(runs <= 1, f"{self.given}\nYou ran {expected.call_id} {runs} times.")


@exercise.rule("One result for each call, in order", cases=[[0], [3, 1, 2], []])
def in_order(answer: Any, rng: Random, times: list[int]) -> None:
    turn = _Turn(rng, [_Job(takes) for takes in times], rng.randint(10, 20))
    turn.must_answer(answer, "Do you await the tool, and give its value to ToolResult.of?")


@exercise.rule("The calls run at the same time", cases=[2, 12])
def together(answer: Any, rng: Random, count: int) -> None:
    turn = _Turn(rng, [_Job(1)] * count, rng.randint(15, 20))
    turn.must_answer(answer, "")
    for job, started in turn.starts:
        require(
            started < 1,
            f"{turn.given}\n{turn.calls[job].id} started only after {started:.0f} s.\n"
            "Does an await inside a loop make each call wait for the one before?",
        )


@exercise.rule("A failure stays with its call")
def failures(answer: Any, rng: Random) -> None:
    errors = (KeyError(word(rng)), TimeoutError(), PermissionError())
    for job in (*(_Job(1, error) for error in errors), _Job(arguments='{"job":')):
        turn = _Turn(rng, [_Job(2), job, _Job(0)], rng.randint(10, 20))
        turn.must_answer(answer, "Does each call have its own try, with agent.dispatch inside it?")


@exercise.rule("Each call has a deadline")
def deadline(answer: Any, rng: Random) -> None:
    for seconds in (rng.randint(3, 5), rng.randint(7, 9)):
        jobs = [_Job(_HOUR), _Job(seconds - 1), _Job(seconds + 1), _Job(0), _Job(_HOUR)]
        turn = _Turn(rng, jobs, seconds)
        turn.must_answer(answer, "Does each call have its own deadline, counted from the start?")
        require(
            turn.took < seconds + 1,
            f"{turn.given}\nYou returned after {turn.took:.0f} s. Are late tools cancelled?",
        )


@exercise.rule("Cancelling stops everything")
def cancelling(answer: Any, rng: Random) -> None:
    turn = _Turn(rng, [_Job(_HOUR), _Job(0), _Job(_HOUR)], rng.randint(10, 20))
    turn.given += "\nAfter 1 s, run_concurrently was cancelled."

    async def run() -> None:
        task = asyncio.create_task(turn.start(answer))
        await asyncio.sleep(1)
        task.cancel()
        await asyncio.wait([task], timeout=1)
        advice = "The CancelledError should come out. Does an except clause catch it?"
        require(task.done(), f"{turn.given}\nIt carried on. {advice}")
        if not task.cancelled():
            value = task.result().returned(advice)
            require(False, f"{turn.given}\nIt returned {show(value)}.\n{advice}")
        await turn.must_have_stopped()

    run_in_virtual_time(run())
