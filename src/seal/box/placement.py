"""Would the client, started in this folder, start Seal's wrapper?"""

import os
import shlex
import subprocess

from seal.box.ownership import is_ours
from seal.box.terms import command_for, term_arguments
from seal.box.workspace import Workspace
from seal.clients.claude_code import override
from seal.clients.claude_code.project import config_file
from seal.clients.wrapper_entry import seal_command
from seal.kernel.refusal import Refusal
from seal.store.layout import WRAP
from seal.store.routes import Route


def placement_problem(workspace: Workspace, route: Route) -> Refusal | None:
    if route.client == WRAP:
        return None
    if route.project != workspace.project:
        return _elsewhere(route)
    try:
        found = override.local_entries(route.project).get(route.server)
    except Refusal as unreadable:
        return unreadable
    again = f"`{command_for('unprotect', route)}`, then `{protect_again(route)}`"
    if found is None:
        cause = f"Seal's override is not in {config_file()}, so Claude Code runs the server unguarded"
        return Refusal("no_seal_owned_override", cause, f"Run {again}.")
    if not is_ours(found, route.path):
        cause = "Seal's override was replaced by another local entry, which Claude Code runs instead"
        remove = f"claude mcp remove --scope local {shlex.quote(route.server)}"
        return Refusal("local_override_drifted", cause, f"Run `{remove}`, then {again}.")
    if not override.is_same_entry(found, route.override or {}):
        cause = (
            "Seal's override was edited, so Claude Code may start something else or fall back to the unguarded server"
        )
        return Refusal("local_override_drifted", cause, "Run `seal doctor --fix`.")
    if not _starts_seal([found["command"], *found["args"][:-3]]):
        cause = f"the override's command is gone ({found['command']}), so the server will not start"
        return Refusal("override_command_missing", cause, "Run `seal doctor --fix`.")
    return None


def protect_again(route: Route) -> str:
    return command_for("protect", route, *term_arguments(route))


def _elsewhere(route: Route) -> Refusal:
    if os.path.isdir(route.project):
        cause = f"the override belongs to {route.project}; Claude Code started in this folder runs the server unguarded"
        return Refusal(
            "override_not_here", cause, f"Start it in that folder, or run `{protect_again(route)}` here too."
        )
    cause = f"the project has moved from {route.project} and its override has not, so the server runs unguarded"
    return Refusal("project_moved", cause, f"Run `{protect_again(route)}`.")


def _starts_seal(command: list[str]) -> bool:
    if command == seal_command():
        return True
    if command[1:] != seal_command()[1:]:
        return os.access(command[0], os.X_OK)
    try:  # Another Python, from which Seal may since have been uninstalled.
        return subprocess.run([*command, "--version"], capture_output=True, timeout=10, check=False).returncode == 0
    except (OSError, subprocess.TimeoutExpired):
        return False
