"""/health says that the process is up; /ready, that a model can answer."""

from fastapi import APIRouter

from rushlight.engine.engine import Engine
from rushlight.errors import RushlightError


def health_router(engine: Engine, *, has_upstream: bool) -> APIRouter:
    router = APIRouter()

    @router.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @router.get("/ready")
    async def ready() -> dict[str, str]:
        # This route needs no key, so it does not say which model.
        engine.check_accepting()
        if not (engine.serving or has_upstream):
            raise RushlightError("not_ready", "No model is loaded. POST /v1/models/load, or send a turn.")
        return {"status": "ready"}

    return router
