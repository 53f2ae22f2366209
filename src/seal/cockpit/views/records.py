"""One record or one session, verified as it is opened. Every green badge leads here."""

from seal.box.actor.continuity import PastSession
from seal.box.log import Filter, LogRow, read_log
from seal.box.sessions import SessionState
from seal.box.show import Shown, show
from seal.box.verdicts import FileVerdict
from seal.box.verify_stored import verify_stored
from seal.box.wording import decision_of, grounds, owner_of, remarks, short_id, state_in_words
from seal.box.workspace import Workspace
from seal.cockpit.highlight import coloured
from seal.cockpit.model import Action, Badge, Row, Section, Sheet, Tone, facts, notes, trouble
from seal.store.clock import local_time
from seal.store.search import CALL_KINDS

_NEWEST_STEPS = 40
_DECISIONS: dict[str, Tone] = {"ALLOW": "good", "INPUT_REQUIRED": "warn", "BLOCK": "bad", "TAMPERED": "bad"}
_STATES: dict[str, Tone] = {"sealed": "good", "open": "busy", "tampered": "bad"}


def decision_badge(row: LogRow) -> Badge:
    return Badge(decision_of(row), _DECISIONS.get(decision_of(row), "plain"), row.id)


def session_badge(session: SessionState | PastSession) -> Badge:
    return Badge(state_in_words(session), _STATES.get(session.state, "warn"), session.proof)


def sheet(workspace: Workspace, wanted: str) -> Sheet:
    shown = show(workspace.data, wanted)
    return _record(workspace, wanted, shown) if ":" in wanted else _session(workspace, shown.session)


def whole_session(workspace: Workspace, session: str) -> Sheet:
    verdict = verify_stored(workspace.data, session)
    return Sheet(f"Session {short_id(session)}", verdict.summary, None, findings(verdict), is_live=False)


def findings(verdict: FileVerdict) -> list[Section]:
    if verdict.problem:
        return [trouble(verdict.problem)]
    limits = [Row(text, "Does not show" if at == 0 else " ") for at, text in enumerate(verdict.does_not_show)]
    shows = [Row(text, "Shows" if at == 0 else " ") for at, text in enumerate(verdict.shows)]
    return [Section("Verified just now", [*shows, *limits], tone="good")]


def _record(workspace: Workspace, wanted: str, shown: Shown) -> Sheet:
    call, session = shown.call, shown.session
    about = facts(
        "Details",
        refused_as=call.token,
        answered_by=call.answered_by,
        outcome=call.outcome,
        actor=call.actor,
        project=call.project,
    )
    about.rows.append(Row(short_id(session.session), "Session", session_badge(session), session.session))
    reasons = dict.fromkeys(filter(None, [shown.details.get("cause"), *shown.details.get("reasons", []), *shown.rules]))
    paths = [f"{given} was {found or 'not resolvable'}" for given, found in shown.details.get("resolved", {}).items()]
    verdict = verify_stored(workspace.data, call.id)
    content, checked = [_content(shown), notes("Because", [*reasons, *paths])], findings(verdict)
    sections = [
        notes("", remarks(session) if session.problem or call.kind == "seal" else [], "warn"),
        *([*content, *checked] if call.kind in CALL_KINDS and not verdict.problem else [*checked, *content]),
        Section("Steps", list(map(_step, shown.steps)) if shown.steps[1:] else []),
        about,
    ]
    title = " on ".join(filter(None, [call.tool or call.kind.capitalize(), call.server]))
    badge = Badge(decision_of(call), "bad") if verdict.problem else decision_badge(call)
    subtitle = f"Record {short_id(call.id)} · {local_time(call.time)}"
    is_live = call.outcome == "running" or session.state == "open"
    return Sheet(title, subtitle, badge if call.action or verdict.problem else None, sections, is_live=is_live)


def _content(shown: Shown) -> Section:
    if shown.call.kind not in CALL_KINDS:
        return Section("Record", code=coloured(shown.record))
    if shown.arguments is not None:
        return Section("Arguments", code=coloured(shown.arguments))
    is_pruned = shown.call.kind == "decision"
    return notes("Arguments", ["No longer stored." if is_pruned else "Not stored: only guarded calls keep theirs."])


def _session(workspace: Workspace, session: SessionState) -> Sheet:
    log = read_log(workspace.data, Filter(session=session.session, kinds=None), _NEWEST_STEPS)
    is_whole = session.checked == "whole"
    heading = f"Timeline, the newest {len(log.rows)} of {session.records:,} records" if log.has_earlier else "Timeline"
    sections = [
        trouble(session.problem) if session.problem else notes("", remarks(session), "warn"),
        *(findings(verify_stored(workspace.data, session.session)) if is_whole and not session.problem else []),
        Section(heading, list(map(_step, log.rows))),
        facts(
            "Details",
            id=session.session,
            project=session.project,
            client=session.client,
            ended=local_time(session.ended) if session.ended else None,
        ),
    ]
    actions = [] if is_whole else [Action("verify", f"Verify all {session.records:,} records", "v", session.session)]
    subtitle = f"Session {short_id(session.session)} · {local_time(session.started)}"
    return Sheet(owner_of(session), subtitle, session_badge(session), sections, actions)


def _step(row: LogRow) -> Row:
    words = " · ".join(filter(None, [row.tool, grounds(row), row.outcome]))
    return Row(words or short_id(row.id), local_time(row.time).partition(" ")[2], decision_badge(row), row.id)
