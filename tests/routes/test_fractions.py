import pytest
from support import approving
from support.status import edit_json, state


@pytest.mark.parametrize("timeout", [60_000.5, 60_000.0])
def test_a_fraction_in_an_entry_or_a_schema_is_equal_to_itself(project, timeout):
    project.declare(timeout=timeout)
    project.redefine(peek={"inputSchema": {"type": "object", "properties": {"share": {"default": 0.5}}}})
    project.protect("erase")
    assert state(project) == "PENDING RESTART"
    assert "Nothing to update" in project.seal("update", "db").stdout
    assert "Fixed" not in project.seal("doctor", "--fix").stdout
    with approving.in_terminal(project, "update", "db", "fail") as terminal:
        terminal.wait_for("[y/N]")
        terminal.keys("y", "Enter")
        terminal.wait_for("exit 0")
    local = project.home / ".claude.json"
    edit_json(local, lambda config: config["projects"][str(project.dir)]["mcpServers"]["db"].update(command="gone"))
    assert project.seal("doctor", "--fix").returncode == 0
    assert project.override()["timeout"] == 60_000
