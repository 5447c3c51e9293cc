"""The pytest session that runs a class of tests against many versions of one function.

Starting pytest takes longer than most suites, so the session is kept for the next check.
"""

import inspect
import itertools
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from dispatchlab.checking.assertions import asserts_explained, learners_functions
from dispatchlab.checking.blame import describe_error
from dispatchlab.checking.capture import captured
from dispatchlab.checking.pytest_async import AsyncSupport
from dispatchlab.checking.pytest_internals import (
    fixture_name,
    forget_instance,
    skip_tracebacks,
    tear_down_fixtures,
    unittest_diffs_skipped,
)
from dispatchlab.starters import is_starter

_SETTINGS = Path(__file__).with_name("session.ini")
_UNUSED_PLUGINS = (
    "cacheprovider", "debugging", "doctest", "faulthandler", "junitxml", "legacypath", "pastebin",
    "setuponly", "setupplan", "stepwise", "terminal", "terminalprogress",
    "threadexception", "unraisableexception", "warnings",
)  # fmt: skip
_current: list[Callable[..., Any]] = []
_idle: list["_Runner"] = []
_serials = itertools.count()


@dataclass
class Results:
    """The record of how a class of tests did on each version of the code.

    Attributes:
        outcomes: By test and then by version number, why the test failed, or None if it passed.
        problem: Why the tests could not be collected or did not finish.
        starters: The tests that still hold the starter's `raise NotImplementedError()`.
        ran: The versions on which the tests have run.
        printed: What the first test that failed on correct code printed.
    """

    outcomes: dict[str, dict[int, str | None]] = field(default_factory=dict)
    problem: str | None = None
    starters: set[str] = field(default_factory=set)
    ran: list[int] = field(default_factory=list)
    printed: str = ""

    @property
    def is_starter(self) -> bool:
        return bool(self.outcomes) and self.starters == set(self.outcomes)

    def failures(self, version: int) -> dict[str, str]:
        """Return the reason for each test that failed on one version."""
        return {test: why for test, row in self.outcomes.items() if (why := row.get(version))}


def run_session(
    tests: type,
    subject: str,
    versions: Sequence[Callable[..., Any]],
    order: Iterable[int],
    results: Results,
    thorough: bool,
) -> None:
    """Run the tests on each version, in the given `order`, and fill in `results`.

    The tests get the version as the fixture named by `subject`. Unless `thorough`, the run of a
    version ends at its first failure.
    """
    runner = _idle.pop() if _idle else _Runner()
    runner.results = results
    items = runner.collect(_module(tests, subject))
    with unittest_diffs_skipped():
        for number in order:
            _current[:] = [versions[number]]
            runner.run(items, number, stop_at_a_failure=not thorough)
            results.ran.append(number)
    # Not reached if the run was stopped, so a session in an unknown state is never used again.
    _idle.append(runner)


def explain(
    tests: type, subject: str, version: Callable[..., Any], number: int, results: Results
) -> None:
    """Run the first test that failed on a version again, and note its values and its output."""
    test = next(iter(results.failures(number)))
    runner = _idle.pop() if _idle else _Runner()
    runner.results = again = Results()
    _current[:] = [version]
    with asserts_explained(tests, _namespaces_of(tests)):
        items = [item for item in runner.collect(_module(tests, subject)) if _label(item) == test]
        with captured() as output:
            runner.run(items, number, stop_at_a_failure=True)
    _idle.append(runner)
    # A test that fails only after another has run keeps the reason that it had.
    if reason := again.failures(number).get(test):
        results.outcomes[test][number], results.printed = reason, output.text


def _stand_in(name: str) -> Callable[..., Any]:
    """Wrap the current version in a function whose name and source are the same for all."""

    def subject(*args: Any, **kwargs: Any) -> Any:
        return _current[0](*args, **kwargs)

    subject.__name__ = subject.__qualname__ = name
    subject.__signature__ = inspect.signature(_current[0])  # type: ignore[attr-defined]
    return subject


def _module(tests: type, subject: str) -> ModuleType:
    """Make a module of the class and the fixtures that stand beside it in the notebook."""

    @pytest.fixture(name=subject, scope="session")
    def version_under_test() -> Callable[..., Any]:
        return _stand_in(subject)

    module = ModuleType("your_tests")
    for notebook in _namespaces_of(tests):
        for variable, value in list(notebook.items()):
            if fixture_name(value) not in (None, subject):
                setattr(module, variable, value)
    vars(module).update(TestYours=tests, version_under_test=version_under_test)
    return module


def _namespaces_of(tests: type) -> list[dict[str, Any]]:
    """Find the notebook in which the tests were written, or each one if there are several."""
    return list({id(f.__globals__): f.__globals__ for f in learners_functions(tests)}.values())


def _label(item: pytest.Item) -> str:
    """Name a test, with the inner class that holds it, since two such classes may share names."""
    classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
    return "::".join([*classes[1:], item.name])


class _Runner:
    """A started pytest session, and the plugin that listens to it."""

    def __init__(self) -> None:
        self.results = Results()
        self._version = 0
        options = ["--noconftest", "--disable-plugin-autoload", "--assert=plain", "--capture=no"]
        options += ["-c", str(_SETTINGS), *(f"-pno:{name}" for name in _UNUSED_PLUGINS)]
        # Unlike pytest.main, this ignores PYTEST_ADDOPTS and leaves the session open.
        config = pytest.Config.fromdictargs({}, [*options, str(_SETTINGS.parent)])
        # The support for unittest reads these options of the debugging plugin, which is off.
        config.option.trace = config.option.usepdb = False
        self._async_support = AsyncSupport()
        config.pluginmanager.register(self)
        config.pluginmanager.register(self._async_support)
        self._session = pytest.Session.from_config(config)
        config.hook.pytest_configure.call_historic(kwargs={"config": config})
        config.hook.pytest_sessionstart(session=self._session)

    def collect(self, module: ModuleType) -> list[pytest.Item]:
        # A name of its own keeps an earlier check's fixtures out of sight.
        path = _SETTINGS.with_name(f"your_tests_{next(_serials)}.py")
        root = pytest.Module.from_parent(self._session, path=path)
        root.obj = module
        return list(self._session.genitems(root))

    def run(self, items: list[pytest.Item], version: int, *, stop_at_a_failure: bool) -> None:
        """Run the whole suite on one version. No fixture outlives the run."""
        self._version = version
        for item, following in zip(items, [*items[1:], None], strict=False):
            forget_instance(item)
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
            if stop_at_a_failure and self.results.outcomes[_label(item)][version]:
                tear_down_fixtures(self._session)
                break
        self._async_support.close_loop()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            lines = report.longreprtext.strip().splitlines()[-4:]
            self.results.problem = "pytest could not collect your tests:\n" + "\n".join(lines)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        skip_tracebacks(item)
        report = yield
        # A unittest case's error is put here only while the report is made.
        error = call.excinfo.value if call.excinfo else None
        row = self.results.outcomes.setdefault(_label(item), {})
        row.setdefault(self._version, None)
        if report.failed and row[self._version] is None:
            row[self._version] = _reason(error)
        if is_starter(error):
            self.results.starters.add(_label(item))
        return report


def _reason(error: BaseException | None) -> str:
    if isinstance(error, pytest.FixtureLookupError):
        return f"an unknown fixture: {error.argname}"
    return describe_error(error) if error else "an unexpected pass"
