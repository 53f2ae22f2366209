"""Who may use the page.

Any local process can reach the port, a contained actor with a network surface included, and can serve pages of its own
on localhost. Browsers send a host's cookies to every port, so there is no cookie: the link's one-time code is traded
for a token that the tab keeps in storage of its own origin and sends itself.
"""

import hashlib
import secrets
from collections.abc import Callable

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from seal.kernel.refusal import Refusal
from seal.store.clock import steady_ms

LINK_LIFE_MS = 600_000
NEW_LINK = "Press Enter where `seal cockpit` runs, and open the new link."


class Access:
    def __init__(self, port: int, on_sign_in: Callable[[], None]) -> None:
        self.host = "localhost" if port == 80 else f"localhost:{port}"
        self.origin = f"http://{self.host}"
        self._on_sign_in = on_sign_in
        self._link = b"", 0
        self._tokens: set[bytes] = set()

    def new_link(self) -> str:
        """Voids the one before. The code is a fragment, which a browser sends to no server."""
        code = secrets.token_urlsafe(24)
        self._link = _digest(code), steady_ms() + LINK_LIFE_MS
        return f"{self.origin}/#{code}"

    def sign_in(self, code: str) -> str:
        digest, expires = self._link
        if _digest(code) != digest or steady_ms() > expires:
            warning = "If you have not used it and it is not old, something else has: stop the cockpit."
            raise Refusal("cockpit_link_spent", "this link was used already, or has expired", NEW_LINK, warning)
        self._link, token = (b"", 0), secrets.token_urlsafe(32)
        self._tokens.add(_digest(token))
        self._on_sign_in()
        return token

    def require(self, scope: Scope) -> None:
        """The page's own files hold nothing of the user's, and need no token."""
        headers, path = Headers(scope=scope), scope["path"]
        is_file = scope["type"] == "http" and scope["method"] in ("GET", "HEAD") and not path.startswith("/api/")
        origins = headers.getlist("origin")
        if headers.getlist("host") != [self.host] or (origins != [self.origin] and (origins or not is_file)):
            raise Refusal("cockpit_wrong_origin", f"the cockpit answers only its own page at {self.origin}", NEW_LINK)
        # A page cannot set a socket's headers, but it can name subprotocols.
        offered = scope.get("subprotocols") or [headers.get("authorization", "").removeprefix("Bearer ")]
        if not is_file and path != "/api/sign-in" and _digest(offered[-1]) not in self._tokens:
            raise Refusal("cockpit_sign_in_required", "this tab is not signed in to the cockpit", NEW_LINK)


def _digest(secret: str) -> bytes:
    """Digests are compared, so that the time taken says nothing of the secret."""
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def guarded(app: ASGIApp, access: Access) -> ASGIApp:
    async def check_first(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            access.require(scope)
        except Refusal as refusal:
            if scope["type"] == "websocket":
                await send({"type": "websocket.close", "code": 1008})
            else:
                await JSONResponse({"refusal": refusal.as_json()}, 403)(scope, receive, send)
        else:
            await app(scope, receive, send)

    return check_first
