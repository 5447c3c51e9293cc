"""The pages to read."""

import html
import re

import pytest
from playwright.sync_api import expect

from dispatchlab.lessons.cells import role_of, source_of
from dispatchlab.lessons.material import ROOT, learner_copy, lesson_names, solved_copy
from support.browser import serious_violations_in
from support.website import broken_links, pages_in

pytestmark = pytest.mark.slow

MOST_BYTES = 500_000


def page_of(lesson):
    return f"lessons/{lesson}/{lesson}.html"


def test_no_link_is_broken_or_loads_from_another_host(site):
    assert len(pages_in(site)) > 35
    assert broken_links(site) == []


def test_every_guide_is_there(site):
    guides = {path.stem for path in (site / "guides").glob("*.html")}
    assert guides == {path.stem for path in (ROOT / "docs").glob("*.md")}


def test_no_page_holds_a_solution(site):
    for lesson in lesson_names():
        text = html.unescape(re.sub("<[^>]*>", "", (site / page_of(lesson)).read_text("utf-8")))
        handed_out = "\n".join(map(source_of, learner_copy(lesson)["cells"]))
        answers = [c for c in solved_copy(lesson)["cells"] if role_of(c) in ("answer", "written")]
        lines = {line.strip() for cell in answers for line in source_of(cell).splitlines()}
        secret = {line for line in lines if len(line) > 15 and line not in handed_out}
        assert secret
        assert {line for line in secret if line in text} == set()


def test_the_front_page_starts_the_first_lesson_from_its_first_screen(visit, url):
    for width, height in ((400, 700), (1280, 700)):
        lite = visit(url, viewport={"width": width, "height": height})
        lite.page.goto(f"{url}/")
        start = lite.page.get_by_role("link", name="Start “0.")
        expect(start).to_be_in_viewport(ratio=1)
    start.click()
    expect(lite.page.get_by_role("heading", name="Your first agent")).to_be_visible()
    expect(lite.page.get_by_role("tab", name="00_first_agent.ipynb")).to_be_visible()


def test_each_lesson_is_small_fits_a_phone_and_has_a_stepper(visit, url):
    for lesson in lesson_names():
        page = visit(url, viewport={"width": 400, "height": 800}).page
        page.goto(f"{url}/{page_of(lesson)}")
        sizes = page.evaluate("performance.getEntries().map(each => each.decodedBodySize ?? 0)")
        assert 50_000 < sum(sizes) < MOST_BYTES, lesson
        assert page.evaluate("document.documentElement.scrollWidth") <= 400, lesson
        link = page.get_by_role("link", name="Open this lesson")
        expect(link).to_be_in_viewport()
        assert link.evaluate("a => a.href") == f"{url}/lab/index.html?path={lesson}/{lesson}.ipynb"

        stepper = page.locator(".dl-player").first
        stepper.get_by_role("slider").fill("1")
        first = stepper.get_by_role("group", name="Details").inner_text()
        stepper.get_by_role("button", name="Next").click()
        expect(stepper).to_contain_text("Step 2 of")
        assert stepper.get_by_role("group", name="Details").inner_text() != first
        page.goto("about:blank")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 400)])
def test_axe_finds_no_serious_fault(visit, url, scheme, width):
    page = visit(url, color_scheme=scheme, viewport={"width": width, "height": 900}).page
    some = ["index.html", page_of("00_first_agent"), page_of("11_eval_statistics")]
    for path in (*some, "guides/reference.html", "search.html?q=idempotency"):
        page.goto(f"{url}/{path}", wait_until="networkidle")
        assert serious_violations_in(page) == [], path
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path


def test_search_finds_lessons_and_guides(lite):
    lite.page.goto(f"{lite.url}/guides/reference.html")
    lite.page.get_by_role("search").get_by_label("Search").fill("idempotency")
    lite.page.keyboard.press("Enter")
    results = lite.page.locator("#search-results")
    expect(results.get_by_role("link", name="The finished agent").first).to_be_visible()
    results.get_by_role("link", name="10. Safe actions").first.click()
    expect(lite.page.get_by_role("link", name="Open this lesson")).to_be_visible()
