"""A raw MCP client for both protocol eras, which sends exactly what a test tells it to."""

import contextlib
import itertools
import json
import os
import select
import signal
import subprocess
import time
from pathlib import Path

FORMS = {"elicitation": {"form": {}, "url": {}}}
YES = {"action": "accept", "content": {"approve": True}}
NO = {"action": "decline"}


class Step:
    """What came back for a request: a form to answer, or the final message."""

    def __init__(self, client, request, message, arrived):
        self.client, self.request, self.message, self.arrived = client, request, message, arrived
        self.result = message.get("result") or {}
        self.refused = "error" in message or self.result.get("isError") is True
        self.form = None
        if message.get("method") == "elicitation/create":
            self.form = message["params"]
        elif self.result.get("inputRequests"):
            self.key, question = next(iter(self.result["inputRequests"].items()))
            self.form = question["params"]

    @property
    def text(self):
        return json.dumps(self.message, ensure_ascii=False)

    def send_answer(self, answer=YES, **changed):
        """Answers without waiting. In the modern era `changed` alters the params of the retry."""
        assert self.form, f"no form to answer: {self.text[:300]}"
        if self.client.era == "legacy":
            self.client.send({"id": self.message["id"], "result": answer})
            return self.request
        retry = {"inputResponses": {self.key: answer}, "requestState": self.result["requestState"]}
        return self.client.request("tools/call", {**self.request["params"], **retry, **changed})

    def answer(self, answer=YES, **changed):
        return self.client.step(self.send_answer(answer, **changed))


class Client:
    def __init__(self, argv, cwd, env, era="legacy", capabilities=FORMS):
        self.era, self.capabilities = era, capabilities
        self.passed_over = []
        """Messages that arrived while `step` waited for another: notifications, and replies to other requests."""
        self.stderr = Path(env["HOME"]) / f"stderr-{time.monotonic_ns()}"
        self.ids, self.buffer = itertools.count(1), bytearray()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with self.stderr.open("wb") as stderr:
            self.process = subprocess.Popen(argv, cwd=cwd, env=env, stderr=stderr, start_new_session=True, **pipes)

    def hello(self, version="2025-06-18"):
        """The opening request of this client's era."""
        if self.era == "modern":
            return self.ask("server/discover", {})
        about = {"capabilities": self.capabilities, "clientInfo": {"name": "test", "version": "1"}}
        return self.ask("initialize", {"protocolVersion": version, **about})

    def open(self):
        hello = self.hello()
        assert not hello.refused, hello.text
        if self.era == "legacy":
            self.send({"method": "notifications/initialized"})
        self.tools = [tool["name"] for tool in self.ask("tools/list", {}).result["tools"]]
        return self

    def write(self, raw):
        self.process.stdin.write(raw + b"\n")
        self.process.stdin.flush()

    def send(self, message):
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def read_line(self, seconds=10):
        scanned = 0
        while (end := self.buffer.find(b"\n", scanned)) < 0:
            scanned = len(self.buffer)
            if not select.select([self.process.stdout], [], [], seconds)[0]:
                raise TimeoutError("no answer")
            if not (chunk := os.read(self.process.stdout.fileno(), 1 << 18)):
                raise EOFError(self.stderr.read_text()[-2000:])
            self.buffer += chunk
        line = bytes(self.buffer[:end])
        del self.buffer[: end + 1]
        return line

    def read(self, seconds=10):
        return json.loads(self.read_line(seconds))

    def request(self, method, params):
        """Sends a request without waiting, and returns it for `step`."""
        if self.era == "modern":
            meta = {
                "io.modelcontextprotocol/protocolVersion": "2026-07-28",
                "io.modelcontextprotocol/clientCapabilities": self.capabilities,
            }
            params = {**params, "_meta": {**params.get("_meta", {}), **meta}}
        request = {"id": next(self.ids), "method": method, "params": params}
        self.send(request)
        return request

    def step(self, request):
        """Waits for the reply to `request`, or for a form."""
        while True:
            line, arrived = self.read_line(), time.perf_counter()
            message = json.loads(line)
            is_reply = "method" not in message and message.get("id") == request["id"]
            if is_reply or message.get("method") == "elicitation/create":
                return Step(self, request, message, arrived)
            self.passed_over.append(message)

    def ask(self, method, params):
        return self.step(self.request(method, params))

    def call(self, name, arguments=None, **params):
        return self.ask("tools/call", {"name": name, "arguments": arguments or {}, **params})

    def settle(self):
        """One unguarded round trip: whatever was forwarded before it has now been logged."""
        assert "ran" in self.call("peek").text

    def peak_megabytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024

    def quit(self, seconds=5):
        """Stops the wrapper with Claude Code's signals. Claude Code itself would wait only 0.4 s after the second."""
        self.process.send_signal(signal.SIGINT)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(0.1)
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(seconds)

    def hang_up(self, seconds=5):
        """Stops the wrapper as the SDK clients do, by closing its stdin."""
        self.process.stdin.close()
        return self.process.wait(seconds)

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
