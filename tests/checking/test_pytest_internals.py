"""Each private part of pytest on which we rely, so that an upgrade says which one has moved."""

import pytest

from dispatchlab.checking.pytest_internals import fixture_name
from dispatchlab.checking.pytest_session import Results, run_session


def moved(name):
    return f"pytest {pytest.__version__} has changed {name}. Update checking/pytest_internals.py."


def outcomes(tests, *, thorough=True):
    results = Results()
    run_session(tests, "subject", [lambda: 0, lambda: 1], [0, 1], results, thorough)
    return results.outcomes


def test_a_fixture_is_known_by_its_type_and_has_a_name():
    def shop():
        pass

    shop.name = "shop"
    assert {fixture_name(value) for value in (shop, len, "shop", None)} == {None}, moved(
        "FixtureFunctionDefinition"
    )
    del shop.name
    plain, renamed = pytest.fixture(shop), pytest.fixture(name="store")(shop)
    message = moved("FixtureFunctionDefinition.name")
    assert hasattr(plain, "name"), message
    assert (fixture_name(plain), fixture_name(renamed)) == ("shop", "store"), message


def test_each_version_gets_a_new_instance_of_the_class():
    instances = []

    class Tests:
        def test_it(self):
            instances.append(self)

    outcomes(Tests)
    assert len(set(instances)) == 2, moved("Function._instance")


def test_fixtures_are_finished_when_a_run_stops_early(request):
    events = []

    class Tests:
        @pytest.fixture(scope="module", autouse=True)
        @classmethod
        def shared(cls):
            events.append("set up")
            yield
            events.append("torn down")

        def test_first(self):
            raise AssertionError

        def test_second(self):
            events.append("not stopped")

    message = moved("Session._setupstate.teardown_exact")
    assert hasattr(getattr(request.session, "_setupstate", None), "teardown_exact"), message
    outcomes(Tests, thorough=False)
    assert events == ["set up", "torn down"] * 2, message


def test_no_traceback_is_rendered(monkeypatch):
    class Tests:
        @pytest.fixture
        def broken(self):
            raise KeyError

        def test_call(self):
            raise ValueError

        def test_setup(self, broken):
            pass

    rendered = []
    with monkeypatch.context() as patch:
        patch.setattr(pytest.ExceptionInfo, "getrepr", lambda *a, **k: rendered.append(1) or "")
        found = outcomes(Tests)
    assert found["test_call"][0].startswith("ValueError")
    assert found["test_setup"][0].startswith("KeyError")
    assert not rendered, moved("Node._repr_failure_py")
