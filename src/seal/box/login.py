"""Signs in to a remote server, and out again. A login belongs to a URL, so every route to that URL shares it."""

import os
import shlex
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from seal.box.workspace import Workspace
from seal.box.wrap import Address
from seal.clients.client import CLIENT_NAMES, client_named, client_of
from seal.clients.drift import matching_entry
from seal.clients.entries import Launch, Remote
from seal.clients.lookup import find_declared
from seal.kernel.refusal import Refusal
from seal.store.layout import CLAUDE_CODE, WRAP
from seal.store.tokens import TokenStore


class Server(NamedTuple):
    name: str
    client: str | None = None
    url: str | None = None


class Choices(NamedTuple):
    client_id: str | None = None
    callback_port: int | None = None
    scopes: tuple[str, ...] = ()
    use_keyring: bool = True


@dataclass(frozen=True)
class LoggedIn:
    server: str
    file: str | None
    """Where the tokens are, unless that is the system keyring."""
    scopes: list[str]
    renews: bool


@dataclass(frozen=True)
class LoggedOut:
    server: str
    was_logged_in: bool
    revoked: bool
    left_in_keyring: bool


def login(workspace: Workspace, server: Server, choices: Choices, show: Callable[[str], None]) -> LoggedIn:
    """`show` is given the link that the person has to open."""
    remote = _find_remote(workspace, server)
    if any(name.lower() == "authorization" for name in remote.headers):
        cause = f'the entry of "{server.name}" has an Authorization header, which would be sent instead of a login'
        raise Refusal("login_not_applicable", cause, "Correct that header, or take it out and log in again.")
    from seal.gate.remote import oauth

    client_id, port, scopes = (remote.oauth.get(name) for name in ("clientId", "callbackPort", "scopes"))
    client = oauth.Registration(
        choices.client_id or (client_id if isinstance(client_id, str) else None),
        os.environ.get("MCP_CLIENT_SECRET") or None,
        choices.callback_port or (port if isinstance(port, int) else None),
    )
    wanted = " ".join(choices.scopes) or (scopes if isinstance(scopes, str) else "")
    tokens = oauth.authorize(remote.url, client, wanted.split(), show)
    store = TokenStore(workspace.data, remote.url)
    with store.lock():
        saved = store.save(tokens, use_keyring=choices.use_keyring)
    return LoggedIn(
        server.name, None if saved.in_keyring else store.path, tokens["scopes"], bool(tokens["refresh_token"])
    )


def logout(workspace: Workspace, server: Server) -> LoggedOut:
    """Running wrappers notice before their next request."""
    url = _find_remote(workspace, server, must_match=False).url
    store, known = TokenStore(workspace.data, url), None
    if not os.path.exists(store.path):
        return LoggedOut(server.name, was_logged_in=False, revoked=False, left_in_keyring=False)
    with store.lock():
        with suppress(Refusal):
            known = store.current()
        is_clear = store.forget()
    from seal.gate.remote import oauth

    return LoggedOut(server.name, True, known is not None and oauth.revoke(url, known.tokens), not is_clear)


def _find_remote(workspace: Workspace, server: Server, *, must_match: bool = True) -> Remote:
    launch = Address(server.url, {}).remote() if server.url else _find_launch(workspace, server, must_match)
    if not isinstance(launch, Remote):
        cause = f'"{server.name}" is started as a process, and only a remote server has a login'
        raise Refusal("login_not_applicable", cause, "Give such a server its secrets in the `env` of its entry.")
    return launch


def _find_launch(workspace: Workspace, server: Server, must_match: bool) -> Launch:
    stored = workspace.find(server.name, server.client)
    route = stored.route if stored and stored.route and stored.route.phase != "removed" else None
    if WRAP in (server.client, route and route.client):
        cause = f'"{server.name}" is a route of `seal wrap`, whose URL Seal does not keep'
        raise Refusal(
            "login_url_required", cause, f"Add --url URL, as given to `seal wrap {shlex.quote(server.name)}`."
        )
    if route:
        client = client_of(route)
        entry = matching_entry(route, None) if must_match else client.pinned_entry(route, None, lambda _: None)
        if isinstance(entry, Refusal):
            raise entry  # Nobody is sent to sign in at an address that has changed since it was reviewed.
        return client.launch(entry, workspace.cwd)[0]
    if not (chosen := client_named(server.client or CLAUDE_CODE)):
        raise Refusal(
            "client_required", f'Seal knows no client "{server.client}"', f"Use one of {', '.join(CLIENT_NAMES)}."
        )
    _, entry = chosen.adopt(find_declared(chosen, workspace.cwd, server.name)[0], workspace.cwd)
    return chosen.launch(entry, workspace.cwd)[0]
