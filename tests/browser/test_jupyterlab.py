"""What a learner and an instructor do, in real JupyterLab."""

import pytest
from playwright.sync_api import expect

from support.answers import solution_source
from support.browser import TOKEN, Lab, jupyterlab
from support.grades import grade
from support.notebooks import answered, write

pytestmark = pytest.mark.slow


def test_from_a_fresh_start_to_a_graded_bundle(page, course, tmp_path, serious_violations):
    with jupyterlab(["dispatchlab", "start", str(tmp_path / "my work")], tmp_path / "home") as url:
        lab = Lab(page, url)
        lab.open()
        page.get_by_role("link", name="2. Dispatch").click()
        expect(lab.cell("def find_calls")).to_be_visible()
        lab.wait_for_kernel()
        expect(lab.run('check("find_calls"')).to_contain_text("Run that cell first")
        lab.run("import dataclasses")
        lab.run("def one_round")
        lab.run("def find_calls")
        expect(lab.run('check("find_calls"')).to_contain_text("not attempted")

        stepper = lab.run("def naive")
        expect(stepper).to_contain_text("Step 6 of 6")
        stepper.get_by_role("slider", name="Step").press("Home")
        for step in range(1, 6):
            expect(stepper).to_contain_text(f"Step {step} of 6")
            stepper.get_by_role("button", name="Next").click()
        expect(stepper).to_contain_text("The run goes wrong")
        stepper.get_by_role("button", name="Play").press("Enter")
        expect(stepper).to_contain_text("Step 2 of 6")

        asked = lab.run("signature = inspect", 'signature = inspect; hint("find_calls")')
        expect(asked).to_contain_text("Hint 1 of 3")
        lab.run("def find_calls", solution_source("find_calls"))
        expect(lab.run('check("find_calls"')).to_contain_text("✓ find_calls: 4 of 4 rules hold")
        lab.command("docmanager:save")

        page.locator(".lm-DockPanel-tabBar .lm-TabBar-tab", has_text="index.ipynb").click()
        progress = lab.run("progress()")
        expect(progress).to_contain_text("✓ find_calls")
        form = lab.run("hand_in()")
        form.get_by_label("Student id").fill("s1")
        form.get_by_role("button", name="Make a bundle").press("Enter")
        with page.expect_download() as download:
            form.get_by_role("link", name="Download").click()
        download.value.save_as(bundle := tmp_path / "in" / "download.zip")
        with page.expect_file_chooser() as chooser:
            form.get_by_role("button", name="Restore a bundle").click()
        chooser.value.set_files(bundle)
        expect(form).to_contain_text("Restored download.zip")
        assert serious_violations(".dl-live, .dl") == []
        progress.get_by_role("link", name="build_registry").first.click()
        expect(page.get_by_role("heading", name="Exercise 1: build_registry")).to_be_in_viewport()

    row = grade(tmp_path / "in", course)["s1"]
    assert (row["assignment"], row["score"], row["status"]) == ("02_dispatch", "1", "graded")


def test_a_manual_mark_from_formgrader_survives_a_regrade(page, course, tmp_path):
    write(
        tmp_path / "in" / "s1.ipynb", answered("12_capstone", only=["release_note", "release_gate"])
    )
    assert "waiting for a manual mark" in grade(tmp_path / "in", course)["s1"]["notes"]
    with jupyterlab(["jupyterlab"], tmp_path / "home", cwd=course) as url:
        page.goto(f"{url}/lab?token={TOKEN}")
        page.goto(f"{url}/formgrader/gradebook/12_capstone/12_capstone")
        link = page.get_by_role("link", name="Submission #1")
        expect(link).to_be_visible()
        page.goto(url + link.get_attribute("href"))
        expect(page.locator("body")).to_contain_text("✓ release_gate")
        score = page.locator("input#release_note")
        expect(score).to_contain_class("needs_manual_grade")
        with page.expect_response(lambda response: response.request.method == "PUT"):
            score.fill("2")
            score.press("Tab")
    (course / "seed.txt").write_text("another")
    row = grade(tmp_path / "in", course)["s1"]
    assert (row["score"], row["notes"]) == ("5", "")
