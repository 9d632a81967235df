"""What an encoder's own files say of it: its task, pooling, prefixes and window."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, cast

from rushlight_provisioning.records import EncoderFacts, Pooling

from ..config import Config, size
from ..errors import ConversionError
from .body import Body, read_body

# The JSON in a file, by its path in the model's folder, or None if there is no such file.
Read = Callable[[str], Any]

MODULES_FILE = "modules.json"
SHORTEST_WINDOW = 16
# Both are rounded up from the peaks of the presets.
_TOKENIZER_BYTES_PER_TOKEN = 1024
_PASS_BYTES_PER_VALUE = 32
_POOLINGS: dict[str, Pooling] = {
    "cls": "cls",
    "cls_token": "cls",
    "mean": "mean",
    "mean_tokens": "mean",
    "max": "max",
    "max_tokens": "max",
}


@dataclass(frozen=True)
class Dense:
    """A sentence-transformers module after the pooling, with its weights in `folder`."""

    folder: str
    outputs: int
    activation: Literal["tanh", "identity"]


@dataclass(frozen=True)
class Description:
    kind: Literal["embedder", "reranker", "extractor"]
    config: Config
    body: Body
    facts: EncoderFacts
    dense: tuple[Dense, ...] = ()
    lower_case: bool = False


def describe(read: Read) -> Description:
    config = _object(read, "config.json")
    body, head = read_body(config), _head(config)
    settings = _object(read, "sentence_bert_config.json")
    window = _window(body, settings, _object(read, "tokenizer_config.json"))
    pass_bytes = window * (body.hidden_size + body.mlp_size) * _PASS_BYTES_PER_VALUE
    facts = EncoderFacts(body.hidden_size, window, body.vocab * _TOKENIZER_BYTES_PER_TOKEN, pass_bytes)
    model = Description("embedder", config, body, facts, lower_case=bool(settings.get("do_lower_case")))
    if head == "SequenceClassification":
        return _cross_encoder(model)
    if head == "QuestionAnswering" and not body.rotary:
        return replace(model, kind="extractor", facts=replace(facts, dimensions=2))
    modules = _modules(read)
    if not modules and head not in ("", "MaskedLM", "PreTraining"):
        raise ConversionError(f"A model for {head} is neither an embedder nor a cross-encoder.")
    model = replace(model, facts=replace(facts, **_prefixes(read)))
    for kind, folder in modules[1:]:
        model = _add_module(model, kind, folder, _object(read, f"{folder}/config.json"))
    return model


def _head(config: Config) -> str:
    """What follows "For" in BertForMaskedLM and its like."""
    names = config.get("architectures")
    return str(names[0]).partition("For")[2] if isinstance(names, list) and names else ""


def _window(body: Body, settings: Config, tokenizer: Config) -> int:
    # A tokenizer with no limit of its own gives 1e30.
    stated = settings.get("max_seq_length") or tokenizer.get("model_max_length")
    window = body.positions - body.first_position
    window = min(window, stated) if type(stated) is int else window
    if window < SHORTEST_WINDOW:
        raise ConversionError(f"The model reads {window} tokens, and needs at least {SHORTEST_WINDOW}.")
    return window


def _cross_encoder(model: Description) -> Description:
    labels = model.config.get("id2label")
    count = len(labels) if isinstance(labels, dict) else model.config.get("num_labels", 2)
    if count != 1:
        raise ConversionError(f"This classifier has {count} labels, and a cross-encoder gives one score.")
    pooling = model.config.get("classifier_pooling", "cls") if model.body.rotary else "cls"
    if pooling not in ("cls", "mean"):
        raise ConversionError(f"The classifier_pooling {pooling!r} is not implemented, only cls and mean.")
    return replace(
        model, kind="reranker", facts=replace(model.facts, dimensions=1, pooling=_POOLINGS[pooling])
    )


def _modules(read: Read) -> list[tuple[str, str]]:
    """Each module's class and folder. With no list, sentence-transformers takes the mean, and so do we."""
    listed = read(MODULES_FILE)
    if listed is None:
        return []
    if not isinstance(listed, list) or not all(isinstance(module, dict) for module in listed):
        raise ConversionError(f"{MODULES_FILE} must hold a list of modules.")
    modules = [(str(module.get("type")).rpartition(".")[2], str(module.get("path"))) for module in listed]
    if modules and modules[-1][0] == "Normalize":
        modules.pop()  # Every vector is made of unit length.
    kinds = [kind for kind, _ in modules]
    if kinds[:2] != ["Transformer", "Pooling"] or set(kinds[2:]) - {"Dense"}:
        raise ConversionError(
            f"The modules {', '.join(kinds)} in {MODULES_FILE} are not implemented: only a Transformer, "
            "then Pooling, then any Dense layers, then Normalize."
        )
    if modules[0][1] not in ("", "."):
        raise ConversionError(f"The Transformer module is in {modules[0][1]!r}, not beside {MODULES_FILE}.")
    return modules


