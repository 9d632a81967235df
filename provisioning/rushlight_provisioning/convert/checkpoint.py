"""Convert a chat model's checkpoint to an ONNX Runtime GenAI bundle."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from rushlight_provisioning.records import Precision

from .architecture import Architecture
from .balance import balance, balance_layer
from .decoder import Decoder
from .forward import Forward
from .fused.derive import derive_fused
from .genai_config import genai_config
from .layout import Layout, layout_for
from .sample import Tokens, continue_openings, encode_openings, join_openings
from .sources import open_source
from .tensors import Checkpoint
from .writer import DATA_FILE, GRAPH_FILE, GraphWriter

Report = Callable[[float], None]


def convert_checkpoint(
    source: Path,
    target: Path,
    precision: Precision | Layout,
    on_progress: Report | None = None,
    fused_folder: Path | None = None,
) -> None:
    """Write the bundle into `target`. `on_progress` hears the fraction done, and may raise to cancel.

    genai_config.json is written last, so an interrupted conversion is never taken for a bundle.
    """
    report = on_progress or (lambda fraction: None)
    if fused_folder:
        convert_checkpoint(source, target, precision, _part(report, 0, 0.8))
        derive_fused(target, fused_folder, _part(report, 0.8, 1))
        return
    files = open_source(source)
    model, checkpoint = files.model, Checkpoint(files)
    layout = precision if isinstance(precision, Layout) else layout_for(precision)
    description = genai_config(model, files.configs)

    target.mkdir(parents=True, exist_ok=True)
    files.write_tokenizer(target)
    sample = None
    if layout.error_feedback:
        # A first build, plainly rounded, writes the text that the second is fitted to.
        openings = encode_openings(target / "tokenizer.json", model)
        plain = replace(layout, balanced=False, overrides=())
        _write_graph(checkpoint, model, plain, None, target, _part(report, 0, 0.05))
        sample = continue_openings(target / GRAPH_FILE, model, openings, _part(report, 0.05, 0.35))
        report = _part(report, 0.35, 1)
    elif layout.balanced:
        sample = join_openings(encode_openings(target / "tokenizer.json", model), model)
    _write_graph(checkpoint, model, layout, sample, target, report)
    (target / "genai_config.json").write_text(json.dumps(description, indent=2), encoding="utf-8")
    report(1.0)


def _write_graph(
    checkpoint: Checkpoint,
    model: Architecture,
    layout: Layout,
    sample: Tokens | None,
    target: Path,
    report: Report,
) -> None:
    """A balanced layout needs a `sample`, which goes through each layer just before that is written."""
    forward = Forward(model)
    with (target / DATA_FILE).open("wb") as data:
        graph = GraphWriter(data)
        decoder = Decoder(graph, model, layout)
        table = checkpoint.embedding()
        hidden = None if sample is None else table[sample]
        decoder.embed(table)
        del table
        for index in range(model.layers):
            report((index + 1) / (model.layers + 2))
            layer, seen = checkpoint.layer(index), None
            if hidden is not None:
                seen = forward.layer(index, layer, hidden)
                layer = balance_layer(model, layer, seen)
            decoder.add_layer(index, layer, seen if layout.error_feedback else None)
            del layer, seen
        norm, head = checkpoint.final_norm(), checkpoint.head()
        if hidden is not None:
            norm = norm * balance(head, forward.norm(hidden, norm).reshape(-1, model.hidden_size))
        decoder.finish(norm, head)
    (target / GRAPH_FILE).write_bytes(graph.model().SerializeToString())


def _part(report: Report, start: float, end: float) -> Report:
    return lambda fraction: report(start + fraction * (end - start))
