"""A strict, scripted stand-in for three model APIs, behind the real SDKs."""

import importlib
from typing import TYPE_CHECKING, Any

from dispatchlab.sim.faults import RandomFaults, fault
from dispatchlab.sim.script import call
from dispatchlab.sim.simulator import Simulator
from dispatchlab.transcript import Reply

if TYPE_CHECKING:
    from dispatchlab.sim.recording import Recorder
    from dispatchlab.sim.replaying import Replay

__all__ = ["RandomFaults", "Recorder", "Replay", "Reply", "Simulator", "call", "fault"]

_SLOW_TO_IMPORT = {"Recorder": "recording", "Replay": "replaying"}


def __getattr__(name: str) -> Any:
    if name not in _SLOW_TO_IMPORT:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_SLOW_TO_IMPORT[name]}"), name)
