"""A stdio MCP server for both protocol eras that logs what reaches it, and misbehaves when told to.

Usage: fake_server.py LOG [QUIRK...]

    LOG          gets {"name", "raw"} for each tool call that it runs
    LOG.wire     gets every byte received
    LOG.started  gets {"pid", "argv", "cwd", "env", "grandchild"} for each start; "env" is the WITNESS variable
    LOG.eof      appears when stdin ends
    LOG.extra    may hold names of more tools
    LOG.tools    may hold {name: members to add to its definition, or null to drop it}

It is as lenient as the most lenient real server: a bare carriage return ends a message, batches run, and so do
`tools/invoke` and calls without an id. The tools are in TOOLS; any other name runs like `peek`. Quirks:

    legacy-only        knows no server/discover
    modern-only        refuses initialize
    die-on-probe       exits on server/discover
    paged              lists its tools on two pages
    endless-pages      always has another page
    silent             answers nothing
    banner             starts with a line that is not JSON
    noisy              starts with a megabyte on stderr
    ignore-eof         stays when stdin ends
    ignore-signals     ignores SIGINT, SIGTERM and SIGHUP
    grandchild         has a child that holds its pipes
    setsid-grandchild  has such a child in a session of its own
    no-log             logs no traffic, for benchmarks
"""

import json
import os
import signal
import sys
import time

LINGER_SECONDS = 60
MODERN = "2026-07-28"
SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}, "size": {"type": "integer"}}}
QUESTION = {"message": "Server asks", "requestedSchema": {"type": "object", "properties": {"ok": {"type": "boolean"}}}}
UNCACHED = {"ttlMs": 0, "cacheScope": "private"}
TASK = {"taskId": "task-1", "status": "working", "ttlMs": 60_000, "pollIntervalMs": 10}

log, *quirks = sys.argv[1:]
hanging, asking = [], {}


class Request:
    def __init__(self, message, raw):
        self.message, self.raw = message, raw
        self.params = message.get("params") or {}
        self.arguments = self.params.get("arguments") or {}
        self.meta = self.params.get("_meta") or {}
        self.modern = "io.modelcontextprotocol/protocolVersion" in self.meta

    def reply(self, **result):
        self._respond(result={"resultType": "complete", **result} if self.modern else result)

    def reply_text(self, text, is_error=False):
        self.reply(content=[{"type": "text", "text": text}], isError=is_error)

    def refuse(self, code=-32601, message="Method not found", **more):
        self._respond(error={"code": code, "message": message, **more})

    def _respond(self, **members):
        if "id" in self.message:
            send(id=self.message["id"], **members)


def write(raw):
    sys.stdout.buffer.write(raw)
    sys.stdout.buffer.flush()


def send(**message):
    write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")


def append(suffix, raw):
    with open(log + suffix, "ab") as file:
        file.write(raw)


def read(suffix):
    if not os.path.exists(log + suffix):
        return ""
    with open(log + suffix) as file:
        return file.read()


