import pytest

from dispatchlab import agent
from dispatchlab.evals import load_cases, run_eval
from dispatchlab.evals.release import Comparison
from dispatchlab.notebook import (
    be_the_model,
    bug_grid,
    eval_board,
    flaw_board,
    predict,
    range_chart,
    verdict_explorer,
    watch,
)
from dispatchlab.shop import Shop
from dispatchlab.sim import Simulator, call, fault
from dispatchlab.transcript import Step
from dispatchlab.widgets.diagram import arrows
from dispatchlab.wording import percent
from support.apis import agent_on, each_api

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


@pytest.mark.parametrize(
    ("name", "arguments", "shown"),
    [
        ("cancel_order", '{"order_id": "1043"}', "processing → cancelled"),
        ("cancel_order", "{", "Your code refuses the call"),
        ("look_up_order", '{"order_id": "5000"}', "The tool&#39;s own TimeoutError"),
    ],
)
def test_be_the_model_draws_no_crash_for_a_right_dispatcher(name, arguments, shown):
    form, result = be_the_model(agent.dispatch, Shop().tools).controls()
    form.submit({"name": name, "arguments": arguments})
    assert (shown in result.value, "goes wrong" in result.value) == (True, False)
    assert "goes wrong" in be_the_model(lambda *call: 1 / 0, {}).html()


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


@each_api
def test_a_stream_shows_as_it_arrived_and_nothing_else_is_called_exact(api):
    calls = [call("f", {"town": "Oslo"}), call("g", {"town": "Rome"})]
    script = [
        fault("timeout"),
        fault("cut_stream", calls),
        fault("interleaved", calls),
        "All done now.",
    ]
    agent = agent_on(Simulator(script), api, {}, stream=True)
    drawn = arrows(watch(lambda: agent.send("Hi")).transcript.steps)
    assert next(a.step.text for a in drawn if a.step.kind == "fault").startswith("No answer came")
    fragments = [
        (a.tags[0].label, a.step.text) for a in drawn if a.step.kind == "fragment" and a.tags
    ]
    assert fragments[-6:-2] == [("C", "index 0: starts f"), ("D", "index 1: starts g"), ("C", 'index 0: {"town":'), ("D", 'index 1: {"town":')]  # fmt: skip
    wholes = [a for a in drawn if a.step.kind in ("call", "text")]
    assert [(a.route, a.step.data) for a in wholes] == [("Model", None)] * 3
    assert [a.tags[0].label for a in wholes[:2]] == ["C", "D"]
    assert drawn[-3].step.text == '2 pieces: "All done" " now."'


def test_a_call_shows_the_arguments_that_the_api_could_send():
    agent = agent_on(Simulator([call("f", "[1]"), "Done."]), "messages", {})
    assert "f {}" in watch(lambda: agent.send("Hi")).text()


def test_the_explorer_does_what_the_lesson_says_of_it():
    measure = verdict_explorer()._measure

    def found(cases, trials):
        return [measure(cases, trials, draw).comparison.verdict == "better" for draw in range(100)]

    few, some, many = found(6, 1), found(50, 1), found(100, 5)
    tens = [slice(start, start + 10) for start in range(40)]
    assert sum(few) <= 2
    assert max(sum(some[ten]) for ten in tens) < 5
    assert min(sum(many[ten]) for ten in tens) >= 7
    assert 85 <= sum(many) <= 95


@pytest.mark.parametrize(("p_value", "shown"), [(1e-9, "p < 0.001"), (0.0496, "p = 0.0496"), (0.5, "p = 0.500")])  # fmt: skip
def test_no_number_is_rounded_into_another_meaning(p_value, shown):
    assert str(Comparison(1, 1, 0, p_value)).endswith(f"{shown})")
    assert "of 1 case:" in str(Comparison(1, 1, 0, p_value))
    assert [percent(rate) for rate in (0, 0.004, 0.5, 0.996, 1)] == ["0%", "0.4%", "50%", "99.6%", "100%"]  # fmt: skip


def test_a_range_chart_draws_each_row_where_its_rates_are():
    chart = range_chart({"<b>": (0.25, 0.6, 0.5)}, ["Row", "Low", "High", "Rate"])
    assert chart.text() == "Row | Low | High | Rate\n<b> | 25% | 60% | 50%"
    assert all(
        part in chart.html() for part in ("&lt;b&gt;", "left:25.0%;right:40.0%", "left:50.0%")
    )
    for rates in [(0.6, 0.2), (20, 60), (0.5,), (0.1, 0.2, 0.3)]:
        with pytest.raises(ValueError, match="The row 'a' needs"):
            range_chart({"a": rates}, ["Row", "Low", "High"])
