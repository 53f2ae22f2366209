"""Another process holds the ledger's write lock."""

import sqlite3
import time
from contextlib import closing, contextmanager

from support import eventually


@contextmanager
def ledger_locked(project):
    with closing(sqlite3.connect(project.data / "ledger.sqlite3", isolation_level=None)) as ledger:
        ledger.execute("BEGIN IMMEDIATE")
        yield


def test_unguarded_calls_go_on_and_are_recorded_afterwards(project):
    client = project.wrap("erase")
    with ledger_locked(project):
        for _ in range(3):
            client.settle()
            time.sleep(0.1)  # Past the moment when the record is due.
    assert eventually(lambda: len(project.records("call")) == 3)


def test_a_call_cancelled_while_its_yes_waits_for_the_ledger_is_not_sent(project):
    client = project.wrap("erase")
    held = client.call("erase")
    with ledger_locked(project):
        held.send_answer()
        client.send({"method": "notifications/cancelled", "params": {"requestId": held.request["id"]}})
        time.sleep(1)
    client.settle()
    client.quit()
    assert not project.ran()
    assert [each["why"] for each in project.records("outcome")] == ["never_sent"]
    assert project.seal("verify", "--ledger").returncode == 0
