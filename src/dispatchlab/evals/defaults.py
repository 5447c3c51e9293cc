"""The world, the cases and the simulated bots that an eval falls back on: the course's own.

They are loaded by name and on first use, as a user's are, so an eval in another world never
imports them.
"""

import importlib
from pathlib import Path
from typing import Any

from dispatchlab.evals.worlds import World

_PACKAGE = "..shop"


def world(*given: Any) -> World:
    """Make the default world: a fresh one, or one around the shop that is given."""
    made: World = _module("world").ShopWorld(*given)
    return made


def cases_file() -> Path:
    return Path(_module("world").CASES)


def bots() -> Any:
    """Return the module that holds the simulated bots."""
    return _module("bots")


def _module(name: str) -> Any:
    return importlib.import_module(f"{_PACKAGE}.{name}", __package__)
