"""The choice between two HTTP libraries: today's SDKs use `httpx2`, and older ones `httpx`.

The two have the same names, but neither accepts the other's objects.
"""

import importlib
import sys
from typing import Any

_NAMES = ("httpx", "httpx2")


def library_of(kind: type) -> Any:
    """Return the library that a class belongs to or is built on. The default is `httpx2`."""
    origins = (base.__module__.partition(".")[0] for base in kind.__mro__)
    return importlib.import_module(next((name for name in origins if name in _NAMES), "httpx2"))


def library_for(sdk: str) -> Any:
    """Return the library that the installed `openai` or `anthropic` uses."""
    return library_of(importlib.import_module(sdk).DefaultHttpxClient)


def library_in_use() -> Any:
    """Return the library of the SDK that has been imported, which is OpenAI's if both have."""
    sdks = [name for name in ("openai", "anthropic") if name in sys.modules]
    return library_for(sdks[0] if sdks else "openai")
