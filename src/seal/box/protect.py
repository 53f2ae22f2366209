"""Puts a server behind the gate."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass

from seal.box import events, ownership
from seal.box.route_status import RouteStatus, route_status
from seal.box.terms import Terms, command_for, new_route
from seal.box.workspace import Workspace
from seal.clients.claude_code import hooks, mcp_json, override
from seal.clients.claude_code.project import settings_files
from seal.clients.config_files import parse_config
from seal.clients.entries import Entry, fingerprint
from seal.clients.wrapper_entry import wrapper_entry
from seal.gate.discovery import DEFAULT_TIMEOUT_MS, list_tools
from seal.kernel.pins import definitions
from seal.kernel.policy.document import check_against_tools
from seal.kernel.policy.judge import Policy
from seal.kernel.refusal import Refusal
from seal.kernel.strict_json import JsonObject, sha256
from seal.kernel.wire import member
from seal.store import route_notes
from seal.store.files import make_folder, read_bytes, remove
from seal.store.layout import CLAUDE_CODE
from seal.store.locks import Lock, project_lock
from seal.store.routes import Route, load_route, locate


@dataclass(frozen=True)
class Protected:
    config_file: str
    config_sha256: str | None
    route: RouteStatus
    ungated: list[str]


def protect(workspace: Workspace, server: str, terms: Terms, timeout_ms: int = DEFAULT_TIMEOUT_MS) -> Protected:
    path = locate(workspace.data, workspace.project, CLAUDE_CODE, server)
    _require_unprotected(workspace, path)
    entry = mcp_json.find_entry(mcp_json.candidate_files(workspace.cwd), server)
    config_sha256 = file_sha256(entry.path)
    route = new_route(workspace, path, CLAUDE_CODE, server, terms)
    route = route._replace(
        source={"kind": "project", "path": entry.path},
        entry=fingerprint(entry.value, route.id),
        override=wrapper_entry(path, entry.value),
    )
    _require_installable(workspace, route, entry)
    tools = discover(workspace, server, entry, timeout_ms)
    check_against_tools(route.policy, tools)
    with project_lock(workspace.data, workspace.project) as lock:
        _require_unprotected(workspace, path)
        route = _install(route, tools, lock)
    policy = Policy(route.policy)
    ungated = [name for name in definitions(tools) if policy.always_passes(name)]
    return Protected(entry.path, config_sha256, route_status(workspace, route), ungated)


def discover(workspace: Workspace, server: str, entry: Entry, timeout_ms: int = DEFAULT_TIMEOUT_MS) -> list[JsonObject]:
    """Lists the tools of a server started as Claude Code would start it here."""
    environment = dict(os.environ)
    for path in settings_files(workspace.cwd):
        with suppress(OSError, ValueError):
            environment |= {name: str(value) for name, value in member(parse_config(read_bytes(path)), "env").items()}
    launch = mcp_json.launch_for(entry, environment | {"CLAUDE_PROJECT_DIR": workspace.cwd})
    return list_tools(launch, workspace.data, server, timeout_ms)


def file_sha256(path: str) -> str | None:
    try:
        return sha256(read_bytes(path))
    except OSError:
        return None


def _require_unprotected(workspace: Workspace, path: str) -> None:
    route = load_route(path)
    if route and route.phase == "installed":
        raise Refusal(
            "already_protected",
            f'server "{route.server}" is already {route_status(workspace, route).state}',
            "Run `seal status` to see how it is protected.",
            f"`{command_for('update', route)} TOOL...` changes that; `{command_for('unprotect', route)}` ends it.",
        )


def _require_installable(workspace: Workspace, route: Route, entry: Entry) -> None:
    """Whatever can be refused without starting the server."""
    mcp_json.launch_for(entry, {})
    override.require_overridable(route.server)
    if shutil.which("claude") is None:
        raise Refusal("claude_unavailable", "`claude` is not on PATH", override.INSTALL_CLAUDE)
    ownership.require_no_other_override(route.project, route.server, route.path)
    if not route.approvers and (refusal := hooks.refusal_for(hooks.find_answerers(workspace.cwd), route.server)):
        raise refusal


def _install(route: Route, tools: list[JsonObject], lock: Lock) -> Route:
    ownership.require_no_other_override(route.project, route.server, route.path)
    earlier = load_route(route.path)
    events.record_route("protect", route)
    make_folder(route.receipts)
    route_notes.write_pins(route, definitions(tools))
    route_notes.clear_notes(route)
    try:
        return ownership.install(route, lock)
    except Refusal:
        with suppress(Refusal):  # If this fails too, the record stays `installing` and status says what to do.
            ownership.remove_override(route.project, route.server, route.path, lock)
            if earlier:
                earlier._replace(phase="removed").save()
            else:
                remove(route.path)
            events.record_route("unprotect", route, why="claude_install_failed")
        raise
