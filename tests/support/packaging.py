"""Builds and installs Seal as a user would, but from the wheels in .tools/ because the tests have no network."""

import os
import shutil
import subprocess
import sys

from support.programs import CHECKOUT, require


def build_wheel(folder):
    _run(folder, sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, CHECKOUT)
    return next(folder.glob("*.whl"))


def make_git_url(folder):
    """A repository of its own, so that uncommitted changes are tested too."""
    shutil.copytree(CHECKOUT / "src", folder / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "README.md", "LICENSE", ".gitignore":
        shutil.copy(CHECKOUT / name, folder)
    git = [require("git"), "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for args in ["init"], ["add", "."], ["commit", "-m", "Seal"]:
        _run(folder, *git, *args)
    return f"git+{folder.as_uri()}"


def install_with_pip(source, home):
    _run(home, sys.executable, "-m", "venv", "venv")
    _run(home, home / "venv/bin/pip", "install", source)
    return home / "venv/bin/seal"


def install_with_pipx(source, home):
    _run(home, sys.executable, "-m", "pipx", "install", "--backend", "pip", source)
    return home / ".local/bin/seal"


def install_with_uv(source, home):
    offline = ["--no-index", "--find-links", require("wheels")]
    _run(home, sys.executable, "-m", "uv", "tool", "install", "--python", sys.executable, *offline, source)
    return home / ".local/bin/seal"


def _run(home, *argv):
    env = {"HOME": str(home), "PATH": os.environ["PATH"], "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": require("wheels")}
    done = subprocess.run(argv, cwd=home, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{done.stdout}{done.stderr}\nIf a dependency is new: make lock tools"
