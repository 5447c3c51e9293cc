"""Uses the libraries that checks use, since much of their cost comes at first use.

The warm parent does this once, and each kernel that it forks is spared it.
"""

import contextlib
import functools
from dataclasses import replace
from typing import Any

from dispatchlab.checking import Bug, Exercise, SuiteExercise
from dispatchlab.checking.control import verdict_on_a_decoy
from dispatchlab.checking.report import VISIBLE_SEED

# Python speeds a function up after about this many calls.
_TIMES = 8
_QUESTION = [{"role": "user", "content": "Hi"}]


@functools.cache
def rehearse() -> None:
    """Play some conversations, and judge a suite in which tests both pass and fail."""
    import pytest

    from dispatchlab.agent import run_loop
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
        run_loop(client, list(_QUESTION), Shop().tools)
    _rehearse_the_sdks_other_paths()
    SuiteExercise(subject="subject", correct=[len], bugs=[Bug("", "", "", bool)]).grade(Tests, "")


def _rehearse_the_sdks_other_paths() -> None:
    """Have the SDK raise its errors, and build the validators that it puts off until first use."""
    import openai
    from openai.types.chat import ChatCompletion
    from openai.types.chat.chat_completion import Choice

    from dispatchlab.sim import Simulator, fault

    client = Simulator([fault("server_error"), fault("timeout")]).openai(max_retries=0)
    for _ in range(2):
        with contextlib.suppress(openai.APIError):
            client.chat.completions.create(model="simulated", messages=_QUESTION)
    for model in (ChatCompletion, Choice):
        model.model_rebuild()


def rehearse_check(exercise: Exercise | SuiteExercise) -> None:
    """Run one of our checks on the library's function of the same name, and on a decoy."""
    if isinstance(exercise, Exercise):
        for function in exercise.finished:
            if function.__name__ == exercise.id:
                replace(exercise, finished=()).grade(function, VISIBLE_SEED)
    for part in exercise.parts:
        verdict_on_a_decoy(exercise, VISIBLE_SEED, part)


def rehearse_anthropic() -> None:
    from dispatchlab.sim import Simulator, call

    client = Simulator([call("look_up_order", {"order_id": "1042"})]).anthropic()
    client.messages.create(model="simulated", max_tokens=9, messages=_QUESTION)
