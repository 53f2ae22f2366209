"""What must hold for the gate to go on: an unchanged entry, an intact Seal, and a dialog that only a person answers."""

import os
from collections.abc import Callable

from seal.clients.claude_code import hooks
from seal.clients.client import client_named
from seal.clients.entries import Entry
from seal.gate.activation import Activation, note_drift
from seal.kernel.refusal import Refusal
from seal.store.files import Watched
from seal.store.integrity import Installation
from seal.store.layout import WRAP


class Conditions:
    def __init__(self, activation: Activation, announce: Callable[..., None]) -> None:
        self._route = activation.route
        self._entry: Watched[Entry | Refusal] | None = activation.entry
        self._announce = announce
        self._drift: Refusal | None = None
        self._cwd = os.getcwd()
        self.installation_fault = Installation().fault
        self.answerer_fault = Watched(self._find_answerers).get

    def drift(self) -> Refusal | None:
        """Once seen it stays, even if the entry is put back."""
        if self._entry and isinstance(found := self._entry.get(), Refusal):
            self._entry, self._drift = None, found
            self._announce(refusing=found.cause)
            note_drift(self._route)
        return self._drift

    def _find_answerers(self, watch: Callable[[str], None]) -> Refusal | None:
        route = self._route
        if client := client_named(route.client):
            return client.answerer_fault(self._cwd, route.server, watch)
        if route.client == WRAP and os.environ.get("CLAUDECODE"):
            # Claude Code may know this server by any name, so no matcher rules a hook out.
            return hooks.refusal_for(hooks.find_answerers(self._cwd, watch))
        return hooks.refusal_for(hooks.auto_response_variables())
