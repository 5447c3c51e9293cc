"""The one private name of the `openai` and `anthropic` SDKs on which the simulator relies.

Neither SDK has an option that skips the wait before a retry. OpenAI's `on_retry` only reports it.
"""

from typing import Any


def without_sleep(client_class: Any, waits: list[float]) -> Any:
    """Make a subclass of an SDK's client that adds each retry's wait to `waits` and goes on.

    The copies that `with_options` makes are of the same subclass, so they share the list.
    """

    def note_the_wait(client: Any, *args: Any, **kwargs: Any) -> float:
        waits.append(client_class._calculate_retry_timeout(client, *args, **kwargs))
        return 0

    members = {"_calculate_retry_timeout": note_the_wait, "__module__": client_class.__module__}
    return type(client_class.__name__, (client_class,), members)
