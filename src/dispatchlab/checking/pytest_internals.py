"""The private parts of pytest and unittest on which the check of a learner's tests relies.

Each is here because there is no public way to do the same, or only a slower one.
"""

import ast
from contextlib import AbstractContextManager
from types import SimpleNamespace
from typing import Any
from unittest import mock

import pytest
from _pytest.assertion.rewrite import rewrite_asserts

# pytest does not export the class of what `@pytest.fixture` returns.
_FIXTURE_DEFINITION: Any = type(pytest.fixture(lambda: None))


def fixture_name(value: object) -> str | None:
    """Return the name by which tests ask for a fixture, or None if the value is not a fixture."""
    if type(value) is not _FIXTURE_DEFINITION:
        return None
    definition: Any = value
    return str(definition.name)


def forget_instance(item: pytest.Item) -> None:
    """Make a test's next run use a new instance of its class, with nothing stored on it.

    The public way is to collect the tests again for each run, which is slower.
    """
    vars(item).pop("_instance", None)
    # The test's method is bound to that instance. pytest looks it up again when it is None.
    item.obj = None  # type: ignore[attr-defined]
    # A unittest case's teardown deletes the new instance, even if its setup never got to make it.
    item.instance  # type: ignore[attr-defined]  # noqa: B018


def add_explanations(module: ast.Module, source: str) -> None:
    """Rewrite each `assert` so that its failure shows the values in it.

    The public way works only on files that pytest imports, and a notebook's cell is none.
    """
    rewrite_asserts(module, source.encode())


def tear_down_fixtures(session: pytest.Session) -> None:
    """Finish every fixture that is still set up, as pytest does after the last test."""
    session._setupstate.teardown_exact(None)


def skip_tracebacks(item: pytest.Item) -> None:
    """Keep pytest from rendering a test's failures, which takes longer than most tests do."""
    vars(item)["_repr_failure_py"] = _no_traceback


def unittest_diffs_skipped() -> AbstractContextManager[object]:
    """Keep a failed `assertEqual` from making its diff, which takes minutes for long lists."""
    return mock.patch("unittest.case.difflib", SimpleNamespace(ndiff=lambda *lines: []))


def _no_traceback(*args: object, **kwargs: object) -> str:
    return ""
