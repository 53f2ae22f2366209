"""This machine's signing key: PKCS#8 PEM, with the public half beside it in hex."""

import os
from binascii import a2b_base64, b2a_base64

from seal.kernel.refusal import Refusal
from seal.kernel.signatures import Signer
from seal.store.files import names_in, read_bytes, write_whole
from seal.store.layout import DataFolder
from seal.store.locks import operation_lock

# An Ed25519 key in PKCS#8 is this fixed header and the 32-byte seed.
_PKCS8_HEADER = bytes.fromhex("302e020100300506032b657004220420")
_PEM = b"-----BEGIN PRIVATE KEY-----\n%s-----END PRIVATE KEY-----\n"
_WAY_OUT = "Restore it from a backup, or run `seal key --new`; records signed so far will still verify."


def private_key_file(data: DataFolder) -> str:
    return f"{data.keys}/receipt-ed25519"


def _public_key_file(data: DataFolder) -> str:
    return f"{private_key_file(data)}.pub"


def machine_signer(data: DataFolder) -> Signer:
    """Makes the key on first use, but never replaces one that has gone missing."""
    private, public = private_key_file(data), _public_key_file(data)
    if not (os.path.exists(private) and os.path.exists(public)):
        with operation_lock(data.keys):
            if not os.path.exists(public):
                if not os.path.exists(private):
                    write_key(private)
                _publish(data)
    return read_key(private)


def write_key(path: str) -> None:
    write_whole(path, _PEM % b2a_base64(_PKCS8_HEADER + os.urandom(32)))


def read_key(path: str) -> Signer:
    try:
        der = a2b_base64(b"".join(line for line in read_bytes(path).splitlines() if b"-----" not in line))
    except (OSError, ValueError) as error:
        raise Refusal("signing_key_unavailable", f"the signing key cannot be read: {error}", _WAY_OUT) from None
    if not der.startswith(_PKCS8_HEADER) or len(der) != len(_PKCS8_HEADER) + 32:
        raise Refusal("signing_key_unavailable", f"{path} is not an Ed25519 key in PKCS#8 PEM", _WAY_OUT)
    return Signer(der[-32:])


def _publish(data: DataFolder) -> None:
    write_whole(_public_key_file(data), read_key(private_key_file(data)).public_key.hex().encode() + b"\n")


def replace_key(data: DataFolder) -> None:
    """Starts a new key. The old files are set aside, and the old public key stays trusted for what it signed."""
    with operation_lock(data.keys):
        suffix = os.urandom(4).hex()
        for path, kept in (
            (_public_key_file(data), f"retired-{suffix}.pub"),
            (private_key_file(data), f"retired-{suffix}"),
        ):
            if os.path.exists(path):
                os.replace(path, f"{data.keys}/{kept}")
        write_key(private_key_file(data))
        _publish(data)


def trusted_keys(data: DataFolder) -> list[bytes]:
    """This machine's public key, then any that it has retired."""
    files = [f"{data.keys}/{name}" for name in names_in(data.keys) if name.endswith(".pub")]
    return [key for path in files if (key := parse_public_key(read_bytes(path).decode("utf-8-sig", "replace")))]


def parse_public_key(text: str) -> bytes | None:
    try:
        key = bytes.fromhex(text)
    except ValueError:
        return None
    return key if len(key) == 32 else None
