"""Uses the libraries that checks use, since much of their cost comes at first use.

The warm parent does this once, and each kernel that it forks is spared it.
"""

import functools
from typing import Any

# Python speeds a function up after about this many calls.
_TIMES = 8


@functools.cache
def rehearse() -> None:
    """Play some conversations, and judge a suite in which tests both pass and fail."""
    import pytest

    from dispatchlab.agent import run_loop
    from dispatchlab.checking import Bug, SuiteExercise
    from dispatchlab.shop import Shop
    from dispatchlab.sim import Simulator, call

    class Tests:
        @pytest.mark.parametrize("size", range(_TIMES))
        def test_counts(self, subject: Any, size: int) -> None:
            assert subject([0] * size) == size
            with pytest.raises(TypeError):
                subject(size)

    for _ in range(_TIMES):
        calls = [call("look_up_order", {"order_id": "1042"}), call("look_up_order", {"order": 1})]
        client = Simulator([*calls, "Done."]).openai()
        run_loop(client, [{"role": "user", "content": "Hi"}], Shop().tools)
    SuiteExercise(subject="subject", correct=[len], bugs=[Bug("", "", "", bool)]).grade(Tests, "")


def rehearse_anthropic() -> None:
    from dispatchlab.sim import Simulator, call

    client = Simulator([call("look_up_order", {"order_id": "1042"})]).anthropic()
    question = [{"role": "user", "content": "Hi"}]
    client.messages.create(model="simulated", max_tokens=9, messages=question)
