"""A passkey in software, with the browser's part of WebAuthn."""

import base64
import hashlib
import json
import os

import cbor2
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec

PRESENT, VERIFIED, HAS_KEY = 0x01, 0x04, 0x40


def _text(raw):
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")


class Authenticator:
    def __init__(self):
        self.key, self.id = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)

    def create(self, options, origin="http://localhost:4100", flags=PRESENT | VERIFIED):
        point = self.key.public_key().public_numbers()
        cose = cbor2.dumps({1: 2, 3: -7, -1: 1, -2: point.x.to_bytes(32), -3: point.y.to_bytes(32)})
        data = (
            self._header(options["rp"]["id"], flags | HAS_KEY) + bytes(16) + len(self.id).to_bytes(2) + self.id + cose
        )
        attestation = cbor2.dumps({"fmt": "none", "attStmt": {}, "authData": data})
        return self._credential(clientDataJSON=self._client("create", options, origin), attestationObject=attestation)

    def get(self, options, origin="http://localhost:5200", flags=PRESENT | VERIFIED):
        data, client = self._header(options["rpId"], flags), self._client("get", options, origin)
        signature = self.key.sign(data + hashlib.sha256(client).digest(), ec.ECDSA(hashes.SHA256()))
        return self._credential(clientDataJSON=client, authenticatorData=data, signature=signature)

    def _header(self, relying_party, flags):
        return hashlib.sha256(relying_party.encode()).digest() + bytes([flags]) + bytes(4)

    def _client(self, verb, options, origin):
        return json.dumps({"type": f"webauthn.{verb}", "challenge": options["challenge"], "origin": origin}).encode()

    def _credential(self, **response):
        response = {name: _text(value) for name, value in response.items()}
        return {"id": _text(self.id), "rawId": _text(self.id), "type": "public-key", "response": response}
