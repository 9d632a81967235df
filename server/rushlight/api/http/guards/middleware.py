"""Who may call: the Host and Origin allow-lists, CORS, and the key or else the user, as ASGI middleware."""

import hmac
from collections.abc import Awaitable, Callable

from fastapi import FastAPI
from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from rushlight.api.http.errors import error_response, route_path
from rushlight.api.http.guards.peers.connections import Peers
from rushlight.api.http.guards.sites import Sites
from rushlight.api.http.guards.users import admit
from rushlight.errors import RushlightError
from rushlight.settings import Settings

_OPEN_PATHS = ("/", "/health", "/ready")
_OPEN_FOLDER = "/web/"
_EXPOSED_HEADERS = ("x-request-id", "request-id", "x-should-retry", "retry-after", "openai-poll-after-ms")

Check = Callable[[Scope, Receive], Awaitable[RushlightError | None]]


def install_guards(app: FastAPI, settings: Settings) -> None:
    """The last added is the first to run. CORS comes before the key, because a preflight carries none."""
    site_check = _site_check(Sites(settings))
    if settings.api_key:
        app.add_middleware(_Guard, check=_key_check(settings.api_key.get_secret_value()))
    elif not settings.allow_no_key:
        app.add_middleware(_Guard, check=_user_check(Peers()))
    app.add_middleware(
        CORSMiddleware,
        allow_origin_regex=".*",  # Only an origin that `sites` has admitted gets this far.
        allow_methods=["*"],
        allow_headers=["*"],
        allow_private_network=True,
        expose_headers=_EXPOSED_HEADERS,
    )
    app.add_middleware(_Guard, check=site_check)


class _Guard:
    """Refuses on the headers alone, before any of the body is read."""

    def __init__(self, app: ASGIApp, check: Check) -> None:
        self._app = app
        self._check = check

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (refusal := await self._check(scope, receive)):
            response = error_response(refusal, scope)
            if refusal.code == "invalid_api_key":
                response.headers["www-authenticate"] = "Bearer"
            await response(scope, receive, send)
        else:
            await self._app(scope, receive, send)


def _site_check(sites: Sites) -> Check:
    async def check(scope: Scope, receive: Receive) -> RushlightError | None:
        return sites.refusal(Headers(scope=scope))

    return check


def _user_check(peers: Peers) -> Check:
    async def check(scope: Scope, receive: Receive) -> RushlightError | None:
        path = route_path(scope)
        return None if _is_open(path) else admit(await peers.of(scope, receive), path, scope)

    return check


def _key_check(api_key: str) -> Check:
    expected = api_key.encode()

    async def check(scope: Scope, receive: Receive) -> RushlightError | None:
        if _is_open(route_path(scope)):
            return None
        offered = _offered_keys(scope)
        if any(hmac.compare_digest(key, expected) for key in offered):
            return None
        problem = "is not this server's" if offered else "is missing"
        return RushlightError(
            "invalid_api_key", f"The API key {problem}. Send it as `Authorization: Bearer KEY`."
        )

    return check


def _is_open(path: str) -> bool:
    return path in _OPEN_PATHS or path.startswith(_OPEN_FOLDER)


def _offered_keys(scope: Scope) -> list[bytes]:
    """Some clients fill one of these headers with a placeholder, and put the key in another."""
    keys = []
    for name, value in scope["headers"]:
        if name in (b"api-key", b"x-api-key"):
            keys.append(value)
        elif name == b"authorization" and value.lower().startswith(b"bearer "):
            keys.append(value[len(b"bearer ") :].strip())
    return keys
