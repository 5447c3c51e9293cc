"""Guards for tools that change things. They hold whatever the model has been told."""

import functools
import hashlib
import inspect
import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from dispatchlab.agent.registry import Tool, Tools, name_of_running_tool
from dispatchlab.agent.signatures import signature_of


def restrict(registry: Tools, allowed: Iterable[str]) -> dict[str, Tool]:
    """Return a registry of only the named tools. The others are neither offered nor run."""
    return {name: registry[name] for name in allowed}


def idempotent(tool: Tool, scope: str) -> Tool:
    """Fill in a tool's `idempotency_key`, and hide that parameter from the model.

    The key comes from the tool, its arguments and `scope`, which names one intention of the
    user's, such as a checkout. A call's id will not do: a model that asks again uses a new one.
    The same call gets the same key in another process.
    """
    parameters = signature_of(tool).parameters.values()
    visible = inspect.Signature([p for p in parameters if p.name != "idempotency_key"])

    def key_for(*args: Any, **kwargs: Any) -> str:
        bound = visible.bind(*args, **kwargs)
        bound.apply_defaults()
        alias = name_of_running_tool.get()
        if alias == getattr(tool, "__name__", None):
            alias = None
        intention = [scope, _identity(tool), alias, bound.arguments]
        text = json.dumps(intention, sort_keys=True, default=_as_json)
        return hashlib.sha256(text.encode()).hexdigest()

    def keyed(*args: Any, **kwargs: Any) -> Any:
        return tool(*args, **kwargs, idempotency_key=key_for(*args, **kwargs))

    async def async_keyed(*args: Any, **kwargs: Any) -> Any:
        return await keyed(*args, **kwargs)

    wrapper = functools.wraps(tool)(async_keyed if inspect.iscoroutinefunction(tool) else keyed)
    wrapper.__signature__ = visible  # type: ignore[attr-defined]
    return wrapper


def _identity(tool: Any) -> list[object]:
    """Describe a tool by where it is defined, in words that are the same in every process."""
    name = getattr(tool, "__name__", None)
    tool = inspect.unwrap(tool, stop=inspect.ismethod)
    if isinstance(tool, functools.partial):
        # An object, such as a client, has no lasting description. Text and numbers do.
        return [_identity(tool.func), [v for v in tool.args if isinstance(v, str | int | float)]]
    if inspect.ismethod(tool):
        home = tool.__self__ if inspect.isclass(tool.__self__) else type(tool.__self__)
    else:
        home = tool if hasattr(tool, "__qualname__") else type(tool)
    return [_module_name(home.__module__), home.__qualname__, name]


def _module_name(name: str) -> str:
    """Return the name that a module has when it is imported, even if it was run as a script."""
    module = sys.modules.get(name)
    if spec := getattr(module, "__spec__", None):
        return str(spec.name)
    return Path(getattr(module, "__file__", None) or f"{name}.py").stem


def _as_json(value: object) -> object:
    # The order of a set differs from one process to the next.
    return sorted(map(str, value)) if isinstance(value, set | frozenset) else str(value)
