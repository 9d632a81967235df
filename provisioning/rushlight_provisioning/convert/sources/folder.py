"""A checkpoint as transformers saves it: config.json, a tokenizer, and safetensors, whole or sharded."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from ..architecture import read_architecture
from ..config import Config
from ..errors import ConversionError
from ..files import read_json_object
from ..tensors import Floats
from .safetensors import Safetensors

COPIED_FILES = (
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "chat_template.jinja",
    "chat_template.json",
    "generation_config.json",
)


class Folder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.configs: Sequence[Config] = [read_json_object(folder / "config.json")]
        if (folder / "generation_config.json").is_file():
            self.configs = [*self.configs, read_json_object(folder / "generation_config.json")]
        self.model = read_architecture(self.configs[0])
        if not (folder / "tokenizer.json").is_file():
            raise ConversionError(
                f"tokenizer.json is missing from {folder}; other tokenizer formats are not read."
            )
        self._tensors = Safetensors(folder)

    def read(self, name: str, into: Floats) -> None:
        self._tensors.read(name, into)

    def write_tokenizer(self, target: Path) -> None:
        for name in COPIED_FILES:
            if (self._folder / name).is_file():
                shutil.copyfile(self._folder / name, target / name)
