"""The real Claude Code, offline: a project's throw-away home, a made-up key and a scripted model."""

import contextlib
import json
import time

from support.model_api import ModelApi
from support.programs import require
from support.project import MADE_UP_KEY
from support.terminal import Terminal

DIALOG_HEADING = "requests your input"
PROMPT_MARK = "\N{HEAVY RIGHT-POINTING ANGLE QUOTATION MARK ORNAMENT}"


class ClaudeCode:
    """Calls are (tool, arguments) pairs, with tools named as the model sees them: `mcp__db__erase`."""

    def __init__(self, project):
        self.project, self.program = project, require("claude")
        self.model = ModelApi()
        self.env = {**project.env, "ANTHROPIC_BASE_URL": self.model.url}
        self._cleanup = contextlib.ExitStack()
        self._cleanup.callback(self.model.close)
        self._skip_first_run_questions()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def run(self, *args, cwd=None):
        """Runs `claude ARGS` to its end."""
        return self.project.run(self.program, *args, env=self.env, cwd=cwd)

    def headless(self, call, cwd=None):
        """Makes one call under `claude -p`, and returns what the model was told."""
        done = self.run("-p", self.model.script(call), *self._without_own_prompt(), cwd=cwd)
        assert done.returncode == 0, done.both
        return self.model.next_result()

    def hosted(self, call, answer):
        """Makes one call in stream-json mode, as a host that gives `answer`. Returns the forms and the result."""
        streams = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
        host = self.project.start([self.program, "-p", *streams, *self._without_own_prompt()], env=self.env)
        prompt = {"role": "user", "content": self.model.script(call)}
        host.write(json.dumps({"type": "user", "message": prompt}).encode())
        forms = []
        while (event := host.read(60))["type"] != "result":
            if event["type"] == "control_request" and event["request"]["subtype"] == "elicitation":
                forms.append(event["request"])
                response = {"subtype": "success", "request_id": event["request_id"], "response": answer}
                host.write(json.dumps({"type": "control_response", "response": response}).encode())
        host.hang_up(30)
        return forms, self.model.next_result()

    def start(self, *args, size=(80, 24), cwd=None):
        """An interactive session, ready for a prompt."""
        argv = [self.program, *self._without_own_prompt(), *args]
        session = self._cleanup.enter_context(Session(self.model, argv, cwd or self.project.dir, self.env, size))
        session.wait_for(PROMPT_MARK)
        return session

    def _without_own_prompt(self):
        servers = json.loads((self.project.dir / ".mcp.json").read_text())["mcpServers"]
        return ["--permission-mode", "manual", "--allowedTools", ",".join(f"mcp__{name}" for name in servers)]

    def _skip_first_run_questions(self):
        config = {
            "hasCompletedOnboarding": True,
            "theme": "dark",
            "customApiKeyResponses": {"approved": [MADE_UP_KEY[-20:]], "rejected": []},
            "projects": {str(self.project.dir): {"hasTrustDialogAccepted": True}},
        }
        (self.project.home / ".claude.json").write_text(json.dumps(config))
        (self.project.home / ".claude/settings.json").write_text('{"enableAllProjectMcpServers": true}')


class Session(Terminal):
    def __init__(self, model, *args):
        super().__init__(*args)
        self.model = model

    def call(self, tool, arguments):
        self.submit(self.model.script((tool, arguments)))

    def open_dialog(self, tool, arguments):
        self.call(tool, arguments)
        self.wait_for(DIALOG_HEADING)
        time.sleep(0.5)  # Keys are ignored in a dialog's first instant.

    def dialog(self):
        """The dialog's part of the screen."""
        above, heading, below = self.screen().partition(DIALOG_HEADING)
        return above.rpartition("\n")[2] + heading + below

    def approve(self):
        """With the cursor on the approve field. Returns what the model was told."""
        self.keys("Space", "Down", "Enter")
        return self.model.next_result()

    def decline(self):
        """With the cursor on the first field. Returns what the model was told."""
        self.keys("Up", "Enter")
        return self.model.next_result()

    def exit(self):
        self.submit("/exit")
        self.wait_for_exit()
