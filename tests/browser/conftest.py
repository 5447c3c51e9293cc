import pytest

from support.browser import chromium, serious_violations_in


@pytest.fixture
def page():
    with chromium() as browser:
        yield browser.new_page(viewport={"width": 1280, "height": 1100})


@pytest.fixture
def serious_violations(page):
    return lambda context=None: serious_violations_in(page, context)
