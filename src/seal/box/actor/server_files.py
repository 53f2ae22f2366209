"""The files that make up a granted server. It runs outside the sandbox, and the actor can have it started at will."""

import os
import re
from collections.abc import Iterator
from itertools import pairwise

from seal.box.actor.plan import Server
from seal.box.actor.programs import find_program, parts_of
from seal.clients.entries import Command, Remote
from seal.kernel.actors import is_within

_NODE_SCRIPTS = (".js", ".mjs", ".cjs", ".ts")
_SCRIPTS = (".py", ".sh", ".rb", *_NODE_SCRIPTS)
_NODE_RUNNERS = ("npx", "npm", "pnpm", "pnpx", "yarn", "bun", "bunx")
_PYTHON_RUNNERS = ("uv", "poetry", "pdm", "pipenv")
_PYTHON_PROJECT = (".venv", "pyproject.toml", "uv.toml", "uv.lock", "poetry.lock", ".python-version")
STAND_INS = {"package.json": b"{}\n", ".npmrc": b""}


def server_files(server: Server, roots: list[str]) -> Iterator[str]:
    """`roots` are the actor's writable folders."""
    launch, cwd = server.launch, server.folder
    if isinstance(launch, Remote) and launch.headers_helper:
        launch = Command(re.findall(r"""[^\s'";&|()<>]+""", launch.headers_helper) or ["sh"], launch.env)
    if not isinstance(launch, Command):
        return
    search_path = [os.path.join(cwd, folder) for folder in os.get_exec_path(launch.env)]
    if "/" not in launch.argv[0]:
        yield from filter(os.path.isdir, map(os.path.realpath, search_path))
    program = find_program(launch.argv[0], cwd, os.pathsep.join(search_path))
    named = filter(os.path.isfile, (os.path.normpath(os.path.join(cwd, word)) for word in launch.argv[1:]))
    files = [*filter(None, [program]), *named]
    for path in files:
        yield from parts_of(path)
        if path.endswith(_SCRIPTS) and os.path.dirname(path) not in roots:
            yield os.path.dirname(path)  # A script loads what lies beside it.
    for option, module in pairwise(launch.argv):
        if option == "-m":
            top = module.partition(".")[0]
            yield from filter(os.path.exists, (os.path.join(cwd, name) for name in (top, f"{top}.py", f"src/{top}")))
    yield from _runner_files(os.path.basename(launch.argv[0]), files, cwd)


def _runner_files(program: str, files: list[str], cwd: str) -> Iterator[str]:
    """A package runner looks in the working folder first."""
    if program in _NODE_RUNNERS or any(path.endswith(_NODE_SCRIPTS) and is_within(path, cwd) for path in files):
        yield from (os.path.join(cwd, name) for name in ("node_modules", *STAND_INS))
    if program in _PYTHON_RUNNERS:
        yield from filter(os.path.exists, (os.path.join(cwd, name) for name in _PYTHON_PROJECT))
