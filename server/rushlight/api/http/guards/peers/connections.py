"""From an ASGI request to its peer."""

import asyncio
import socket
from typing import Any
from weakref import WeakKeyDictionary

from starlette.types import Receive, Scope

from rushlight.api.http.guards.peers.identity import Endpoint, Peer
from rushlight.api.http.guards.peers.kernel import tcp_peer, unix_peer
from rushlight.api.http.guards.peers.processes import holding_peer

_FORWARDING_HEADERS = {b"forwarded", b"x-forwarded-for", b"x-real-ip"}
_HTTPX_PLACEHOLDER = ("127.0.0.1", 123)  # the client that its ASGITransport makes up


class Peers:
    def __init__(self) -> None:
        self._known: WeakKeyDictionary[Any, Peer] = WeakKeyDictionary()

    async def of(self, scope: Scope, receive: Receive) -> Peer:
        # ASGI has no notion of a connection, but uvicorn's `receive` is a method of what holds it.
        transport = getattr(getattr(receive, "__self__", None), "transport", None)
        if transport is None or not hasattr(transport, "get_extra_info"):
            return await _by_scope(scope)  # Not remembered: the next user of this port may be another.
        if transport not in self._known:
            self._known[transport] = await _by_transport(transport)
        return self._known[transport]


async def _by_transport(transport: asyncio.BaseTransport) -> Peer:
    connection, client, server = map(transport.get_extra_info, ("socket", "peername", "sockname"))
    if connection is None or transport.is_closing():
        return Peer.OTHER
    if connection.family not in (socket.AF_INET, socket.AF_INET6):
        return unix_peer(connection)
    return await _by_endpoints(Endpoint.of(client), Endpoint.of(server)) if client else Peer.OTHER


async def _by_scope(scope: Scope) -> Peer:
    client, server = scope.get("client"), scope.get("server")
    # Given such a header, a server may put whatever it says in place of the client's address.
    if not (client and server) or any(name in _FORWARDING_HEADERS for name, _ in scope["headers"]):
        return Peer.UNKNOWN
    if client[0] == "testclient":  # Starlette's, which calls from this very process
        return Peer.OWNER
    is_made_up = tuple(client) == _HTTPX_PLACEHOLDER and "spec_version" not in scope.get("asgi", ())
    try:
        return Peer.OWNER if is_made_up else await _by_endpoints(Endpoint.of(client), Endpoint.of(server))
    except ValueError:
        return Peer.UNKNOWN


async def _by_endpoints(client: Endpoint, server: Endpoint) -> Peer:
    return tcp_peer(client, server) or await asyncio.to_thread(holding_peer, client, server)
