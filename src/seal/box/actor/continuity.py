"""How an actor's earlier sessions ended, going by their signed records and not by the ledger's index.

Each grant names the sessions that were still open when it was written. So the newest session and those that it names
are all that no grant has accounted for yet, and the cost of looking does not grow with the actor's past.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from seal.kernel.records import Record
from seal.kernel.refusal import Refusal
from seal.kernel.signatures import record_signer
from seal.kernel.strict_json import JsonObject, sha256
from seal.store import history, leases
from seal.store.actors import actor_lineage, newest_grant
from seal.store.history import SessionRow
from seal.store.keys import trusted_keys
from seal.store.ledger import Ledger
from seal.store.reattest import interrupted_sessions

Ending = Literal["live", "sealed", "interrupted", "reattested", "reseeded", "broken"]


@dataclass(frozen=True)
class PastSession:
    session: str
    number: int
    purpose: str
    """run, or the operator's reattest or reseed."""
    opened: int | None
    state: Ending
    proof: Record | None = None
    """The verified record that closed it."""
    fault: str | None = None
    grant: Record | None = None


@contextmanager
def _one_view(ledger: Ledger) -> Iterator[None]:
    """A session that seals meanwhile is then seen either before or after."""
    ledger.db.execute("BEGIN")
    try:
        yield
    finally:
        ledger.db.rollback()


def look_at(ledger: Ledger, name: str) -> PastSession:
    first_look = history.session_named(ledger, name)
    was_live = first_look is not None and leases.is_live(ledger.data, first_look.lineage, name)
    with _one_view(ledger):
        row = history.session_named(ledger, name)
        if row is None:
            return PastSession(name, 0, "run", None, "broken", fault="it is missing from the ledger")
        try:
            grant, last = _verified_ends(ledger, row)
            state, proof = _ending(ledger, row, grant, last, was_live)
        except ValueError as error:
            return PastSession(name, row.number, "run", None, "broken", fault=str(error))
    return PastSession(name, row.number, grant.fields["purpose"], grant.fields["time"], state, proof, None, grant)


def _verified_ends(ledger: Ledger, row: SessionRow) -> tuple[Record, Record]:
    query = f"SELECT {history.RECORD_COLUMNS} FROM records WHERE session = ? ORDER BY seq"
    records, head = list(map(history.to_record, ledger.db.execute(query, (row.id,)))), None
    for seq, record in enumerate(records):
        fields = record.fields
        if (fields["session"], fields["seq"], fields["prev"]) != (row.name, seq, head) or not _is_signed(
            ledger, record
        ):
            raise ValueError(f"record {seq} does not verify")
        head = sha256(record.body)
    if not records:
        raise ValueError("it has no records")
    return records[0], records[-1]


def _is_signed(ledger: Ledger, record: Record) -> bool:
    return record_signer(record.body, record.signature or b"", trusted_keys(ledger.data)) is not None


def _ending(
    ledger: Ledger, row: SessionRow, grant: Record, last: Record, was_live: bool
) -> tuple[Ending, Record | None]:
    if last.fields["kind"] == "seal":
        return "sealed", last
    if row.state == "open":
        return "live" if was_live else "interrupted", None
    session, _, seq = (row.closed_by or "").partition(":")
    closer = history.session_named(ledger, session)
    proof = history.record_at(ledger, closer.id, int(seq)) if closer and seq.isdigit() else None
    said = proof.fields if proof and _is_signed(ledger, proof) else {}
    if [said.get(name) for name in ("interrupted", "grant", "head")] != [
        row.name,
        sha256(grant.body),
        sha256(last.body),
    ]:
        raise ValueError(f"it is listed as {row.state}, and no signed record says so")
    return "reseeded" if said["kind"] == "reseed" else "reattested", proof


def require_none_interrupted(ledger: Ledger, name: str) -> None:
    if interrupted := interrupted_sessions(ledger, actor_lineage(name)):
        raise unsealed(name, f"session {', '.join(row.name for row in interrupted)} of {name} ended without a seal")


def unsealed(name: str, cause: str) -> Refusal:
    return Refusal(
        "session_unsealed",
        cause,
        f"Run `seal actor reattest {name}` to verify what it left and carry that on, marked as interrupted.",
        f"Or run `seal actor reseed {name}` to start afresh and carry nothing.",
    )


def unaccounted(ledger: Ledger, name: str) -> list[PastSession]:
    """The newest session, then those that overlapped it. Raises a Refusal if the evidence for any does not hold."""
    try:
        newest = newest_grant(ledger, actor_lineage(name), trusted_keys(ledger.data))
    except ValueError as error:
        raise broken(name, str(error)) from None
    names = [newest.fields["session"], *newest.fields["still_open"]] if newest else []
    sessions = [look_at(ledger, each) for each in names]
    if faulty := next((each for each in sessions if each.fault), None):
        raise broken(name, f"session {faulty.session}: {faulty.fault}")
    return sessions


def broken(name: str, finding: str) -> Refusal:
    fix = f"Run `seal actor reseed {name}` to start a new lineage; the old records stay, and nothing is carried."
    return Refusal("chain_broken", f"the evidence of {name} does not hold: {finding}", fix)


def carried(sessions: list[PastSession]) -> list[JsonObject]:
    """What a new grant says of them: each closing record, by id and hash."""
    return [
        {"session": each.session, "state": each.state, "purpose": each.purpose}
        | {"record": each.proof.id, "hash": sha256(each.proof.body)}
        for each in sessions
        if each.proof and "reseed" not in (each.purpose, each.proof.fields["kind"])
    ]


def joined_sessions(ledger: Ledger, session: int) -> list[str]:
    return [record.fields["joins"]["session"] for record in history.records_of(ledger, session, "join")]


def unknown_calls(ledger: Ledger, gate_sessions: list[str]) -> list[JsonObject]:
    """Calls that were forwarded and have no known outcome."""
    query = """SELECT records.body, records.signature, NULL FROM sessions
        CROSS JOIN unsettled ON unsettled.session = sessions.id
        CROSS JOIN records ON records.session = unsettled.session AND records.seq = unsettled.seq WHERE name = ?"""
    calls = [history.to_record(row) for name in gate_sessions for row in ledger.db.execute(query, (name,))]
    return [{"id": call.id} | {name: call.fields[name] for name in ("server", "tool", "time")} for call in calls]
