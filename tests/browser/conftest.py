import pytest
from axe_playwright_python.sync_playwright import Axe

from support.browser import chromium


@pytest.fixture
def page():
    with chromium() as browser:
        yield browser.new_page(viewport={"width": 1280, "height": 1100})


@pytest.fixture
def serious_violations(page):
    def audit(context=None):
        found = Axe().run(page, context=context).response["violations"]
        serious = [v for v in found if v["impact"] in ("serious", "critical")]
        return [
            (v["id"], v["nodes"][0]["html"][:200], v["nodes"][0]["failureSummary"]) for v in serious
        ]

    return audit
