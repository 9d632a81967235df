"""Sends a request again when the Qdrant server is restarting or overloaded. All of ours are idempotent."""

import math
import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass

import httpx
from qdrant_client.http.exceptions import ResponseHandlingException

from rushlight_rag.errors import UnavailableStoreError

_FIRST_PAUSE_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 3600
_PASSING = frozenset({408, 429, 502, 503, 504, 507})


@dataclass
class Patience:
    answer_seconds: float
    """How long each request may meet silence."""
    retry_seconds: float
    """What is left to spend on retries."""


current_patience: ContextVar[Patience] = ContextVar("current_patience")


class Retries:
    """A middleware for the client."""

    def __init__(self) -> None:
        # Qdrant limits each collection's reads and writes apart, so a refused write must not stop searches.
        self._not_before: dict[tuple[str, str], float] = {}

    def __call__(
        self, request: httpx.Request, send: Callable[[httpx.Request], httpx.Response]
    ) -> httpx.Response:
        route, patience = (request.method, request.url.path), current_patience.get()
        request.extensions["timeout"] = httpx.Timeout(patience.answer_seconds).as_dict()
        problem, pause = "asked for fewer requests", 0.0
        while True:
            wait = max(pause, self._not_before.get(route, 0.0) - time.monotonic())
            if wait and wait > patience.retry_seconds:
                raise UnavailableStoreError(f"Qdrant {problem}. Try again in {math.ceil(wait)} s.")
            started = time.monotonic()
            if wait:
                time.sleep(wait)
            try:
                response = send(request)
            except ResponseHandlingException as error:
                if not isinstance(error.source, httpx.TransportError):
                    raise
                problem = f"did not answer ({error.source}). Check that it is running and reachable"
            else:
                if response.status_code not in _PASSING:
                    self._not_before.pop(route, None)
                    patience.retry_seconds -= wait
                    return response
                problem = f"answered {response.status_code} {response.reason_phrase}"
                if (asked := response.headers.get("Retry-After", "")).isdecimal():
                    self._not_before[route] = time.monotonic() + min(float(asked), _LONGEST_PAUSE_SECONDS)
            patience.retry_seconds -= time.monotonic() - started
            pause = 2 * pause or _FIRST_PAUSE_SECONDS
