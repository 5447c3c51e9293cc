"""Operators that weaken a class of tests. A survivor shows a promise with no seeded bug."""

import ast
import copy

from dispatchlab.mutation.mutants import Change, Changes, Operator, Site, calling


def lost_test(site: Site) -> Changes:
    is_a_function = isinstance(site.node, ast.FunctionDef | ast.AsyncFunctionDef)
    if is_a_function and getattr(site.node, "name", "").startswith("test"):
        yield Change("test left out", "pass")


def lost_assertion(site: Site) -> Changes:
    """Keep what an assertion runs, and drop what it demands."""
    match site.node:
        case ast.Assert(test=test):
            yield Change("not asserted", f"({ast.unparse(test)})")
        case ast.Expr(ast.Call(ast.Attribute(attr=name), arguments)) if name.startswith("assert"):
            yield Change("not asserted", ast.unparse(ast.List(arguments)))
        case ast.Call(ast.Attribute(attr="raises" | "assertRaises")):
            if isinstance(site.parent, ast.withitem) and site.parent.optional_vars is None:
                yield Change("need not raise", "__import__('contextlib').suppress(Exception)")


def one_direction(site: Site) -> Changes:
    """Test a count from one side only."""
    match site.node:
        case ast.Compare(ast.Call(ast.Name("len")), [ast.Eq()], [other]):
            is_zero = isinstance(other, ast.Constant) and other.value == 0
            if isinstance(site.parent, ast.Assert) and not is_zero:
                for mistake, operator in (("at most", ast.LtE()), ("at least", ast.GtE())):
                    changed = copy.deepcopy(site.node)
                    changed.ops = [operator]
                    yield Change(mistake, ast.unparse(changed))


def first_case_only(site: Site) -> Changes:
    """Try only the first row of a parametrized test, or the first round of a loop that asserts."""
    match site.parent:
        case ast.Call(ast.Attribute(attr="parametrize"), [_, rows, *_]) if rows is site.node:
            yield Change("first only", calling("first_only", rows))
        case ast.For(iter=rows, body=body) if rows is site.node:
            if any(word in ast.unparse(line) for line in body for word in ("assert", "raises")):
                yield Change("first only", calling("first_only", rows))


OPERATORS: list[Operator] = [lost_test, lost_assertion, one_direction, first_case_only]
