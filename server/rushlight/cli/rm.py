"""`rushlight rm`"""

from contextlib import suppress
from typing import Annotated
from urllib.parse import quote

import typer

from rushlight.cli.options import Config
from rushlight.cli.running import connect
from rushlight.configuration import load_settings
from rushlight.device.occupancy import Note, occupant
from rushlight.errors import RushlightError
from rushlight_provisioning import InstalledModel, Provisioner, ProvisioningError


def rm(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model from `rushlight models`.")],
    config: Config = None,
) -> None:
    """Remove a model, or a partial download. Files of your own are only forgotten, never deleted."""
    settings = load_settings(config)
    provisioner = Provisioner(settings.home, provider=settings.engine.provider)
    model = settings.aliases.get(model, model)
    installed = None
    with suppress(ProvisioningError):  # One that is not whole cannot be loaded.
        installed = provisioner.get(model)
    server = occupant(settings.home)
    removed = _remove_through(server, installed) if server and installed else provisioner.remove(model)
    print(f"Removed {removed}.")


def _remove_through(server: Note, model: InstalledModel) -> str:
    """Only the server can unload it, once the turns ahead are done, and keep others from loading it again."""
    import httpx

    path = f"/v1/models/{quote(model.facts.id, safe='')}"
    if not server.address:
        message = (
            f"The server with pid {server.pid} may be using {model.facts.id}, and has given no address. "
            f"Stop it, or send it DELETE {path}."
        )
        raise RushlightError("not_ready", message)
    try:
        with connect(server.address) as client:
            response = client.delete(path)
    except httpx.TransportError as error:
        message = f"The server with pid {server.pid} did not answer ({error}). Try again, or stop it first."
        raise RushlightError("not_ready", message) from None
    if response.is_error:
        refusal = response.json()["error"]
        raise RushlightError(refusal["code"], f"{model.facts.id} was not removed. {refusal['message']}")
    return model.facts.id
