"""One program in a real terminal, on a tmux server of its own."""

import os
import subprocess
import tempfile
import time

from support.programs import require
from support.waiting import is_running, wait_for


class Terminal:
    def __init__(self, argv, cwd, env, size=(80, 24)):
        self._program, self._env = require("tmux"), {**env, "TERM": "xterm-256color"}
        # A socket's path must be short, which pytest's folders are not.
        self._folder = tempfile.TemporaryDirectory(prefix="tmux-")
        command = ["env", "-i", *(f"{name}={value}" for name, value in self._env.items()), *argv]
        place = ["-x", size[0], "-y", size[1], "-c", cwd]
        self.pid = int(self._tmux("new-session", "-d", "-P", "-F", "#{pane_pid}", *place, *command))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def screen(self):
        return self._tmux("capture-pane", "-p").rstrip()

    def wait_for(self, text, seconds=30):
        wait_for(lambda: text in self.screen(), lambda: f"no {text!r} on:\n{self.screen()}", seconds)

    def keys(self, *keys, pause=0.2):
        """Presses keys by their tmux names. The pause keeps a program from taking them for a paste."""
        for key in keys:
            self._tmux("send-keys", key)
            time.sleep(pause)

    def submit(self, text):
        self._tmux("send-keys", "-l", text)
        self.wait_for(text)
        time.sleep(0.2)
        self.keys("Enter", pause=0)

    def wait_for_exit(self):
        wait_for(lambda: not is_running(self.pid), lambda: f"still running:\n{self.screen()}")

    def close(self):
        self._tmux("kill-server")
        self.wait_for_exit()
        self._folder.cleanup()

    def _tmux(self, *args):
        argv = [self._program, "-u", "-S", f"{self._folder.name}/socket", "-f", os.devnull, *map(str, args)]
        return subprocess.run(argv, env=self._env, capture_output=True, text=True, check=False).stdout
