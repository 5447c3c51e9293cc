"""The one definition of a starter: code that still stops at `raise NotImplementedError()`."""

import ast

STARTER_LINE = "raise NotImplementedError()"


def is_starter(evidence: ast.AST | BaseException | None) -> bool:
    """Say whether an answer is still a starter, from its code or from the error that it raised.

    The line does not count when it stands under a condition, or was left below a `return`.
    """
    match evidence:
        case BaseExceptionGroup():
            return any(map(is_starter, evidence.exceptions))
        case BaseException():
            return isinstance(evidence, NotImplementedError)
        case ast.Raise():
            return ast.unparse(evidence) == STARTER_LINE
        case ast.Module() | ast.ClassDef() | ast.FunctionDef() | ast.AsyncFunctionDef():
            for position, statement in enumerate(evidence.body):
                if is_starter(statement):
                    return not any(map(_returns, evidence.body[:position]))
    return False


def _returns(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return False
    return any(isinstance(node, ast.Return) for node in ast.walk(statement))
