import asyncio

import pytest

from dispatchlab.agent import Agent, ChatAdapter, MessagesAdapter, ResponsesAdapter, Retry
from dispatchlab.shop import FakeClock

ADAPTERS = {"chat": ChatAdapter(), "responses": ResponsesAdapter(), "messages": MessagesAdapter()}
each_api = pytest.mark.parametrize("api", ADAPTERS)
streamed_or_not = pytest.mark.parametrize("stream", [False, True])


def agent_on(simulator, api, tools, **options):
    connect = simulator.async_anthropic if api == "messages" else simulator.async_openai
    client = connect(max_retries=0, _strict_response_validation=True)
    options.setdefault("retry", Retry(sleep=FakeClock().async_sleep))
    return Agent(client, tools, ADAPTERS[api], **options)


def say(agent, text="Where is order 1042?"):
    return asyncio.run(agent.send(text))
