"""Operators for the slips of any program: a wrong sign, a lost line, a boundary off by one."""

import ast
import copy
import re

from dispatchlab.mutation.mutants import Change, Changes, Operator, Site
from dispatchlab.mutation.reading import name_called

_REPORTS = re.compile(r"print$|(log|logger|logging|warnings|traceback)\.")
_STEPS = {"deepcopy", "copy", "sorted", "reversed", "abs", "strip", "lower", "casefold"}
_BOUNDARIES: dict[type, ast.cmpop] = {
    ast.Lt: ast.LtE(), ast.LtE: ast.Lt(), ast.Gt: ast.GtE(), ast.GtE: ast.Gt(),
}  # fmt: skip
_OPPOSITES: dict[type, ast.cmpop] = {
    ast.Eq: ast.NotEq(), ast.NotEq: ast.Eq(), ast.In: ast.NotIn(), ast.NotIn: ast.In(),
    ast.Is: ast.IsNot(), ast.IsNot: ast.Is(),
}  # fmt: skip
_ARITHMETIC: dict[type, ast.operator] = {
    ast.Add: ast.Sub(), ast.Sub: ast.Add(), ast.Mult: ast.Div(), ast.Div: ast.Mult(),
    ast.FloorDiv: ast.Div(), ast.Pow: ast.Mult(),
}  # fmt: skip


def off_by_one(site: Site) -> Changes:
    match site.node:
        case ast.Compare(ops=operators):
            for position, operator in enumerate(operators):
                if other := _BOUNDARIES.get(type(operator)):
                    changed = copy.deepcopy(site.node)
                    changed.ops[position] = other
                    which = f" {position + 1}" if len(operators) > 1 else ""
                    yield Change(f"boundary{which} moved", ast.unparse(changed))
        case ast.Constant(value=bool()):
            pass
        case ast.Constant(value=int(number)):
            yield Change("one more", str(number + 1))
            if number:
                yield Change("one less", str(number - 1))
        case ast.Call(func=ast.Name("range"), args=[end]) if not isinstance(end, ast.Starred):
            yield Change("one more round", f"range(({ast.unparse(end)}) + 1)")
            yield Change("one round less", f"range(({ast.unparse(end)}) - 1)")


def wrong_condition(site: Site) -> Changes:
    is_a_condition = site.field == "ifs" or (
        site.field == "test" and isinstance(site.parent, ast.If | ast.IfExp)
    )
    if is_a_condition:
        yield Change("always true", "True")
        yield Change("never true", "False")
    if isinstance(site.parent, ast.BoolOp):
        others = [each for each in site.parent.values if each is not site.node]
        without = ast.BoolOp(site.parent.op, others) if len(others) > 1 else others[0]
        yield Change("left out", ast.unparse(without), replaces=site.parent)


def wrong_comparison(site: Site) -> Changes:
    match site.node:
        case ast.Compare(left, [operator], others) if type(operator) in _OPPOSITES:
            yield Change(
                "negated", ast.unparse(ast.Compare(left, [_OPPOSITES[type(operator)]], others))
            )


def wrong_word(site: Site) -> Changes:
    """Misspell a key, or a fixed word that is compared, returned or put in a dict."""
    match site.node:
        case ast.Constant(value=str(word)) if word.isidentifier():
            places = (ast.Dict, ast.Subscript, ast.Compare, ast.Return, ast.IfExp)
            if isinstance(site.parent, places):
                yield Change("misspelt", repr(f"{word}s"))


def wrong_value(site: Site) -> Changes:
    match site.node:
        case ast.Constant(value=bool(truth)):
            yield Change("opposite", str(not truth))
        case ast.BinOp(left, operator, right) if type(operator) in _ARITHMETIC:
            yield Change(
                "other operator", ast.unparse(ast.BinOp(left, _ARITHMETIC[type(operator)], right))
            )
        case ast.Call(func=ast.Name("min" | "max" | "any" | "all" as name)):
            changed = copy.deepcopy(site.node)
            changed.func = ast.Name({"min": "max", "max": "min", "any": "all", "all": "any"}[name])
            yield Change("opposite", ast.unparse(changed))


def lost_statement(site: Site) -> Changes:
    match site.node:
        case ast.Expr(value=ast.Constant()):
            pass
        case ast.Expr(value=ast.Call(func=function)) if _REPORTS.match(ast.unparse(function)):
            pass
        case ast.Expr() | ast.AugAssign() | ast.Raise() | ast.Delete() | ast.Break():
            yield Change("left out", "pass")
        case ast.Assign(targets=[ast.Subscript() | ast.Attribute()]):
            yield Change("left out", "pass")
        case ast.Return(value=ast.expr() as value) if ast.unparse(value) not in ("None", "False"):
            yield Change("not returned", f"return (({ast.unparse(value)}), None)[1]")
        case ast.Continue():
            yield Change("ends the loop", "break")


def lost_step(site: Site) -> Changes:
    """Use a value without copying, sorting or tidying it first."""
    match site.node:
        case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("copy"), name), [value, *_]):
            if name in _STEPS:
                yield Change("step left out", ast.unparse(value))
        case ast.Call(ast.Attribute(value, name), []) if name in _STEPS:
            yield Change("step left out", ast.unparse(value))


def lost_handler(site: Site) -> Changes:
    if isinstance(site.node, ast.ExceptHandler):
        changed = copy.deepcopy(site.node)
        changed.type, changed.name = ast.Tuple([]), None
        changed.body = [ast.Pass()]
        yield Change("not caught", ast.unparse(changed))


def wrong_connection(site: Site) -> Changes:
    match site.node:
        case ast.BinOp(left, ast.Sub() | ast.Div() | ast.FloorDiv() as operator, right):
            if name_called(site.parent) != "abs":
                yield Change("swapped", ast.unparse(ast.BinOp(right, operator, left)))
        case ast.BoolOp(operator, values):
            other = ast.Or() if isinstance(operator, ast.And) else ast.And()
            yield Change("other operator", ast.unparse(ast.BoolOp(other, values)))


OPERATORS: list[Operator] = [
    off_by_one, wrong_condition, wrong_comparison, wrong_word, wrong_value, lost_statement,
    lost_step, lost_handler, wrong_connection,
]  # fmt: skip
