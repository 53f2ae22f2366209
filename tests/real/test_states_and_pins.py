"""What status says while the real Claude Code comes and goes, and that honest servers match their pins."""

import pytest
from support import eventually, require
from support.status import route_json, state

SERVERS = {
    "mcp-server-filesystem": ["."],
    "mcp-server-memory": [],
    "mcp-server-everything": ["stdio"],
    "mcp-server-git": [],
    "mcp-server-time": [],
    "mcp-server-sqlite": ["--db-path", "shop.db"],
}


def test_a_route_goes_through_pending_active_and_stale(project, claude):
    project.protect("erase")
    assert state(project) == "PENDING RESTART"
    session = claude.start()
    assert eventually(lambda: state(project) == "LEASE ACTIVE", 30)
    session.exit()
    assert eventually(lambda: state(project) == "STALE")
    assert route_json(project)["history"]["last_session"]["seal"]


def test_a_reconnect_hands_an_exclusive_lease_on(project, claude):
    project.protect("erase", "--exclusive")
    session = claude.start()
    assert eventually(lambda: state(project) == "LEASE ACTIVE", 30)
    session.submit("/mcp reconnect db")
    assert eventually(lambda: [lease["generation"] for lease in route_json(project)["leases"]] == [2], 30)
    assert route_json(project)["history"]["interrupted"] == []


def test_claude_code_shows_why_a_wrapper_cannot_serve(project, claude):
    project.protect("erase")
    project.declare("banner")
    assert "REFUSE project_server_drifted" in claude.run("mcp", "get", "db").both


def test_a_server_that_exits_on_the_probe_is_started_again(project, claude):
    project.declare("die-on-probe")
    project.protect("erase")
    assert "Connected" in claude.run("mcp", "get", "db").both
    assert state(project) == "STALE"


@pytest.mark.parametrize("program", SERVERS)
def test_an_honest_server_raises_no_false_alarm(project, claude, program):
    project.declare_servers(db={"command": require(program), "args": SERVERS[program]})
    project.protect("*")
    noted = project.state_file().with_name("tool-changes.json")
    for negotiation in "auto", "legacy":
        # The wrapper replaces this once it has compared a whole list with the pins, or removes it if they agree.
        noted.write_text("{}")
        claude.env["MCP_PROTOCOL_NEGOTIATION"] = negotiation
        session = claude.start()
        assert eventually(lambda: not noted.exists(), 60), noted.read_text()[:300]
        session.exit()
        assert route_json(project)["warnings"] == []
