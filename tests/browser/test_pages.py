"""The stand-alone pages, which need no kernel and no network."""

import json

import pytest
from playwright.sync_api import expect

from support.browser import TOKEN, jupyterlab
from support.commands import dispatchlab
from support.wire import CHAT, USER, answers, asks

pytestmark = pytest.mark.slow


def test_the_pages_work_by_keyboard_and_pass_axe(page, course, tmp_path, serious_violations):
    history = [USER, *asks(CHAT, "a", "b"), *answers(CHAT, "a", content="<script>x()</script>")]
    (tmp_path / "c.json").write_text(json.dumps(history))
    dispatchlab("view", "c.json", "--html", "view.html", status=1, cwd=tmp_path)
    dispatchlab("eval", "--bot", "flaky", "--trials", "5", status=1, cwd=tmp_path)
    dispatchlab("simulate-class", tmp_path / "in", "--students", "6")
    dispatchlab("grade", tmp_path / "in", "--course", course)
    asked_for, errors = [], []
    page.on("request", lambda request: asked_for.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))

    for theme in ("light", "dark"):
        page.emulate_media(color_scheme=theme)
        page.goto((tmp_path / "view.html").as_uri())
        expect(page.locator("[aria-current=step]")).to_contain_text("[B] ✗ f")
        page.get_by_role("button", name="Next").press("Enter")
        expect(page.locator(".dl-panel")).to_contain_text("<script>x()</script>")
        assert serious_violations() == []

        page.goto((tmp_path / "eval.html").as_uri())
        page.get_by_role("link", name="✗").first.press("Enter")
        expect(page.locator(":target")).to_contain_text("Step 1 of")
        assert serious_violations() == []

        page.goto((course / "report.html").as_uri())
        assert serious_violations() == []
        page.get_by_role("link", name="simulated-006").press("Enter")
        expect(page.locator(":target")).to_contain_text("Attempt 1")
        assert serious_violations() == []
        page.goto(next(course.glob("feedback/simulated-006/*/*.html")).as_uri())
        expect(page.locator("h1")).to_contain_text("feedback for simulated-006")
        assert serious_violations() == []
    assert errors == []
    assert all(url.startswith("file:") for url in asked_for)


def test_the_reports_links_work_in_jupyterlab_and_it_fits_a_phone(page, course, tmp_path):
    dispatchlab("simulate-class", tmp_path / "in", "--students", "4")
    (tmp_path / "in" / "simulated-002" / "02_dispatch" / "02_dispatch.ipynb").write_text("{")
    dispatchlab("grade", tmp_path / "in", "--course", course)
    with jupyterlab(["jupyterlab"], tmp_path, cwd=course) as url:
        page.goto(f"{url}/lab/tree/report.html?token={TOKEN}")
        report = page.frame_locator(".jp-HTMLViewer iframe")
        for student in ("simulated-002", "simulated-004"):
            report.get_by_role("link", name=student).last.click()
            expect(report.locator(".dl-student:target h2")).to_have_text(student)
            report.get_by_role("link", name="The whole class").click()
            expect(report.locator("#everyone")).to_be_visible()
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((course / "report.html").as_uri())
    for _ in ("the class", "a student"):
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.get_by_role("link").last.click()


def test_a_log_opens_at_its_broken_call_on_a_phone(page, tmp_path):
    rounds = [
        message for n in range(20) for message in asks(CHAT, f"c{n}") + answers(CHAT, f"c{n}")
    ]
    logs = [[USER, *rounds], [USER, *rounds, *asks(CHAT, "lost", name="refund"), USER, *rounds]]
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, logs)))
    dispatchlab("view", "log.jsonl", "--html", "view.html", status=1, cwd=tmp_path)
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto((tmp_path / "view.html").as_uri())
    current = page.locator("[aria-current=step]:visible")
    expect(current).to_contain_text("refund")
    expect(current).to_be_in_viewport()
    expect(page.locator(".dl-panel:visible")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_text("2 conversations").click()
    page.get_by_role("link", name="Conversation 1").click()
    expect(current).to_contain_text("Where is my order?")
