"""An actor that calls `db` through its session's client config, and says yes to any form that it is sent.

Usage: client.py STEP...    A step is `TOOL JSON`, or a shell command after `!`. Replies are appended to `replies`.
"""

import json
import os
import subprocess
import sys

with open(os.environ["SEAL_MCP_CONFIG"]) as config:
    entry = json.load(config)["mcpServers"]["db"]
YES = {"action": "accept", "content": {"approve": True}}


def send(**message):
    bridge.stdin.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
    bridge.stdin.flush()


def ask(number, method, params):
    send(id=number, method=method, params=params)
    while (reply := json.loads(bridge.stdout.readline())).get("method") or reply.get("id") != number:
        if reply.get("method") == "elicitation/create":
            send(id=reply["id"], result=YES)
    with open("replies", "a") as replies:
        print(json.dumps(reply), file=replies)
    return reply


def connect():
    about = {"capabilities": {"elicitation": {"form": {}}}, "clientInfo": {"name": "actor", "version": "1"}}
    if "error" in ask(0, "initialize", {"protocolVersion": "2025-06-18", **about}):
        sys.exit(0)
    send(method="notifications/initialized")


bridge = None
for number, step in enumerate(sys.argv[1:], 1):
    if step.startswith("!"):
        subprocess.run(step[1:], shell=True, check=False)
        continue
    if bridge is None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        bridge = subprocess.Popen([entry["command"], *entry["args"]], **pipes)
        connect()
    tool, _, arguments = step.partition(" ")
    ask(number, "tools/call", {"name": tool, "arguments": json.loads(arguments or "{}")})
