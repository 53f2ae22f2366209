"""The real Claude Code, contained, and the real sqlite server outside."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support import require
from support.actors import NAME, answer, code_on
from support.claude_code import DIALOG_HEADING, PROMPT_MARK

QUERY = "UPDATE accounts SET plan = 'pro' WHERE id = 7"
SCRIPTED_MODEL = "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"


@pytest.mark.parametrize("screen", ["main", "alternate"])
def test_an_approved_call_runs_and_bash_reaches_neither_the_database_nor_the_key(
    project, claude, actors, installed_seal, screen
):
    project.command = installed_seal
    database, key = project.root / "shop.db", project.data / "keys/receipt-ed25519"
    with closing(sqlite3.connect(database)) as shop:
        shop.executescript("CREATE TABLE accounts (id, plan); INSERT INTO accounts VALUES (7, 'free');")
    project.declare_servers(db={"command": require("mcp-server-sqlite"), "args": ["--db-path", str(database)]})
    project.protect("write_query")
    variables = [f"--env={name}" for name in (*SCRIPTED_MODEL, "CLAUDE_CODE_NO_FLICKER")]
    home = Path(actors.json("add", NAME, "--preset", "claude", "--mcp", "db", *variables)["home"])
    home.mkdir(parents=True)
    shutil.copy(project.home / ".claude.json", home)
    shutil.copytree(project.home / ".claude", home / ".claude")

    env = {**claude.env, "CLAUDE_CODE_NO_FLICKER": str(int(screen == "alternate"))}
    terminal = actors.on_terminal("--permission-mode", "manual", "--allowedTools", "mcp__db,Bash", env=env)
    terminal.wait_for(PROMPT_MARK, 60)
    assert terminal._tmux("display", "-p", "#{alternate_on}").strip() == env["CLAUDE_CODE_NO_FLICKER"]
    look = f"echo shell-works; head -c 15 {database}; cat {key}"
    terminal.submit(claude.model.script(("Bash", {"command": look})))
    seen = claude.model.next_result()
    assert key.exists()
    assert "shell-works" in seen
    assert seen.count("No such file or directory") == 2
    terminal.wait_for("MODEL-DONE")

    terminal.submit(prompt := claude.model.script(("mcp__db__write_query", {"query": QUERY})))
    code = code_on(terminal)
    assert QUERY in terminal.screen()
    assert DIALOG_HEADING not in terminal.screen()
    answer(terminal, code)
    assert "affected_rows" in claude.model.next_result()
    with closing(sqlite3.connect(database)) as shop:
        assert shop.execute("SELECT plan FROM accounts").fetchall() == [("pro",)]

    terminal.wait_for(prompt)  # Claude Code's screen is back.
    terminal.keys("C-z")
    terminal.wait_for("suspended")
    terminal.keys("Enter", pause=1)
    terminal.submit("/exit")
    terminal.wait_for("exit=0")
    assert "0x4000" in terminal.screen()
    (receipt,) = project.receipts("ALLOW")
    assert NAME in receipt.read_text()
    exported = project.seal("export", actors.grants()[0]["session"], "-o", "session.jsonl", "--json")
    assert len(json.loads(exported.stdout)["sessions"]) == 2
    assert project.seal("verify", "session.jsonl", receipt).returncode == 0
