"""Runs `seal` as things go wrong: killed at a chosen step, or without root's power over file modes."""

import itertools
import os
import signal
import sys

from support.programs import require

_KILLER = """
import itertools, os, sys
from seal.__main__ import main

steps, fatal = itertools.count(), int(sys.argv.pop(1))
def count(event, _):
    if event in ("os.rename", "os.remove", "subprocess.Popen") and next(steps) == fatal:
        os.kill(os.getpid(), 9)
sys.addaudithook(count)
sys.exit(main())
"""


def killed_at_each_step(project, *args):
    """Runs the command again and again, killing it one step later each time. Yields after each kill."""
    require("claude")
    for step in itertools.count():
        done = project.run(sys.executable, "-B", "-c", _KILLER, step, *args)
        if done.returncode != -signal.SIGKILL:
            assert done.returncode == 0, done.both
            return
        yield step


def bound_by_file_modes():
    """A prefix for a command line, under which root too is refused what a file's mode refuses."""
    return [require("setpriv"), "--bounding-set", "-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
