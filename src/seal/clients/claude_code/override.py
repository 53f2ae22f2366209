"""Seal's local-scope override. Seal reads Claude Code's config, and changes it only through `claude mcp`."""

import json
import re
import shlex
import subprocess

from seal.clients.claude_code.project import config_file
from seal.clients.config_files import parse_config
from seal.kernel.refusal import Refusal
from seal.kernel.strict_json import JsonObject
from seal.kernel.wire import member
from seal.store.files import read_bytes
from seal.store.locks import Lock

_RESERVED_NAMES = ("workspace", "claude-in-chrome", "computer-use", "__proto__")
_CLAUDE_TIMEOUT_S = 60
INSTALL_CLAUDE = "Put Claude Code on PATH (`npm install -g @anthropic-ai/claude-code`), or use `seal wrap`."


def read_config() -> JsonObject:
    try:
        return parse_config(read_bytes(config_file()))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        cause = f"Claude Code's config {config_file()} cannot be read: {error}"
        raise Refusal(
            "claude_config_unreadable", cause, "Repair it; Claude Code keeps copies in its backups folder."
        ) from None


def local_entries(project: str) -> JsonObject:
    return member(member(member(read_config(), "projects"), project), "mcpServers")


def require_overridable(server: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9_-]+", server) or server in _RESERVED_NAMES:
        cause = f'Claude Code cannot override a server named "{server}"'
        rename = "Rename it in .mcp.json, with letters, digits, hyphens and underscores only, or use `seal wrap` there."
        raise Refusal("project_server_invalid", cause, rename)


def add(project: str, server: str, definition: JsonObject, lock: Lock) -> None:
    if definition.keys() <= {"type", "command", "args"}:
        command = ["add", "--scope", "local", "--", server, definition["command"], *definition["args"]]
    else:
        command = ["add-json", "--scope", "local", "--", server, json.dumps(definition)]
    output = _run(command, project, lock)
    if not is_same_entry(local_entries(project).get(server), definition):
        cause = f"`claude mcp {command[0]}` did not install the override: {output}"
        raise Refusal("claude_install_failed", cause, "Fix what Claude Code reports, then run the same command again.")


def remove(project: str, server: str, lock: Lock) -> None:
    output = _run(["remove", "--scope", "local", "--", server], project, lock)
    if server in local_entries(project):
        by_hand = f"Run `claude mcp remove --scope local {shlex.quote(server)}`, then the same command again."
        raise Refusal("claude_remove_failed", f"`claude mcp remove` did not remove the override: {output}", by_hand)


def is_same_entry(found: object, definition: JsonObject) -> bool:
    """Claude Code adds an empty `env`, and takes a missing `type` for stdio."""
    usual = {"type": "stdio", "env": {}}
    return isinstance(found, dict) and {**usual, **found} == {**usual, **definition}


def _run(arguments: list[str], project: str, lock: Lock) -> str:
    """What it printed. The config, not the exit code, shows whether it worked."""
    try:
        done = subprocess.run(
            ["claude", "mcp", *arguments],
            cwd=project,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_CLAUDE_TIMEOUT_S,
            check=False,
            pass_fds=[lock.descriptor],  # If Seal is killed, the next command still waits for this one to finish.
        )
    except OSError as error:
        raise Refusal("claude_unavailable", f"`claude` cannot be run: {error.strerror}", INSTALL_CLAUDE) from None
    except subprocess.TimeoutExpired:
        return f"no answer within {_CLAUDE_TIMEOUT_S} s"
    return " ".join((done.stderr or done.stdout).split())[:500] or f"exit code {done.returncode}"
