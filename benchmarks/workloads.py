"""What each proxy is timed on. A workload gets a contender's name and its open client, and gives seconds a call."""

import time

from benchmarks.contenders import PEERS

MEGABYTE = 1 << 20
MANY_TOOLS = {f"tool_{number}": {"description": f"Does job {number}. " * 20} for number in range(487)}


class Unsupported(Exception):
    """This workload says nothing about this contender."""


def tool_for(name, client, tool="peek"):
    wanted = "erase" if name.startswith("seal-") else tool  # Those contenders' rules allow it.
    return next(listed for listed in client.tools if listed.endswith(wanted))  # Some peers add a prefix.


def time_calls(client, tool, count, text="hello", size=0, approve=False):
    seconds = []
    for number in range(count):
        start = time.perf_counter()
        step = client.call(tool, {"text": f"{text} {number}", "size": size})
        step = step.answer() if approve else step
        assert step.result["content"][0]["text"].startswith("ran"), step.text[:300]
        seconds.append(step.arrived - start)
    return seconds


def small_calls(name, client):
    return time_calls(client, tool_for(name, client), 500)


def approvals(name, client):
    if name not in ("seal", "direct"):
        raise Unsupported
    return time_calls(client, "erase", 200, approve=name == "seal")


def in_flight(name, client):
    tool, seconds = tool_for(name, client), []
    for _ in range(10):
        start = time.perf_counter()
        waiting = {client.request("tools/call", {"name": tool, "arguments": {"text": "a"}})["id"] for _ in range(64)}
        while waiting:
            reply = client.read()
            assert "method" in reply or not reply["result"].get("isError"), reply
            waiting.discard(reply.get("id"))
        seconds.append(time.perf_counter() - start)
    return seconds


def large(count, **size):
    def workload(name, client):
        if name == "agt":  # It takes half a second for each megabyte.
            raise Unsupported
        return time_calls(client, tool_for(name, client), count, **size)

    return workload


WORKLOADS = {
    "call": small_calls,
    "memory": lambda _, client: [client.peak_megabytes()],
    "approval": approvals,
    "64 in flight": in_flight,
    "1 MB result": large(7, size=MEGABYTE),
    "1 MB arguments": large(7, text="some words " * (MEGABYTE // 11)),
    "20 MB result": large(2, size=20 * MEGABYTE),
}
SIGNING = ["obsigno"]
# A title, what measures it for Seal, and the peers' nearest work.
COMPARISONS = [
    ("Unguarded call, recorded", ("call", "seal"), ("call", PEERS)),
    ("Allowed by a rule, signed and durable", ("call", "seal-rule"), ("call", SIGNING)),
    ("The same, among 200 rules", ("call", "seal-200-rules"), ("call", SIGNING)),
    ("Whole approval, answered at once", ("approval", "seal"), ("call", ["shugo"])),
    ("64 unguarded calls in flight", ("64 in flight", "seal"), ("64 in flight", PEERS)),
    ("64 signed calls in flight", ("64 in flight", "seal-rule"), ("64 in flight", SIGNING)),
    ("1 MB result", ("1 MB result", "seal"), ("1 MB result", PEERS)),
    ("20 MB result", ("20 MB result", "seal"), ("20 MB result", PEERS)),
    ("1 MB arguments, unguarded", ("1 MB arguments", "seal"), ("1 MB arguments", PEERS)),
    ("1 MB arguments, signed and durable", ("1 MB arguments", "seal-rule"), ("1 MB arguments", SIGNING)),
    ("Start to first tool list", ("start", "seal"), ("start", PEERS)),
    ("The same, with 200 rules", ("start", "seal-200-rules"), ("start", PEERS)),
    ("The same, with 500 tools", ("start, 500 tools", "seal"), ("start, 500 tools", PEERS)),
]
