"""The simulator, which holds a request to its provider's rules and then answers it."""

import json
import os
import threading
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from dispatchlab.documents import MAX_DEPTH, MAX_VALUES, refuse_huge
from dispatchlab.sim.call_ids import CallIds
from dispatchlab.sim.clients import Clients
from dispatchlab.sim.faults import RandomFaults
from dispatchlab.sim.fragments import fragment_steps
from dispatchlab.sim.journal import Entry, Journal
from dispatchlab.sim.limits import MAX_BODY_BYTES
from dispatchlab.sim.models import MODELS_PATH, model_listing
from dispatchlab.sim.outgoing import Outgoing, error_response, json_response, reply_response
from dispatchlab.sim.script import HttpError, Line, Plan, Script, as_plan
from dispatchlab.sim.stored import StoredHistories
from dispatchlab.sim.wire import APIS, CHAT, COUNTING_PATHS, MESSAGES, Api
from dispatchlab.sim.wire.delivery import Delivery
from dispatchlab.sim.wire.shapes import Malformed, Violation
from dispatchlab.sim.wire.tool_choice import ToolChoice, read_tool_choice
from dispatchlab.transcript import JsonObject, Step, active_transcript, is_recording, parse_strictly

if TYPE_CHECKING:
    import httpx2

CHARACTERS_PER_TOKEN = 4
TIMED_OUT = "No answer came, so the client gave up waiting."


class Simulator(Clients):
    """A stand-in for a model provider.

    `script` is a list of replies, or a function from each request, in Chat form, to a reply.

    Attributes:
        journal: Each request, and how it was answered.
        faults: The source of random faults, if there is one.
        honours_tool_choice: Set it to False for a model that ignores `tool_choice`, as some do.
    """

    honours_tool_choice = True

    def __init__(
        self,
        script: Iterable[Line] | Callable[[JsonObject], Line] = (),
        *,
        faults: RandomFaults | None = None,
    ) -> None:
        super().__init__()
        self.journal = Journal()
        self.faults = faults
        self.assert_fixture_matched = self.journal.assert_fixture_matched
        self.assert_workflow_completed = self.journal.assert_workflow_completed
        self.assert_no_rejections = self.journal.assert_no_rejections
        self._lock = threading.RLock()
        self._serial = 0
        self._call_ids = CallIds()
        self._stored = StoredHistories()
        self.use_script(script)

    @classmethod
    def from_fixtures(
        cls, fixtures: str | os.PathLike[str] | JsonObject | list[JsonObject],
        *, faults: RandomFaults | None = None,
    ) -> "Simulator":  # fmt: skip
        """Make a simulator from a file or a folder of fixtures, or the same data in Python."""
        simulator = cls(faults=faults)
        simulator.use_fixtures(fixtures)
        return simulator

    def use_script(self, script: Iterable[Line] | Callable[[JsonObject], Line]) -> None:
        """Answer from this script from now on."""
        self._model = script if callable(script) else Script(script)

    def use_fixtures(
        self, fixtures: str | os.PathLike[str] | JsonObject | list[JsonObject]
    ) -> None:
        """Answer from these fixtures from now on."""
        from dispatchlab.sim.fixtures import FixtureModel, load_fixtures

        self._model = FixtureModel(load_fixtures(fixtures))

    @property
    def requests(self) -> list[Any]:
        """The body of each request, as it was when it was sent."""
        return [entry.body for entry in self.journal]

    def serve(self, port: int = 0) -> AbstractContextManager[str]:
        """Answer over HTTP on 127.0.0.1 while the block runs. Gives the URL, without `/v1`."""
        from dispatchlab.sim.server import application, serving

        return serving(application(self.handle, self.journal), port)

    def respond(self, request: "httpx2.Request") -> "httpx2.Response":
        return self.handle(request.url.path, request.content).to_httpx(request)

    def handle(self, path: str, raw: bytes) -> Outgoing:
        """Answer a request to `path`. The journal notes each that asks the model for a reply."""
        if (listing := model_listing(path)) is not None:
            return json_response(listing)
        api = APIS.get(path) or COUNTING_PATHS.get(path)
        if api is None:
            paths = ", ".join([*APIS, *COUNTING_PATHS, MODELS_PATH])
            message = f"Nothing answers at {path}. The paths are: {paths}."
            return error_response(CHAT, HttpError(404, message), 0)
        with self._lock:
            self._serial += 1
            body: Any = None
            try:
                body = _parse(raw)
                if path in COUNTING_PATHS:
                    return self._count_tokens(api, body, len(raw))
                return self._answer(api, body, len(raw))
            except Malformed as malformed:
                return self._reject(api, body, malformed.violation, len(raw))

    def _checked(self, api: Api, sent: JsonObject) -> JsonObject:
        """Return a request with its stored history, or raise `Malformed` if it breaks a rule."""
        body = self._stored.expand(api, sent)
        if violation := next(api.violations(body), None):
            raise Malformed(violation)
        return body

    def _count_tokens(self, api: Api, sent: JsonObject, size: int) -> Outgoing:
        self._checked(api, {"max_tokens": 1, **sent})
        return json_response(
            {"object": "response.input_tokens", "input_tokens": _tokens(None, size)}
        )

    def _answer(self, api: Api, sent: JsonObject, size: int) -> Outgoing:
        body = self._checked(api, sent)
        request = api.as_chat(body)
        transcript = active_transcript()
        if is_recording():
            transcript.add_request(sent, api.history(body), request["messages"])
        if self.faults:
            plan = self.faults.apply(lambda: self._decide(request))
        else:
            plan = self._decide(request)
        if plan.error or plan.times_out:
            error = plan.error or HttpError(504, "Simulated timeout.")
            outgoing = replace(error_response(api, error, self._serial), times_out=plan.times_out)
            said = TIMED_OUT if plan.times_out else f"{error.status}: {error.message}"
            transcript.add(Step("fault", said, failed=True))
        else:
            reply = self._call_ids.assign(plan, request, api)
            written = len(reply.text) + sum(len(c.name + c.arguments) for c in reply.calls)
            delivery = Delivery(
                reply,
                body,
                self._serial,
                input_tokens=_tokens(reply.input_tokens, size),
                output_tokens=_tokens(reply.output_tokens, written),
                chunk_size=plan.chunk_size,
                order=plan.order,
            )
            response = api.body(delivery)
            outgoing = reply_response(api, delivery, response, is_cut=plan.is_cut)
            if is_recording():
                _record_reply(api, delivery, response, outgoing, is_cut=plan.is_cut)
            self._stored.keep(api, body, response, size)
        entry = Entry(
            api.name, sent, outgoing.status, plan.fixture, plan.phase,
            error=plan.error.message if plan.error else None,
            fault=plan.fault, used_fixture_result=plan.used_fixture_result,
        )  # fmt: skip
        self.journal.add(entry, size)
        return outgoing

    def _decide(self, request: JsonObject) -> Plan:
        line = self._model(request)
        while callable(line):
            line = line(request)
        plan = as_plan(line)
        return _as_chosen(plan, read_tool_choice(request)) if self.honours_tool_choice else plan

    def _reject(self, api: Api, body: Any, violation: Violation, size: int) -> Outgoing:
        status = 413 if size > MAX_BODY_BYTES else 400
        entry = Entry(api.name, body, status, rule=violation.rule, error=violation.message)
        self.journal.add(entry, size if body else 0)
        if is_recording():
            _record_rejection(api, body, violation)
        error = HttpError(status, violation.message, param=violation.param, code=violation.code)
        return error_response(api, error, self._serial)


