"""What finding a connection's user adds to it, with few sockets open and with many.

python -m benchmarks.owner_check [--sockets 10000]
"""

import argparse
import resource
import socket
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.serving import rushlight_server
from rushlight.api.http.guards.peers.identity import Endpoint, Peer
from rushlight.api.http.guards.peers.kernel import tcp_peer

ROUNDS = 1000
REQUEST = b"GET /v1/models HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"


def connection_seconds(port: int) -> float:
    started = time.perf_counter()
    with socket.create_connection(("127.0.0.1", port)) as client:
        client.sendall(REQUEST)
        with client.makefile("rb") as reply:
            assert reply.read().startswith(b"HTTP/1.1 200")
    return time.perf_counter() - started


def lookup_cpu_seconds(client: socket.socket) -> float:
    started = time.thread_time()
    assert tcp_peer(Endpoint.of(client.getsockname()), Endpoint.of(client.getpeername())) is Peer.OWNER
    return time.thread_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sockets", type=int, default=10_000)
    many = parser.parse_args().sockets
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        ports = []
        for lifted in ("false", "true"):
            server = stack.enter_context(
                rushlight_server(home=folder / lifted, RUSHLIGHT_ALLOW_NO_KEY=lifted)
            )
            ports.append(urlsplit(server.url).port)
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))

        print("Sockets, then ms: the lookup's CPU (median, p99); a connection checked, unchecked, added")
        opened = 0
        for count in (2, many):
            while opened < count:
                client = stack.enter_context(socket.create_connection(listener.getsockname()))
                stack.enter_context(listener.accept()[0])
                opened += 2
            lookups = [lookup_cpu_seconds(client) for _ in range(ROUNDS)]
            # In turn, so that whatever else the machine does falls on both alike.
            pairs = [[connection_seconds(port) for port in ports] for _ in range(ROUNDS)]
            figures = (
                statistics.median(lookups),
                statistics.quantiles(lookups, n=100)[-1],
                *map(statistics.median, zip(*pairs, strict=True)),
                statistics.median(checked - unchecked for checked, unchecked in pairs),
            )
            print(f"{count:7}", *(f"{1000 * seconds:8.3f}" for seconds in figures))


if __name__ == "__main__":
    main()
