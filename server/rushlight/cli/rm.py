"""`rushlight rm`"""

from contextlib import suppress
from typing import Annotated

import typer

from rushlight.cli.options import Config
from rushlight.cli.running import connect, find_announced
from rushlight.configuration import load_settings
from rushlight.device.occupancy import Address
from rushlight_provisioning import Provisioner, ProvisioningError


def rm(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model from `rushlight models`.")],
    config: Config = None,
) -> None:
    """Remove a model, or a partial download. Files of your own are only forgotten, never deleted."""
    settings = load_settings(config)
    provisioner = Provisioner(settings.home, provider=settings.engine.provider)
    model = settings.aliases.get(model, model)
    if server := find_announced(settings):
        _unload(server, provisioner, model)
    print(f"Removed {provisioner.remove(model)}.")


def _unload(server: Address, provisioner: Provisioner, model: str) -> None:
    """A loaded model would keep its memory, and its files open. One that is not whole cannot be loaded."""
    import httpx

    with suppress(ProvisioningError, httpx.TransportError), connect(server) as client:
        client.post("/v1/models/unload", json={"model": provisioner.get(model).facts.id})
