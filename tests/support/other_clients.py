"""The real Codex and Gemini CLIs, offline, and the config files of those two and of Cursor."""

import json
import tomllib

from support.programs import require

FILES = {"codex": ".codex/config.toml", "gemini": ".gemini/settings.json", "cursor": ".cursor/mcp.json"}


class Config:
    """One client's file in the user's or the project's scope, written as a person would: with comments."""

    def __init__(self, project, client, scope="user", folder=None):
        self.project, self.client = project, client
        self.path = (folder or (project.home if scope == "user" else project.dir)) / FILES[client]
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if client == "codex" and scope != "user":
            trust(project, folder or project.dir)

    def declare(self, *quirks, **members):
        """Makes the fake server its `db`, unless `members` give a URL."""
        command, *args = self.project.server(*quirks)
        entry = members if members.keys() & {"url", "httpUrl"} else {"command": command, "args": args, **members}
        if self.client == "codex":
            lines = "".join(f"{name} = {_toml(value)}  # why\n" for name, value in entry.items())
            trusted = "".join(self.path.read_text().partition("[projects.")[1:]) if self.path.exists() else ""
            self.path.write_text(f"# mine\n[mcp_servers.db]\n{lines}\n{trusted}")
        else:
            self.path.write_text("// mine\n" + json.dumps({"mcpServers": {"db": entry}}, indent=2) + "\n")
        return self

    def replace(self, old, new):
        text = self.path.read_text()
        assert old in text
        self.path.write_text(text.replace(old, new))

    def entry(self):
        if self.client == "codex":
            return tomllib.loads(self.path.read_text())["mcp_servers"]["db"]
        return json.loads(self.path.read_text().removeprefix("// mine"))["mcpServers"]["db"]

    def seal(self, verb, *args, **place):
        return self.project.run(self.project.command, verb, "--client", self.client, "db", *args, **place)

    def protect(self, *args, **place):
        done = self.seal("protect", *(args or ["erase"]), "--yes", **place)
        assert done.returncode == 0, done.both
        return done

    def launch(self, cwd=None):
        """A raw client of the entry as it stands, not yet opened. It fills in no variables."""
        entry = self.entry()
        return self.project.start([entry["command"], *entry["args"]], env=entry.get("env"), cwd=cwd)


def trust(project, folder):
    path = project.home / FILES["codex"]
    path.parent.mkdir(exist_ok=True)
    with path.open("a") as config:
        config.write(f'[projects."{folder}"]\ntrust_level = "trusted"\n')


def _toml(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f'"{name}" = {_toml(each)}' for name, each in value.items()) + " }"
    return json.dumps(value)


class Codex:
    """One thread of `codex app-server`, which is what Codex's own front ends talk to."""

    def __init__(self, project, cwd=None):
        self._host = project.start([require("codex"), "app-server"], cwd=cwd)
        self._ask("initialize", {"clientInfo": {"name": "test", "version": "1"}})
        self._host.send({"method": "initialized"})
        self._thread = self._ask("thread/start", {"cwd": str(cwd or project.dir)})["result"]["thread"]["id"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._host.hang_up(30)

    def call(self, tool, answer=None):
        """Returns the messages of the forms that Codex would have shown, and its result as JSON text."""
        self._forms, self._answer = [], answer
        params = {"threadId": self._thread, "server": "db", "tool": tool, "arguments": {}}
        return self._forms, json.dumps(self._ask("mcpServer/tool/call", params))

    def _ask(self, method, params):
        request = self._host.request(method, params)
        while "method" in (message := self._host.read(60)) or message["id"] != request["id"]:
            if message.get("method") == "mcpServer/elicitation/request":
                self._forms.append(message["params"]["message"])
                self._host.send({"id": message["id"], "result": self._answer})
        return message


def gemini(project, *args, cwd=None):
    env = {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true", "GEMINI_API_KEY": "made-up"}
    return project.run(require("gemini"), *args, env=env, cwd=cwd)


def gemini_call(project, tool):
    """Has Gemini make one call, from canned model replies. Returns all that it printed."""
    turns = [{"functionCall": {"name": f"mcp_db_{tool}", "args": {}}}, {"text": "done"}]
    replies = [
        [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}] for part in turns
    ]
    script = project.root / "replies.jsonl"
    script.write_text(
        "".join(json.dumps({"method": "generateContentStream", "response": each}) + "\n" for each in replies)
    )
    options = ["--fake-responses", script, "--model", "gemini-2.5-pro", "--yolo", "--output-format", "stream-json"]
    return gemini(project, *options, "-p", "go").both
