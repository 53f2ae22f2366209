import contextlib
import json
import os
import signal
import threading
from collections import Counter

import pytest
from support import eventually, is_running


def approve_until_killed(client, label, delay):
    killer = threading.Timer(delay, os.kill, (client.process.pid, signal.SIGKILL))
    killer.start()
    with contextlib.suppress(EOFError, BrokenPipeError):
        if not hasattr(client, "tools"):
            client.open()
        for number in range(100_000):
            client.call("erase", {"text": f"{label}-{number}"}).answer()
    killer.join()
    assert client.process.wait() == -signal.SIGKILL


@pytest.mark.timeout(3600)
def test_a_kill_at_any_point_loses_no_evidence_and_gains_no_call(project, chance, sized):
    for kill in range(sized(25, 1000)):
        client = project.start(project.wrap_argv("erase"), era=chance.choice(["legacy", "modern"]))
        is_starting = chance.random() < 0.2
        approve_until_killed(
            client if is_starting else client.open(), kill, chance.uniform(0, 0.15 if is_starting else 0.02)
        )
        with contextlib.suppress(BrokenPipeError):
            client.process.stdin.close()
        client.process.stdout.close()
    assert eventually(lambda: not any(is_running(start["pid"]) for start in project.starts()[-5:]))
    last = project.wrap("erase")
    assert not last.call("erase", {"text": "last"}).answer().refused
    assert last.quit() == 0

    ran = Counter(json.loads(raw)["params"]["arguments"]["text"] for raw in project.ran())
    receipts = [json.loads(path.read_text()) for path in project.receipts("ALLOW")]
    allowed = Counter(receipt["values"]["arguments"]["value"]["text"] for receipt in receipts)
    assert set(ran.values()) == set(allowed.values()) == {1}
    assert ran.keys() <= allowed.keys()
    assert len(project.receipts()) == len(project.records("decision"))

    wrappers = {grant["session"] for grant in project.records("grant") if grant["lineage"] != "machine"}
    sealed = {seal["session"] for seal in project.records("seal")} & wrappers
    assert len(sealed) == 1
    assert {each["interrupted"] for each in project.records("reattest") if each["intact"]} >= wrappers - sealed
    listed = json.loads(project.seal("sessions", "--json", "--limit", 2000).stdout)["sessions"]
    assert {each["session"] for each in listed if each["state"] == "sealed"} & wrappers == sealed
    verified = project.seal("verify", "--ledger")
    assert verified.returncode == 0, verified.both
