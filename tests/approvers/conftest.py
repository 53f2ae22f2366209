import pytest
from support.approving import data_of, enrol


@pytest.fixture
def data(project):
    return data_of(project)


@pytest.fixture
def key(project):
    return enrol(project)


@pytest.fixture
def client(project, key):
    """A client without forms, on a route where `ops` signs for `erase`."""
    return project.wrap("erase", "--approver", "ops", capabilities={})
