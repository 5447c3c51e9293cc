"""Runs a class of tests against many versions of one function, in a single pytest session."""

import asyncio
import inspect
import os
import tempfile
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from dispatchlab.checking.blame import describe_error, is_starter

_UNUSED_PLUGINS = (
    "cacheprovider", "debugging", "doctest", "faulthandler", "junitxml", "legacypath", "pastebin",
    "setuponly", "setupplan", "stepwise", "subtests", "terminal", "terminalprogress",
    "threadexception", "unraisableexception",
)  # fmt: skip
_FINISHED = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED)
_current: list[Callable[..., Any]] = []


@dataclass
class Results:
    """For each test and version number, why it failed, or None if it passed."""

    outcomes: dict[str, dict[int, str | None]] = field(default_factory=dict)
    problem: str | None = None
    starters: set[str] = field(default_factory=set)

    @property
    def is_starter(self) -> bool:
        return bool(self.outcomes) and self.starters == set(self.outcomes)

    def failures(self, version: int) -> dict[str, str]:
        return {test: why for test, row in self.outcomes.items() if (why := row.get(version))}


def run_session(
    tests: type,
    subject: str,
    versions: Sequence[Callable[..., Any]],
    order: Sequence[int],
    results: Results,
    thorough: bool,
) -> None:
    plugin = _Session(_module(tests, subject), versions, order, results, thorough)
    options = ["--noconftest", "--disable-plugin-autoload", "--assert=plain", "--capture=sys"]
    options += [f"-pno:{name}" for name in _UNUSED_PLUGINS]
    users_options = os.environ.pop("PYTEST_ADDOPTS", None)
    try:
        with tempfile.TemporaryDirectory() as folder:
            settings = Path(folder, "pytest.ini")
            settings.touch()
            code = pytest.main([*options, "-c", str(settings), folder], plugins=[plugin])
    finally:
        if users_options is not None:
            os.environ["PYTEST_ADDOPTS"] = users_options
    if code not in _FINISHED:
        results.problem = results.problem or f"pytest did not finish. Its exit code was {code}."


def _stand_in(name: str) -> Callable[..., Any]:
    """A function whose name and source are the same for every version."""

    def subject(*args: Any, **kwargs: Any) -> Any:
        return _current[0](*args, **kwargs)

    subject.__name__ = subject.__qualname__ = name
    subject.__signature__ = inspect.signature(_current[0])  # type: ignore[attr-defined]
    return subject


def _module(tests: type, subject: str) -> ModuleType:
    """The class, with the fixtures that stand beside it in the notebook."""

    @pytest.fixture(name=subject)
    def version_under_test() -> Callable[..., Any]:
        return _stand_in(subject)

    module = ModuleType("your_tests")
    methods = [inspect.unwrap(member) for _, member in inspect.getmembers(tests, inspect.isroutine)]
    notebooks = {id(m.__globals__): m.__globals__ for m in methods if inspect.isfunction(m)}
    for notebook in notebooks.values():
        fixtures = {k: v for k, v in notebook.items() if type(v) is type(version_under_test)}
        vars(module).update({k: v for k, v in fixtures.items() if v.name != subject})
    vars(module).update(TestYours=tests, version_under_test=version_under_test)
    return module


class _InMemory(pytest.Module):
    def _getobj(self) -> ModuleType:
        module: ModuleType = self.config.stash[_MODULE]
        return module


_MODULE = pytest.StashKey[ModuleType]()


@dataclass(eq=False)
class _Session:
    module: ModuleType
    versions: Sequence[Callable[..., Any]]
    order: Sequence[int]
    results: Results
    thorough: bool
    number: int = 0

    def pytest_collection(self, session: pytest.Session) -> bool:
        session.config.stash[_MODULE] = self.module
        root = _InMemory.from_parent(session, path=session.config.rootpath / "your_tests.py")
        session.items = list(session.genitems(root))
        session.testscollected = len(session.items)
        return True

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            lines = report.longreprtext.strip().splitlines()[-4:]
            self.results.problem = "pytest could not collect your tests:\n" + "\n".join(lines)

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        """Run the whole suite once for each version, so that no fixture outlives its version."""
        for number in self.order:
            _current[:] = [self.versions[number]]
            self.number = number
            items = session.items
            for item, following in zip(items, [*items[1:], None], strict=False):
                # An item keeps its instance of the class, and with it what the last run stored.
                vars(item).pop("_instance", None)
                item._obj = None  # type: ignore[attr-defined]
                item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
                if not self.thorough and self.results.failures(number):
                    session._setupstate.teardown_exact(None)
                    break
        return True

    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool | None:
        if not inspect.iscoroutinefunction(pyfuncitem.obj):
            return None
        names = pyfuncitem._fixtureinfo.argnames
        asyncio.run(pyfuncitem.obj(**{name: pyfuncitem.funcargs[name] for name in names}))
        return True

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        error = call.excinfo.value if call.excinfo else None
        # Rendering a traceback takes longer than most tests, and nobody reads this one.
        vars(item).update(repr_failure=_no_report, _repr_failure_py=_no_report)
        report = yield
        row = self.results.outcomes.setdefault(item.name, {})
        if report.failed:
            row[self.number] = row.get(self.number) or _reason(error)
        row.setdefault(self.number, None)
        if is_starter(error):
            self.results.starters.add(item.name)
        return report


def _no_report(*args: object, **kwargs: object) -> str:
    return ""


def _reason(error: BaseException | None) -> str:
    if isinstance(error, pytest.FixtureLookupError):
        return f"an unknown fixture: {error.argname}"
    return describe_error(error) if error else "an unexpected pass"
