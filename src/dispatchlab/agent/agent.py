"""The loop for production: any of three APIs, with concurrency, retries, budgets and approval."""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from dispatchlab.agent.adapters import Adapter, ChatAdapter
from dispatchlab.agent.budgets import Budget, Spending
from dispatchlab.agent.concurrency import execute_async
from dispatchlab.agent.registry import Tools
from dispatchlab.agent.replies import TruncatedReply
from dispatchlab.agent.results import ToolResult, failure
from dispatchlab.agent.retries import Retry
from dispatchlab.agent.saving import OpenCall, SavedAgent
from dispatchlab.agent.schemas import tool_schema
from dispatchlab.transcript import JsonObject, ToolCall

DECLINED = failure("permission_denied", "A person declined this call. It did not run.")
ABANDONED = failure("approval_required", "Nobody approved this call. It did not run.")
CANCELLED = failure("cancelled", "This call was interrupted. It may or may not have run.")


@dataclass(frozen=True)
class Outcome:
    """The point at which an agent hands back to its caller: an answer, or a pause for approval.

    Attributes:
        text: The model's latest words.
        waiting: The calls that need approval. Pass the approved ones to `Agent.resume`.
        is_truncated: Whether the model ran out of tokens before it finished the text.
        is_refused: Whether the model refused, or a filter stopped it. None of its calls ran.
    """

    text: str
    waiting: tuple[ToolCall, ...] = ()
    is_truncated: bool = False
    is_refused: bool = False


@dataclass
class Agent:
    """One conversation with a model that may call tools.

    Whatever goes wrong, each call gets exactly one result, so the conversation can go on.

    Attributes:
        client: An async client of the SDK that `adapter` is for.
        registry: The tools that the model may call, by name.
        system: The system prompt.
        call_timeout: The seconds that each call of a tool may take.
        budget: The limits on each message from the user.
        needs_approval: A function that says whether a call must wait for a person.
        history: The conversation so far, in the form of the adapter's API.
    """

    client: Any
    registry: Tools
    adapter: Adapter = field(default_factory=ChatAdapter)
    _: KW_ONLY
    model: str = "simulated"
    system: str = ""
    stream: bool = False
    call_timeout: float = 30
    retry: Retry = field(default_factory=Retry)
    budget: Budget = field(default_factory=Budget)
    needs_approval: Callable[[ToolCall], bool] = lambda call: False
    history: list[JsonObject] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._spending = Spending(self.budget)
        self._open: list[OpenCall] = []
        self._one_at_a_time = asyncio.Lock()

    @property
    def waiting(self) -> tuple[ToolCall, ...]:
        """The calls that will not run until a person approves them."""
        return tuple(item.call for item in self._open if item.result is None)

    async def send(self, text: str) -> Outcome:
        """Give the model a message from the user. Calls that were waiting are abandoned."""
        async with self._one_at_a_time:
            self._close_turn()
            self._spending = Spending(self.budget)
            self.history.append({"role": "user", "content": text})
            return await self._converse()

    async def resume(self, approved: Collection[ToolCall]) -> Outcome:
        """Run the approved calls and decline the others that wait.

        An approval is the very object from `waiting`, so it fits no other call, even an equal one.
        """
        async with self._one_at_a_time:
            approvals = set(map(id, approved))
            if not self.waiting or not approvals <= set(map(id, self.waiting)):
                raise ValueError("Only calls that are waiting can be approved or declined.")
            for item in self._open:
                if item.result is None and id(item.call) not in approvals:
                    item.result = ToolResult.of(item.call, DECLINED)
            await self._run([item for item in self._open if item.result is None])
            return await self._converse()

    def to_dict(self) -> JsonObject:
        """Return the conversation, and any pause for approval, as data for `json.dump`."""
        if self._one_at_a_time.locked():
            raise RuntimeError("An agent can be saved only when it has answered or paused.")
        adapter = type(self.adapter).__name__
        return SavedAgent(adapter, self.history, self._open, self._spending.used).to_dict()

    def restore(self, saved: JsonObject) -> None:
        """Take up a conversation from `to_dict`, in place of this agent's own.

        The client, the tools and the settings are not saved, so build this agent as the first was
        built. The calls to approve are then in `waiting`.
        """
        if self._one_at_a_time.locked():
            raise RuntimeError("An agent cannot be restored while it is answering.")
        state = SavedAgent.from_dict(saved)
        if state.adapter != type(self.adapter).__name__:
            raise ValueError(f"This conversation was saved by an agent with a {state.adapter}.")
        self.history, self._open = state.history, state.open_calls
        self._spending = Spending(self.budget, state.used)

    async def _converse(self) -> Outcome:
        """Ask the model and run its calls, until it answers in words or a call must wait."""
        while True:
            self._close_turn()
            self._spending.before_request()
            body = await self.retry.run(self._ask)
            reply = self.adapter.read(body)
            if reply.calls and reply.finish == "length":
                raise TruncatedReply("The model ran out of tokens while writing a call.")
            self._spending.after_reply(reply)
            turn = [OpenCall(call) for call in reply.calls]
            free = [item for item in turn if not self.needs_approval(item.call)]
            self.history += self.adapter.echo(body)
            self._open = turn
            await self._run(free)
            # After a pause, the model goes on when it is sent its own reply.
            if self.waiting or not (reply.calls or reply.finish == "pause_turn"):
                return Outcome(
                    reply.text,
                    self.waiting,
                    is_truncated=reply.finish == "length",
                    is_refused=reply.finish == "content_filter",
                )

    async def _ask(self) -> JsonObject:
        options: JsonObject = {"model": self.model, "stream": self.stream}
        if self.registry:
            schemas = [{**tool_schema(tool), "name": name} for name, tool in self.registry.items()]
            options["tools"] = [self.adapter.define(schema) for schema in schemas]
        response = await self.adapter.create(self.client, self.history, self.system, **options)
        if not self.stream:
            return dict(response.to_dict(warnings=False))
        async with response:
            events = [event.to_dict(warnings=False) async for event in response]
        return self.adapter.assemble(events)

    async def _run(self, items: list[OpenCall]) -> None:
        async def run_one(item: OpenCall) -> None:
            item.result = await execute_async(item.call, self.registry, self.call_timeout)

        # Written first, so that a cancellation leaves a truthful result for each unfinished call.
        for item in items:
            item.result = ToolResult.of(item.call, CANCELLED)
        try:
            await asyncio.gather(*map(run_one, items))
        except asyncio.CancelledError:
            self._close_turn()
            raise

    def _close_turn(self) -> None:
        """Put a result for each of the turn's calls into the history."""
        results = [item.result or ToolResult.of(item.call, ABANDONED) for item in self._open]
        self.history += self.adapter.answer(results)
        self._open = []
