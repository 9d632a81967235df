"""The variables and the saved token that Hugging Face's own tools obey."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from rushlight_provisioning.errors import ProvisioningError


@dataclass(frozen=True)
class Token:
    """`origin` is what a message calls it."""

    secret: str = field(repr=False)
    origin: str
    is_saved: bool = False


def find_token(given: str | None) -> Token | None:
    """Read at each connection, so that a login needs no restart."""
    if given:
        return Token(given, "The token")
    for name in ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"):
        if secret := os.environ.get(name, "").strip():
            return Token(secret, name)
    if _is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN"):
        return None
    home = os.environ.get("HF_HOME", f"{os.environ.get('XDG_CACHE_HOME', '~/.cache')}/huggingface")
    path = os.path.expandvars(os.path.expanduser(os.environ.get("HF_TOKEN_PATH", f"{home}/token")))  # noqa: PTH111
    try:
        secret = Path(path).read_text(encoding="ascii").strip()
    except (OSError, ValueError):
        return None  # A service's user often cannot read a home folder, and most models need no token.
    return Token(secret, f"The token in {path}", is_saved=True) if secret else None


def require_online(model: str) -> None:
    name = "HF_HUB_OFFLINE" if os.environ.get("HF_HUB_OFFLINE") else "TRANSFORMERS_OFFLINE"
    if _is_on(name):
        raise ProvisioningError(
            "download_not_permitted",
            f"{model} was not downloaded: {name} is set. Unset it, or name a folder that holds the model.",
            {"model": model},
        )


def _is_on(name: str) -> bool:
    return os.environ.get(name, "").upper() in ("1", "ON", "YES", "TRUE")
