"""POST /v1/stop, for `rushlight stop`. A pid would not do: it means another process outside a container."""

import hmac
from collections.abc import Callable

from fastapi import APIRouter

from rushlight.api.http.body import Strict, json_router
from rushlight.errors import RushlightError


class StopRequest(Strict):
    token: str


def stop_router(token: str, stop: Callable[[], None]) -> APIRouter:
    """The token is in the data folder, so the API key alone stops nothing."""
    router = json_router()

    @router.post("/v1/stop", include_in_schema=False)
    async def stop_server(body: StopRequest) -> dict[str, bool]:
        if not hmac.compare_digest(body.token.encode(), token.encode()):
            raise RushlightError(
                "forbidden_user", "Only `rushlight stop`, on the server's data folder, stops it."
            )
        stop()
        return {"stopping": True}

    return router
