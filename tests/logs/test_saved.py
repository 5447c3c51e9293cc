import json

import pytest

from dispatchlab.errors import InputError
from dispatchlab.sim.saved import read_conversation
from dispatchlab.transcript import Step, Transcript
from support.commands import dispatchlab
from support.wire import CHAT, MESSAGES, RESPONSES, USER, answers, asks, request


def saved(tmp_path, data):
    (tmp_path / "c.json").write_text(json.dumps(data), encoding="utf-8-sig")
    return tmp_path / "c.json"


@pytest.mark.parametrize(("path", "rule"), [(CHAT, "C1"), (RESPONSES, "R1"), (MESSAGES, "A1")])
@pytest.mark.parametrize("is_bare", [False, True])
def test_each_form_is_read_and_judged(tmp_path, path, rule, is_bare):
    def steps(history):
        return read_conversation(
            saved(tmp_path, history if is_bare else request(path, history))
        ).steps

    whole = steps([USER, *asks(path, "a"), *answers(path, "a")])
    assert [step.kind for step in whole] == ["user", "request", "call", "return"]
    last = steps([USER, *asks(path, "a"), USER])[-1]
    assert (last.text[:2], last.offending) == (rule, asks(path, "a")[0])


def test_our_own_transcript_comes_back(tmp_path):
    transcript = Transcript([Step("user", "Hi", {"a": 1}, ["x"], [], [])])
    assert read_conversation(saved(tmp_path, transcript.to_dict())) == transcript


@pytest.mark.parametrize("data", [[], {}, 7, {"steps": []}, {"messages": "x"}])
def test_other_json_is_refused(tmp_path, data):
    with pytest.raises(InputError, match=r"c\.json"):
        read_conversation(saved(tmp_path, data))


def test_view_lists_every_broken_rule_and_exits_1(tmp_path):
    page = tmp_path / "out.html"
    dispatchlab("view", saved(tmp_path, [USER]), "--html", page)
    broken = [USER, *answers(CHAT, "x"), *asks(CHAT, "a")]
    said = dispatchlab("view", saved(tmp_path, broken), "--html", page, status=1)
    assert "C2" in said
    assert "C1" in said
    assert "The offending message" in page.read_text(encoding="utf-8")
    assert "shape" in dispatchlab("view", saved(tmp_path, [USER, 7]), "--html", page, status=1)


def test_view_opens_a_recording(tmp_path):
    exchanges = [{"request": {"messages": [USER, *asks(CHAT, "a")][:n]}} for n in (1, 2)]
    path = saved(tmp_path, {"format": "dispatchlab.recording/1", "exchanges": exchanges})
    assert "C1" in dispatchlab("view", path, "--html", tmp_path / "out.html", status=1)
