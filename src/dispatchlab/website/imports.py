"""Finds the packages that a site's lessons import and its kernel does not have."""

import ast
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from dispatchlab.lessons.cells import is_code, source_of
from dispatchlab.lessons.names import parse_cell
from dispatchlab.website.contents import Contents
from dispatchlab.website.runtime import FOLDER


def missing_packages(contents: Contents, site: Path) -> dict[str, list[str]]:
    """Give, by the folder of each lesson that has any, the modules that it cannot import."""
    available = {*sys.stdlib_module_names, "re2"}
    for wheel in (site / FOLDER).glob("*.whl"):
        with zipfile.ZipFile(wheel) as packed:
            available |= {PurePosixPath(PurePosixPath(n).parts[0]).stem for n in packed.namelist()}
    wanted: dict[str, set[str]] = {}
    for path, code in _code_in(contents):
        wanted.setdefault(PurePosixPath(path).parts[0], set()).update(_needed_by(code))
    for own in map(PurePosixPath, [*contents.files, *contents.installed]):
        wanted.get(own.parts[0], set()).difference_update({own.stem, *own.parts})
    return {lesson: sorted(lack) for lesson, names in wanted.items() if (lack := names - available)}


def _code_in(contents: Contents) -> Iterator[tuple[str, str]]:
    for path in contents.lessons():
        cells = filter(is_code, contents.notebook(path)["cells"])
        yield from ((path, source_of(cell)) for cell in cells)
    for path, content in (contents.files | contents.installed).items():
        if path.endswith(".py"):
            yield path, content.decode("utf-8-sig", errors="replace")


def _needed_by(code: str) -> Iterator[str]:
    """Name the modules that some code imports, less those that it only tries to."""
    waiting: list[ast.AST] = [tree] if (tree := parse_cell(code)) else []
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]
        elif not isinstance(node, ast.Try):
            waiting += ast.iter_child_nodes(node)
