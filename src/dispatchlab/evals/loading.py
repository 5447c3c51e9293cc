"""The loader of a user's bot, world and judge, which refuses a wrong one before any trial."""

import importlib
import importlib.util
import inspect
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from dispatchlab.errors import InputError, suggestion
from dispatchlab.evals import defaults
from dispatchlab.evals.blame import described
from dispatchlab.evals.calls import is_async
from dispatchlab.evals.event_loop import Caller
from dispatchlab.evals.judges import Judge
from dispatchlab.evals.playing import make_world, state_of
from dispatchlab.evals.trials import Bot
from dispatchlab.evals.worlds import World, WorldMaker


def is_simulated(bot: str) -> bool:
    """Say whether this is the name of one of the course's simulated bots."""
    return ":" not in bot and bot in defaults.bots().BOTS


def find_bot(name: str) -> Bot:
    """Load a bot from a simulated bot's name, `module:function` or `file.py:function`."""
    if ":" in name:
        return _taking_two(name, "the messages and the tools")
    simulated: dict[str, Bot] = defaults.bots().BOTS
    if name not in simulated:
        raise InputError(
            f"A bot is one of {', '.join(simulated)}, or file.py:function, not {name!r}."
        )
    return simulated[name]


def find_judge(name: str) -> Judge:
    """Load a judge from `module:function` or `file.py:function`."""
    return _taking_two(name, "a question and the messages")


def find_world(name: str) -> WorldMaker:
    """Load the function that makes a world."""
    return _find_function(name)


def try_world(maker: WorldMaker, name: str) -> World:
    """Make a world and read its state, as each trial will. Return the world."""
    caller = Caller()
    try:
        world = make_world(maker)
        if make_world(maker) is world:
            raise InputError("It gave the same World twice. Each trial needs a fresh one.")
    except BaseException as error:
        raise _refusal(f"{name} cannot make a world", error, name) from error
    try:
        state_of(world, caller.call_on_the_loop if is_async(maker) else caller.call)
    except BaseException as error:
        raise _refusal(f"{name}: its state cannot be read as JSON", error, name) from error
    return world


def file_of(name: str) -> Path | None:
    """Return the file in `file.py:function`, or None for any other kind of name."""
    where = name.rpartition(":")[0]
    return Path(where) if where.endswith(".py") else None


def _taking_two(name: str, which: str) -> Callable[..., Any]:
    function = _find_function(name)
    try:
        # A decorator may supply some of the arguments, so it is the wrapper that counts.
        inspect.signature(function, follow_wrapped=False).bind(None, None)
    except TypeError as error:
        raise InputError(f"{name} must take {which}: {error}.") from None
    except (NameError, ValueError):
        # The signature cannot be read, so the first call will tell.
        pass
    return function


def _find_function(name: str) -> Callable[..., Any]:
    where, _, function = name.rpartition(":")
    if not where or not function:
        raise InputError(f"{name!r} should look like file.py:function.")
    path = file_of(name)
    sys.path.insert(0, str(path.parent.resolve() if path else Path.cwd()))
    try:
        module = _import_file(path.resolve()) if path else importlib.import_module(where)
    except BaseException as error:
        raise _refusal(f"Cannot load {where}", error, name) from error
    found = getattr(module, function, None)
    if isinstance(found, World):
        raise InputError(f"{name} is a World. Name a function that makes a fresh one.")
    if not callable(found):
        functions = [key for key, value in vars(module).items() if inspect.isfunction(value)]
        raise InputError(
            f"{where} has no function named {function!r}.{suggestion(function, functions)}"
        )
    return found  # type: ignore[no-any-return]


def _import_file(path: Path) -> ModuleType:
    """Import a file once, under its own name if that is free, so that other files can share it."""
    name = path.stem
    while module := sys.modules.get(name):
        if Path(getattr(module, "__file__", None) or "").resolve() == path:
            return module
        name += "_"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None and spec.loader is not None
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _refusal(what: str, error: BaseException, name: str) -> BaseException:
    """Turn an exception in a user's file into a message that has its line."""
    if isinstance(error, KeyboardInterrupt):
        return KeyboardInterrupt()
    path = file_of(name)
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if path and Path(frame.filename) == path.resolve()]
    place = f" (line {lines[-1]})" if lines else ""
    if isinstance(error, SystemExit):
        return InputError(f"{what}{place}: it calls sys.exit().")
    return InputError(
        f"{what}{place}: {error if isinstance(error, InputError) else described(error)}"
    )