def _add_module(model: Description, kind: str, folder: str, config: Config) -> Description:
    if not config:
        raise ConversionError(f"{MODULES_FILE} names {folder!r}, which has no config.json.")
    if kind == "Pooling":
        return replace(model, facts=replace(model.facts, pooling=_pooling(config, model.facts)))
    function = str(config.get("activation_function", "Tanh")).rpartition(".")[2].lower()
    if function not in ("tanh", "identity") or config.get("use_residual"):
        raise ConversionError(f"The Dense module {folder} is implemented only with Tanh or Identity alone.")
    dense = Dense(folder, size(config, "out_features"), cast(Literal["tanh", "identity"], function))
    return replace(model, dense=(*model.dense, dense), facts=replace(model.facts, dimensions=dense.outputs))


def _pooling(config: Config, facts: EncoderFacts) -> Pooling:
    flagged = [key.removeprefix("pooling_mode_") for key in config if "_mode_" in key and config[key]]
    named = config.get("pooling_mode") or flagged
    mode = " and ".join(map(str, named)) if isinstance(named, list) else str(named)
    if mode not in _POOLINGS:
        raise ConversionError(f"The pooling {mode!r} is not implemented, only one of cls, mean and max.")
    if not config.get("include_prompt", True) and (facts.query_prefix or facts.passage_prefix):
        raise ConversionError("Pooling that leaves the prompt out (include_prompt) is not implemented.")
    return _POOLINGS[mode]


def _prefixes(read: Read) -> dict[str, Any]:
    config = _object(read, "config_sentence_transformers.json")
    prompts = config.get("prompts") or {}
    if not isinstance(prompts, dict) or not all(isinstance(text, str) for text in prompts.values()):
        raise ConversionError("The prompts in config_sentence_transformers.json must be texts, by name.")
    if (similarity := config.get("similarity_fn_name") or "cosine") not in ("cosine", "dot"):
        raise ConversionError(f"The similarity {similarity!r} is not implemented: stores compare by cosine.")

    def first(*names: str) -> str:
        wanted = (*names, str(config.get("default_prompt_name")))
        return next((prompts[name] for name in wanted if prompts.get(name)), "")

    return {"query_prefix": first("query"), "passage_prefix": first("document", "passage", "corpus")}


def _object(read: Read, name: str) -> Config:
    found = read(name)
    if found is not None and not isinstance(found, dict):
        raise ConversionError(f"{name} must hold a JSON object.")
    return found or {}


def weights_bytes(model: Description, precision: str) -> int:
    """A close estimate of the converted graph's size."""
    if precision not in ("int8", "fp32"):
        raise ConversionError(f"An encoder converts to int8 or fp32, not to {precision}.")
    body, width = model.body, model.body.hidden_size
    rows = 4 * width + (3 if body.rotary else 2) * body.mlp_size
    rounded = (body.layers * rows + body.vocab) * width * (4 if precision == "fp32" else 1)
    positions = model.facts.window * (2 * width // body.heads if body.rotary else width)
    heads = width * (width if model.kind == "reranker" else sum(dense.outputs for dense in model.dense))
    return rounded + 4 * (body.vocab + 3 * body.layers * rows + positions + heads)
