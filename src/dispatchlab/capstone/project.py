"""The fixed text of an exported project."""

PACKAGE = "northstar_bot"

PYPROJECT = """\
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "northstar-bot"
version = "0.1.0"
description = "The support bot of Northstar Shoes"
readme = "README.md"
requires-python = ">=3.11"
dependencies = {dependencies}

[project.optional-dependencies]
test = {test_dependencies}

[tool.hatch.build.targets.wheel]
packages = ["src/northstar_bot"]

[tool.pytest.ini_options]
testpaths = ["tests"]
pythonpath = ["src"]
"""

INIT = "from northstar_bot.bot import {imported}\n\n__all__ = {listed}\n"

README_OPENING = """\
# Northstar bot

A tool-calling support bot and its tests, exported from Dispatch Lab. The tests need no key and no
network: a simulator plays the model behind the real `openai` client.

```sh
python3 -m venv .venv
. .venv/bin/activate        # on Windows: .venv\\Scripts\\activate
pip install -e ".[test]"
pytest
```

"""

UNGUARDED = """\
Do not give {bot} real payments or orders. It asks for no approval, and a charge that is
tried again in the customer's next message is made twice. The capstone's SafeBot fixes both."""

README = f"""{README_OPENING}\
To run it on Northstar Shoes' pretend shop:

```python
from northstar_bot import {{bot}}
from northstar_bot.dispatchlab.shop import Shop
from northstar_bot.dispatchlab.sim import Simulator, call

script = [call("look_up_order", dict(order_id="1042")), "It arrives on Friday."]
messages = [dict(role="user", content="Where is order 1042?")]
print({{bot}}(Simulator(script).openai(), messages, Shop().tools, "message-1"))
```

For a real model, pass `openai.OpenAI()` as the client, and change the model's name in `bot.py`.

{UNGUARDED}

| Path | Holds |
|---|---|
| `src/northstar_bot/bot.py` | The bot and its helpers |
| `tests/test_bot.py` | The tests, which get the bot through the pytest fixture `bot` |
| `src/northstar_bot/dispatchlab/` | A copy of Dispatch Lab's agent, simulator, shop and evals |

That copy is under the MIT licence: keep its `LICENSE` file with it.
"""

ASYNC_TEST_HOOK = '''\
def pytest_pyfunc_call(pyfuncitem):
    """Run `async def` tests with no plugin."""
    if not inspect.iscoroutinefunction(pyfuncitem.obj):
        return None
    names = inspect.signature(pyfuncitem.obj).parameters
    asyncio.run(pyfuncitem.obj(**{{name: pyfuncitem.funcargs[name] for name in names}}))
    return True
'''

CONFTEST = f"""\
import asyncio
import inspect

import pytest

from northstar_bot import {{bot}} as bot_under_test


@pytest.fixture
def bot():
    return bot_under_test


{ASYNC_TEST_HOOK}"""

GATE_TEST = """\
def test_nothing_blocks_the_release(bot):
    from northstar_bot.dispatchlab.evals import BOTS, load_cases

    _, blockers = {gate}(bot, BOTS["careful"].decide, load_cases())
    assert blockers == []"""

GITIGNORE = ".venv/\n__pycache__/\n.pytest_cache/\n"
