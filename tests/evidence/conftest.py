import shutil
from types import SimpleNamespace

import pytest
from support import Project, evidence


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    """Sessions in this order: sealed, killed and re-attested, sealed. Tests that change the ledger use `copied`."""
    with Project(tmp_path_factory.mktemp("recorded").resolve()) as project:
        first, killed = evidence.sealed_session(project), evidence.killed_session(project)
        evidence.connect(project).hang_up()
        last, key = evidence.newest_session(project), project.data / "keys/receipt-ed25519.pub"
        yield SimpleNamespace(project=project, first=first, killed=killed, last=last, key=key)


@pytest.fixture
def copied(project, recorded):
    shutil.copytree(recorded.project.data, project.data)
    return project
