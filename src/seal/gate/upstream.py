"""The server's end of the gate: two descriptors that carry one JSON-RPC message a line."""

from typing import Protocol

from seal.clients.entries import Command, Launch
from seal.gate.child import ChildServer
from seal.store.layout import DataFolder


class Upstream(Protocol):
    reader: int
    writer: int

    def exit_status(self) -> str | None:
        """How the server ended, in words, or None while it runs."""

    def close_input(self) -> None:
        """Closes `writer`, which asks the server to finish."""

    def stop(self) -> None:
        """Ends whatever is left, within about 150 ms."""


def start_upstream(launch: Launch, data: DataFolder, server: str, stderr: int | None = None) -> Upstream:
    """Raises a Refusal if the server cannot be started."""
    assert isinstance(launch, Command)
    return ChildServer(launch, stderr)
