"""Checks receipt files, with no more than a public key."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from seal.kernel import limits, receipts
from seal.kernel.refusal import Refusal
from seal.kernel.strict_json import JsonObject, parse_exactly
from seal.store.clock import local_time
from seal.store.files import names_in
from seal.store.integrity import Installation
from seal.store.keys import parse_public_key, trusted_keys
from seal.store.layout import DataFolder

_LARGEST_RECEIPT = 8 * limits.MESSAGE_BYTES
_NEVER_SHOWN = "that this is every decision of its session, or that nobody else held the signing key"


@dataclass(frozen=True)
class FileVerdict:
    path: str
    result: Literal["verified", "failed", "unreadable"]
    summary: str = ""
    signer: str | None = None
    replayed: bool = False
    shows: list[str] = field(default_factory=list)
    does_not_show: list[str] = field(default_factory=list)
    problem: Refusal | None = None


@dataclass(frozen=True)
class Verification:
    files: list[FileVerdict]


def verify_files(data: DataFolder, paths: list[str], public_key: bytes | None = None) -> Verification:
    Installation().require_intact()
    trusted = [public_key] if public_key else trusted_keys(data)
    return Verification([_verify_file(path, trusted) for path in _expand(paths)])


def read_public_key(hex_or_file: str) -> bytes:
    """Raises ValueError."""
    if key := parse_public_key(hex_or_file):
        return key
    try:
        with open(hex_or_file, encoding="utf-8-sig", errors="replace") as file:
            key = parse_public_key(file.read(4096))
    except OSError as error:
        raise ValueError(f"{hex_or_file} is neither 64 hex digits nor a readable file ({error.strerror})") from None
    if key is None:
        raise ValueError(f"{hex_or_file} does not hold a public key as 64 hex digits")
    return key


def _expand(paths: list[str]) -> Iterator[str]:
    for path in paths:
        inside = [name for name in names_in(path) if name.endswith(".json")] if os.path.isdir(path) else []
        yield from [os.path.join(path, name) for name in inside] or [path]


def _verify_file(path: str, trusted: list[bytes]) -> FileVerdict:
    try:
        with open(path, "rb") as file:
            raw = file.read(min(os.fstat(file.fileno()).st_size or _LARGEST_RECEIPT, _LARGEST_RECEIPT))
    except OSError as error:
        return _unreadable(path, str(error.strerror))
    return verify_receipt(path, raw, trusted)


def verify_receipt(path: str, raw: bytes, trusted: list[bytes]) -> FileVerdict:
    try:
        receipt = parse_exactly(raw.removeprefix(b"\xef\xbb\xbf"))
    except ValueError as error:
        return _unreadable(path, f"it is not strict JSON ({error})")
    is_original = isinstance(receipt, dict) and receipt.get("seal_receipt") == "v2"
    if not is_original and not (isinstance(receipt, dict) and receipt.get("schema") == receipts.SCHEMA):
        return _unreadable(path, f"it is neither a {receipts.SCHEMA} nor a seal.receipt/v2 file")
    try:
        if not trusted:
            raise Refusal(
                "public_key_missing", "this machine has no key to check with", "Give the signer's with --pubkey."
            )
        receipts.require_strong(trusted)
        return (
            _original(path, receipt, trusted)
            if is_original
            else _current(path, receipts.check_receipt(receipt, trusted))
        )
    except Refusal as problem:
        return FileVerdict(path, "failed", problem=problem)


def _unreadable(path: str, cause: str) -> FileVerdict:
    problem = Refusal("receipt_unreadable", cause, "`seal status` says where a route's receipts are.")
    return FileVerdict(path, "unreadable", problem=problem)


def _current(path: str, checked: receipts.Checked) -> FileVerdict:
    fields = checked.fields
    outcome = f"{fields['action']} ({fields['token']})" if "token" in fields else fields["action"]
    summary = f"{outcome} {fields['tool']} on {fields['server']}, {local_time(fields['time'])}"
    shows = [f"key {checked.signer.hex()[:16]}… signed this decision, and nothing in the file has changed"]
    open_points = []
    if checked.replayed:
        shows.append(f"replaying the recorded policy, arguments and answer gives {fields['action']} again")
    else:
        open_points.append("the arguments, which were left out or pruned, so the rules were not replayed")
    if fields.get("by", {}).get("channel") == "client":
        open_points.append("that a person answered: the answer is the client's")
    if fields["action"] == "ALLOW":
        open_points.append("that the call ran, or what it did")
    return FileVerdict(
        path, "verified", summary, checked.signer.hex(), checked.replayed, shows, [*open_points, _NEVER_SHOWN]
    )


def _original(path: str, receipt: JsonObject, trusted: list[bytes]) -> FileVerdict:
    from seal.store.original import check_original_receipt

    signer, replayed = check_original_receipt(receipt, trusted)
    shows = [f"key {signer.hex()[:16]}… signed this receipt, and its arguments and rules match their hashes"]
    open_points = ["which server was called, that a person answered, or that the call ran", _NEVER_SHOWN]
    if replayed:
        shows.append(f"replaying its inputs gives {receipt['verdict']} again")
    else:
        open_points.insert(0, "that the verdict follows from its inputs: this kind of rule could not be replayed")
    summary = f"{receipt.get('action', receipt['verdict'])} {receipt['tool']}, from the original Seal (seal.receipt/v2)"
    return FileVerdict(path, "verified", summary, signer.hex(), replayed, shows, open_points)
