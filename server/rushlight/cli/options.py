"""The options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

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
