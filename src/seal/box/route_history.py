"""What the ledger says of one route's sessions."""

import os
from dataclasses import dataclass, field

from seal.kernel.records import Record
from seal.kernel.refusal import Refusal
from seal.kernel.strict_json import JsonObject
from seal.store import history
from seal.store.keys import trusted_keys
from seal.store.leases import is_live
from seal.store.ledger import Ledger, open_ledger
from seal.store.reattest import interrupted_sessions
from seal.store.routes import Route

_RECENT_SESSIONS = 10


@dataclass(frozen=True)
class RouteHistory:
    last_session: JsonObject | None = None
    """The newest since this protect: `session`, `pid`, `generation`, and `seal` if it has one that verifies."""
    interrupted: list[JsonObject] = field(default_factory=list)
    """Each has `session`, `generation`, and `reattested_by` once a later wrapper has accounted for it."""
    unknown_calls: list[JsonObject] = field(default_factory=list)
    problem: Refusal | None = None


def route_history(route: Route) -> RouteHistory:
    if not os.path.exists(route.data.ledger):
        return RouteHistory()
    try:
        with open_ledger(route.data) as ledger:
            return RouteHistory(
                _last_session(ledger, route), _interrupted(ledger, route), _unknown_calls(ledger, route)
            )
    except Refusal as problem:
        return RouteHistory(problem=problem)


def _last_session(ledger: Ledger, route: Route) -> JsonObject | None:
    row = history.newest_session(ledger, route.lineage)
    grant = history.record_at(ledger, row.id, 0) if row else None
    if row is None or grant is None or grant.fields.get("route") != route.id:
        return None
    seal = history.verified_seal(ledger, row, trusted_keys(ledger.data))
    return {"session": row.name, "pid": grant.fields.get("pid"), "generation": row.number, "seal": seal and seal.id}


def _interrupted(ledger: Ledger, route: Route) -> list[JsonObject]:
    """Those that nobody has accounted for yet, and recent ones that somebody has."""
    recent = history.newest_sessions(ledger, route.lineage, _RECENT_SESSIONS)
    rows = [*interrupted_sessions(ledger, route.lineage), *(row for row in recent if row.state == "reattested")]
    return [{"session": row.name, "generation": row.number, "reattested_by": row.closed_by} for row in rows]


def _unknown_calls(ledger: Ledger, route: Route) -> list[JsonObject]:
    calls = history.unsettled_calls(ledger, route.lineage)
    return [
        {"id": call.id, "tool": call.fields["tool"], "time": call.fields["time"]}
        for call in calls
        if not _is_running(ledger, route, call)
    ]


def _is_running(ledger: Ledger, route: Route, call: Record) -> bool:
    row = history.session_named(ledger, call.fields["session"])
    if row is None or not is_live(route.data, route.lineage, row.name):
        return False
    return not history.has_outcome(ledger, row.id, call.fields["seq"])