def _as_chosen(plan: Plan, choice: ToolChoice) -> Plan:
    """Keep the calls that `tool_choice` allows. If no fitting reply is left, send an error."""
    # A fault is there to break promises, and a reply that ends early cannot keep one.
    if plan.fault or plan.error or plan.reply.finish not in ("stop", "tool_calls"):
        return plan
    scripted = plan.reply.calls
    calls = choice.allowed(scripted)
    if not calls and (choice.demands_a_call or (scripted and not plan.reply.text)):
        said = f"calls {', '.join(call.name for call in scripted)}" if scripted else "calls no tool"
        message = f"The next reply {said}, which no model would under this request's tool_choice."
        error = HttpError(400, message, param="tool_choice", code="reply_breaks_tool_choice")
        return replace(plan, error=error)
    if len(calls) == len(scripted):
        return plan
    return replace(plan, reply=replace(plan.reply, calls=calls, finish_reason=None))


def _record_reply(
    api: Api, delivery: Delivery, response: JsonObject, outgoing: Outgoing, *, is_cut: bool
) -> None:
    """Add steps for what was really sent, which is not always what the script said."""
    transcript, reply = active_transcript(), delivery.reply
    if api is MESSAGES:
        # This API can only send arguments that are an object.
        inputs = [block["input"] for block in response["content"] if "input" in block]
        pairs = zip(reply.calls, inputs, strict=True)
        calls = [
            replace(call, arguments=json.dumps(sent, ensure_ascii=False)) for call, sent in pairs
        ]
        reply = replace(reply, calls=calls)
    is_streamed = delivery.request.get("stream")
    if is_streamed:
        transcript.steps += fragment_steps(outgoing.content)
    if is_cut:
        transcript.add(Step("fault", "The reply broke off before its end.", failed=True))
    else:
        transcript.add_reply(reply, None if is_streamed else response, is_exact=True)


def _record_rejection(api: Api, body: Any, violation: Violation) -> None:
    transcript = active_transcript()
    offending = None
    if violation.index is not None or (violation.param or "").startswith("tools"):
        history = api.history(body)
        transcript.add_request(body, history, None)
        if violation.index is not None and violation.index < len(history):
            offending = history[violation.index]
    text = f"400 ({violation.rule}) {violation.message}"
    transcript.add(Step("rejected", text, body, offending=offending, failed=True, is_exact=True))


def _parse(raw: bytes) -> JsonObject:
    try:
        if len(raw) > MAX_BODY_BYTES:
            raise ValueError(f"it is larger than {MAX_BODY_BYTES // 2**20} MB")
        body = parse_strictly(raw)
        # A short body with few brackets can be neither too large nor too deep.
        if len(raw) > MAX_VALUES or raw.count(b"{") + raw.count(b"[") > MAX_DEPTH:
            refuse_huge(body)
        if not isinstance(body, dict):
            raise ValueError("it is not a JSON object")
    except (ValueError, RecursionError) as error:
        raise Malformed(Violation("shape", f"The body cannot be used: {error}.")) from error
    return body


def _tokens(stated: int | None, characters: int) -> int:
    return characters // CHARACTERS_PER_TOKEN + 1 if stated is None else stated
