"""Finds the process that holds a connection, where the kernel cannot be asked about one socket. Blocks."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import psutil

from rushlight.api.http.guards.peers.identity import Endpoint, Peer, peer_with_uid


def holding_peer(client: Endpoint, server: Endpoint) -> Peer:
    for pid, row in _connections():
        if row.raddr and (Endpoint.of(row.laddr), Endpoint.of(row.raddr)) == (client, server):
            # With no pid, it is closed, or belongs to a process that this user may not look into.
            return _peer_running(pid) if pid else Peer.OTHER
    return Peer.UNKNOWN


def _connections() -> Iterator[tuple[int | None, Any]]:
    try:
        yield from ((row.pid, row) for row in psutil.net_connections("tcp"))
    except (psutil.Error, OSError):  # macOS shows a user only their own processes' connections.
        for pid in sorted(psutil.pids(), reverse=True):  # A client is most often a new process.
            with suppress(psutil.Error, OSError):
                yield from ((pid, row) for row in psutil.Process(pid).net_connections("tcp"))


def _peer_running(pid: int) -> Peer:
    try:
        process = psutil.Process(pid)
        if sys.platform == "win32":
            return Peer.OWNER if process.username() == psutil.Process().username() else Peer.OTHER
        return peer_with_uid(process.uids().effective)
    except psutil.Error:
        return Peer.OTHER
