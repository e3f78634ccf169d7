import pytest

from scripts import browser as real


@pytest.fixture(scope="session")
def server():
    with real.serve() as running:
        yield running


@pytest.fixture(scope="session")
def browser():
    with real.chromium() as running:
        yield running


@pytest.fixture
def new_page(browser):
    """Makes pages, each with storage of its own. A script error in any of them fails the test."""
    pages, errors = [], []

    def make(*size, **options):
        pages.append(real.new_page(browser, *size, **options))
        pages[-1].on("pageerror", lambda error: errors.append(error))
        return pages[-1]

    yield make
    for page in pages:
        page.context.close()
    assert not errors


@pytest.fixture
def page(new_page):
    return new_page()
