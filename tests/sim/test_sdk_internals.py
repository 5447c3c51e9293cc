"""The private name of each SDK on which we rely, so that an upgrade says when it has moved."""

import asyncio
import importlib
import inspect

import pytest

from dispatchlab.sim import Simulator, fault
from support.wire import USER

WAIT = 0.25


def ask(client, sdk):
    endpoint = client.chat.completions if sdk == "openai" else client.messages
    reply = endpoint.create(model="m", max_tokens=9, messages=[USER])
    if inspect.iscoroutine(reply):
        asyncio.run(reply)


@pytest.mark.parametrize("sdk", ["openai", "anthropic"])
@pytest.mark.parametrize("prefix", ["", "async_"], ids=["plain", "async"])
def test_a_client_and_its_copy_note_each_wait_and_skip_it(sdk, prefix, monkeypatch):
    slept = []

    async def async_sleep(seconds):
        slept.append(seconds)

    monkeypatch.setattr("time.sleep", slept.append)
    monkeypatch.setattr("anyio.sleep", async_sleep)
    simulator = Simulator([fault("rate_limit", retry_after=WAIT), "Done."] * 2)
    client = getattr(simulator, prefix + sdk)()
    ask(client, sdk)
    ask(client.with_options(timeout=5), sdk)
    version = importlib.import_module(sdk).__version__
    message = f"{sdk} {version} has changed _calculate_retry_timeout. Update sim/sdk_internals.py."
    assert simulator.waits == pytest.approx([WAIT, WAIT], abs=0.05), message
    assert sum(slept) == 0, message


def test_two_simulators_keep_their_waits_apart():
    limited, other = Simulator([fault("rate_limit"), "Done."]), Simulator()
    client = limited.openai()
    other.openai()
    ask(client, "openai")
    assert (len(limited.waits), other.waits) == (1, [])
