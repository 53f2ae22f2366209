"""What Seal adds to a direct HTTP connection to a Python SDK server, beside mcp-proxy. Figures are medians.

All three speak the legacy era, the only one that mcp-proxy has, and take turns in short bursts.
"""

import argparse
import multiprocessing
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from support import Client, Project, network
from support.programs import TOOLS
from support.sdk_http_server import SdkServer

from benchmarks.workloads import time_calls

BURSTS, CALLS, LARGE_CALLS = 10, 20, 2


class Direct(Client):
    """The same client, with a kept-alive HTTP connection in place of the pipes."""

    def __init__(self, url):
        self.era, self.capabilities, self.ids = "legacy", {}, iter(range(1, 10**9))
        self.connection = HTTPConnection(urlsplit(url).netloc)
        self.headers = {"accept": "application/json, text/event-stream", "content-type": "application/json"}

    def write(self, raw):
        self.connection.request("POST", "/mcp", raw, self.headers)
        response = self.connection.getresponse()
        self.body = response.read()
        if session := response.getheader("mcp-session-id"):
            self.headers |= {"mcp-session-id": session, "mcp-protocol-version": "2025-06-18"}

    def read_line(self):
        return self.body[self.body.index(b"{") :]


def serve(json_response, parent):
    with SdkServer(json_response=json_response) as server:
        parent.send(server.url)
        parent.recv()


@contextmanager
def server_process(json_response):
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=serve, args=(json_response, theirs), daemon=True)
    process.start()
    try:
        yield ours.recv()
    finally:
        process.kill()


def run_round(project, url, peers, samples):
    starters = {
        "direct": lambda: Direct(url),
        "seal": lambda: project.start([project.command, "wrap", "db", "erase", "--url", url]),
        "mcp-proxy": lambda: project.start([peers / "mcp-proxy/bin/mcp-proxy", "--transport=streamablehttp", url]),
    }
    clients = {}
    for name, starter in starters.items():
        start = time.perf_counter()
        clients[name] = starter().open()
        samples["Start to first tool list"][name].append(time.perf_counter() - start)
    for _ in range(BURSTS):
        for name, client in clients.items():
            samples["Small call"][name] += time_calls(client, "peek", CALLS)
    memory = {name: clients[name].peak_megabytes() for name in ("seal", "mcp-proxy")}
    for _ in range(BURSTS // 2):
        for name, client in clients.items():
            samples["1 MB result"][name] += time_calls(client, "peek", LARGE_CALLS, size=1_000_000)
    clients["seal"].hang_up()
    clients["mcp-proxy"].kill()
    return memory


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, default=TOOLS / "peers", help="holds a virtual environment for mcp-proxy")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    network.isolate()
    print("| Work | Answers as | Direct | Seal adds | mcp-proxy adds | Seal / mcp-proxy |\n|---|---|---|---|---|---|")
    for kind in "JSON", "events":
        samples = defaultdict(lambda: defaultdict(list))
        with (
            server_process(kind == "JSON") as url,
            tempfile.TemporaryDirectory() as root,
            Project(Path(root)) as project,
        ):
            run_round(project, url, options.peers.resolve(), defaultdict(lambda: defaultdict(list)))  # Makes the keys.
            for _ in range(options.rounds):
                memory = run_round(project, url, options.peers.resolve(), samples)
        for work, times in samples.items():
            direct, seal, peer = (statistics.median(times[name]) * 1e3 for name in ("direct", "seal", "mcp-proxy"))
            own, theirs = seal - direct, peer - direct
            print(f"| {work} | {kind} | {direct:.2f} ms | {own:.2f} ms | {theirs:.2f} ms | {own / theirs:.2f} |")
    print(f"\nPeak memory after small calls: Seal {memory['seal']:.0f} MB, mcp-proxy {memory['mcp-proxy']:.0f} MB")


if __name__ == "__main__":
    main()
