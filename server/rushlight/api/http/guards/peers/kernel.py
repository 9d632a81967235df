"""Asks the kernel about one socket, in a time that does not depend on how many there are."""

import socket
import struct
import sys
from typing import NamedTuple

from rushlight.api.http.guards.peers.identity import Endpoint, Peer, peer_with_uid

# The numbers and layouts are those of sock_diag(7) and linux/inet_diag.h.
_NETLINK_SOCK_DIAG = 4
_SOCK_DIAG_BY_FAMILY = 20
_NLM_F_REQUEST = 1
_ESTABLISHED, _LISTEN = 1, 10
_ANY = 0xFFFFFFFF  # state, or cookie
_LOOPBACK_INTERFACE = 1  # Naming it also finds a socket that is bound to it.
_REQUEST = struct.Struct("=IHH8x BB2xI 2s2s16s16sIII")
_REPLY = struct.Struct("=4xH10x xB2x 48x 12xII")

_SOL_LOCAL, _LOCAL_PEERCRED, _XUCRED_BYTES = 0, 1, 76  # macOS's sys/un.h and sys/ucred.h


class _Socket(NamedTuple):
    state: int
    uid: int
    inode: int


def tcp_peer(client: Endpoint, server: Endpoint) -> Peer | None:
    """None where the kernel does not say: off Linux, and in some sandboxes."""
    if sys.platform != "linux":
        return None
    try:
        with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
            kernel.setblocking(False)  # The reply is queued before the request returns.
            # For want of a connection, the kernel describes whatever listens at that port.
            if (theirs := _find(kernel, client, server)) and theirs.state != _LISTEN:
                # A closed socket lingers with no inode and uid 0, which must not pass for root.
                return peer_with_uid(theirs.uid) if theirs.inode else Peer.OTHER
            if ours := _find(kernel, server, client):
                # Still connected, its other end is on another machine or network. Otherwise it has hung up.
                return Peer.UNKNOWN if ours.state == _ESTABLISHED else Peer.OTHER
    except OSError:
        pass
    return None


def _find(kernel: socket.socket, local: Endpoint, remote: Endpoint) -> _Socket | None:
    header = (_REQUEST.size, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST)
    kind = (socket.AF_INET if local.host.version == 4 else socket.AF_INET6, socket.IPPROTO_TCP, _ANY)
    ends = (local.port.to_bytes(2), remote.port.to_bytes(2), local.host.packed, remote.host.packed)
    kernel.send(_REQUEST.pack(*header, *kind, *ends, _LOOPBACK_INTERFACE, _ANY, _ANY))
    reply = kernel.recv(4096)
    if len(reply) < _REPLY.size:
        return None
    message_type, *found = _REPLY.unpack_from(reply)
    return _Socket(*found) if message_type == _SOCK_DIAG_BY_FAMILY else None


def unix_peer(connection: socket.socket) -> Peer:
    """The kernel noted who connected, so it still knows after they have left."""
    if sys.platform == "linux":
        level, option, size = socket.SOL_SOCKET, socket.SO_PEERCRED, 12
    else:
        level, option, size = _SOL_LOCAL, _LOCAL_PEERCRED, _XUCRED_BYTES
    try:
        credentials = connection.getsockopt(level, option, size)
    except OSError:
        return Peer.UNKNOWN if connection.fileno() >= 0 else Peer.OTHER
    (uid,) = struct.unpack_from("=4xI", credentials)  # the second field of both
    return peer_with_uid(uid)
