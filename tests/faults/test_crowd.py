import json
from concurrent.futures import ThreadPoolExecutor

import pytest


@pytest.mark.timeout(1800)
def test_sixteen_wrappers_lose_nothing_while_log_prune_and_verify_run(project, sized):
    calls = sized(15, 500)
    project.wrap("erase").quit()
    follower = project.start([project.command, "log", "--follow", "--json", "--action", "ALLOW", "--limit", "100000"])

    def work(number):
        client = project.wrap("erase", era=["legacy", "modern"][number % 2])
        for call in range(calls):
            reply = client.call("erase", {"text": f"{number}-{call}"}).answer()
            assert not reply.refused, reply.text
            client.settle()
        assert client.hang_up(60) == 0
        assert client.stderr.read_text() == ""

    def follow():
        seen = set()
        while len(seen) < 16 * calls:  # A call that was still running comes again with its outcome.
            seen.add(follower.read(120)["id"])
        return seen

    with ThreadPoolExecutor(17) as pool:
        followed = pool.submit(follow)
        workers = [pool.submit(work, number) for number in range(16)]
        while not all(worker.done() for worker in workers):
            for command in ["prune", "--before", "now"], ["verify", "--ledger"]:
                done = project.seal(*command)
                assert done.returncode == 0, done.both
        for worker in workers:
            worker.result()

    allowed = {f"{each['session']}:{each['seq']}" for each in project.records("decision") if each["action"] == "ALLOW"}
    assert followed.result() == allowed
    assert len({json.loads(raw)["params"]["arguments"]["text"] for raw in project.ran()}) == len(allowed) == 16 * calls
    assert len(project.records("outcome")) == len(project.records("call")) == 16 * calls
    assert project.seal("verify", "--ledger").returncode == 0
