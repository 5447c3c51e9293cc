"""The pytest fixtures for any project that installs Dispatch Lab.

Nothing that is slow to import loads until a fixture is used.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from dispatchlab.sim import Simulator


@pytest.fixture
def simulator() -> "Simulator":
    """A fresh simulator. Give it replies with `use_script` or `use_fixtures`."""
    from dispatchlab.sim import Simulator

    return Simulator()


@pytest.fixture
def simulated_openai(simulator: "Simulator") -> Any:
    """A real `openai.OpenAI` client that talks to `simulator` in process."""
    return simulator.openai()


@pytest.fixture
def simulated_anthropic(simulator: "Simulator") -> Any:
    """A real `anthropic.Anthropic` client that talks to `simulator` in process."""
    return simulator.anthropic()


@pytest.fixture
def simulator_url(simulator: "Simulator") -> Iterator[str]:
    """The URL at which `simulator` answers on loopback. OpenAI clients add `/v1`."""
    with simulator.serve() as url:
        yield url
