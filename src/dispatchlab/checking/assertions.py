"""Makes the `assert`s of a learner's tests show their values, as they do in a file under pytest.

A notebook's functions are already compiled, so their cell is compiled again from its text.
"""

import ast
import contextlib
import functools
import inspect
import linecache
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType
from typing import Any

from dispatchlab.checking.blame import is_learners
from dispatchlab.checking.cpython_internals import code_of, set_code
from dispatchlab.checking.pytest_internals import add_explanations


def learners_functions(tests: type) -> Iterator[FunctionType]:
    """Find the learner's methods in a class, in its bases, and in the classes inside it."""
    members = (member for base in tests.__mro__ for member in vars(base).values())
    return _functions_among(members, {tests})


def _functions_among(values: Iterable[object], seen: set[type]) -> Iterator[FunctionType]:
    for value in list(values):
        if isinstance(value, type):
            if value not in seen and value.__module__ in {each.__module__ for each in seen}:
                seen.add(value)
                yield from _functions_among(vars(value).values(), seen)
        # A mock makes up any attribute that it is asked for, so only what it holds is read.
        elif (wrapped := inspect.getattr_static(value, "__wrapped__", None)) is not None:
            is_a_method = isinstance(value, staticmethod | classmethod)
            yield from _functions_among([value.__func__ if is_a_method else wrapped], seen)  # type: ignore[attr-defined]
        elif isinstance(value, FunctionType) and is_learners(code_of(value)):
            yield value


@contextlib.contextmanager
def asserts_explained(tests: type, namespaces: Iterable[dict[str, Any]]) -> Iterator[None]:
    """Rewrite the asserts of the tests and of the helpers beside them, while the block runs."""
    beside = (value for namespace in namespaces for value in namespace.values())
    functions = {*learners_functions(tests), *_functions_among(beside, {tests})}
    compiled = functools.cache(_compiled_again)
    with contextlib.ExitStack() as undo:
        for function in functions:
            code = code_of(function)
            codes, needed_names = compiled(code.co_filename)
            if rewritten := codes.get(_place_of(code)):
                function.__globals__.update(needed_names)
                for name in needed_names:
                    undo.callback(function.__globals__.pop, name, None)
                undo.callback(set_code, function, code)
                set_code(function, rewritten)
        yield


def _compiled_again(cell: str) -> tuple[dict[object, CodeType], dict[str, Any]]:
    """Give each function of a cell with its asserts rewritten, and the names that those need."""
    source = "".join(linecache.getlines(cell))
    try:
        module = ast.parse(source)
        own_statements = list(module.body)
        add_explanations(module, source)
        code = compile(module, cell, "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    except SyntaxError:
        return {}, {}
    imports = [s for s in module.body if isinstance(s, ast.Import) and s not in own_statements]
    needed_names: dict[str, Any] = {}
    exec(compile(ast.Module([*imports], []), cell, "exec"), {}, needed_names)
    return {_place_of(inner): inner for inner in _codes_in(code)}, needed_names


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType) and constant.co_name != "<lambda>":
            yield constant
            yield from _codes_in(constant)


def _place_of(code: CodeType) -> object:
    return code.co_qualname, code.co_firstlineno, code.co_freevars
