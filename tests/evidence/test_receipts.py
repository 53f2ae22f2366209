"""`seal verify` on the receipt files of a real gate."""

import copy
import json

import pytest
from support import evidence


@pytest.fixture
def receipt(recorded):
    return recorded.project.receipts("ALLOW")[0]


@pytest.fixture
def verify(project, recorded):
    """On a machine that has only the public key."""

    def run(*contents):
        paths = [project.dir / f"{number}.json" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        done = project.seal("verify", *paths, "--pubkey", recorded.key, "--json")
        return done.returncode, evidence.results(done)

    return run


def test_it_says_what_a_receipt_shows_and_what_it_does_not(recorded, receipt):
    done = recorded.project.seal("verify", receipt)
    shows, _, does_not = done.stdout.partition("It does not show:")
    assert (done.returncode, done.stderr) == (0, "")
    assert "ALLOW erase on db" in shows
    assert "gives ALLOW again" in shows
    assert "the answer is the client's" in does_not


def test_a_folder_as_json(recorded, receipt):
    result = evidence.as_json(recorded.project, "verify", receipt.parent)
    assert result["schema"] == "seal.verify/v1"
    found = [(each["result"], each["replayed"], each["signer"]) for each in result["files"]]
    assert found == [("verified", True, recorded.key.read_text().strip())] * 7


def test_the_worst_file_gives_the_exit_code(verify, receipt):
    good, edited = receipt.read_bytes(), receipt.read_bytes().replace(b"users", b"other")
    assert verify(good) == (0, ["verified"])
    assert verify(edited, good) == (1, ["commitment_mismatch", "verified"])
    assert verify(good, b"{", edited) == (2, ["verified", "receipt_unreadable", "commitment_mismatch"])


def test_what_is_no_receipt_cannot_be_read(project, verify):
    junk = [b"", b"[]", b"null", b"\xff\xfe{\0", b"[" * 100_000, b'{"schema": 3}']
    assert verify(*junk) == (2, ["receipt_unreadable"] * len(junk))
    assert [project.seal("verify", *args).returncode for args in (["absent.json"], [project.root / "bin"], [])] == [
        2
    ] * 3


def test_a_missing_signature_fails(verify, receipt):
    unsigned = json.loads(receipt.read_text())
    del unsigned["signature"]
    forms = unsigned, unsigned | {"signature": ""}, unsigned | {"signature": None}
    assert verify(*forms) == (1, ["signature_missing"] * 3)


def test_only_the_given_key_or_this_machines_is_trusted(project, recorded, receipt):
    def outcome(*args):
        done = project.seal("verify", receipt, "--json", *args)
        return done.returncode, *evidence.results(done)

    key = recorded.key.read_text().strip()
    (project.dir / "key.txt").write_bytes(b"\xef\xbb\xbf" + key.encode() + b"\r\n")
    assert outcome() == (1, "public_key_missing")
    project.seal("key").check_returncode()
    assert outcome() == (1, "signature_invalid")
    assert outcome("--pubkey", key.upper()) == outcome("--pubkey", "key.txt") == (0, "verified")
    for small_order in "01" + "00" * 31, "00" * 32:
        assert outcome("--pubkey", small_order) == (1, "key_weak")
    assert project.seal("verify", receipt, "--pubkey", key[:-2]).returncode == 2


def test_a_receipt_verifies_however_it_was_saved(verify, receipt):
    raw = receipt.read_bytes()
    forms = b"\xef\xbb\xbf" + raw.replace(b"\n", b"\r\n"), json.dumps(json.loads(raw), indent="\t", sort_keys=True)
    assert verify(forms[0], forms[1].encode(), json.loads(raw)) == (0, ["verified"] * 3)


def variants(value):
    """Copies with one member changed, retyped, removed or added, at any depth."""
    yield {str: lambda: value + "0", int: lambda: value + 1, bool: lambda: not value}.get(type(value), lambda: 0)()
    yield [value]
    if isinstance(value, dict | list):
        yield value | {"more": 1} if isinstance(value, dict) else [*value, "more"]
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            for other in variants(value[key]):
                changed = copy.copy(value)
                changed[key] = other
                yield changed
            changed = copy.copy(value)
            del changed[key]
            yield changed


def test_no_member_can_be_edited(verify, recorded):
    for action in "ALLOW", "BLOCK":
        good = json.loads(recorded.project.receipts(action)[0].read_text())
        without_values = {name: value for name, value in good.items() if name != "values"}
        _, found = verify(*(each for each in variants(good) if each not in (without_values, good | {"values": {}})))
        assert len(found) > 100
        assert "verified" not in found
