import pytest

from dispatchlab import agent
from dispatchlab.evals import load_cases, run_eval
from dispatchlab.notebook import (
    be_the_model,
    bug_grid,
    eval_board,
    flaw_board,
    predict,
    verdict_explorer,
    watch,
)
from dispatchlab.shop import Shop
from dispatchlab.sim import Simulator, call
from dispatchlab.transcript import Step
from dispatchlab.widgets.diagram import arrows

HOSTILE = "<script>alert(1)</script>"


def hostile_run():
    tools = {"f": Shop().logged(lambda **arguments: HOSTILE)}
    simulator = Simulator([call("f", {HOSTILE: HOSTILE}, id=HOSTILE), HOSTILE])
    return agent.run_loop(simulator.openai(), [{"role": "user", "content": HOSTILE}], tools)


def test_text_stays_text_everywhere():
    stepper = watch(hostile_run)
    board = eval_board(run_eval(lambda messages, tools: HOSTILE, load_cases()[:1], name=HOSTILE))
    pages = [stepper.html(), stepper.page(HOSTILE), *map(stepper.frame, range(1, 9))]
    for page in [*pages, board.html(), board.page()]:
        assert HOSTILE not in page
        assert "&lt;script&gt;" in page


def test_a_call_and_its_result_share_a_label_even_when_an_id_returns():
    steps = [Step(kind, "", call_ids=["x"]) for kind in ("call", "return") * 2]
    assert [arrow.tags[0].label for arrow in arrows(steps)] == ["A", "A", "B", "B"]


def test_the_steppers_buttons_stay_in_range():
    bar, picture = watch(hostile_run).controls()
    back, forward, slider = bar.children
    back.click()
    assert "Step 1 of 8" in picture.value
    for _ in range(9):
        forward.click()
    # A button swallows its callback's errors, so the picture alone would hide a step too far.
    assert slider.value == 8
    assert "Step 8 of 8" in picture.value


def test_be_the_model_shows_what_changed_and_what_was_refused():
    tool, _, arguments, send, result = be_the_model(agent.dispatch, Shop().tools).controls()
    tool.value, arguments.value = "cancel_order", '{"order_id": "1043"}'
    send.click()
    assert "processing → cancelled" in result.value
    arguments.value = "{"
    send.click()
    assert "not valid JSON" in result.value


def test_predict_explains_every_choice():
    _, *choices, verdict = predict("02/number").controls()
    said = []
    for choice in choices:
        choice.click()
        said.append(verdict.value)
    assert ["✓ Yes" in html for html in said] == [False, False, True]


def test_the_bug_grid_describes_survivors():
    class Tests:
        def test_value(self, dispatch):
            assert dispatch("f", "{}", {"f": lambda: 3}) == 3

    text = bug_grid("dispatch_tests", Tests).text()
    assert "caught 2 of 14" in text
    assert "✗ survived: It runs the tool twice." in text


def test_a_cell_of_the_board_opens_its_conversation():
    switches, board = flaw_board().controls()
    switches.children[0].value = True
    _, grid, opened = board.children
    next(c for c in grid.children if getattr(c, "description", "") == "✗").click()
    assert "did not call look_up_order" in opened.children[0].value


def test_a_verdict_appears_with_more_cases_and_vanishes_with_fewer():
    cases, trials, _, picture = verdict_explorer().controls()
    cases.value, trials.value = 200, 5
    assert "Verdict: better" in picture.value
    cases.value = 5
    assert "No verdict" in picture.value


@pytest.mark.parametrize(("static", "is_live"), [("", True), ("1", False)])
def test_every_form_is_offered(monkeypatch, static, is_live):
    monkeypatch.setenv("DISPATCHLAB_STATIC", static)
    bundle = watch(hostile_run)._repr_mimebundle_()
    assert {"text/plain", "text/html"} <= set(bundle)
    assert ("application/vnd.jupyter.widget-view+json" in bundle) == is_live


def test_a_run_with_no_conversation_shows_only_its_value():
    shown = watch(lambda: "<b>0.42</b>")
    assert (shown.text(), shown.controls()) == ("<b>0.42</b>", [])
    assert "&lt;b&gt;0.42" in shown.html()
