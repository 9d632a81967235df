"""The options that several commands take."""

import unicodedata
from pathlib import Path
from typing import Annotated

import typer

from rushlight_rag.limits import MOST_STORE_NAME_CHARACTERS

MODEL_HELP = (
    "A preset from `rushlight models`, a folder, a .gguf file, or hf:ORG/REPO[/FOLDER][@REVISION]. "
    "A checkpoint or GGUF may end in :int8, :int4, :fp16 or :fp32."
)

Config = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A TOML file of settings. Default: config.toml in the data folder."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Consent to the download. The plan is still shown.")]


def usable_store(store: str | None) -> str | None:
    """It goes into a URL. And a script's unset variable must not turn into no store, or into all of them."""
    if store is not None and (
        not store.strip(". ")
        or len(store) > MOST_STORE_NAME_CHARACTERS
        or any(letter == "/" or unicodedata.category(letter) in ("Cc", "Cs") for letter in store)
    ):
        raise typer.BadParameter(
            f"Give a store's id, or a name of up to {MOST_STORE_NAME_CHARACTERS} characters, "
            "with no slash or control character, and not only dots."
        )
    return store
