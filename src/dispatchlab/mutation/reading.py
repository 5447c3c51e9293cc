"""Reads off an answer's syntax where a value comes from, and where it goes.

The operators ask these questions so as not to make mutants that cannot differ from the answer.
"""

import ast
from collections.abc import Iterator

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
    holder = site.parent
    if isinstance(holder, ast.Starred) and isinstance(site.tree.parent(holder), ast.Set):
        return "set"
    if isinstance(holder, ast.comprehension):
        comprehension = site.tree.parent(holder)
        if isinstance(comprehension, ast.SetComp):
            return "set"
        if isinstance(comprehension, ast.DictComp):
            return "dict"
        taker = name_called(site.tree.parent(comprehension))
        return "" if taker in WRAPPERS else taker
    return name_called(holder)


def made_by(site: Site, value: ast.AST | None = None) -> set[str]:
    """Name each function that may have made a value. A container written out is a `display`."""
    value = value or site.node
    name = ast.unparse(value)
    assigned = [each for target, each in _assignments(site) if ast.unparse(target) == name]
    return {maker for each in (value, *assigned) for maker in _makers(each)}


def has_one_item(site: Site) -> bool:
    """Say whether a name is set to a list of one item, and is used nowhere but here."""
    name = ast.unparse(site.node)
    uses = sum(isinstance(node, ast.Name) and node.id == name for node in site.tree.nodes)
    match [value for target, value in _assignments(site) if ast.unparse(target) == name]:
        case [ast.List([item])]:
            return uses == 2 and not isinstance(item, ast.Starred)
    return False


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
