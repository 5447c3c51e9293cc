"""The comparison of a request with the one that a replay expects."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from dispatchlab.documents import field_path
from dispatchlab.sim.redaction import MARK, embedded_json

_ABSENT: Any = object()
_SYSTEM_ROLES = ("system", "developer")
# The value after "name:" or "name=" in prose: one word, or a date and a time.
_VALUE = r"""["']?\s*[:=]\s*\S+(?: \d\d?:\d\d\S*)?"""

Path = tuple[str | int, ...]


class Comparison:
    """A way to compare requests, which passes over what the caller has said may differ.

    Each item of `ignore` is a field's name, a field's path, "system", or a compiled pattern.
    """

    def __init__(self, ignore: Iterable[str | re.Pattern[str]] | str | re.Pattern[str]) -> None:
        items = [ignore] if isinstance(ignore, str | re.Pattern) else list(ignore)
        self._names = {item for item in items if isinstance(item, str)}
        self._patterns = [item for item in items if not isinstance(item, str)]
        self._patterns += [re.compile(rf"(?i)\b{re.escape(name)}{_VALUE}") for name in self._names]
        if "system" in self._names:
            self._names.add("instructions")

    def differences(self, recorded: Any, sent: Any, path: Path = ()) -> Iterator[str]:
        """Say where a value differs from the recorded one. JSON inside text is compared as JSON."""
        if self._is_ignored(path, recorded, sent):
            return
        if isinstance(recorded, str) and isinstance(sent, str):
            inner = embedded_json(recorded), embedded_json(sent)
            if None not in inner and recorded != sent:
                recorded, sent = inner
            elif _fits(self._masked(recorded), self._masked(sent)):
                return
        if isinstance(recorded, list) and isinstance(sent, list):
            recorded, sent = dict(enumerate(recorded)), dict(enumerate(sent))
        if isinstance(recorded, dict) and isinstance(sent, dict):
            if any(MARK in str(key) for key in recorded):
                return
            for key in recorded | sent:
                pair = recorded.get(key, _ABSENT), sent.get(key, _ABSENT)
                yield from self.differences(*pair, (*path, key))
        elif not _is_same_value(recorded, sent):
            yield f"{field_path(path)} was {_shown(recorded)}, and is now {_shown(sent)}."

    def _is_ignored(self, path: Path, *values: Any) -> bool:
        if not self._names or not path:
            return False
        are_prompts = all(isinstance(v, dict) and v.get("role") in _SYSTEM_ROLES for v in values)
        is_named = path[-1] in self._names or field_path(path) in self._names
        return is_named or (are_prompts and "system" in self._names)

    def _masked(self, text: str) -> str:
        for pattern in self._patterns:
            text = pattern.sub("", text)
        return text


def _is_same_value(recorded: Any, sent: Any) -> bool:
    if sent is _ABSENT:
        return False
    return bool(recorded == MARK or (type(recorded) is type(sent) and recorded == sent))


def _fits(recorded: str, sent: str) -> bool:
    """Say whether a text is the recorded one, where each redaction mark stands for anything."""
    if MARK not in recorded:
        return recorded == sent
    first, *middle, last = recorded.split(MARK)
    position = len(first)
    for part in middle:
        if (found := sent.find(part, position)) < 0:
            return False
        position = found + len(part)
    return sent.startswith(first) and sent[position:].endswith(last)


def _shown(value: Any) -> str:
    return "absent" if value is _ABSENT else json.dumps(value, ensure_ascii=False)[:300]
