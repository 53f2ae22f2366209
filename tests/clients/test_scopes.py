"""Claude Code's user and local scopes, its plugins, and the entry that a team commits."""

import json

import pytest
from support import NO, YES, require
from support.mishaps import killed_at_each_step
from support.status import edit_json, refused, route_json, state, status_json

ERASE = "mcp__db__erase", {"text": "a"}


def add(project, scope, **members):
    command, *args = project.server("hunter1")
    entry = {"command": command, "args": args, "env": {"WITNESS": "hunter2-${SUFFIX}"}, **members}
    project.env["SUFFIX"] = "s"
    project.declare_servers()
    done = project.run(require("claude"), "mcp", "add-json", "--scope", scope, "db", json.dumps(entry))
    assert done.returncode == 0, done.both
    return entry


def config(project):
    return json.loads((project.home / ".claude.json").read_text())


def local_entries(project):
    return config(project)["projects"][str(project.dir)]["mcpServers"]


@pytest.mark.parametrize("scope", ["user", "local"])
def test_the_real_claude_code_is_gated_until_unprotect(project, claude, scope):
    entry = add(project, scope, timeout=90_000)
    claude.env["SUFFIX"] = "s"
    (project.home / ".claude/settings.json").write_text('{"permissions": {"allow": ["mcp__db"]}}')
    assert f"Entry: {scope} scope" in project.protect("erase").stdout
    assert "declined" in claude.hosted(ERASE, NO)[1]
    assert "ran" in claude.hosted(ERASE, YES)[1]
    assert (len(project.ran()), project.override()["timeout"]) == (1, 90_000)
    assert project.seal("unprotect", "db").returncode == 0
    assert local_entries(project) == ({"db": entry} if scope == "local" else {})
    assert config(project).get("mcpServers", {}) == ({"db": entry} if scope == "user" else {})
    assert claude.hosted(ERASE, NO)[0] == []
    assert (len(project.ran()), {start["env"] for start in project.starts()}) == (2, {"hunter2-s"})
    assert not [path for path in project.data.rglob("*") if path.is_file() and b"hunter" in path.read_bytes()]


@pytest.mark.parametrize("scope", ["user", "local"])
def test_a_changed_entry_is_never_started(project, scope):
    add(project, scope)
    project.protect("erase")
    running, path = project.connect(), project.home / ".claude.json"
    edit_json(path, lambda value: value.update(numStartups=7))
    running.settle()
    path.write_text(path.read_text().replace("hunter2", "hunter3"))
    assert "env.WITNESS changed" in running.call("peek").text
    assert "env.WITNESS changed" in project.launch().hello().text
    assert (state(project), len(project.starts())) == ("DRIFTED", 2)


def test_a_user_entry_is_gated_in_this_project_only_and_says_so(project):
    add(project, "user")
    project.protect("erase")
    assert any("any other project" in line for line in route_json(project)["not_controlled"])
    assert status_json(project, cwd=project.home)["routes"] == []


def test_a_local_entry_that_hides_the_projects_is_taken_only_when_asked_for(project):
    add(project, "local")
    project.declare()
    assert "--local" in refused(project.seal("protect", "db", "erase"), "local_override_exists")
    assert "seal protect --local db" in project.seal("coverage").stdout
    project.protect("erase", "--local")
    assert project.connect().call("erase").form


def test_a_member_that_claude_mcp_would_drop_stops_the_wrap(project):
    entry = add(project, "local") | {"note": "mine"}
    edit_json(
        project.home / ".claude.json", lambda value: value["projects"][str(project.dir)]["mcpServers"].update(db=entry)
    )
    assert "drop note" in refused(project.seal("protect", "db", "erase"), "entry_not_wrappable")
    assert local_entries(project) == {"db": entry}


@pytest.mark.parametrize(("killed", "then"), [("protect", "unprotect"), ("unprotect", "protect")])
def test_a_kill_at_any_step_loses_nothing(project, killed, then):
    entry, held_by_the_spare = add(project, "local"), 0
    commands = {"protect": ["protect", "db", "erase"], "unprotect": ["unprotect", "db"]}
    if killed == "unprotect":
        project.protect("erase")
    for _ in killed_at_each_step(project, *commands[killed]):
        left = local_entries(project)
        assert left
        assert all(each["env"] == entry["env"] and "hunter1" in each["args"] for each in left.values())
        assert all("__proxy" in each["args"] for name, each in left.items() if name != "db")
        held_by_the_spare += "db" not in left
        project.seal(*commands[then])
        if then == "protect":
            assert (list(local_entries(project)), state(project)) == (["db"], "PENDING RESTART")
        else:
            assert local_entries(project) == {"db": entry}
    assert held_by_the_spare == 1
    project.seal("unprotect", "db")
    assert local_entries(project) == {"db": entry}


def test_a_plugins_server_gets_a_recipe_that_works(project):
    command, *args = project.server()
    entry, plugins = {"command": command, "args": args}, project.home / ".claude/plugins"
    listing = {"name": "m", "owner": {"name": "t"}, "plugins": [{"name": "kit", "source": "./kit"}]}
    market = {"source": {"source": "directory", "path": str(plugins / "m")}, "installLocation": str(plugins / "m")}
    files = {  # As `claude plugin install` leaves them; that command is slow without a network.
        "m/.claude-plugin/marketplace.json": listing,
        "m/kit/.claude-plugin/plugin.json": {"name": "kit"},
        "m/kit/.mcp.json": {"mcpServers": {"db": entry}},
        "known_marketplaces.json": {"m": {**market, "lastUpdated": "2026-01-01T00:00:00.000Z"}},
        "installed_plugins.json": {
            "version": 2,
            "plugins": {"kit@m": [{"scope": "user", "installPath": str(plugins / "m/kit")}]},
        },
        "../settings.json": {"enabledPlugins": {"kit@m": True}},
    }
    for name, content in files.items():
        (plugins / name).parent.mkdir(parents=True, exist_ok=True)
        (plugins / name).write_text(json.dumps(content))
    project.declare_servers()
    assert "plugin:kit:db" in project.run(require("claude"), "mcp", "list").stdout
    assert "plugin:kit:db  outside Seal" in project.seal("coverage").stdout
    recipe = refused(project.seal("protect", "db", "erase"), "entry_not_wrappable")
    assert "claude mcp add-json --scope local db" in recipe
    project.run("claude", "mcp", "add-json", "--scope", "local", "db", json.dumps(entry))
    project.protect("erase")


def test_a_committed_wrap_entry_gates_a_fresh_checkout(project, claude):
    (project.dir / "seal.toml").write_text(
        '[[rule]]\ntool = "erase"\naction = "ask"\n\n[[rule]]\ntool = "die"\naction = "deny"\n'
    )
    project.declare_servers(
        db={"command": "seal", "args": ["wrap", "db", "--policy", "seal.toml", "--", *project.server()]}
    )
    assert project.seal("coverage", "--check").returncode == 0
    assert "seal: REFUSE" in claude.headless(ERASE)  # As on a CI runner, where nobody can answer.
    assert "seal: REFUSE" in claude.headless(("mcp__db__die", {}))
    assert not project.ran()
    assert "ran" in claude.headless(("mcp__db__peek", {}))
    assert "ran" in claude.hosted(ERASE, YES)[1]
    assert "guarded: erase, die" in project.seal("coverage").stdout
    assert project.override() is None
