"""POST /v1/device: the host app tells us about heat, memory, power, the network and its own lifecycle."""

from dataclasses import asdict
from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import Field

from rushlight.api.http.body import Strict, json_router
from rushlight.device.device import Device
from rushlight.device.signals import Thermal
from rushlight.engine.steward import Steward


class DeviceSignals(Strict):
    """A signal that is left out stays as it was, and `null` withdraws one."""

    # Not a `Wire`: a misspelt signal that was ignored would leave an app believing that it is protected.
    thermal: Thermal | None = None
    thermal_headroom: Annotated[float, Field(ge=0)] | None = None
    memory_pressure: Literal["normal", "warning", "critical"] | None = None
    available_memory_bytes: Annotated[int, Field(ge=0, le=2**53)] | None = None
    lifecycle: Literal["active", "sleeping"] | None = None
    low_power: bool | None = None
    network: Literal["unmetered", "metered"] | None = None
    ttl_seconds: Annotated[float, Field(gt=0)] | None = None


def device_router(device: Device, steward: Steward) -> APIRouter:
    router = json_router()

    @router.post("/device")
    async def post_device_signals(body: DeviceSignals) -> dict[str, Any]:
        """Answers with the signals in force, once they have taken effect."""
        device.post(body.model_dump(exclude_unset=True, exclude={"ttl_seconds"}), body.ttl_seconds)
        await steward.settle()
        return {"object": "device", **asdict(device.signals()), "posted": sorted(device.posted())}

    return router
