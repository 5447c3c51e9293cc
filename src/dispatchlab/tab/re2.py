"""The part of `google-re2` that fixtures use, on top of RE2JS, which is RE2 in JavaScript.

Python's `re` would accept patterns that a desktop refuses, and read others differently.
"""

import functools
from pathlib import Path
from typing import Any

from pyodide.code import run_js
from pyodide.ffi import JsException

# The build of a site puts this file here.
SCRIPT = Path(__file__).with_name("re2js.cjs")


class error(Exception):
    """The error for a pattern that RE2 refuses. It holds the reason, as bytes."""


class Options:
    log_errors = True


class _Pattern:
    def __init__(self, compiled: Any) -> None:
        self._compiled = compiled

    def search(self, text: bytes) -> Any:
        matcher = self._compiled.matcher(text.decode())
        return matcher if matcher.find() else None


def compile(pattern: bytes, options: Options | None = None) -> _Pattern:
    try:
        return _Pattern(_library().compile(pattern.decode()))
    except JsException as refusal:
        raise error(refusal.message.removeprefix("error parsing regexp: ").encode()) from None


@functools.cache
def _library() -> Any:
    source = SCRIPT.read_text(encoding="utf-8")
    return run_js(f"((exports) => {{ {source}\n return exports.RE2JS; }})({{}})")
