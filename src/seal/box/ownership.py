"""Installs and removes Seal's override, so that a kill at any step leaves something the next command can finish."""

import os
import shlex

from seal.clients.claude_code import override
from seal.clients.wrapper_entry import served_record
from seal.gate.activation import lease_holders, presence_file
from seal.kernel.refusal import Refusal
from seal.store.locks import Lock, try_lock
from seal.store.routes import Route

_CLOSING_SESSION_S = 0.6


def is_ours(entry: object, state_file: str) -> bool:
    """An entry is Seal's to remove if it serves this record, or a record that no longer exists."""
    served = served_record(entry)
    return served is not None and (
        os.path.realpath(served) == os.path.realpath(state_file) or not os.path.lexists(served)
    )


def require_no_other_override(project: str, server: str, state_file: str) -> None:
    found = override.local_entries(project).get(server)
    if found is None or is_ours(found, state_file):
        return
    whose = f"that serves {served}" if (served := served_record(found)) else "of its own"
    raise Refusal(
        "local_override_exists",
        f'Claude Code already has a local entry {whose} for "{server}"',
        f"If you no longer need it, run `claude mcp remove --scope local {shlex.quote(server)}` and try again.",
    )


def install(route: Route, lock: Lock) -> Route:
    assert route.override is not None
    route._replace(phase="installing").save()
    remove_override(route.project, route.server, route.path, lock)
    override.add(route.project, route.server, route.override, lock)
    route = route._replace(phase="installed")
    route.save()
    return route


def remove_override(project: str, server: str, state_file: str, lock: Lock) -> bool:
    """Leaves any entry that is not Seal's alone. Says whether there was one to remove."""
    found = is_ours(override.local_entries(project).get(server), state_file)
    if found:
        override.remove(project, server, lock)
    return found


def require_no_session(route: Route) -> Lock:
    """Keeps wrappers from starting for as long as the returned lock is held."""
    holders = _original_holder(route)
    if holders is None and (lock := try_lock(presence_file(route), wait_s=_CLOSING_SESSION_S)):
        return lock
    cause = f'a session is still using "{route.server}" ({holders or lease_holders(route)})'
    raise Refusal("active_claude_session", cause, "Stop the client, then run the same command again.")


def _original_holder(route: Route) -> str | None:
    if not route.source.get("original"):
        return None
    from seal.store.original import original_state

    _, lease = original_state(route)
    return f"pid {lease['pid']} generation {lease['generation']}" if lease and lease["live"] else None
