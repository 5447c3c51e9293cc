"""Describes the public names and commands of whichever Dispatch Lab is imported."""

import importlib
import inspect
import re

import typer

from dispatchlab.cli import app


def modules_in(reference):
    rows = re.findall(r"^\| `(dispatchlab[\w.]*)` \| (.+) \|$", reference, re.M)
    return {module: re.findall(r"`(\w+)`", names) for module, names in rows}


def functions(modules):
    """The parameters of each public function, class and method, by its dotted name."""
    found = {}
    for module, names in modules.items():
        for name in names:
            item = getattr(importlib.import_module(module), name)
            members = inspect.getmembers(item) if inspect.isclass(item) else ()
            found[f"{module}.{name}"] = _parameters(item)
            found |= {f"{module}.{name}.{n}": _parameters(m) for n, m in members if n[0] != "_"}
    return found


def _parameters(item):
    try:
        parameters = inspect.signature(item).parameters.values()
    except (TypeError, ValueError):
        return []
    return [[p.name, p.kind.name, p.default is p.empty] for p in parameters]


def commands():
    """For each command, its options and arguments, and whether each is required."""
    return {
        name: {
            flag if flag.startswith("-") else f"argument {position}": parameter.required
            for position, parameter in enumerate(
                sorted(command.params, key=lambda p: p.opts[0].startswith("-"))
            )
            for flag in (*parameter.opts, *parameter.secondary_opts)
        }
        for name, command in typer.main.get_command(app).commands.items()
    }
