import ast
import asyncio
import inspect
import json
import shutil
import subprocess
from pathlib import Path

import httpx2
import openai
import pytest

from dispatchlab.agent import Agent
from dispatchlab.sim import Simulator, fault, server
from support.commands import COMMAND, dispatchlab
from support.servers import free_port, running
from support.wire import CHAT, USER, request

WORKFLOW = {
    "name": "status",
    "workflow": {
        "run": {
            "toolCalls": [{"id": "c", "name": "look_up_order", "arguments": {"order_id": "1042"}}]
        },
        "response": {"content": "It is {{tool.result}}."},
    },
}


@pytest.fixture
def url(tmp_path):
    (tmp_path / "f.json").write_text(json.dumps(WORKFLOW))
    address = f"http://127.0.0.1:{(port := free_port())}"
    with running(
        [*COMMAND, "serve", tmp_path / "f.json", "--port", str(port)], f"{address}/journal"
    ):
        yield address


def test_fifty_clients_each_get_their_own_replies(url):
    async def everyone():
        client = openai.AsyncOpenAI(base_url=f"{url}/v1", api_key="none", max_retries=0)
        agents = [
            Agent(client, {"look_up_order": lambda order_id, n=n: f"mine-{n}"}, stream=n % 2 == 0)
            for n in range(50)
        ]
        async with client:
            return await asyncio.gather(*(agent.send("Hi") for agent in agents))

    assert [outcome.text for outcome in asyncio.run(everyone())] == [
        f"It is mine-{n}." for n in range(50)
    ]
    entries = [(e["fixture"], e["phase"], e["status"]) for e in httpx2.get(f"{url}/journal").json()]
    assert sorted(entries) == [("status", 1, 200)] * 50 + [("status", 2, 200)] * 50


def test_bad_requests_and_a_taken_port(url, tmp_path):
    assert httpx2.post(url + CHAT, content=b"{").status_code == 400
    assert httpx2.post(f"{url}/v2/other", json={}).status_code == 404
    assert httpx2.get(f"{url}/journal", headers={"host": "rebound.test"}).status_code == 400
    port = url.rpartition(":")[2]
    assert f"port {port}" in dispatchlab("serve", tmp_path / "f.json", "--port", port, status=2)


def test_the_server_does_not_import_the_simulator():
    nodes = ast.walk(ast.parse(inspect.getsource(server)))
    imports = [ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    assert [line for line in imports if "simulator" in line.lower()] == []


def test_a_timeout_holds_the_request():
    with Simulator([fault("timeout")]).serve() as address, pytest.raises(httpx2.ReadTimeout):
        httpx2.post(address + CHAT, json=request(CHAT, [USER]), timeout=0.2)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("npm"), reason="needs Node.js")
def test_the_npm_client_finishes_a_tool_loop(url, tmp_path):
    project = shutil.copytree(Path(__file__).with_name("node"), tmp_path / "node")
    subprocess.run(
        [shutil.which("npm"), "install", "--no-audit", "--no-fund"], cwd=project, check=True
    )
    said = subprocess.check_output(["node", "loop.js", f"{url}/v1"], cwd=project, text=True)
    assert said.splitlines() == ["It is 1042 shipped."] * 2
