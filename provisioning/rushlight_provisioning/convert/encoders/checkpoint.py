"""Convert an encoder's checkpoint to one ONNX graph, from a text's tokens to its vector or its score."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from onnx import TensorProto
from tokenizers import Tokenizer

from ..errors import ConversionError
from ..files import file_inside, read_json_object
from ..writer import DATA_FILE, GRAPH_FILE, GraphWriter
from .bert import Bert
from .description import Description, describe
from .levels import SAMPLE, Levels, measure_levels
from .modernbert import ModernBert
from .network import Network, Weights

TOKENIZER_FILE = "tokenizer.json"


def convert_encoder(source: Path, target: Path, precision: str, report: Callable[[float], None]) -> None:
    """Write the graph and the tokenizer into `target`. `report` hears the fraction done."""
    model = describe(lambda name: _read_json(source, name))
    target.mkdir(parents=True, exist_ok=True)
    _write_tokenizer(source, target, model)
    sample = _encode_sample(target, model)
    levels: Mapping[str, Levels] | None = None
    if precision == "int8":
        # A first build, plainly rounded, shows what goes into each layer of the second.
        inputs = _write_graph(source, target, model, {})
        report(0.4)
        levels = measure_levels(target / GRAPH_FILE, inputs, sample)
        report(0.6)
    _write_graph(source, target, model, levels)


def _write_graph(
    source: Path, target: Path, model: Description, levels: Mapping[str, Levels] | None
) -> dict[str, str]:
    """Returns the input of each rounded layer. With empty `levels`, those are the graph's outputs too."""
    with (target / DATA_FILE).open("wb") as data:
        graph = GraphWriter(data)
        net = Network(graph, Weights(source), model.body, levels)
        pooled = graph.node("Identity", [_encode(net, model, source)], "pooled")
        rows = "tokens" if model.kind == "extractor" else 1
        graph.output(pooled, TensorProto.FLOAT, [1, rows, model.facts.dimensions])
    if levels == {}:
        for name in net.rounded_inputs.values():
            graph.output(name, TensorProto.FLOAT, [1, f"{name}.tokens", f"{name}.width"])
    (target / GRAPH_FILE).write_bytes(graph.model().SerializeToString())
    return net.rounded_inputs


def _encode(net: Network, model: Description, source: Path) -> str:
    body, window, pooling = model.body, model.facts.window, model.facts.pooling
    ids = net.graph.input("input_ids", TensorProto.INT64, [1, "tokens"])
    positions = net.op("Range", net.graph.integers(0), net.op("Size", ids), net.graph.integers(1))
    family = ModernBert(net, positions, window, model.config) if body.rotary else Bert(net, positions, window)
    hidden = family.embed(ids)
    for index in range(body.layers):
        hidden = family.layer(index, hidden, first_token_only=pooling == "cls" and index == body.layers - 1)
    if model.kind == "extractor":  # For each token, the logits that an answer starts and ends there.
        return net.exact(hidden, *net.weights.linear("qa_outputs", 2, body.hidden_size))
    # With cls pooling one token is left, which is its own mean.
    pooled = net.op(
        "ReduceMax" if pooling == "max" else "ReduceMean", family.finish(hidden), net.graph.integers([1])
    )
    if model.kind == "reranker":
        return family.score(pooled)
    width = body.hidden_size
    for dense in model.dense:
        weights = Weights(source / dense.folder).linear("linear", dense.outputs, width)
        pooled, width = net.activate(dense.activation, net.exact(pooled, *weights)), dense.outputs
    return pooled


def _write_tokenizer(source: Path, target: Path, model: Description) -> None:
    tokenizer = read_json_object(source / TOKENIZER_FILE)
    if model.lower_case:
        steps = [{"type": "Lowercase"}, *filter(None, [tokenizer.get("normalizer")])]
        tokenizer["normalizer"] = {"type": "Sequence", "normalizers": steps}
    (target / TOKENIZER_FILE).write_text(json.dumps(tokenizer), encoding="ascii")


def _encode_sample(folder: Path, model: Description) -> list[list[int]]:
    try:
        tokenizer = Tokenizer.from_file(folder / TOKENIZER_FILE).compile()
        sample = [tokenizer.encode(text, padding=None, truncation=None).ids for text in SAMPLE]
        frame = tokenizer.encode("", padding=None, truncation=None).ids
    except Exception as error:  # The library raises nothing narrower.
        raise ConversionError(f"{TOKENIZER_FILE} cannot be used: {error}.") from error
    if len(frame) != 2:
        raise ConversionError(f"{TOKENIZER_FILE} must put one token before a text and one after it.")
    if (size := max(tokenizer.get_vocab().values()) + 1) > model.body.vocab:
        raise ConversionError(f"{TOKENIZER_FILE} has {size} tokens, and the model only {model.body.vocab}.")
    return [tokens[: model.facts.window] for tokens in sample]


def _read_json(folder: Path, name: str) -> Any:
    if not (folder / name).is_file():
        return None
    try:
        return json.loads(file_inside(folder, name, "modules.json").read_bytes())
    except (ValueError, RecursionError) as error:
        raise ConversionError(f"{name} in {folder} cannot be read as JSON: {error}") from error
