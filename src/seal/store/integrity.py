"""Compares Seal's installed files with the install record that came with them: the wheel's RECORD."""

import hashlib
import os
from binascii import b2a_base64
from collections.abc import Callable

import seal
from seal.kernel.refusal import Refusal
from seal.store.files import Watched, read_bytes

_SITE = os.path.dirname(os.path.dirname(os.path.abspath(seal.__file__)))
_RECORD = f"{_SITE}/seal_mcp-{seal.__version__}.dist-info/RECORD"
_REINSTALL = "Install Seal again, then reconnect the server."
_URL_SAFE = bytes.maketrans(b"+/", b"-_")


class Installation:
    """Fixes the install record when it is made, so that a later upgrade cannot vouch for itself."""

    def __init__(self) -> None:
        self._record = _read_record()
        self.is_checkout = self._record is None and os.path.exists(f"{_SITE}/../pyproject.toml")
        self.files_checked = 0
        self._fault = Watched(self._compare)

    def fault(self) -> Refusal | None:
        return None if self.is_checkout else self._fault.get()

    def require_intact(self) -> str:
        """Says in words what was established."""
        if fault := self.fault():
            raise fault
        if self.is_checkout:
            return f"Seal {seal.__version__} runs from a source checkout, which has no install record to compare with"
        return f"Seal {seal.__version__}; {self.files_checked} installed files matched the install record"

    def _compare(self, watch: Callable[[str], None]) -> Refusal | None:
        if self._record is None:
            return Refusal("artifact_missing", f"install record missing: {_RECORD}", _REINSTALL)
        rows = [line.rsplit(",", 2) for line in self._record.decode(errors="replace").splitlines()]
        expected = {row[0]: row[1] for row in rows if len(row) == 3 and row[0].startswith("seal/") and row[1]}
        if not expected:
            return Refusal("artifact_missing", f"the install record lists none of Seal's files: {_RECORD}", _REINSTALL)
        self.files_checked = len(expected)
        for name, recorded in expected.items():
            watch(f"{_SITE}/{name}")
            if fault := _compare_file(name, recorded):
                return fault if _read_record() == self._record else _upgraded(fault)
        return None


def _read_record() -> bytes | None:
    try:
        return read_bytes(_RECORD)
    except OSError:
        return None


def _compare_file(name: str, recorded: str) -> Refusal | None:
    try:
        actual = hashlib.sha256(read_bytes(f"{_SITE}/{name}")).digest()
    except OSError:
        return Refusal("artifact_missing", f"installed file missing: {name}", _REINSTALL)
    if recorded != "sha256=" + b2a_base64(actual).translate(_URL_SAFE).rstrip(b"=\n").decode():
        return Refusal("artifact_digest_mismatch", f"installed file digest mismatch: {name}", _REINSTALL)
    return None


def _upgraded(fault: Refusal) -> Refusal:
    cause = f"Seal was upgraded or reinstalled during this session ({fault.cause})"
    return Refusal(fault.token, cause, "Reconnect the server; in Claude Code, run `/mcp reconnect`.")
