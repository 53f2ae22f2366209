"""Gives `seal wrap` its route. It is on the start-up path, so the usual case only reads one record."""

import os
import re
from typing import NamedTuple

from seal.box.terms import Terms, new_route
from seal.box.workspace import Workspace
from seal.clients.claude_code.mcp_json import expand
from seal.clients.entries import Command, Launch, Remote, fingerprint
from seal.gate.activation import Activation, activate
from seal.kernel.refusal import Refusal
from seal.kernel.strict_json import JsonObject, digest
from seal.store import route_notes
from seal.store.files import make_folder, remove
from seal.store.layout import WRAP
from seal.store.locks import project_lock
from seal.store.routes import Route, load_route


class Address(NamedTuple):
    """A remote server as a command line gives it, with `${VAR}` where its secrets go."""

    url: str
    headers: dict[str, str]
    headers_helper: str | None = None
    timeout_ms: int | None = None

    def remote(self) -> Remote:
        headers = {name: _filled(text, f"header {name}") for name, text in self.headers.items()}
        return Remote(
            _filled(self.url, "the URL"), headers, self.headers_helper, os.environ,
            timeout_ms=self.timeout_ms, login_options="--url URL",
        )  # fmt: skip


def activate_wrap(workspace: Workspace, server: str, terms: Terms, target: list[str] | Address) -> Activation:
    """The record rules, with its pinned policy and any updates, until the command line itself is changed."""
    path = workspace.data.state_file(workspace.project, WRAP, server)
    entry, launch = _entry_and_launch(target)
    given = terms._replace(policy_file=terms.policy_file and os.path.abspath(terms.policy_file))
    source = {"kind": "command line", "terms": digest(given), "pins_first_list": True}
    if not _is_current(load_route(path), source, entry):
        with project_lock(workspace.data, workspace.project):
            if not _is_current(earlier := load_route(path), source, entry):
                _enrol(_route_for(workspace, path, server, terms, earlier, source), entry, earlier)
    return activate(path, launch)


def _entry_and_launch(target: list[str] | Address) -> tuple[JsonObject, Launch]:
    if isinstance(target, Address):
        return target._asdict(), target.remote()
    return {"command": target[0], "args": target[1:]}, Command(target, os.environ)


def _filled(text: str, place: str) -> str:
    """Clients pass on few variables, so one that is missing is named here and not left for the server to refuse."""
    if unset := [name for name in re.findall(r"\$\{(\w+)\}", text) if name not in os.environ]:
        fix = "Set it, and have the client pass it on in the `env` of this entry. Then reconnect the server."
        raise Refusal("variable_unset", f"{place} needs the variable {unset[0]}, which is not set", fix)
    return expand(text, os.environ)


def _is_current(route: Route | None, source: JsonObject, entry: JsonObject) -> bool:
    return bool(
        route and route.phase == "installed" and route.source == source and route.entry["digest"] == digest(entry)
    )


def _route_for(
    workspace: Workspace, path: str, server: str, terms: Terms, earlier: Route | None, source: JsonObject
) -> Route:
    if earlier is None or earlier.phase == "removed":
        return new_route(workspace, path, WRAP, server, terms)._replace(source=source)
    route = earlier if earlier.source == source else new_route(workspace, path, WRAP, server, terms)
    return route._replace(id=earlier.id, source=source, revision=earlier.revision + 1)


def _enrol(route: Route, entry: JsonObject, earlier: Route | None) -> None:
    from seal.box import events

    route = route._replace(phase="installed", entry=fingerprint(entry))
    is_new = earlier is None or earlier.id != route.id
    events.record_route("protect" if is_new else "update", route)
    if is_new:
        make_folder(route.receipts)
        remove(route.beside(route_notes.PINS))
    route.save()
