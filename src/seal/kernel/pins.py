"""Compares the tools that a server lists with those that were pinned."""

from collections.abc import Iterable

from seal.kernel.policy.judge import Pin
from seal.kernel.strict_json import JsonObject, same

Definitions = dict[str, JsonObject]

# What a model or a person reads. Servers vary the rest (`_meta`, `icons`, `execution`) with the client and the era.
_PINNED_MEMBERS = ("title", "description", "inputSchema", "outputSchema", "annotations")


def definitions(tools: Iterable[object]) -> Definitions:
    found: Definitions = {}
    for tool in tools:
        if isinstance(tool, dict) and isinstance(name := tool.get("name"), str):
            definition = {key: tool[key] for key in _PINNED_MEMBERS if tool.get(key) is not None}
            if not same(found.setdefault(name, definition), definition):
                found[name] = {**found[name], "listedTwice": definition}
    return found


def as_tools(pinned: Definitions) -> list[JsonObject]:
    return [{"name": name, **definition} for name, definition in pinned.items()]


class Pins:
    """A tool that was once listed as new or changed stays so for the session: the model has read that text."""

    def __init__(self, pinned: Definitions | None) -> None:
        self.learning = pinned is None
        """True until the first whole list has been seen, on a route that had no pins."""
        self.trusted = True
        """False while the selection does not fit the server. No tool then counts as seen."""
        self.pinned = pinned or {}
        self.differing: dict[str, Pin] = {}
        self.vanished: list[str] = []
        self.listed: Definitions = {}

    def of(self, tool: str) -> Pin:
        return self.differing.get(tool) or ("same" if self.trusted and tool in self.pinned else "unseen")

    def observe(self, tools: Iterable[object], *, first_page: bool, last_page: bool) -> None:
        page = definitions(tools)
        self.listed = page if first_page else self.listed | page
        for name, definition in page.items():
            if self.learning:
                self.pinned.setdefault(name, definition)
            if not same(self.pinned.get(name), definition):
                self.differing[name] = "changed" if name in self.pinned else "new"
        if last_page:
            self.learning = False
            self.vanished = sorted(self.pinned.keys() - self.listed.keys())
