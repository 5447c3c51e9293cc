"""Guards for tools that change things. They hold whatever the model has been told."""

import functools
import hashlib
import inspect
import json
import math
import sys
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from dispatchlab.agent.registry import Tool, Tools, name_of_running_tool
from dispatchlab.agent.signatures import docstring_of, signature_of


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
        intention = [scope, _identity(tool), alias, _canonical(bound.arguments)]
        text = json.dumps(intention, sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()

    def keyed(*args: Any, **kwargs: Any) -> Any:
        return tool(*args, **kwargs, idempotency_key=key_for(*args, **kwargs))

    async def async_keyed(*args: Any, **kwargs: Any) -> Any:
        return await keyed(*args, **kwargs)

    wrapper = functools.wraps(tool)(async_keyed if inspect.iscoroutinefunction(tool) else keyed)
    wrapper.__doc__ = docstring_of(tool)
    wrapper.__signature__ = visible  # type: ignore[attr-defined]
    return wrapper


def _identity(tool: Any) -> list[object]:
    """Describe a tool by where it is defined, in words that are the same in every process."""
    name = getattr(tool, "__name__", None)
    tool = inspect.unwrap(tool, stop=inspect.ismethod)
    if isinstance(tool, functools.partial):
        # An object, such as a client, has no lasting description. Text and numbers do.
        fixed = [*tool.args, *(tool.keywords[key] for key in sorted(tool.keywords))]
        return [_identity(tool.func), [v for v in fixed if isinstance(v, str | int | float)]]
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


def _canonical(value: Any) -> object:
    """Write a value as JSON, so that equal values come out the same and others do not."""
    if isinstance(value, BaseModel):
        value = dict(value)
    elif is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    elif hasattr(value, "get_secret_value"):
        value = value.get_secret_value()
    if isinstance(value, Mapping):
        return {str(key): _canonical(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_canonical(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(json.dumps(_canonical(item), sort_keys=True) for item in value)
    if type(value) is int or (type(value) in (float, Decimal) and math.isfinite(value)):
        return {"number": str(Fraction(str(value)))}
    return value if value is None or isinstance(value, str | bool) else str(value)
