"""An `Agent` behind a real SDK client, which gets replies that are written out in full."""

import asyncio
import json

from dispatchlab.agent import Agent, Retry
from dispatchlab.shop import FakeClock
from dispatchlab.sim.clients import Clients
from dispatchlab.sim.outgoing import Outgoing
from support.apis import ADAPTERS


class Provider(Clients):
    """A reply is a body, a list of Chat chunks, or an `Outgoing`."""

    def __init__(self, api, *replies, **options):
        super().__init__()
        self.replies, self.requests, self.booked = list(replies), [], []
        self.clock = FakeClock()
        client = (self.async_anthropic if api == "messages" else self.async_openai)(max_retries=0)
        options.setdefault("stream", bool(replies) and isinstance(replies[0], list))
        retry = Retry(sleep=self.clock.async_sleep, jitter=lambda: 0)
        self.agent = Agent(client, {"book": self.book}, ADAPTERS[api], retry=retry, **options)

    def book(self, room: int = 0):
        self.booked.append(room)
        return "Booked."

    def send(self, text="Book a room."):
        return asyncio.run(self.agent.send(text))

    def respond(self, request):
        self.requests.append(json.loads(request.content))
        reply = self.replies.pop(0)
        if isinstance(reply, list):
            text = "".join(f"data: {json.dumps(event)}\n\n" for event in reply)
            reply = Outgoing(200, {"content-type": "text/event-stream"}, text.encode())
        elif isinstance(reply, dict):
            reply = Outgoing(200, {"content-type": "application/json"}, json.dumps(reply).encode())
        return reply.to_httpx(request)
