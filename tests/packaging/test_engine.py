"""What holds for the engine's source as a whole."""

import ast
import importlib.metadata
import re
import sys
import tomllib

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from dispatchlab.lessons.catalogue import installed_lessons
from dispatchlab.lessons.material import ROOT
from support.commands import dispatchlab

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
FILES = {
    path: path.read_text("utf-8")
    for folder in ("src", "autograder/dispatchlab_grader")
    for path in (ROOT / folder).rglob("*")
    if path.is_file() and "__pycache__" not in path.parts
}
MODULES = {path: ast.parse(text) for path, text in FILES.items() if path.suffix == ".py"}


def test_the_engine_names_no_lesson_and_no_exercise():
    lessons = installed_lessons()
    exercises = {name for lesson in lessons.values() for name in lesson.exercise_ids}
    # An exercise such as `run_loop` is named for a function that the libraries define too.
    defined = {
        node.name
        for module in MODULES.values()
        for node in ast.walk(module)
        if isinstance(node, ast.FunctionDef)
    }
    anywhere = re.compile(
        rf"\b({'|'.join([*lessons, *(e for e in exercises - defined if '_' in e)])})\b"
    )
    as_an_id = re.compile(rf"""(?:check|hint|solution|exercise)\(["']({"|".join(exercises)})["']""")
    named = {
        path.name: found
        for path, text in FILES.items()
        if (found := anywhere.findall(text) + as_an_id.findall(text))
    }
    assert len(exercises) >= 79
    assert named == {}


def test_all_that_is_imported_is_declared():
    lines = PROJECT["dependencies"] + [
        line for extra in ("live", "site") for line in PROJECT["optional-dependencies"][extra]
    ]
    declared = {canonicalize_name(Requirement(line).name) for line in lines}
    providers = importlib.metadata.packages_distributions()
    imported = set()
    for node in (node for module in MODULES.values() for node in ast.walk(module)):
        if isinstance(node, ast.Import):
            imported |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            imported.add(node.module.partition(".")[0])
    theirs = imported - sys.stdlib_module_names - {"dispatchlab", "dispatchlab_grader"}
    installed = theirs & providers.keys()
    assert "nbformat" in installed
    assert [
        name for name in installed if declared.isdisjoint(map(canonicalize_name, providers[name]))
    ] == []


def test_the_version_is_the_projects():
    assert dispatchlab("--version") == f"dispatchlab {PROJECT['version']}\n"
