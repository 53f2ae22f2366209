import sys

import pytest
from support.http_stub import HttpStub

FOLLOW_THE_LINK = "import sys, urllib.request; urllib.request.urlopen(sys.argv[1])"


@pytest.fixture
def project(project):
    """With a browser that only follows the link, and with no way to the real keyring."""
    browser = project.root / "bin/browser"
    browser.write_text(f'#!/bin/sh\nexec "{sys.executable}" -c "{FOLLOW_THE_LINK}" "$1"\n')
    browser.chmod(0o755)
    project.env |= {"BROWSER": str(browser), "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring"}
    return project


@pytest.fixture
def stub():
    with HttpStub() as stub:
        yield stub


@pytest.fixture
def bridge(project):
    """Starts `seal wrap db erase --url URL OPTIONS`, and gives a client that is not yet opened."""

    def start(url, *options, era="legacy", env=None):
        return project.start([str(project.command), "wrap", "db", "erase", "--url", url, *options], era, env=env)

    return start


@pytest.fixture
def stored(project):
    """Every byte of Seal's state, records and logs. That leaves out only the tokens' own folder."""

    def read():
        files = [*project.data.rglob("*"), *project.home.glob("stderr-*")]
        return b"".join(path.read_bytes() for path in files if path.is_file() and path.parent.name != "logins")

    return read
