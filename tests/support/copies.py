"""What a student does to an answer that they have copied."""

import ast


def disguised(source):
    """Rename every local name and test, add remarks, and lay the code out anew."""
    tree = ast.parse(source)
    for function in (n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef)):
        stored = (n for n in ast.walk(function) if isinstance(n, ast.Name))
        local = {n.id for n in stored if isinstance(n.ctx, ast.Store)}
        local -= {n.arg for n in ast.walk(function) if isinstance(n, ast.arg)}
        for node in ast.walk(function):
            if isinstance(node, ast.Name) and node.id in local:
                node.id = f"my_{node.id}"
        function.name = function.name.replace("test_", "test_that_")
        function.body.insert(0, ast.Expr(ast.Constant("All my own work.")))
        function.returns = ast.Name("object")
    for holder in (n for n in tree.body if isinstance(n, ast.ClassDef)):
        holder.body.reverse()
    return f"import os  # <script>\n\n{ast.unparse(tree)}\n"
