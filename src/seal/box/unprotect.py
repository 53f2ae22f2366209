"""Takes the gate down."""

import os
from contextlib import suppress
from dataclasses import dataclass

from seal.box import events, ownership
from seal.box.placement import protect_again
from seal.box.protect import file_sha256
from seal.box.route_status import RouteStatus, route_status
from seal.box.status import left_behind
from seal.box.terms import command_for, policy_file_differs
from seal.box.workspace import Workspace
from seal.clients.client import client_named
from seal.kernel.refusal import Refusal
from seal.store import route_notes
from seal.store.layout import WRAP
from seal.store.locks import Lock, project_lock
from seal.store.routes import Route


@dataclass(frozen=True)
class Unprotected:
    server: str
    config_file: str | None = None
    sha256_before: str | None = None
    sha256_after: str | None = None
    route: RouteStatus | None = None
    """None where there was only an override whose record had been lost."""
    undo: str | None = None


def unprotect(
    workspace: Workspace, server: str, client: str | None = None, *, keep_override: bool = False
) -> Unprotected:
    stored = workspace.find(server, client)
    if stored is None and (moved := _moved_route(workspace, server, client)):
        # `claude mcp` cannot reach the override of a folder that is gone. Without a record it starts nothing.
        with project_lock(workspace.data, moved.project), ownership.require_no_session(moved):
            _end(moved)
        status = route_status(workspace, moved._replace(phase="removed"))
        return Unprotected(server, route=status, undo=_undo(moved))
    with project_lock(workspace.data, stored.route.project if stored and stored.route else workspace.project) as lock:
        stored = workspace.find(server, client)
        if stored is None or (stored.route and stored.route.phase == "removed"):
            if not ownership.remove_leftovers(workspace, server, client, stored.path if stored else None, lock):
                raise workspace.not_protected(server, client)
            return Unprotected(server)
        route = workspace.protected(server, client)
        config_file = route.source.get("path")
        before = file_sha256(config_file) if config_file else None
        with ownership.require_no_session(route):
            _take_down(route, lock, keep_override)
    after = file_sha256(config_file) if config_file else None
    status = route_status(workspace, route._replace(phase="removed"))
    return Unprotected(server, config_file, before, after, status, _undo(route))


def _moved_route(workspace: Workspace, server: str, client: str | None) -> Route | None:
    routes = [
        each.route for each in left_behind(workspace, []) if each.server == server and client in (None, each.client)
    ]
    return next((route for route in routes if route and not os.path.isdir(route.project)), None)


def _take_down(route: Route, lock: Lock, keep_override: bool) -> None:
    if client := client_named(route.client):
        placed = client.placed(route)
        if not (route.is_in_place or keep_override or placed.value is None or ownership.is_ours(placed, route.path)):
            raise Refusal(
                "local_override_drifted",
                f'the local entry for "{route.server}" is not Seal\'s, so Seal will not remove it',
                f"Run `{command_for('unprotect', route, '--keep-override')}` to end the route and leave that entry.",
            )
        route._replace(phase="removing").save()
        try:
            ownership.uninstall(route, lock)
        except Refusal:
            if client.placed(route) == placed:
                route.save()
            raise
    _end(route)


def _end(route: Route) -> None:
    route._replace(phase="removed").save()
    route_notes.clear_notes(route)
    with suppress(Refusal):  # A ledger in trouble must not keep anyone from leaving.
        events.record_route("unprotect", route)


def _undo(route: Route) -> str:
    if route.client == WRAP:
        return "The gate returns whenever a client runs that `seal wrap` command; take it out of the client's config."
    caution = " The policy file has changed since it was pinned." if policy_file_differs(route) else ""
    return f"Run `{protect_again(route)}`.{caution}"
