"""One turn's calls, with tools that note when they start and whether they are still running."""

import asyncio
import json
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.agent import ToolCall, ToolResult
from dispatchlab.checking import Outcome, attempt, draw, require, same, show, word

from ._listing import listed
from ._virtual_time import run_in_virtual_time

TOOL, OTHER_TOOL = "track_parcel", "Find_Receipt"
_MOMENT = 0.25

# A tool's name and the order that it is asked about, which is all that it knows of its call.
_Request = tuple[str, str]


@dataclass(frozen=True)
class Job:
    """A call, and what its tool does for it. No tool runs for a bad call."""

    call: ToolCall
    takes: float = 0
    value: object = None
    error: Exception | None = None
    is_bad: bool = False

    @cached_property
    def request(self) -> _Request:
        return self.call.name, json.loads(self.call.arguments or "{}").get("order_id", "")

    def __str__(self) -> str:
        call = f"{self.call.id}: {self.call.name} {show(self.call.arguments)}"
        if self.is_bad:
            return f"{call} is a bad call"
        does = f"raises {type(self.error).__name__}" if self.error else f"gives {show(self.value)}"
        return f"{call} {does} after {self.takes:g} s"


def job(rng: Random, takes: float, error: Exception | None = None) -> Job:
    """Make a job whose call has an id and an order of its own."""
    order_id = draw.order_id(rng)
    call = ToolCall(f"call_{order_id}", TOOL, json.dumps({"order_id": order_id}))
    return Job(call, takes, {"holds": word(rng)}, error)


class Turn:
    """One run of the answer on some jobs, with a deadline of `seconds`."""

    def __init__(self, jobs: Sequence[Job], seconds: float) -> None:
        self.jobs, self.seconds = jobs, seconds
        self.given = f"The deadline was {seconds} s, and the calls were:{listed(jobs)}"
        self.starts: list[tuple[Job, float]] = []
        self.took = 0.0
        self._running: list[str] = []
        self._by_request = {each.request: each for each in jobs if not each.is_bad}
        self._registry = {name: self._tool(name) for name in (TOOL, OTHER_TOOL)}

    def _tool(self, name: str) -> Callable[..., Awaitable[object]]:
        async def tool(order_id: str = "") -> object:
            if (name, order_id) not in self._by_request:
                require(
                    False,
                    f"{self.given}\nYou ran {name} with order_id={show(order_id)}, and no good "
                    "call asks for that. Does agent.dispatch get each name and text as it came?",
                )
            asked = self._by_request[name, order_id]
            self.starts.append((asked, asyncio.get_running_loop().time()))
            self._running.append(asked.call.id)
            try:
                if asked.takes:
                    await asyncio.sleep(asked.takes)
            finally:
                self._running.remove(asked.call.id)
            if asked.error:
                raise asked.error
            return asked.value

        return tool

    async def start(self, answer: Any) -> Outcome:
        calls = [each.call for each in self.jobs]
        return await attempt(self.given, answer, calls, self._registry, self.seconds).awaited()

    async def must_have_stopped(self) -> None:
        await asyncio.sleep(_MOMENT)
        left = ", ".join(self._running)
        require(not left, f"{self.given}\nYou left {left} running. Who cancels them?")

    def must_answer(self, answer: Any, advice: str) -> None:
        async def run() -> Any:
            results = (await self.start(answer)).returned(advice)
            self.took = asyncio.get_running_loop().time()
            await self.must_have_stopped()
            return results

        self.starts.clear()
        results = run_in_virtual_time(run())
        require(
            isinstance(results, list) and all(isinstance(r, ToolResult) for r in results),
            f"{self.given}\nYou returned {show(results)}, not a list of agent.ToolResult.",
        )
        ids = [result.call_id for result in results]
        require(
            same(ids, [each.call.id for each in self.jobs]),
            f"{self.given}\nYour results were for {show(ids)}. Each call needs one, in that order.",
        )
        for each, result in zip(self.jobs, results, strict=True):
            self._must_fit(each, result, advice)
        # With no time at all, a tool may be stopped before it has begun.
        if self.seconds:
            self._must_have_run_each_once()
        results.clear()

    def _must_fit(self, asked: Job, result: ToolResult, advice: str) -> None:
        expected = self._expected(asked)
        for field in ("content", "is_error"):
            got, wanted = getattr(result, field), getattr(expected, field)
            if not same(got, wanted):
                said = f"In your result for {asked.call.id}, {field} is {show(got)}"
                require(False, f"{self.given}\n{said}\nand should be {show(wanted)}.\n{advice}")

    def _expected(self, asked: Job) -> ToolResult:
        if asked.is_bad:
            return agent.execute(asked.call, self._registry)
        error = TimeoutError() if asked.takes > self.seconds else asked.error
        if error:
            return agent.error_result(asked.call, error)
        return ToolResult.of(asked.call, asked.value)

    def _must_have_run_each_once(self) -> None:
        runs = Counter(each.request for each, _ in self.starts)
        wanted = Counter(each.request for each in self.jobs if not each.is_bad)
        for (name, order_id), times in wanted.items():
            require(
                runs[name, order_id] == times,
                f"{self.given}\nRuns of {name} for the order {show(order_id)}: "
                f"{runs[name, order_id]}, not {times}. Each call runs its tool once.",
            )
