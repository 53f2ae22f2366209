"""The headers that say who is calling: the entry's own, its helper's, and the token of a login."""

import re
import shlex
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from seal.clients.entries import Remote
from seal.gate.remote import failures
from seal.gate.remote.headers_helper import HeadersHelper
from seal.gate.remote.mirroring import HEADER_NAME
from seal.kernel.refusal import Refusal
from seal.kernel.strict_json import compact, parse
from seal.store.layout import DataFolder
from seal.store.tokens import Login, TokenStore

Headers = dict[str, str]

_REFRESH_S = 20
# Seal sets these itself. One that an entry could set might make the server read another request than Seal sent.
_OWN_HEADERS = frozenset({
    "accept", "accept-encoding", "connection", "content-encoding", "content-length", "content-type", "last-event-id",
    "mcp-method", "mcp-name", "mcp-protocol-version", "mcp-session-id", "transfer-encoding",
})  # fmt: skip


class Credentials:
    def __init__(self, remote: Remote, data: DataFolder, server: str) -> None:
        self._remote, self._data = remote, data
        self._login_command = login_command(server, remote)
        self._given = _checked(remote.headers)
        self._helped: Headers | None = None if remote.headers_helper else {}
        self._store = TokenStore(data, remote.url)
        self._lock = threading.Lock()
        self._helper = HeadersHelper(remote, server)
        self._failure: Refusal | None = None

    def headers(self) -> Headers:
        with self._turn():
            headers = self._configured()
            if "authorization" not in headers and (login := self._store.current()):
                login = self._refreshed(login) if login.is_due else login
                headers["authorization"] = login.header
            return headers

    def renew(self, rejected: Headers) -> bool:
        """After the server has turned these down. Says whether there are others to try."""
        with self._turn():
            if self._remote.headers_helper and self._configured().items() <= rejected.items():
                self._helped = None
            login = None if "authorization" in self._configured() else self._store.current()
            if login and login.header == rejected.get("authorization"):
                self._refresh(login)
        return self.headers() != rejected

    def rejection(self, status: int, challenge: str) -> Refusal:
        answered = failures.answered(status)
        if "authorization" in self._given or "authorization" in (self._helped or {}):
            fix = "Check the Authorization header of the server's entry, and its variables; then reconnect the server."
            return Refusal("remote_unauthorized", answered, fix)
        if status == 401:
            return login_required(answered, self._login_command)
        if "insufficient_scope" in challenge:
            wanted = re.search(r'\bscope="([\w:./ -]{1,300})"', challenge, re.ASCII)
            held = login.tokens.get("scopes", []) if (login := self._store.current()) else []
            names = dict.fromkeys([*map(str, held), *(wanted[1] if wanted else "SCOPE").split()])
            scopes = f" --scope {shlex.quote(' '.join(names))}"
            return login_required(
                f"{answered}, since the login's scopes do not cover this", self._login_command + scopes
            )
        return Refusal("remote_unauthorized", answered, "Check that this account and the entry's headers have access.")

    def stop(self) -> None:
        self._helper.stop()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Requests that waited for a helper or a refresh share its failure, and do not each wait for their own."""
        earlier = self._failure
        with self._lock:
            if self._failure is not earlier and (shared := self._failure):
                raise Refusal(shared.token, shared.cause, *shared.next_steps)
            try:
                yield
            except Refusal as refusal:
                self._failure = refusal
                raise

    def _configured(self) -> Headers:
        if self._helped is None:
            self._helped = _checked(self._helper.run())
        return self._given | self._helped

    def _refreshed(self, login: Login) -> Login:
        try:
            self._refresh(login)
        except Refusal:
            if login.has_expired:
                raise
        return self._store.current() or login

    def _refresh(self, login: Login) -> None:
        """In a process of its own, which outlives this one: a refresh token may work only once."""
        import subprocess

        if not login.tokens.get("refresh_token"):
            raise login_required("the login has expired", self._login_command)
        order = {"data": self._data.root, "url": self._remote.url, "stale": login.header, "login": self._login_command}
        refresher = subprocess.Popen(
            [sys.executable, "-E", "-P", "-m", "seal.gate.remote.refresh"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True,
        )  # fmt: skip
        try:
            refusal = parse(refresher.communicate(compact(order), _REFRESH_S)[0])
        except (subprocess.TimeoutExpired, ValueError):
            raise refresh_failed("it did not finish", self._login_command) from None
        if refusal:
            raise Refusal(refusal["token"], refusal["cause"], *refusal["next"])


def login_command(server: str, remote: Remote) -> str:
    return f"seal login {shlex.quote(server)} {remote.login_options}".strip()


def login_required(cause: str, command: str) -> Refusal:
    url = " URL stands for the server's address." if "--url URL" in command else ""
    return Refusal("login_required", cause, f"Run `{command}` in a terminal, then try again.{url}")


def refresh_failed(why: str, command: str) -> Refusal:
    fix = f"Try again in a moment. If it goes on, run `{command}`."
    return Refusal("login_refresh_failed", f"the login could not be renewed: {why}", fix)


def _checked(headers: Mapping[str, str]) -> Headers:
    checked = {name.lower(): value.strip() for name, value in headers.items() if name.lower() not in _OWN_HEADERS}
    for name, value in checked.items():
        if not HEADER_NAME.fullmatch(name):
            raise Refusal("remote_header_invalid", "a header's name is not valid", "Use letters, digits and dashes.")
        if not (value.isascii() and value.replace("\t", "").isprintable()):
            cause = f"the value of header {name} holds a line break or a character outside ASCII"
            raise Refusal("remote_header_invalid", cause, "Correct that value, or the variable that it comes from.")
    return checked
