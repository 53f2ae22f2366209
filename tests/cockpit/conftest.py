from contextlib import closing

import pytest
from support.actors import Actors
from support.approving import enrol
from support.cockpit import Served, Tab, chromium


# Not for the whole run: Playwright keeps an event loop going in this thread, and other tests start their own.
@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def served(project):
    with Served(project) as served:
        yield served


@pytest.fixture
def tab(browser, served):
    tab = Tab(browser, served.link)
    with closing(tab.context):
        yield tab
    assert not tab.faults
    assert all(url.startswith(f"{served.origin}/") for url in tab.requested)


@pytest.fixture
def actors(project):
    with closing(Actors(project)) as actors:
        yield actors


@pytest.fixture
def client(project):
    """A client without forms, on a route where the passphrase of `ops` signs for `erase`."""
    enrol(project)
    return project.wrap("erase", "--approver", "ops", capabilities={})
