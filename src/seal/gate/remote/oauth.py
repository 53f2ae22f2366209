"""OAuth, by the official SDK. That takes half a second to import, so a wrapper never loads this module."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import httpx2
from mcp.client import oauth as sdk

from seal.gate.remote.credentials import login_required, refresh_failed
from seal.gate.remote.endpoint import checked_url, tls_context
from seal.kernel.refusal import Refusal
from seal.kernel.strict_json import JsonObject, compact, parse

DEFAULT_CALLBACK_PORT = 8976

logging.getLogger("mcp").addHandler(logging.NullHandler())  # Its warnings may quote a URL.


@dataclass(frozen=True, repr=False)
class Registration:
    """What a server that registers no clients by itself has to be told."""

    client_id: str | None = None
    client_secret: str | None = None
    callback_port: int | None = None


def authorize(url: str, client: Registration, scopes: list[str], show: Callable[[str], None]) -> JsonObject:
    """Gives `show` the link to open, and waits for the browser to come back."""
    checked_url(url)
    try:
        return _stored(asyncio.run(_authorize(url.strip(), client, scopes, show)))
    except sdk.PreRegistrationRequiredError:
        raise Refusal(
            "login_client_required",
            "this server accepts only clients that were registered beforehand",
            f"Register one with the redirect address {_fixed_redirect(client)}, then add --client-id ID.",
            "If it has a secret, put that in the variable MCP_CLIENT_SECRET.",
        ) from None
    except (sdk.OAuthError, ValueError) as error:
        fix = "Check the URL and the options, then log in again. A server that takes an API key needs a header instead."
        raise Refusal("login_failed", f"the login did not succeed: {_explained(error)}", fix) from None


def refresh(url: str, stored: JsonObject, login_command: str) -> JsonObject:
    try:
        return _stored(asyncio.run(sdk.OAuthSteps().refresh(_context(url), _loaded(stored))))
    except sdk.OAuthUnavailableError as error:
        raise refresh_failed(f"the authorization server is unavailable ({error.reason})", login_command) from None
    except (sdk.OAuthError, ValueError):
        raise login_required("the login has expired or was revoked", login_command) from None


def revoke(url: str, stored: JsonObject) -> bool:
    try:
        return asyncio.run(sdk.OAuthSteps().revoke(_context(url), _loaded(stored)))
    except (sdk.OAuthError, ValueError):
        return False


class _Steps(sdk.OAuthSteps):
    """Hands on the link itself, which also works in a browser on another machine."""

    link = ""

    async def start_authorization(
        self, ctx: sdk.StepContext, discovery: sdk.Discovery, client: sdk.RegisteredClient, scopes: Sequence[str], /,
        **params: str | None,
    ) -> sdk.PendingAuthorization:  # fmt: skip
        pending = await super().start_authorization(ctx, discovery, client, scopes, **params)
        self.link = pending.url
        return pending


async def _authorize(url: str, client: Registration, scopes: list[str], show: Callable[[str], None]) -> sdk.Tokens:
    steps, settings = _Steps(), sdk.ServerSettings()
    if client.client_id or client.callback_port:
        settings = sdk.ServerSettings(redirect_uri=_fixed_redirect(client), allow_fixed_redirect_uri=True)
    if client.client_id:
        issuer = (await steps.discover(_context(url))).authorization_server.issuer
        registered = sdk.RegisteredClient(issuer=issuer, client_id=client.client_id, client_secret=client.client_secret)
        settings = replace(settings, client=registered)
    app = sdk.OAuthApp(
        "Seal", store=sdk.InMemoryOAuthStore(), server_settings={url: replace(settings, scopes=scopes or None)},
        steps=steps, http_client_factory=_http_client,
    )  # fmt: skip

    async def open_url(_: str) -> None:
        show(steps.link)

    auth = app.auth(url, user_id="seal")
    await sdk.authorize_in_browser(auth, open_url=open_url)
    tokens = await auth.get_tokens()
    assert tokens is not None
    if client.client_secret and client.client_id and tokens.client:  # The SDK leaves it out, and a refresh needs it.
        with_secret = tokens.client.model_copy(update={"client_secret": client.client_secret})
        return tokens.model_copy(update={"client": with_secret})
    return tokens


def _fixed_redirect(client: Registration) -> str:
    return f"http://localhost:{client.callback_port or DEFAULT_CALLBACK_PORT}/callback"


def _http_client() -> httpx2.AsyncClient:
    direct = dict.fromkeys(("all://localhost", "all://127.0.0.1", "all://[::1]"))
    try:
        return httpx2.AsyncClient(verify=tls_context(), mounts=direct)
    except ImportError:
        raise sdk.OAuthUnavailableError("The configured proxy is not an http:// proxy", reason="proxy") from None


def _context(url: str) -> sdk.StepContext:
    return sdk.StepContext(server_url=url.strip(), client_name="Seal", http_client_factory=_http_client)


def _loaded(stored: JsonObject) -> sdk.Tokens:
    return sdk.Tokens.model_validate_json(compact(stored))


def _stored(tokens: sdk.Tokens) -> JsonObject:
    return dict(parse(tokens.model_dump_json(exclude={"extra"}).encode()))


def _explained(error: Exception) -> str:
    """The SDK's first sentence. Any other is advice for a programmer."""
    is_certificate = "CERTIFICATE_VERIFY_FAILED" in str(error.__cause__)
    return str(error).partition(". ")[0] + (", since its certificate is not trusted" if is_certificate else "")
