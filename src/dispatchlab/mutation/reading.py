"""Reads off an answer's syntax where a value comes from, and where it goes.

The operators ask these questions so as not to make mutants that cannot differ from the answer.
"""

import ast
from collections.abc import Iterator
from dataclasses import replace

from dispatchlab.mutation.mutants import Site

# What these functions give does not depend on what their argument holds.
_BLIND_TO_CONTENT = {"isinstance", "type", "bool", "callable", "print", "id", "hasattr", "getattr"}
# These pass a list on to a loop, where the loop's own mutants stand for theirs.
WRAPPERS = {"enumerate", "reversed", "list", "tuple", "iter"}
_CONTAINERS = (ast.Dict, ast.List, ast.Tuple, ast.Set, ast.ListComp, ast.SetComp, ast.DictComp)


def is_handed_on(site: Site) -> bool:
    """Say whether a value is returned, stored in a container, or passed to a function."""
    parent = site.parent
    if isinstance(parent, ast.Call | ast.keyword | ast.Starred):
        # A helper of the answer's own has mutants of its own.
        helpers = {node.name for node in site.tree.nodes if isinstance(node, ast.FunctionDef)}
        return taken_by(site) not in _BLIND_TO_CONTENT | helpers and not is_unpacked(site)
    if isinstance(parent, ast.Assign):
        return isinstance(parent.targets[0], ast.Subscript | ast.Attribute)
    return isinstance(parent, (ast.Return, ast.Yield, ast.GeneratorExp, *_CONTAINERS))


def is_unpacked(site: Site) -> bool:
    """Say whether a value stands after `**` in a call."""
    return isinstance(site.parent, ast.keyword) and site.parent.arg is None


def is_compared(site: Site) -> bool:
    """Say whether a value is compared with another that is not written in the answer."""
    parent = site.parent
    if not isinstance(parent, ast.Compare) or isinstance(parent.ops[0], ast.Is | ast.IsNot):
        return False
    return not any(isinstance(side, ast.Constant) for side in (parent.left, *parent.comparators))


def is_a_parameter(site: Site) -> bool:
    parameters = {node.arg for node in site.tree.nodes if isinstance(node, ast.arg)}
    return isinstance(site.node, ast.Name) and site.node.id in parameters


def taken_by(site: Site) -> str:
    """Name the function that is given this value, or the comprehension that loops over it."""
    return _taker(site, _result_of(site))


def all_takers(site: Site) -> set[str]:
    """Name each function that is given this value, now or under the name that it is given."""
    value = _result_of(site)
    match site.tree.parent(value):
        case ast.Assign([ast.Name(name)]) if not _taker(site, value):
            return {
                _taker(site, _result_of(replace(site, node=use))) for use in uses_of(site, name)
            }
    return {_taker(site, value)}


def _result_of(site: Site) -> ast.AST:
    """Give the comprehension that loops over this value, or else the value itself."""
    return (
        site.tree.parent(site.parent) if isinstance(site.parent, ast.comprehension) else site.node
    )


def _taker(site: Site, value: ast.AST) -> str:
    holder = site.tree.parent(value)
    is_spread = isinstance(holder, ast.Starred) and isinstance(site.tree.parent(holder), ast.Set)
    if isinstance(value, ast.SetComp) or is_spread:
        return "set"
    if isinstance(value, ast.DictComp):
        return "dict"
    if site.tree.field(value) == "test":
        return "bool"
    is_wrapped = value is not site.node and name_called(holder) in WRAPPERS
    return "" if is_wrapped else name_called(holder)


def uses_of(site: Site, name: str) -> list[ast.Name]:
    """List the places where the answer reads a name."""
    names = (node for node in site.tree.nodes if isinstance(node, ast.Name))
    return [node for node in names if node.id == name and isinstance(node.ctx, ast.Load)]


def made_by(site: Site, value: ast.AST | None = None) -> set[str]:
    """Name each function that may have made a value. A container written out is a `display`."""
    value = value or site.node
    return {maker for each in (value, *_values_of(site, value)) for maker in _makers(each)}


def is_sorted(site: Site, value: ast.AST) -> bool:
    """Say whether a list was sorted, or is picked in order from one that was."""
    match value:
        case ast.ListComp(ast.Name(item), [ast.comprehension(ast.Name(target), source)]):
            return item == target and is_sorted(site, source)
        case ast.Name(name):
            values = _values_of(site, value)
            # A name that is picked from itself says nothing about where the list came from.
            is_its_own_source = any(
                use in ast.walk(v) for v in values for use in uses_of(site, name)
            )
            return len(values) == 1 and not is_its_own_source and is_sorted(site, values[0])
    return name_called(value) == "sorted"


def items_written(site: Site) -> int | None:
    """Count the items of a list that the answer writes out, if it can have no others by now."""
    value = site.node
    if isinstance(value, ast.Name):
        function = site.tree.function_of(value)
        # What an inner function adds to the list comes after the list is handed on.
        uses = [use for use in uses_of(site, value.id) if site.tree.function_of(use) is function]
        values = _values_of(site, value)
        value = values[0] if len(uses) == len(values) == 1 else value
    if isinstance(value, ast.List) and not any(isinstance(e, ast.Starred) for e in value.elts):
        return len(value.elts)
    return None


def _values_of(site: Site, name: ast.AST) -> list[ast.expr]:
    wanted = ast.unparse(name)
    return [value for target, value in _assignments(site) if ast.unparse(target) == wanted]


def _assignments(site: Site) -> Iterator[tuple[ast.expr, ast.expr]]:
    for node in site.tree.nodes:
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                yield from zip(targets, values, strict=False)
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                yield target, value


def _makers(value: ast.AST) -> set[str]:
    match value:
        case ast.IfExp(_, one, other) | ast.BinOp(one, _, other):
            return _makers(one) | _makers(other)
        case ast.BoolOp(_, [first, *_]):
            return _makers(first)
    return {"display" if isinstance(value, _CONTAINERS) else name_called(value)}


def name_called(node: ast.AST) -> str:
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return name
    return ""
