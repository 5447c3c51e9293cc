"""The pytest session in which a learner's tests run."""

import asyncio
import os

import pytest

from dispatchlab.checking import pytest_session


def passes(tests):
    results = pytest_session.Results()
    pytest_session.run_session(tests, "subject", [lambda: 0, lambda: 1], [0, 1], results, True)
    return {name: [why is None for why in row.values()] for name, row in results.outcomes.items()}


def test_an_async_test_is_awaited_and_gets_its_fixtures():
    class Tests:
        @pytest.mark.parametrize("expected", [0, 1])
        async def test_it(self, subject, expected):
            await asyncio.sleep(0)
            assert subject() == expected

    assert passes(Tests) == {"test_it[0]": [True, False], "test_it[1]": [False, True]}


def test_the_users_own_options_are_ignored_and_left_alone(monkeypatch):
    class Tests:
        def test_it(self, subject):
            assert subject() == 0

    monkeypatch.setenv("PYTEST_ADDOPTS", "--no-such-option")
    monkeypatch.setattr(pytest_session, "_idle", [])
    assert passes(Tests) == {"test_it": [True, False]}
    assert os.environ["PYTEST_ADDOPTS"] == "--no-such-option"
