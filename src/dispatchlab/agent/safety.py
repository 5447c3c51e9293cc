"""Guards for tools that change things. They hold whatever the model has been told."""

import functools
import hashlib
import inspect
import json
from collections.abc import Iterable
from typing import Any

from dispatchlab.agent.registry import Tool, Tools


def restrict(registry: Tools, allowed: Iterable[str]) -> dict[str, Tool]:
    """Return a registry of only the named tools. The others are neither offered nor run."""
    return {name: registry[name] for name in allowed}


def idempotent(tool: Tool, scope: str) -> Tool:
    """Fill in a tool's `idempotency_key`, and hide that parameter from the model.

    The key comes from the tool, its arguments and `scope`, which names one intention of the
    user's, such as a checkout. A call's id will not do: a model that asks again uses a new one.
    """
    signature = inspect.signature(tool, eval_str=True)
    visible = signature.replace(
        parameters=[p for p in signature.parameters.values() if p.name != "idempotency_key"]
    )

    @functools.wraps(tool)
    def keyed(*args: Any, **kwargs: Any) -> Any:
        bound = visible.bind(*args, **kwargs)
        bound.apply_defaults()
        intention = json.dumps([scope, tool.__name__, bound.arguments], sort_keys=True, default=str)
        key = hashlib.sha256(intention.encode()).hexdigest()
        return tool(*args, **kwargs, idempotency_key=key)

    keyed.__signature__ = visible  # type: ignore[attr-defined]
    return keyed
