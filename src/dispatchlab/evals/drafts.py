"""Draft cases, made from what an agent did in a log. A person must decide whether it was right."""

import json
from collections.abc import Sequence
from typing import Any

from dispatchlab.transcript import JsonObject, calls_in, is_final_answer, parse_or_none, text_of

HEADING = """\
# Drafts: these say what the agent did, which may not be what it should do. In each turn,
# keep only the calls and arguments that matter, add `confirms` where the user says yes,
# and say what the reply needs with reply_includes, reply_excludes or judge.
"""
MAX_QUOTED = 300


def draft_case(name: str, messages: Sequence[JsonObject]) -> tuple[JsonObject, list[str]]:
    """Make a case of a conversation in Chat form. Return it with the logged reply to each turn."""
    turns: list[JsonObject] = []
    replies: list[str] = []
    for message in messages:
        text = text_of(message.get("content")).strip()
        if message["role"] == "user" and text:
            turns.append({"user": text})
            replies.append("")
        elif message["role"] == "assistant" and turns:
            replies[-1] = text
            for call in (c for c in calls_in(message) if not is_final_answer(c)):
                expected: JsonObject = {"tool": call.name}
                if isinstance(arguments := parse_or_none(call.arguments), dict) and arguments:
                    expected["arguments"] = arguments
                if expected not in turns[-1].setdefault("calls", []):
                    turns[-1]["calls"].append(expected)
    return {"name": name, "turns": turns}, replies


def as_yaml(drafts: Sequence[tuple[JsonObject, list[str]]]) -> str:
    """Write drafts as a file of cases, with each logged reply as a comment on its turn."""
    lines = [HEADING]
    for case, replies in drafts:
        lines += [f"- name: {_inline(case['name'])}", "  turns:"]
        for turn, reply in zip(case["turns"], replies, strict=True):
            lines.append(f"    - user: {_inline(turn['user'])}")
            if "calls" in turn:
                lines += ["      calls:", *(f"        - {_inline(call)}" for call in turn["calls"])]
            if reply:
                lines.append(f"      # It replied: {_inline(reply[:MAX_QUOTED])}")
        lines.append("")
    return "\n".join(lines)


def _inline(value: Any) -> str:
    """Write a value on one line as JSON, which YAML reads too, so that any text stays text."""
    text = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in text)
