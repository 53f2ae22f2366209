"""Finds sessions that are missing altogether, from the links between grants and the anchors outside the ledger."""

from collections.abc import Iterator
from typing import NamedTuple

from seal.kernel.receipts import failure
from seal.kernel.refusal import Refusal
from seal.kernel.strict_json import JsonObject
from seal.store.files import names_in, read_note
from seal.store.layout import DataFolder
from seal.store.sessions import anchor_file


class Grant(NamedTuple):
    """Its hashes are None if it could not be verified, which is reported for its session."""

    number: int
    hash: str | None
    previous: str | None


def read_anchors(data: DataFolder) -> dict[str, JsonObject]:
    """Read them before the ledger: an anchor is written after its grant, so none can then be ahead of it."""
    file_name = anchor_file(data, "").rpartition("/")[2]
    notes = (read_note(f"{data.lineages}/{folder}/{file_name}") for folder in names_in(data.lineages))
    return {str(note["lineage"]): note for note in notes if "lineage" in note and type(note.get("number")) is int}


def gaps(lineage: str, grants: list[Grant], anchor: JsonObject | None) -> Iterator[Refusal]:
    """`grants` are in the order of their numbers."""
    last = Grant(0, None, None)
    for grant in grants:
        if grant.number > last.number + 1:
            yield _missing(lineage, last.number + 1, grant.number - 1)
        elif grant.hash and last.hash and grant.previous != last.hash:
            yield _replaced(lineage, last.number)
        if anchor and grant.hash and grant.number == anchor["number"] and grant.hash != anchor.get("hash"):
            yield _replaced(lineage, grant.number)
        last = grant
    if anchor and anchor["number"] > last.number:
        yield _missing(lineage, last.number + 1, anchor["number"], ": removed, or the ledger was rolled back")


def _missing(lineage: str, first: int, last: int, how: str = "") -> Refusal:
    which = f"session {first} of {lineage} is" if first == last else f"sessions {first} to {last} of {lineage} are"
    return failure("session_missing", f"{which} missing{how}")


def _replaced(lineage: str, number: int) -> Refusal:
    return failure("session_missing", f"session {number} of {lineage} is missing, and another stands in its place")
