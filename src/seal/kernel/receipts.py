"""A receipt: one decision as a self-contained file, and the check of one."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from seal.kernel.policy.judge import Policy
from seal.kernel.records import Record
from seal.kernel.refusal import Refusal
from seal.kernel.signatures import is_strong, record_signer
from seal.kernel.strict_json import JsonObject, canonical, digest, parse_exactly
from seal.kernel.verdict import Verdict, decide, refusal_from_inputs

SCHEMA = "seal.receipt/v3"

_MEMBERS = frozenset({"schema", "record", "signature", "policy", "values"})
_DECISION_TYPES = {
    "session": str, "seq": int, "prev": str, "time": int, "project": str, "server": str, "tool": str, "action": str,
    "rules": list, "policy": str, "inputs": dict, "commitments": dict,
}  # fmt: skip
DISTRUST = "Do not rely on this file. `seal export` writes a fresh copy from the ledger that recorded it."


class Checked(NamedTuple):
    """What was established about a decision."""

    fields: JsonObject
    signer: bytes
    replayed: bool
    """False where the argument values were left out or pruned, so that no rule could be run again."""


def wants_receipt(fields: JsonObject) -> bool:
    """Every decision on a call that was asked about or refused."""
    return fields["kind"] == "decision" and (fields["action"] != "ALLOW" or "approval" in fields["inputs"])


def build_receipt(record: Record, policy: JsonObject) -> JsonObject:
    values = {"values": parse_exactly(record.kept)} if record.kept else {}
    signature = (record.signature or b"").hex()
    return {"schema": SCHEMA, "record": record.fields, **values, "policy": policy, "signature": signature}


def check_receipt(receipt: JsonObject, trusted: Sequence[bytes]) -> Checked:
    """Raises a Refusal that names the first check to fail. It does not check the receipt's place in a chain."""
    # 1. Structure
    fields = receipt.get("record")
    if extra := sorted(receipt.keys() - _MEMBERS):
        raise failure("receipt_malformed", f'its member "{extra[0]}" is outside the signature')
    if not isinstance(fields, dict) or fields.get("kind") != "decision":
        raise failure("receipt_malformed", "it holds no decision")
    require_decision_members(fields)
    # 2. Signature
    signer = check_signature(canonical(fields), read_signature(receipt.get("signature")), trusted)
    # 3. Commitments
    if digest(receipt.get("policy")) != fields["policy"]:
        raise failure("commitment_mismatch", "the policy is not the one that was signed")
    values = check_commitments(fields, receipt.get("values", {}))
    # 4. Replay
    return Checked(fields, signer, check_replay(fields, load_policy(receipt["policy"]), values))


def require_decision_members(fields: JsonObject) -> None:
    for name, kind in _DECISION_TYPES.items():
        if type(fields.get(name)) is not kind:
            raise failure("receipt_malformed", f'its record has no valid "{name}"')


def read_signature(text: object) -> bytes | None:
    if text in (None, ""):
        return None
    if not isinstance(text, str) or len(text) != 128 or text.strip("0123456789abcdef"):
        raise failure("signature_invalid", "the signature is not 128 lower-case hex digits")
    return bytes.fromhex(text)


def require_strong(keys: Sequence[bytes]) -> None:
    if not all(map(is_strong, keys)):
        raise Refusal("key_weak", "anyone could forge signatures under this public key", "Get the key from `seal key`.")


def check_signature(body: bytes, signature: bytes | None, trusted: Sequence[bytes]) -> bytes:
    if signature is None:
        raise failure("signature_missing", "it is not signed")
    if signer := record_signer(body, signature, trusted):
        return signer
    cause = "the signature does not match: the record was edited, or another key signed it"
    raise Refusal("signature_invalid", cause, "If it comes from another machine, give that one's key with --pubkey.")


def check_commitments(fields: JsonObject, kept: object) -> JsonObject:
    """The values beside a record, by name, without their salts. They are there in full or not at all."""
    commitments = fields.get("commitments", {})
    if not (isinstance(kept, dict) and isinstance(commitments, dict)) or (kept and kept.keys() != commitments.keys()):
        raise failure("commitment_mismatch", "the values are not the ones that the record commits to")
    for name, salted in kept.items():
        if digest(salted) != commitments[name] or not isinstance(salted, dict) or "value" not in salted:
            raise failure("commitment_mismatch", f'the value of "{name}" is not the one that was signed')
    return {name: salted["value"] for name, salted in kept.items()}


def load_policy(document: Any) -> Policy:
    try:
        return Policy(document)
    except ValueError as error:
        raise failure("receipt_malformed", f"its policy cannot be read: {error}") from None


def replay(fields: JsonObject, policy: Policy, values: JsonObject) -> Verdict:
    """Decides a recorded call again, on the paths as they were resolved at the time."""
    resolved = values.get("details", {}).get("resolved", {})
    return decide(policy, fields["tool"], values["arguments"], fields["inputs"], resolved.get)


def check_replay(fields: JsonObject, policy: Policy, values: JsonObject) -> bool:
    """Says whether the whole decision could be replayed. Without values, only the answer and any fault can be."""
    recorded = fields["action"], fields.get("token")
    try:
        if not values:
            token = refusal_from_inputs(fields["inputs"])
            replayed = ("BLOCK", token) if token else recorded
        else:
            verdict = replay(fields, policy, values)
            replayed = verdict.action, verdict.token
    except (LookupError, TypeError, AttributeError):
        raise failure("receipt_malformed", "its inputs are not those of a decision") from None
    if replayed != recorded:
        raise failure("replay_mismatch", f"it records {_spell(*recorded)} but its inputs give {_spell(*replayed)}")
    return bool(values)


def _spell(action: str, token: str | None) -> str:
    return f"{action} ({token})" if token else action


def failure(token: str, cause: str) -> Refusal:
    return Refusal(token, cause, DISTRUST)