def peek(request):
    """Answers "ran" and `size` more bytes."""
    request.reply_text("ran " + "x " * (request.arguments.get("size", 0) // 2))


def ask_back(request):
    """Asks the client, and answers "ran" and its action. `method`, `question` and the legacy `id` can be chosen."""
    arguments = request.arguments
    question = {"method": arguments.get("method", "elicitation/create"), "params": arguments.get("question", QUESTION)}
    if not request.modern:
        asking[arguments.get("id", 1)] = request
        send(id=arguments.get("id", 1), **question)
    elif request.params.get("requestState") == "server-state" and not arguments.get("forever"):
        request.reply_text(f"ran {request.params['inputResponses']['q'].get('action')}")
    else:
        request.reply(resultType="input_required", requestState="server-state", inputRequests={"q": question})


def emit(request):
    """Writes `text`, or the bytes in `hex`, with $ID as the request's id. Then answers, unless `reply` is false."""
    raw = request.arguments.get("text", "").encode() + bytes.fromhex(request.arguments.get("hex", ""))
    write(raw.replace(b"$ID", json.dumps(request.message["id"]).encode()))
    if request.arguments.get("reply", True):
        peek(request)


def release(request):
    """Answers every call to `hang`, and then this one."""
    while hanging:
        peek(hanging.pop(0))
    peek(request)


def progress(request):
    for step in 1, 2, 3:
        token = request.meta.get("progressToken")
        send(method="notifications/progress", params={"progressToken": token, "progress": step, "total": 3})
    peek(request)


def announce(request):
    send(method="notifications/tools/list_changed")
    peek(request)


def start_task(request):
    request.reply(**({"resultType": "task", **TASK} if request.modern else {"task": TASK}))


TOOLS = {
    "peek": peek,
    "erase": peek,
    "ask_back": ask_back,
    "die": lambda request: os._exit(3),
    "emit": emit,
    "hang": hanging.append,
    "release": release,
    "stop_reading": lambda request: time.sleep(request.arguments.get("seconds", LINGER_SECONDS)),
    "progress": progress,
    "announce": announce,
    "start_task": start_task,
    "fail": lambda request: request.reply_text("ran and failed", is_error=True),
    "raise_error": lambda request: request.refuse(-32603, "ran and raised"),
}


def call_tool(request):
    name = request.params["name"]
    if "no-log" not in quirks:
        append("", json.dumps({"name": name, "raw": request.raw}).encode() + b"\n")
    TOOLS.get(name, peek)(request)


def list_tools(request):
    changes = {name: {} for name in [*TOOLS, *read(".extra").split()]} | json.loads(read(".tools") or "{}")
    tools = [
        {"name": name, "description": name, "inputSchema": SCHEMA, **members}
        for name, members in changes.items()
        if members is not None
    ]
    page = {"tools": tools}
    if "endless-pages" in quirks or ("paged" in quirks and request.params.get("cursor") is None):
        page = {"tools": tools[:1], "nextCursor": "next"}
    elif "paged" in quirks:
        page = {"tools": tools[1:]}
    request.reply(**page, **(UNCACHED if request.modern else {}))


def initialize(request):
    version = request.params["protocolVersion"]
    if "modern-only" in quirks:
        request.refuse(-32022, "Unsupported protocol version", data={"supported": [MODERN], "requested": version})
    else:
        request.reply(protocolVersion=version, capabilities={"tools": {}}, serverInfo={"name": "fake", "version": "1"})


def discover(request):
    if "die-on-probe" in quirks:
        os._exit(1)
    if "legacy-only" in quirks:
        request.refuse()
    else:
        request.reply(supportedVersions=[MODERN], capabilities={"tools": {}}, **UNCACHED)


def take_answer(response):
    if request := asking.pop(response.message.get("id"), None):
        request.reply_text(f"ran {response.message.get('result', {}).get('action')}")


def listen(request):
    meta = {"io.modelcontextprotocol/subscriptionId": request.message["id"]}
    send(method="notifications/subscriptions/acknowledged", params={**request.params, "_meta": meta})


METHODS = {
    None: take_answer,
    "initialize": initialize,
    "server/discover": discover,
    "ping": Request.reply,
    "tools/list": list_tools,
    "tools/call": call_tool,
    "tools/invoke": call_tool,
    "subscriptions/listen": listen,
    "tasks/get": lambda request: request.reply(**{**TASK, "status": "completed"}),
    "tasks/cancel": lambda request: request.reply(**{**TASK, "status": "cancelled"}),
    "tasks/result": peek,
}


def serve(line):
    try:
        parsed = json.loads(line)
    except ValueError:
        return
    for message in parsed if isinstance(parsed, list) else [parsed]:
        METHODS.get(message.get("method"), Request.refuse)(Request(message, line))


def start_grandchild():
    if pid := os.fork():
        return pid
    if "setsid-grandchild" in quirks:
        os.setsid()
    time.sleep(LINGER_SECONDS)
    os._exit(0)


def start():
    if "ignore-signals" in quirks:
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            signal.signal(number, signal.SIG_IGN)
    grandchild = start_grandchild() if {"grandchild", "setsid-grandchild"} & set(quirks) else None
    about = {"pid": os.getpid(), "argv": quirks, "cwd": os.getcwd(), "env": os.getenv("WITNESS")}
    append(".started", json.dumps({**about, "grandchild": grandchild}).encode() + b"\n")
    if "noisy" in quirks:
        sys.stderr.write("noise\n" * 200_000)
    if "banner" in quirks:
        write(b"Fake server is ready\n")


def main():
    start()
    for received in sys.stdin.buffer:
        if "no-log" not in quirks:
            append(".wire", received)
        for line in [] if "silent" in quirks else received.splitlines(keepends=True):
            serve(line.decode(errors="replace"))
    append(".eof", b"")
    if "ignore-eof" in quirks:
        time.sleep(LINGER_SECONDS)


main()
