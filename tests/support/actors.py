"""Actors that are shell scripts, and one that is an MCP client."""

import json
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import psutil

from support.programs import require
from support.terminal import Terminal
from support.waiting import is_running, wait_for

NAME = "bot.aint"
# Stays until the test creates the file `finish`.
LINGER = "touch started; while [ ! -e finish ]; do sleep 0.05; done"


class Actors:
    def __init__(self, project):
        require("bwrap")
        self.project, self._processes, self._terminals = project, [], []

    def seal(self, *args, **how):
        return self.project.seal("actor", *args, **how)

    def add(self, script, *options, name=NAME):
        done = self.seal("add", name, *options, "--", "/bin/sh", "-c", script)
        assert done.returncode == 0, done.both

    def add_shell(self, *options, name=NAME):
        """An actor that runs whichever script a session gives it."""
        self.add('eval "$0"', *options, name=name)

    def add_client(self, *options):
        """An actor that makes the calls that a session gives it. See actor_client.py."""
        shutil.copy(Path(__file__).with_name("actor_client.py"), self.project.dir / "client.py")
        done = self.seal("add", NAME, "--mcp", "db", *options, "--", "/usr/bin/python3", "client.py")
        assert done.returncode == 0, done.both

    def run(self, *words, name=NAME, options=(), **how):
        return self.seal("cli", name, *options, "--", *words, **how)

    def output(self, script, **how):
        done = self.run(script, **how)
        assert done.returncode == 0, done.both
        return done.stdout

    def argv(self, *words, name=NAME, options=()):
        return [str(self.project.command), "actor", "cli", name, *options, "--", *words]

    def start(self, *words, **which):
        """A session that has got as far as creating the file `started`."""
        started = self.project.dir / "started"
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        process = subprocess.Popen(self.argv(*words, **which), cwd=self.project.dir, env=self.project.env, **streams)
        self._processes.append(process)
        wait_for(lambda: started.exists() or process.poll() is not None, lambda: "the actor did not start")
        assert started.exists(), process.communicate()[0]
        started.unlink()
        return process

    def on_terminal(self, *words, env=None, size=(80, 24)):
        """The terminal stays open after Seal has gone, and shows its exit code."""
        argv = ["/bin/sh", "-c", '"$@"; echo "exit=$?"; read line', "sh", *self.argv(*words)]
        self._terminals.append(Terminal(argv, self.project.dir, env or self.project.env, size))
        return self._terminals[-1]

    def finish(self):
        (self.project.dir / "finish").touch()

    def json(self, *args):
        return json.loads(self.seal(*args, "--json").stdout)

    def grants(self):
        return [grant for grant in self.project.records("grant") if grant.get("purpose") == "run"]

    def chain(self, grant):
        return [record for record in self.project.records() if record["session"] == grant["session"]]

    def edit_ledger(self, statement, *values):
        with closing(sqlite3.connect(self.project.data / "ledger.sqlite3")) as ledger, ledger:
            assert ledger.execute(statement, values).rowcount

    def close(self):
        for terminal in self._terminals:
            terminal.close()
        for process in self._processes:
            process.kill()
            process.communicate()


def assert_refused(done, token):
    assert done.returncode == 1, done.both
    assert f"REFUSE {token}:" in done.stderr, done.both
    assert "Next:" in done.stderr
    assert "0x4000" not in done.both


def descendants(pid):
    return [child.pid for child in psutil.Process(pid).children(recursive=True)]


def wait_until_gone(pids):
    wait_for(lambda: not any(map(is_running, pids)), lambda: f"still running: {list(filter(is_running, pids))}")


def code_on(terminal):
    terminal.wait_for("to run it once")
    return re.search(r"Type (\d+) to run", terminal.screen())[1]


def answer(terminal, text):
    """Keys in a prompt's first moment are dropped, so this types until they show."""

    def is_heard():
        terminal.keys("x", pause=0.1)
        return "> x" in terminal.screen()

    wait_for(is_heard, terminal.screen)
    terminal.keys(*["BSpace"] * 7, text, "Enter", pause=0)
