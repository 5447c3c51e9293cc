"""An answer's syntax tree, whose nodes know their parents."""

import ast
from collections.abc import Iterator

# The name under which a mutant finds the module of mistakes.
MISTAKES = "_mistakes"

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_VALUES = (
    ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.Await, ast.BinOp, ast.BoolOp, ast.IfExp,
    ast.ListComp, ast.DictComp,
)  # fmt: skip
_LAYOUT_OF_JSON = ("indent", "separators", "ensure_ascii")
_NOT_RUN = ("annotation", "returns", "type_params", "pattern")


class Tree:
    """A parsed answer. A node's position in `nodes` is the same each time that it is parsed."""

    def __init__(self, source: str) -> None:
        self.module = ast.parse(source)
        self.nodes: list[ast.AST] = list(ast.walk(self.module))
        self._places: dict[ast.AST, tuple[ast.AST, str]] = {}
        for parent in self.nodes:
            for field, value in ast.iter_fields(parent):
                for child in value if isinstance(value, list) else [value]:
                    if isinstance(child, ast.AST):
                        self._places[child] = parent, field

    def parent(self, node: ast.AST) -> ast.AST:
        return self._places[node][0]

    def field(self, node: ast.AST) -> str:
        """Name the part of its parent that a node is, such as `iter` or `args`."""
        return self._places[node][1]

    def outwards(self, node: ast.AST) -> Iterator[ast.AST]:
        """Give a node and each that holds it, up to the statement at the top of the cell."""
        while node in self._places:
            yield node
            node = self.parent(node)

    def function_of(self, node: ast.AST) -> ast.AST | None:
        """Give the innermost function that holds a node."""
        return next((each for each in self.outwards(node) if isinstance(each, _FUNCTIONS)), None)

    def has_inputs(self, node: ast.AST) -> bool:
        """Say whether a node is in a function that is given something to work on."""
        holders = map(self.parent, self.outwards(node))
        return any(isinstance(each, _FUNCTIONS) and ast.unparse(each.args) for each in holders)

    def is_behaviour(self, node: ast.AST) -> bool:
        """Say whether a node bears on what the code does, unlike an annotation or a message."""
        for each in self.outwards(node):
            parent, field = self._places[each]
            is_a_message = isinstance(parent, ast.Raise | ast.JoinedStr) or field == "msg"
            is_layout = isinstance(parent, ast.keyword) and parent.arg in _LAYOUT_OF_JSON
            if field in _NOT_RUN or is_a_message or is_layout:
                return False
        return True

    def is_a_value(self, node: ast.expr) -> bool:
        """Say whether an expression is data that a function reads or works out."""
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        is_data = isinstance(node, _VALUES) and self.field(node) not in ("func", "decorator_list")
        return is_read and is_data and self.has_inputs(node) and self.is_behaviour(node)

    def replace(self, node: ast.AST, new: ast.AST) -> None:
        parent, field = self._places[node]
        holder = getattr(parent, field)
        if isinstance(holder, list):
            holder[holder.index(node)] = new
        else:
            setattr(parent, field, new)
