"""What can be learnt of a peer, and what a user id says about it."""

import ipaddress
import os
import sys
from enum import Enum, auto
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

_EVERY_UID = 2**32 - 1


class Peer(Enum):
    OWNER = auto()  # the user who runs the server, or root
    OTHER = auto()  # another user, or a peer that has hung up and so can no longer show who it was
    UNKNOWN = auto()


class Endpoint(NamedTuple):
    host: ipaddress.IPv4Address | ipaddress.IPv6Address
    port: int

    @classmethod
    def of(cls, address: Any) -> Self:
        """Raises ValueError for a name. IPv4 is the same endpoint when an IPv6 socket shows it."""
        host = ipaddress.ip_address(address[0].partition("%")[0])
        return cls(getattr(host, "ipv4_mapped", None) or host, address[1])


def peer_with_uid(uid: int) -> Peer:
    if sys.platform == "win32" or uid not in (0, os.geteuid()):
        return Peer.OTHER
    return Peer.UNKNOWN if uid == _uid_of_the_unmapped() else Peer.OWNER


@cache
def _uid_of_the_unmapped() -> int | None:
    """In a user namespace, all whom it does not map appear as one user, who may be the server's too."""
    try:
        mapped = sum(map(int, Path("/proc/self/uid_map").read_text().split()[2::3]))
        return None if mapped == _EVERY_UID else int(Path("/proc/sys/kernel/overflowuid").read_text())
    except OSError:
        return None
