"""Sessions of every ending in a test's ledger, and what the commands say about them."""

import contextlib
import json
import sqlite3

from support.client import NO

POLICY = """
[[rule]]
tool = "erase"
when = 'args.text.startsWith("tmp_")'
action = "allow"

[[rule]]
tool = "erase"
when = 'args.text.endsWith("_prod")'
action = "deny"
reason = "production is off limits"
"""


def connect(project, **route):
    (project.dir / "seal.toml").write_text(POLICY)
    return project.wrap("erase", "--policy", "seal.toml", **route)


def newest_session(project):
    return [grant for grant in project.records("grant") if grant["lineage"] != "machine"][-1]["session"]


def sealed_session(project, **route):
    """0 grant, 1 and 2 unguarded, 3 allowed, 4 outcome, 5 asked, 6 approved, 7 outcome, 8 asked, 9 no, 10 denied."""
    client = connect(project, **route)
    client.settle()
    client.call("fail")
    client.call("erase", {"text": "tmp_cache"})
    client.call("erase", {"text": "users"}).answer()
    client.call("erase", {"text": "orders"}).answer(NO)
    client.call("erase", {"text": "shop_prod"})
    client.hang_up()
    return newest_session(project)


def killed_session(project):
    client = connect(project)
    client.call("erase", {"text": "invoices"}).answer()
    client.kill()
    return newest_session(project)


def as_json(project, *args, code=0):
    done = project.seal(*args, "--json")
    assert done.returncode == code, done.both
    return json.loads(done.stdout)


def log(project, *args):
    done = project.seal("log", "--json", *args)
    assert done.returncode == 0, done.both
    return [json.loads(line) for line in done.stdout.splitlines()]


def states(project, *args):
    return {each["session"]: each["state"] for each in as_json(project, "sessions", *args)["sessions"]}


def results(done):
    """What `seal verify --json` said of each thing: `verified`, or a token."""
    return [(each["problem"] or {}).get("token", "verified") for each in json.loads(done.stdout)["files"]]


def tamper(project, script):
    with contextlib.closing(sqlite3.connect(project.data / "ledger.sqlite3", timeout=30)) as ledger:
        ledger.executescript(script)
        assert ledger.total_changes or "PRAGMA" in script, script
