import signal

import pytest

pytest.register_assert_rewrite("support")

from support import network, packaging  # noqa: E402
from support.claude_code import ClaudeCode  # noqa: E402
from support.project import Project  # noqa: E402


def pytest_configure():
    network.isolate()
    # A run in the background or under nohup ignores these, and so would every process that a test starts.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in signal.SIGHUP, signal.SIGQUIT:
        signal.signal(number, signal.SIG_DFL)


def pytest_report_header():
    return f"network: {network.problem() or 'loopback only'}"


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path.resolve()) as project:
        yield project


@pytest.fixture(params=["legacy", "modern"])
def era(request):
    return request.param


@pytest.fixture
def claude(project):
    """The real Claude Code in `project`, talking to a scripted model."""
    with ClaudeCode(project) as claude:
        yield claude


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    return packaging.build_wheel(tmp_path_factory.mktemp("dist"))


@pytest.fixture(scope="session")
def installed_seal(wheel, tmp_path_factory):
    """The `seal` command of a wheel installed outside the checkout. Use it with `project.command = installed_seal`."""
    return packaging.install_with_pip(wheel, tmp_path_factory.mktemp("installed"))
