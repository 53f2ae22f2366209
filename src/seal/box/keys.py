"""This machine's public key."""

from dataclasses import dataclass

from seal.box import events
from seal.store.keys import machine_signer, replace_key, trusted_keys
from seal.store.layout import DataFolder


@dataclass(frozen=True)
class PublicKeys:
    public_key: str
    retired: list[str]


def public_keys(data: DataFolder, *, new: bool = False) -> PublicKeys:
    if new:
        replace_key(data)
    current = machine_signer(data).public_key.hex()
    keys = PublicKeys(current, [key.hex() for key in trusted_keys(data) if key.hex() != current])
    if new:
        events.record(data, "new_key", {"retired": keys.retired})
    return keys
