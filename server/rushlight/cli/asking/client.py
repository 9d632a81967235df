"""Reaches a server, and waits for a store to catch up with its folders."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING
from urllib.parse import quote

from rushlight.cli.running import checked, connect, find_listening
from rushlight.cli.terminal import show
from rushlight.errors import RushlightError
from rushlight.settings import Settings

if TYPE_CHECKING:
    import httpx

_CATCH_UP_SECONDS = 20
_POLL_SECONDS = 0.1


@contextmanager
def any_server(settings: Settings) -> Iterator[tuple["httpx.Client", str | None]]:
    """A client, and the model that the server was started with."""
    import httpx

    with ExitStack() as stack:
        if (address := find_listening(settings)) is None:
            from rushlight.cli.asking.own_server import own_server

            address = stack.enter_context(own_server(settings))
        try:
            yield stack.enter_context(connect(address)), address.model
        except httpx.TransportError as error:
            raise RushlightError("not_ready", f"The server stopped answering ({error}).") from None


def store_route(store: str) -> str:
    return f"/v1/vector_stores/{quote(store, safe='')}"


def catch_up(client: "httpx.Client", stores: list[str]) -> None:
    """Files may have changed while no server ran. A large backlog is not waited for."""
    deadline = time.monotonic() + _CATCH_UP_SECONDS
    for store in stores:
        while (now := checked(client.get(store_route(store))).json())["status"] == "in_progress":
            if time.monotonic() > deadline:
                left = now["file_counts"]["in_progress"] or "some"
                show(f"{now['name'] or store} has {left} files still to index.", err=True)
                break
            time.sleep(_POLL_SECONDS)
