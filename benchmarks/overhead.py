"""What Seal adds to a direct connection, beside other stdio proxies in one interleaved run. Figures are medians."""

import argparse
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from support import Project, network
from support.programs import TOOLS, obstacle

from benchmarks.contenders import CONTENDERS, PEER_ENVIRONMENT, PEERS

CALLS, APPROVALS, LARGE_CALLS = 500, 100, 7
# The work, what measures it for Seal, and the peers that do the nearest thing.
COMPARISONS = [
    ("Unguarded call, recorded", "call", "seal", PEERS),
    ("Allowed by a rule, signed and durable", "call", "seal-rule", ["obsigno"]),
    ("Whole approval, answered at once", "call", "seal-approved", ["shugo"]),
    ("1 MB result", "1 MB", "seal", PEERS),
    ("Start to first tool list", "start", "seal", PEERS),
]


def time_calls(client, tool, count, size=0, approve=False):
    name = next(listed for listed in client.tools if listed.endswith(tool))  # Some peers add a prefix.
    for number in range(count):
        start = time.perf_counter()
        step = client.call(name, {"text": f"hello {number}", "size": size})
        step = step.answer() if approve else step
        assert step.result["content"][0]["text"].startswith("ran"), step.text[:300]
        yield step.arrived - start


def peak_megabytes(pid):
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def measure(name, project, argv, samples):
    start = time.perf_counter()
    client = project.start(argv, env=PEER_ENVIRONMENT).open()
    samples["start", name].append(time.perf_counter() - start)
    samples["call", name] += time_calls(client, "erase" if name == "seal-rule" else "peek", CALLS)
    samples["memory", name].append(peak_megabytes(client.process.pid))
    if name != "agt":  # It takes half a second for each megabyte.
        samples["1 MB", name] += time_calls(client, "peek", LARGE_CALLS, size=1 << 20)
    if name == "seal":
        samples["call", "seal-approved"] += time_calls(client, "erase", APPROVALS, approve=True)


def run_round(names, peers, samples):
    for name in names:
        with tempfile.TemporaryDirectory() as root, Project(Path(root).resolve()) as project:
            argv = CONTENDERS[name](project, peers / name / "bin")
            # A first start may make keys and caches, so it is not timed.
            first = project.start(argv, env=PEER_ENVIRONMENT).open()
            if name not in PEERS:
                first.hang_up()
            first.kill()
            measure(name, project, argv, samples)


def report(median):
    added = {(work, name): (value - median[work, "direct"]) * 1e3 for (work, name), value in median.items()}
    for (work, name), value in sorted(median.items()):
        figure = f"{value:9.1f} MB" if work == "memory" else f"{value * 1e3:9.3f} ms, added {added[work, name]:9.3f}"
        print(f"{work:7} {name:14} {figure}")
    print("\n| Work | Seal adds | Best peer adds | Peer / Seal |\n|---|---|---|---|")
    for title, work, ours, peers in COMPARISONS:
        theirs = [(added[work, peer], peer) for peer in peers if (work, peer) in added]
        if theirs and (work, ours) in added:
            (best, peer), own = min(theirs), added[work, ours]
            print(f"| {title} | {own:.3f} ms | {best:.3f} ms ({peer}) | {best / own:.1f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, default=TOOLS / "peers", help="holds a virtual environment for each peer")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--without", nargs="+", default=[], choices=list(CONTENDERS)[1:])
    options = parser.parse_args()
    network.isolate()
    if reason := obstacle("claude"):
        sys.exit(reason)
    samples = defaultdict(list)
    for _ in range(options.rounds):
        run_round([name for name in CONTENDERS if name not in options.without], options.peers.resolve(), samples)
    report({key: statistics.median(values) for key, values in samples.items()})


if __name__ == "__main__":
    main()
