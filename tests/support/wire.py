"""Pieces of requests, in each API's form."""

import json

from dispatchlab.sim import Simulator

CHAT, RESPONSES, MESSAGES = "/v1/chat/completions", "/v1/responses", "/v1/messages"
USER = {"role": "user", "content": "Where is my order?"}


def post(path, body, simulator=None):
    simulator = simulator or Simulator(lambda request: "Fine.")
    response = simulator.handle(path, json.dumps(body).encode())
    return response.status, json.loads(response.content), simulator.journal[-1]


def request(path, history, **more):
    key = "input" if path == RESPONSES else "messages"
    return {"model": "m", key: history, **({"max_tokens": 9} if path == MESSAGES else {}), **more}


def asks(path, *ids, name="f"):
    if path == CHAT:
        function = {"name": name, "arguments": "{}"}
        calls = [{"id": i, "type": "function", "function": function} for i in ids]
        return [{"role": "assistant", "content": None, "tool_calls": calls}]
    if path == RESPONSES:
        return [
            {"type": "function_call", "call_id": i, "name": name, "arguments": "{}"} for i in ids
        ]
    blocks = [{"type": "tool_use", "id": i, "name": name, "input": {}} for i in ids]
    return [{"role": "assistant", "content": blocks}]


def answers(path, *ids, content="ok", **more):
    if path == CHAT:
        return [{"role": "tool", "tool_call_id": i, "content": content, **more} for i in ids]
    if path == RESPONSES:
        return [{"type": "function_call_output", "call_id": i, "output": content} for i in ids]
    blocks = [{"type": "tool_result", "tool_use_id": i, "content": content, **more} for i in ids]
    return [{"role": "user", "content": blocks}] if ids else []
