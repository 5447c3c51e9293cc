"""Operators for the habits that spoil code which passes a model's calls and results along."""

import ast
import copy

from dispatchlab.mutation.mutants import Change, Changes, Operator, Site, calling
from dispatchlab.mutation.reading import (
    WRAPPERS,
    all_takers,
    is_a_parameter,
    is_compared,
    is_handed_on,
    is_sorted,
    is_unpacked,
    items_written,
    made_by,
    name_called,
    taken_by,
)
from dispatchlab.mutation.tree import MISTAKES

# What these functions give does not depend on that quality of their argument.
_BLIND_TO_REPEATS = {
    "any", "all", "bool", "set", "frozenset", "min", "max", "dict", "fromkeys", "update",
    "isdisjoint", "restrict",
}  # fmt: skip
_BLIND_TO_ORDER = {*_BLIND_TO_REPEATS, "len", "sum", "sorted", "Counter", "fmean", "mean"}
_BLIND_TO_OUTER_SPACE = {"loads", "int", "float"}
# What these functions give has that quality already.
_GIVE_NO_OUTER_SPACE = {"strip", "dumps", "encode"}
_GIVE_NO_CAPITALS = {"lower", "casefold", "hexdigest"}
_GIVE_A_DICTS_CONTENTS = {"items", "keys", "values", "fields"}
_GIVE_NO_REPEATS = {
    *_GIVE_A_DICTS_CONTENTS, "enumerate", "set", "sorted", "tool_definitions", "release_blockers",
}  # fmt: skip
# Python raises these errors itself, and never as a subclass.
_EXACT = {
    "TypeError", "KeyError", "IndexError", "AttributeError", "JSONDecodeError", "StopIteration",
}  # fmt: skip


def changed_on_its_way(site: Site) -> Changes:
    """Strip, lower-case or cut a text, or round a number, where it is handed on or compared."""
    if not is_handed_on(site) and not is_compared(site):
        return
    if site.has_held("text") and taken_by(site) != "len":
        if name_called(site.node) not in _GIVE_NO_CAPITALS:
            yield _spoiled(site, "lower-cased", "lower_cased")
        is_looked_up = is_compared(site) and is_a_parameter(site)
        keeps_outer_space = taken_by(site) not in _BLIND_TO_OUTER_SPACE
        may_have_outer_space = made_by(site).isdisjoint(_GIVE_NO_OUTER_SPACE)
        if (site.has_held("prose") or is_looked_up) and keeps_outer_space and may_have_outer_space:
            yield _spoiled(site, "stripped", "stripped")
    if site.has_held("prose") and is_handed_on(site):
        yield _spoiled(site, "cut", "cut")
    if site.has_held("fraction"):
        yield _spoiled(site, "rounded", "rounded")


def arguments_changed(site: Site) -> Changes:
    """Spoil the values of a dict that was parsed from JSON, where it is unpacked into a call."""
    if site.has_held("dict") and is_unpacked(site) and "loads" in made_by(site):
        yield _spoiled(site, "lower-cased", "lower_cased")
        yield _spoiled(site, "stripped", "stripped")
        yield _spoiled(site, "cut", "cut")
        yield _spoiled(site, "rounded", "rounded")
        yield _spoiled(site, "duplicates collapsed", "without_duplicates")
        yield _spoiled(site, "order lost", "order_lost")


def items_lost(site: Site) -> Changes:
    """Collapse a list's duplicates, lose its order, or handle only one end of it."""
    is_looped_over = site.field == "iter"
    is_a_list = site.has_held("list") or (is_looped_over and site.has_held("iterable"))
    if not is_a_list or not (is_looped_over or is_handed_on(site)):
        return
    written = items_written(site)
    if taken_by(site) in WRAPPERS or name_called(site.node) == "range" or written in (0, 1):
        return
    yield _spoiled(site, "first only", "first_only")
    yield _spoiled(site, "last only", "last_only")
    # A list that the answer builds has the repeats of the list that it is built from.
    may_repeat = made_by(site).isdisjoint({"display", *_GIVE_NO_REPEATS}) and not _lists_keys(site)
    if may_repeat and not all_takers(site) <= _BLIND_TO_REPEATS:
        yield _spoiled(site, "duplicates collapsed", "without_duplicates")
    if written:
        # Sorting would test only whether the answer happens to write them in that order.
        yield _spoiled(site, "order lost", "order_reversed")
    elif not (
        all_takers(site) <= _BLIND_TO_ORDER or is_sorted(site, site.node) or _keeps_no_order(site)
    ):
        yield _spoiled(site, "order lost", "order_lost")


def _lists_keys(site: Site) -> bool:
    match site.node:
        case ast.Call(ast.Name("list"), [listed]):
            return site.has_held("dict", listed) and not site.has_held("list", listed)
    return False


