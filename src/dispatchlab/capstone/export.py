"""Writes a learner's bot and tests as a project that runs outside the course."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from dispatchlab.capstone import project, safe_project
from dispatchlab.capstone.cells import Module, Notebook, functions_of
from dispatchlab.capstone.project import PACKAGE
from dispatchlab.capstone.writing import why_not_written, write_new_folder
from dispatchlab.starters import STARTER_LINE, is_starter

_LIBRARY = Path(__file__).parents[1]
_COPIED = (
    "agent",
    "evals",
    "shop",
    "sim",
    "documents",
    "errors",
    "interrupting",
    "wording",
    "transcript",
)
_NEEDED = ("docstring-parser", "httpx2", "openai", "pydantic")
_NEEDED_BY_TESTS = (
    "google-re2", "pytest", "python-jsonpath", "ruamel.yaml", "starlette", "uvicorn",
)  # fmt: skip


@dataclass(frozen=True)
class _Wiring:
    """The parts of a project that depend on which kind of bot it holds.

    Attributes:
        answers: The notebook's names for the code that goes into the package.
        public: The names that the package offers.
        glue: Definitions to add after the learner's own.
        files: The README, and the test files that are not the learner's, by path.
        warnings: What the learner must know before they use this bot.
    """

    answers: list[str]
    public: list[str]
    glue: list[str]
    files: dict[str, str]
    warnings: list[str]


def export_project(
    folder: str | os.PathLike[str],
    bot: Callable[..., object],
    tests: Sequence[type],
    *,
    gate: Callable[..., object] | None = None,
    bot_with_approval: type | None = None,
    tools_for_account: Callable[..., object] | None = None,
) -> None:
    """Write `bot`, the classes in `tests` and all that they use to a new folder, and say so.

    With a `gate`, the project also tests that nothing blocks a release. Unfinished tests are left
    out. With no finished bot, no finished test or a folder that exists, nothing is written.

    If `bot_with_approval` and `tools_for_account` are both finished, they are written in place of
    `bot`, with tests of their guards. `tests` and `gate` then run against `bot_with_approval`.
    """
    guards = [answer for answer in (bot_with_approval, tools_for_account) if answer is not None]
    print("\n".join(_export(Path(folder), bot, guards, tests, gate)))


def _export(
    folder: Path, bot: object, guards: Sequence[object], tests: Sequence[type], gate: object
) -> list[str]:
    if not (functions := functions_of(bot)):
        return ["Nothing was written: pass the function that is your bot, without calling it."]
    notebook = Notebook(functions[0])
    notes: list[str] = []
    wiring = _wiring(notebook, bot, guards, notes)
    suites = list(_finished(notebook, tests, notes))
    gates = list(_finished(notebook, [gate] if gate else [], notes))
    if wiring is None or not suites:
        return ["Nothing was written: a project needs your bot and at least one test.", *notes]

    code = Module(notebook)
    for name in wiring.answers:
        code.include(name)
    checks = Module(notebook, base=code)
    for name in [*notebook.fixtures(supplied=["bot"]), *suites, *gates]:
        checks.include(name)
    imported = {*code.imports(), *checks.imports()}
    lost = code.missing | checks.missing | set(filter(_is_course_only, imported))
    notes += [f"  Your code uses {name}, which could not be carried over." for name in sorted(lost)]
    try:
        write_new_folder(folder, _files(code, checks, wiring, suites, gates))
    except OSError as error:
        return [why_not_written(folder, error)]
    return [
        f"Wrote {folder}, with {', '.join([*wiring.answers, *suites, *gates])}.",
        *(["Still missing from it:", *notes] if notes else []),
        *wiring.warnings,
        "Its README.md says how to install it and run the tests.",
    ]


def _wiring(
    notebook: Notebook, bot: object, guards: Sequence[object], notes: list[str]
) -> _Wiring | None:
    """Choose the safe bot if both of its parts are finished, or else the repaired bot if it is."""
    match list(_finished(notebook, guards, notes)):
        case [bot_with_approval, tools_for_account]:
            names = {"bot_with_approval": bot_with_approval, "tools_for_account": tools_for_account}
            return _Wiring(
                answers=[bot_with_approval, tools_for_account],
                public=[bot_with_approval, tools_for_account, "start_chat"],
                glue=[safe_project.START_CHAT.format(**names)],
                files={
                    "README.md": safe_project.README.format(**names),
                    "tests/conftest.py": safe_project.CONFTEST.format(**names),
                    "tests/test_safety.py": safe_project.SAFETY_TESTS,
                },
                warnings=[],
            )
    if len(guards) == 1:
        notes.append("  The safe bot needs both bot_with_approval= and tools_for_account=.")
    name = next(_finished(notebook, [bot], notes), None)
    if name is None:
        return None
    return _Wiring(
        answers=[name],
        public=[name],
        glue=[],
        files={
            "README.md": project.README.format(bot=name),
            "tests/conftest.py": project.CONFTEST.format(bot=name),
        },
        warnings=[project.UNGUARDED.format(bot=name)],
    )


def _finished(notebook: Notebook, answers: Iterable[object], notes: list[str]) -> Iterator[str]:
    """The name of each answer that can be exported. The others get a line in `notes`."""
    for answer in answers:
        name = notebook.name_of(answer)
        statement = notebook.definition(name) if name else None
        if name is None or statement is None:
            label = getattr(answer, "__name__", type(answer).__name__)
            notes.append(f"  {label} is not defined in any cell. Run its cell again.")
        elif is_starter(statement.node):
            notes.append(f"  {name} still holds its `{STARTER_LINE}`.")
        else:
            yield name


def _files(
    code: Module, checks: Module, wiring: _Wiring, suites: list[str], gates: list[str]
) -> dict[str, str]:
    endings = [f"Test{name} = {name}" for name in suites if not name.startswith("Test")]
    endings += [project.GATE_TEST.format(gate=gate) for gate in gates]
    needed = {*_NEEDED, *_distributions(code)}
    package, library = f"src/{PACKAGE}", f"src/{PACKAGE}/dispatchlab"
    files = {
        ".gitignore": project.GITIGNORE,
        **wiring.files,
        "pyproject.toml": project.PYPROJECT.format(
            dependencies=_requirements(needed),
            test_dependencies=_requirements({*_NEEDED_BY_TESTS, *_distributions(checks)} - needed),
        ),
        f"{package}/__init__.py": project.INIT.format(
            imported=", ".join(wiring.public), listed=json.dumps(wiring.public)
        ),
        f"{package}/bot.py": _source(code, wiring.glue),
        "tests/test_bot.py": _source(checks, endings),
        f"{library}/__init__.py": '"""A copy of part of Dispatch Lab. See LICENSE."""\n',
        f"{library}/LICENSE": licence(),
    }
    for path in sorted(_LIBRARY.rglob("*")):
        inside = path.relative_to(_LIBRARY)
        if inside.parts[0].removesuffix(".py") in _COPIED and path.suffix in (".py", ".yaml"):
            files[f"{library}/{inside.as_posix()}"] = _relocated(path.read_text(encoding="utf-8"))
    return files


def _source(module: Module, endings: Sequence[str]) -> str:
    return _relocated(module.source(f"{PACKAGE}.bot", (), endings).strip()) + "\n"


def _relocated(source: str) -> str:
    """Point imports at the copy, which is nested so that it can never replace the course."""
    source = re.sub(
        r"(?m)^( *)import dispatchlab[\w.]*$",
        rf"\g<0>\n\1from {PACKAGE} import dispatchlab",
        source,
    )
    return re.sub(r"(?m)^( *(?:from|import) )(?=dispatchlab\b)", rf"\1{PACKAGE}.", source)


def _is_course_only(dotted: str) -> bool:
    """Whether it is a part of the course, or a file beside the notebook, that is not copied."""
    top, *rest = dotted.split(".")
    if top == "dispatchlab":
        return bool(rest) and rest[0] not in _COPIED
    return _is_foreign(top) and top not in metadata.packages_distributions()


def _is_foreign(top: str) -> bool:
    return top not in {*sys.stdlib_module_names, *_NEEDED, *_NEEDED_BY_TESTS, "dispatchlab"}


def _distributions(module: Module) -> set[str]:
    tops = {dotted.partition(".")[0] for dotted in module.imports()}
    foreign = list(filter(_is_foreign, tops))
    providers = metadata.packages_distributions() if foreign else {}
    return (tops & set(_NEEDED_BY_TESTS)) | {d for top in foreign for d in providers.get(top, ())}


def _requirements(names: set[str]) -> str:
    """At least the versions on which the learner's checks ran."""
    return json.dumps(list(map(_requirement, sorted(names))), indent=4)


def _requirement(name: str) -> str:
    try:
        return f"{name}>={metadata.version(name)}"
    except metadata.PackageNotFoundError:
        # A browser's kernel does without some, and has no version to name.
        return name


def licence() -> str:
    """Give the text of Dispatch Lab's licence, which goes wherever its code is copied."""
    installed = metadata.distribution("dispatchlab").read_text("licenses/LICENSE")
    return installed or (_LIBRARY.parents[1] / "LICENSE").read_text(encoding="utf-8")
