"""Dispatch Lab: a course on building and testing the code around a tool-calling model."""

import importlib.util
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dispatchlab.notebook import check, hint, replay, solution

__all__ = ["check", "hint", "replay", "solution"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `dispatchlab.sim` can be imported without the course.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if importlib.util.find_spec("dispatchlab.notebook") is None:
        raise ImportError(f"{name} is part of the course, which dispatchlab-slim leaves out.")
    return getattr(importlib.import_module("dispatchlab.notebook"), name)