def _keeps_no_order(site: Site) -> bool:
    """Say whether this is what a `for` statement loops over, to fill only dicts, sets or sums."""
    if not isinstance(site.parent, ast.For):
        return False
    inside = [node for statement in site.parent.body for node in ast.walk(statement)]
    adds_to_a_list = any(name_called(node) in ("append", "extend", "insert") for node in inside)
    ends_early = any(isinstance(node, ast.Return | ast.Break | ast.Yield) for node in inside)
    return not adds_to_a_list and not ends_early


def state_kept(site: Site) -> Changes:
    match site.node:
        case ast.List(elts=[]) | ast.Dict(keys=[]) | ast.Call(ast.Name("set" | "dict"), [], []):
            is_assigned = isinstance(site.parent, ast.Assign | ast.AnnAssign)
            if is_assigned and site.tree.has_inputs(site.node):
                yield Change("kept between calls", calling("kept_between_calls", site.node))
        case ast.FunctionDef(args=parameters) | ast.AsyncFunctionDef(args=parameters):
            is_at_the_top = isinstance(site.parent, ast.Module)
            if (
                is_at_the_top
                and parameters.args
                and len(parameters.args + parameters.kwonlyargs) > 1
            ):
                changed = copy.deepcopy(site.node)
                changed.decorator_list.append(ast.Name(f"{MISTAKES}.cached_by_first_argument"))
                yield Change("cached by its first argument", ast.unparse(changed))


def matched_by_prefix(site: Site) -> Changes:
    match site.node:
        case ast.Compare(left, [ast.Eq() | ast.NotEq() as operator], [right]):
            if site.has_held("text", left) and site.has_held("text", right):
                yield Change(
                    "by prefix",
                    _unless_negated(operator, calling("equal_by_prefix", left, right)),
                )
        case ast.Compare(left, [ast.In() | ast.NotIn() as operator], [right]):
            is_in_a_text = site.has_held("text", right) or isinstance(right, ast.Constant)
            if site.has_held("text", left) and not is_in_a_text:
                yield Change(
                    "by prefix",
                    _unless_negated(operator, calling("found_by_prefix", left, right)),
                )


def empty_taken_for_missing(site: Site) -> Changes:
    mistake = "empty taken for missing"
    match site.node:
        case ast.Compare(left, [ast.Is() | ast.IsNot() as operator], [ast.Constant(None)]):
            yield Change(mistake, _unless_negated(operator, f"not ({ast.unparse(left)})"))
        case ast.Compare(left, [ast.In() | ast.NotIn() as operator], [right]):
            is_a_table = "display" in made_by(site, right)
            if (
                site.has_held("dict", right)
                and not is_a_table
                and not isinstance(left, ast.Constant)
            ):
                yield Change(
                    mistake,
                    _unless_negated(operator, calling("found_and_not_empty", left, right)),
                )
        case ast.Call(ast.Attribute(owner, "get"), [key, default]) if not _is_empty(default):
            if "display" not in made_by(site, owner):
                parts = map(ast.unparse, (owner, key, default))
                yield Change(mistake, "({}).get({}) or ({})".format(*parts))
    if site.has_held("dict") and is_unpacked(site):
        yield Change(mistake, calling("without_empty_values", site.node))


def exact_class(site: Site) -> Changes:
    match site.node:
        case ast.Call(ast.Name("isinstance"), [value, classes]):
            # Nothing is of a subclass of bool, and neither is anything that JSON was parsed to.
            if ast.unparse(classes) != "bool" and "loads" not in made_by(site, value):
                yield Change("no subclass", calling("is_exactly", value, classes))
        case ast.ExceptHandler(type=ast.Name(name) | ast.Attribute(attr=name)) if name in _EXACT:
            pass
        case ast.ExceptHandler(type=ast.expr() as classes, name=name):
            changed = copy.deepcopy(site.node)
            changed.name = name or "_error"
            test = calling("is_exactly", ast.Name(changed.name), classes)
            changed.body.insert(0, ast.parse(f"if not {test}: raise").body[0])
            yield Change("no subclass", ast.unparse(changed))


def _spoiled(site: Site, mistake: str, function: str) -> Change:
    return Change(mistake, calling(function, site.node), everywhere=True)


def _is_empty(node: ast.expr) -> bool:
    try:
        return not ast.literal_eval(node)
    except ValueError:
        return False


def _unless_negated(operator: ast.cmpop, code: str) -> str:
    return f"not ({code})" if isinstance(operator, ast.NotEq | ast.NotIn | ast.IsNot) else code


OPERATORS: list[Operator] = [
    changed_on_its_way, arguments_changed, items_lost, state_kept, matched_by_prefix,
    empty_taken_for_missing, exact_class,
]  # fmt: skip
