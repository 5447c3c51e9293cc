"""The pytest plugin that runs `async` tests and fixtures, which pytest does not do by itself."""

import asyncio
import inspect
from collections.abc import Coroutine, Generator, Iterator
from typing import Any

import pytest


class AsyncSupport:
    """A plugin that runs tests and their fixtures on one event loop, made when first needed."""

    def __init__(self) -> None:
        self._loop: asyncio.Runner | None = None

    def close_loop(self) -> None:
        if self._loop:
            self._loop.close()
            self._loop = None

    def _run(self, pending: Coroutine[Any, Any, Any]) -> Any:
        self._loop = self._loop or asyncio.Runner()
        return self._loop.run(pending)

    @pytest.hookimpl(wrapper=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> Generator[None, object, object]:
        test = pyfuncitem.obj
        if inspect.iscoroutinefunction(test):
            pyfuncitem.obj = lambda **fixtures: self._run(test(**fixtures))
        try:
            return (yield)
        finally:
            pyfuncitem.obj = test

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(
        self, fixturedef: Any, request: pytest.FixtureRequest
    ) -> Generator[None, object, object]:
        fixture = fixturedef.func

        def run_fixture(**others: object) -> Iterator[object]:
            # A method was bound to the instance that pytest collected, and not to the test's.
            needs_binding = inspect.ismethod(fixture) and type(fixture.__self__) is request.cls
            bound = fixture.__func__.__get__(request.instance) if needs_binding else fixture
            made = bound(**others)
            if inspect.isasyncgen(made):
                yield self._run(_next_of(made))
                self._run(_next_of(made))
            else:
                yield self._run(made)

        if inspect.iscoroutinefunction(fixture) or inspect.isasyncgenfunction(fixture):
            fixturedef.func = run_fixture
        try:
            return (yield)
        finally:
            fixturedef.func = fixture


async def _next_of(generator: Any) -> object:
    return await anext(generator, None)
