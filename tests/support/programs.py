"""Where the programs that tests need are, and what happens without them."""

import os
import shutil
from pathlib import Path

import pytest

from support import network

CHECKOUT = Path(__file__).resolve().parents[2]
TOOLS = CHECKOUT / ".tools"
NODE_MODULES = TOOLS / "npm/node_modules"
AGENT_CLIENTS = ("claude", "codex", "gemini")
PINNED = {
    **{name: NODE_MODULES / ".bin" / name for name in AGENT_CLIENTS},
    "mcp-server-filesystem": NODE_MODULES / ".bin/mcp-server-filesystem",
    "mcp-server-memory": NODE_MODULES / ".bin/mcp-server-memory",
    "mcp-server-everything": NODE_MODULES / ".bin/mcp-server-everything",
    "mcp-server-git": TOOLS / "servers/bin/mcp-server-git",
    "mcp-server-time": TOOLS / "servers/bin/mcp-server-time",
    "mcp-server-sqlite": TOOLS / "sqlite-server/bin/mcp-server-sqlite",
    "typescript-sdk": NODE_MODULES / "@modelcontextprotocol/sdk",
    "wheels": TOOLS / "wheels",
}
DEBIAN_PACKAGES = {"bwrap": "bubblewrap", "ip": "iproute2", "node": "nodejs"}
DEBIAN_PACKAGES |= dict.fromkeys(["nsenter", "prlimit", "setpriv", "unshare"], "util-linux")


def require(name):
    """The path of a pinned tool or a system program. Without it the test is skipped, or fails in CI."""
    if reason := obstacle(name):
        missing(reason)
    return str(PINNED.get(name) or shutil.which(name))


def missing(reason):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def obstacle(name):
    """Why `name` cannot be used here and what to do about it, or None."""
    if name not in PINNED:
        return None if shutil.which(name) else f"needs {name}: apt install {DEBIAN_PACKAGES.get(name, name)}"
    if not PINNED[name].exists():
        return f"needs {name}: run `make tools`"
    if name in AGENT_CLIENTS and (problem := network.problem()):
        return f"{name} is run only without a network, which takes Linux and root or user namespaces; {problem}"
    return None


def link_agent_clients(folder):
    """Fills a folder for the front of PATH, so that no test can reach the user's own copy of an agent."""
    for name in AGENT_CLIENTS:
        (folder / name).symlink_to(shutil.which("false") if obstacle(name) else PINNED[name])
