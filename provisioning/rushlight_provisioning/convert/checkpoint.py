"""Convert a Llama, Qwen2 or Qwen3 checkpoint to an ONNX Runtime GenAI bundle."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path

from .architecture import read_architecture
from .decoder import Decoder
from .errors import ConversionError
from .files import read_json_object
from .genai_config import genai_config
from .layout import Precision, layout_for
from .tensors import Checkpoint
from .writer import DATA_FILE, GRAPH_FILE, GraphWriter

COPIED_FILES = (
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "chat_template.jinja",
    "chat_template.json",
    "generation_config.json",
)


def convert_checkpoint(
    source: Path, target: Path, precision: Precision, on_progress: Callable[[float], None] | None = None
) -> None:
    """Write the bundle into `target`. `on_progress` hears the fraction done, and may raise to cancel.

    genai_config.json is written last, so an interrupted conversion is never taken for a bundle.
    """
    report = on_progress or (lambda fraction: None)
    configs = [read_json_object(source / "config.json")]
    if (source / "generation_config.json").is_file():
        configs.append(read_json_object(source / "generation_config.json"))
    model, layout = read_architecture(configs[0]), layout_for(precision)
    description = genai_config(model, configs)
    if not (source / "tokenizer.json").is_file():
        raise ConversionError(
            f"tokenizer.json is missing from {source}; other tokenizer formats are not read."
        )
    checkpoint = Checkpoint(source, model)

    target.mkdir(parents=True, exist_ok=True)
    with (target / DATA_FILE).open("wb") as data:
        graph = GraphWriter(data)
        decoder = Decoder(graph, model, layout)
        decoder.embed(checkpoint.embedding())
        for index in range(model.layers):
            report((index + 1) / (model.layers + 2))
            decoder.add_layer(index, checkpoint.layer(index))
        decoder.finish(checkpoint.final_norm(), checkpoint.head())
    (target / GRAPH_FILE).write_bytes(graph.model().SerializeToString())
    for name in COPIED_FILES:
        if (source / name).is_file():
            shutil.copyfile(source / name, target / name)
    (target / "genai_config.json").write_text(json.dumps(description, indent=2), encoding="utf-8")
    report(1.0)
