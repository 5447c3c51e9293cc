"""What a learner does on a site, in a real browser."""

import zipfile

import pytest
from playwright.sync_api import expect

from dispatchlab.lessons.material import learner_copy
from support.answers import solution_source
from support.grades import grade
from support.notebooks import cell
from support.website import Lite

pytestmark = pytest.mark.slow

LESSON = "02_dispatch/02_dispatch.ipynb"
RIGHT = solution_source("run_call")
WRONG = """def run_call(tool_call, registry):
    value = agent.dispatch(tool_call.function.name, tool_call.function.arguments, registry)
    return {"role": "tool", "tool_call_id": tool_call.id, "content": json.dumps(value)}"""
REFUSE_TO_STORE = """
IDBFactory.prototype.open = () => { throw new DOMException("Refused", "SecurityError"); };
Storage.prototype.setItem = () => { throw new DOMException("Refused", "SecurityError"); };
"""


def points_for(exercise):
    cells = learner_copy("02_dispatch")["cells"]
    tests = [each for each in cells if f'check("{exercise}",' in "".join(each["source"])]
    return sum(each["metadata"]["nbgrader"].get("points", 0) for each in tests)


def lesson_in(bundle):
    with zipfile.ZipFile(bundle) as archive:
        return archive.read(LESSON).decode()


def test_from_a_first_try_to_a_mark_and_on_to_another_computer(visit, url, course, tmp_path):
    lite = visit(url)
    lite.open(LESSON)
    expect(lite.page.get_by_text("Your work is stored in this browser only")).to_be_visible()
    lite.run("import dataclasses")
    lite.run("def run_call")
    expect(lite.run('check("run_call"')).to_contain_text("not attempted")

    lite.run("def run_call", WRONG)
    expect(lite.run('check("run_call"')).to_contain_text("replay() steps through this run")
    expect(lite.cell('check("run_call"')).to_contain_text("It raised TimeoutError")
    stepper = lite.add_and_run("replay()")
    expect(stepper).to_contain_text("This run breaks the rule")
    last = int(stepper.get_by_role("slider").input_value())
    stepper.get_by_role("button", name="Back").click()
    expect(stepper).to_contain_text(f"Step {last - 1} of {last}")
    expect(lite.add_and_run('hint("run_call")')).to_contain_text("Hint 1 of")

    lite.run("def run_call", RIGHT)
    expect(lite.run('check("run_call"')).to_contain_text("✓ run_call")
    lite.until_saved()
    lite.page.reload()
    lite.wait_for(LESSON)
    assert RIGHT in lite.sources()
    expect(lite.cell("replay()")).to_contain_text("Saved from an earlier run")

    (downloads := tmp_path / "downloads").mkdir()
    bundle = lite.hand_in("s1", downloads)
    row = grade(downloads, course)["s1"]
    assert (row["assignment"], float(row["score"])) == ("02_dispatch", points_for("run_call"))

    other = visit(url)
    other.open(LESSON)
    other.restore(bundle)
    other.page.get_by_role("button", name="Progress").click()
    expect(other.page.get_by_role("link", name="run_call").first).to_be_visible()
    expect(other.cell("progress()")).to_contain_text("1 of 101 exercises done")
    other.page.get_by_role("tab", name="02_dispatch.ipynb").click()
    assert RIGHT in other.sources()

    other.add_and_run("!dispatchlab reset run_call")
    expect(other.page.get_by_role("complementary", name="Your work")).to_contain_text(
        "Reset run_call."
    )
    starter = "".join(cell(learner_copy("02_dispatch"), "run_call")["source"])
    other.until_it_holds(starter)
    assert RIGHT not in other.sources()


def test_a_full_store_says_so_and_the_work_can_still_be_handed_in(lite, tmp_path):
    lite.open(LESSON)
    lite.until_saved()
    alert = lite.page.get_by_role("complementary", name="Your work").get_by_role("alert")
    expect(alert).to_be_empty()
    tools = lite.page.context.new_cdp_session(lite.page)
    origin = lite.page.evaluate("location.origin")
    tools.send("Storage.overrideQuotaForOrigin", {"origin": origin, "quotaSize": 1})
    # Chromium trusts the room that it last saw, until that is used up or half a minute has gone.
    for edit in range(60):
        if "could not be stored" not in alert.inner_text():
            lite.run("def run_call", f"{RIGHT}\n# {edit}")
            lite.until_saved()
    expect(alert).to_contain_text("could not be stored")
    lite.run("def run_call", f"{RIGHT}\n# the latest")
    assert "# the latest" in lesson_in(lite.hand_in("s1", tmp_path))

    tools.send("Storage.overrideQuotaForOrigin", {"origin": origin})
    expect(alert).to_be_empty()
    lite.page.reload()
    lite.page.get_by_role("tab", name="02_dispatch.ipynb").click()
    lite.until_it_holds(f"{RIGHT}\n# the latest")


def test_a_store_that_is_nearly_full_says_so(lite):
    lite.page.add_init_script(
        "navigator.storage.estimate = async () => ({ quota: 1e9, usage: 0.995e9 })"
    )
    lite.open_without_a_notebook()
    expect(lite.page.get_by_text("store is nearly full")).to_be_visible()


def test_a_refused_store_says_so_before_any_work_is_done(lite, tmp_path):
    lite.page.add_init_script(REFUSE_TO_STORE)
    lite.open(LESSON)
    expect(lite.page.get_by_text("does not let the site store anything")).to_be_visible()
    expect(lite.page.get_by_text("Your work is stored in this browser")).to_be_hidden()
    lite.run("def run_call", f"{RIGHT}\n# the latest")
    assert "# the latest" in lesson_in(lite.hand_in("s1", tmp_path))

    with lite.page.expect_event("dialog") as asked:
        lite.page.close(run_before_unload=True)
    assert asked.value.type == "beforeunload"
    asked.value.dismiss()


def test_a_lesson_that_is_open_in_two_tabs_loses_nothing(lite):
    other = Lite(lite.page.context.new_page(), lite.url)
    for tab in (lite, other):
        tab.open_for_typing(LESSON)
    other.type_over("def find_calls", "def find_calls(): 'first'")
    other.until_saved()
    lite.page.evaluate("void dispatchEvent(new Event('focus'))")
    lite.until_it_holds("def find_calls(): 'first'")

    other.type_over("def find_calls", "def find_calls(): 'second'")
    other.until_saved()
    lite.type_over("def run_call", RIGHT)
    lite.page.get_by_role("button", name="Overwrite").click()
    said = lite.page.get_by_text("The copy that you overwrote is kept as").inner_text()
    lite.open_for_typing(said.split()[-1].rstrip("."))
    assert "def find_calls(): 'second'" in lite.sources()
