"""Writes receipts into a route's folder."""

import os

from seal.kernel.receipts import build_receipt, wants_receipt
from seal.kernel.records import Record
from seal.kernel.strict_json import JsonObject
from seal.store import history
from seal.store.files import stamp, write_json
from seal.store.ledger import Ledger


def receipt_name(fields: JsonObject, pid: int) -> str:
    return f"receipt-{fields['time']}-{pid}-{fields['seq']:04d}-{fields['action']}.json"


def write_receipt(folder: str, record: Record, policy: JsonObject, pid: int) -> None:
    """Not synced: the ledger already holds the decision durably, and a lost file is written again from there."""
    write_json(f"{folder}/{receipt_name(record.fields, pid)}", build_receipt(record, policy), durable=False)


def write_missing_receipts(ledger: Ledger, session: int, folder: str) -> None:
    """For a session that was interrupted. Pruned decisions stay without a file."""
    grant = history.record_at(ledger, session, 0)
    policy = grant and history.policy_document(ledger, grant.fields["policy"])
    if not grant or not policy:
        return
    for record in history.records_of(ledger, session, "decision"):
        if record.kept and wants_receipt(record.fields):
            _, _, size = stamp(os.path.join(folder, receipt_name(record.fields, grant.fields["pid"])))
            if size == 0:
                write_receipt(folder, record, policy, grant.fields["pid"])
