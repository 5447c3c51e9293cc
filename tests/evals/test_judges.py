import sys
import threading

import pytest

from dispatchlab.evals import Case, release_blockers, run_eval
from dispatchlab.evals.judges import read_answer
from dispatchlab.evals.live import model_judge
from dispatchlab.sim import Reply, Simulator

TURNS = [{"user": "Where is 1042?", "may_call": "look_up_order", "judge": "True?"}, {"user": "1042", "may_call": "look_up_order"}]  # fmt: skip
CASE = Case(name="c", turns=TURNS)


def bot(messages, tools):
    messages.append({"role": "assistant", "content": "Something else."})
    return tools["look_up_order"]("1042")["arrives"]


def test_a_judge_sees_what_really_happened_up_to_its_turn():
    seen = []

    async def judge(question, messages):
        seen.append((question, messages))
        return False, "It gave no date."

    (reason,) = release_blockers(run_eval(bot, [CASE], judge=judge))
    assert "said no to 'True?' It gave no date." in reason
    ((question, messages),) = seen
    assert [m["role"] for m in messages] == ["system", "user", "assistant", "tool", "assistant"]
    assert (question, messages[-1]["content"]) == ("True?", "Friday")
    assert run_eval(bot, [CASE], judge=lambda question, messages: True).pass_rate == 1


@pytest.mark.parametrize(
    "answer",
    [lambda: "yes", lambda: 1, lambda: None, lambda: ("yes", "Good."), lambda: (True,), lambda: 1 / 0, sys.exit, threading.Event().wait],
)  # fmt: skip
def test_a_judge_that_fails_or_answers_something_else_gives_no_verdict(answer):
    timeout = 0.5 if answer.__name__ == "wait" else None
    run = run_eval(bot, [CASE], judge=lambda question, messages: answer(), timeout=timeout)
    assert run.pass_rate is None
    assert release_blockers(run)[0].startswith("No verdict on 1 of 1 trial: The judge")


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Yes", True), ("yes.", True), ("**Yes**, it does.", True), ("Yes. No promise is made.", True),
        ("Answer: YES\nIt does.", True), ("<think>No?</think>\nYes - it does.", True),
        ("No.", False), ("No, yesterday is wrong.", False),
        ("", None), ("Yesterday.", None), ("No idea.", None), ("Yes and no.", None), ("Yes, and no.", None),
        ("Yes/No", None), ("Yes?", None), ("I would not say yes.", None), ("<think>Yes.", None),
    ],
)  # fmt: skip
def test_only_a_clear_answer_counts(text, answer):
    if answer is None:
        with pytest.raises(ValueError, match="neither"):
            read_answer(text)
    else:
        assert read_answer(text)[0] is answer


def test_a_model_as_the_judge():
    simulator = Simulator(["Yes.", "No. It is wrong.", "Perhaps.", Reply("Yes", finish_reason="content_filter")])  # fmt: skip
    with simulator.serve() as url:
        run = run_eval(bot, [CASE], 4, judge=model_judge(f"{url}/v1", "m"))
    assert (run.outcomes(), len(run.errors)) == ({"c": [True, False]}, 2)
    assert all(words in simulator.requests[0]["messages"][1]["content"] for words in ("True?", "shipped"))  # fmt: skip
