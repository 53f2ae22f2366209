"""Sessions, newest first."""

from seal.box.sessions import SessionState, list_sessions
from seal.box.wording import owner_of, short_id
from seal.box.workspace import Workspace
from seal.cockpit.model import Item, Listing, advice
from seal.cockpit.views.records import session_badge
from seal.kernel.durations import format_duration
from seal.kernel.text import counted

_EMPTY = advice(
    "No session yet",
    "A session opens with a signed grant when a client starts a protected server, and closes with a seal.",
    ("Protect a server, then restart your client", "seal protect SERVER TOOL..."),
)


def listing(workspace: Workspace, limit: int) -> Listing:
    found = list_sessions(workspace.data, limit=limit)
    return Listing([_item(each) for each in reversed(found.sessions)], _EMPTY, found.has_earlier)


def _item(session: SessionState) -> Item:
    unknown = f"{counted(len(session.unknown_calls), 'unknown outcome')}" if session.unknown_calls else None
    ends = "only its ends checked" if session.checked == "ends" else None
    lasted = format_duration(max((session.ended - session.started) // 1000, 0) * 1000) if session.ended else None
    parts = [short_id(session.session), lasted, counted(session.records, "record"), unknown, ends]
    detail = " · ".join(filter(None, parts))
    aside = (session.project or "").rpartition("/")[2]
    badge = session_badge(session)
    return Item(session.session, owner_of(session), badge, aside, detail, session.started, session.ended)
