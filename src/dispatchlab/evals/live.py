"""Bots from outside the course: a model at a URL, or the user's own function."""

import importlib
import runpy
import sys
from pathlib import Path
from urllib.parse import urlsplit

from dispatchlab.agent import TruncatedReply, TurnLimitReached, run_loop
from dispatchlab.agent.registry import Tools
from dispatchlab.errors import InputError
from dispatchlab.evals.bots import BOTS
from dispatchlab.evals.trials import Bot, ProviderError
from dispatchlab.transcript import JsonObject

__all__ = ["model_bot"]

REQUEST_SECONDS = 120


def model_bot(url: str, model: str, api_key: str = "") -> Bot:
    """Make a bot that runs the finished loop on a model behind an OpenAI-compatible base URL."""
    import openai

    if urlsplit(url).scheme not in ("http", "https") or not urlsplit(url).hostname:
        raise InputError("The URL should look like http://127.0.0.1:8080/v1.")
    client = openai.OpenAI(base_url=url, api_key=api_key or "none", timeout=REQUEST_SECONDS)

    def bot(messages: list[JsonObject], tools: Tools) -> str:
        try:
            return run_loop(client, messages, tools, model=model)
        except (TurnLimitReached, TruncatedReply):
            raise
        except Exception as error:
            # Some providers quote the key in their error, and the error is saved.
            text = f"{type(error).__name__}: {error}"
            raise ProviderError(text.replace(api_key, "[REDACTED]") if api_key else text) from None

    return bot


def find_bot(name: str) -> Bot:
    """Load a bot from a simulated bot's name, `module:function` or `file.py:function`."""
    if name in BOTS:
        return BOTS[name]
    where, _, function = name.rpartition(":")
    if not where:
        raise InputError(f"A bot is one of {', '.join(BOTS)}, or file.py:function, not {name!r}.")
    is_file = where.endswith(".py")
    sys.path.insert(0, str(Path(where).parent.resolve() if is_file else Path.cwd()))
    try:
        members = runpy.run_path(where) if is_file else vars(importlib.import_module(where))
    except Exception as error:
        raise InputError(f"Cannot load {where}: {type(error).__name__}: {error}") from error
    if not callable(members.get(function)):
        raise InputError(f"{where} has no function named {function!r}.")
    bot: Bot = members[function]
    return bot
