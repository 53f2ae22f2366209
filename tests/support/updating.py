import os
import pty
import subprocess


def update(project, *args, answers="y\ny\n"):
    """Runs `seal update db ARGS` with a terminal for its stdin."""
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answers.encode())
    argv, place = [project.command, "update", "db", *args], {"cwd": project.dir, "env": project.env}
    done = subprocess.run(argv, stdin=terminal, capture_output=True, text=True, timeout=60, check=False, **place)
    os.close(keyboard)
    os.close(terminal)
    done.both = done.stdout + done.stderr
    return done
