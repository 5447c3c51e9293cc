import os

import pytest
from filelock import FileLock

from support.browser import chromium
from support.commands import dispatchlab
from support.website import ONLY_LOOPBACK, PREFIX, Lite, hosted


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The site of our own lessons, built once for all workers. Copy it before changing it."""
    base = tmp_path_factory.getbasetemp()
    root = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "www"
    with FileLock(root.with_suffix(".lock")):
        if not root.exists():
            dispatchlab("site", root / PREFIX)
    return root / PREFIX


@pytest.fixture(scope="session")
def url(site):
    with hosted(site.parents[1]) as address:
        yield address


@pytest.fixture
def browser():
    with chromium(*ONLY_LOOPBACK) as launched:
        yield launched


@pytest.fixture
def visit(browser, request):
    """Give a function that opens a site's URL on a computer of its own, with nothing stored."""
    pages, elsewhere = [], []

    def on_a_new_computer(address, **options):
        context = browser.new_context(**{"viewport": {"width": 1280, "height": 900}, **options})
        context.on("request", lambda sent: note(sent.url))
        pages.append(context.new_page())
        return Lite(pages[-1], address)

    def note(address):
        if address.startswith(("http", "ws")) and not address.startswith("http://127.0.0.1:"):
            elsewhere.append(address)

    yield on_a_new_computer
    if folder := os.environ.get("SCREENSHOTS"):
        for number, page in enumerate(pages):
            page.screenshot(path=f"{folder}/{request.node.name[:60]}-{number}.png")
    assert elsewhere == []


@pytest.fixture
def lite(visit, url):
    return visit(url)
