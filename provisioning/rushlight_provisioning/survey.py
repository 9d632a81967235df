"""Tell from a folder's listing and configuration what model it holds, and which files that needs.

The folder may be on the hub or on this machine.
"""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel, PositiveInt, ValidationError

from rushlight_provisioning.convert.encoders.body import is_encoder
from rushlight_provisioning.errors import ProvisioningError
from rushlight_provisioning.recipes import (
    Form,
    require_inside_folder,
    require_no_precision,
    with_conversion,
    with_encoder_conversion,
)
from rushlight_provisioning.records import Geometry, ModelFacts
from rushlight_provisioning.references import Reference

MAX_CONFIG_BYTES = 8 * 2**20
TEMPLATE_FILE = "chat_template.jinja"
_TOKENIZER_FILES = (
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "chat_template.json",
    TEMPLATE_FILE,
)
MODULE_FOLDER = re.compile(r"\d+_\w+", re.ASCII)  # Where sentence-transformers saves its modules.
_SHARD_INDEX = "model.safetensors.index.json"
# What published CPU bundles keep. Whether the graph edit can halve it shows only once the graph is here.
_PUBLISHED_KV_ELEMENT_BYTES = 4


@dataclass(frozen=True)
class Survey:
    facts: ModelFacts
    form: Form
    names: list[str]


@dataclass(frozen=True)
class Listing:
    """The files directly inside a folder and in its module folders, and a way to read the small ones."""

    reference: Reference
    sizes: Mapping[str, int]
    read: Callable[[str], bytes]

    def json(self, name: str) -> dict[str, Any]:
        if not isinstance(value := self.any_json(name), dict):
            raise self.refusal(f"its {name} is not a JSON object")
        return value

    def any_json(self, name: str) -> Any:
        self.require(name)
        if self.sizes[name] > MAX_CONFIG_BYTES:
            raise self.refusal(f"its {name} has {self.sizes[name]} bytes; the limit is {MAX_CONFIG_BYTES}")
        try:
            return json.loads(self.read(name))
        except (ValueError, RecursionError) as error:
            raise self.refusal(f"its {name} is not valid JSON ({error})") from error

    def require(self, name: str) -> None:
        require_inside_folder(name)
        if name not in self.sizes:
            raise self.refusal(f"it has no {name}")

    def present(self, *names: str) -> list[str]:
        return [name for name in names if name in self.sizes]

    def refusal(self, reason: str) -> ProvisioningError:
        return ProvisioningError("invalid_request", f"{self.reference.name} cannot be used: {reason}.")


class _Decoder(BaseModel):
    filename: str
    num_hidden_layers: PositiveInt
    num_key_value_heads: PositiveInt
    head_size: PositiveInt


class _BundleModel(BaseModel):
    decoder: _Decoder
    vocab_size: PositiveInt
    context_length: PositiveInt


def survey(listing: Listing) -> Survey:
    ggufs = sorted(name for name in listing.sizes if name.lower().endswith(".gguf"))
    # A repository of GGUFs often keeps the config.json of the checkpoint that they were made from.
    has_no_other_weights = ggufs and not listing.present("model.safetensors", _SHARD_INDEX)
    if "genai_config.json" in listing.sizes:
        found = _survey_bundle(listing)
    elif "config.json" in listing.sizes and not has_no_other_weights:
        found = _survey_checkpoint(listing)
    elif ggufs:
        step = "Download one, and name that file" if listing.reference.kind == "hub" else "Name one of them"
        raise listing.refusal(f"it holds GGUF files, such as {ggufs[0]}. {step}")
    else:
        raise listing.refusal(
            "it holds neither a GenAI bundle (genai_config.json) nor a checkpoint (config.json and "
            "safetensors weights). If the model is in a subfolder, name that folder"
        )
    listing.require("tokenizer.json")
    tokenizer = listing.present(*_TOKENIZER_FILES) if found.facts.kind == "chat" else ["tokenizer.json"]
    return replace(found, names=sorted({*found.names, *tokenizer}))


def _survey_checkpoint(listing: Listing) -> Survey:
    if is_encoder(config := listing.json("config.json")) or "modules.json" in listing.sizes:
        return _survey_encoder(listing)
    facts = ModelFacts(listing.reference.id, "chat", weights_bytes=0, defaults=_sampling_defaults(listing))
    facts = with_conversion(facts, config, listing.reference)
    names = listing.present("config.json", "generation_config.json") + _checkpoint_weights(listing)
    return Survey(facts, "checkpoint", names)


def _survey_encoder(listing: Listing) -> Survey:
    names = []

    def read(name: str) -> Any:
        if name not in listing.sizes:
            return None
        names.append(name)
        return listing.any_json(name)

    facts = with_encoder_conversion(ModelFacts(listing.reference.id, "embedder", 0), read, listing.reference)
    if facts.kind == "embedder" and "modules.json" not in names:
        facts = replace(facts, maturity="It has no modules.json, so it may not have been trained to embed.")
    for folder in [name.partition("/")[0] for name in names if name.endswith("_Dense/config.json")]:
        listing.require(f"{folder}/model.safetensors")
        names.append(f"{folder}/model.safetensors")
    return Survey(facts, "checkpoint", names + _checkpoint_weights(listing))


def _checkpoint_weights(listing: Listing) -> list[str]:
    if _SHARD_INDEX not in listing.sizes:
        listing.require("model.safetensors")
        return ["model.safetensors"]
    weight_map = listing.json(_SHARD_INDEX).get("weight_map")
    if not isinstance(weight_map, dict):
        raise listing.refusal(f"its {_SHARD_INDEX} has no weight_map")
    shards = {str(shard) for shard in weight_map.values()}
    for shard in shards:
        listing.require(shard)
    return [_SHARD_INDEX, *shards]


def _sampling_defaults(listing: Listing) -> dict[str, float]:
    config = listing.json("generation_config.json") if "generation_config.json" in listing.sizes else {}
    return config if config.get("do_sample") else {}


def _survey_bundle(listing: Listing) -> Survey:
    require_no_precision(listing.reference)
    config = listing.json("genai_config.json")
    if '"custom_ops_library":' in json.dumps(config):
        raise listing.refusal("it names custom_ops_library, which would run its publisher's native code")
    try:
        model = _BundleModel.model_validate(config.get("model"))
    except ValidationError as error:
        field = ".".join(map(str, ("model", *error.errors()[0]["loc"])))
        raise listing.refusal(f"{field} in its genai_config.json is missing or invalid") from error
    parts = [part for part in config["model"].values() if isinstance(part, dict)]
    graphs = [str(part["filename"]) for part in parts if part.get("filename")]
    weights = {name for graph in graphs for name in _graph_files(listing, graph)}
    geometry = Geometry(
        kv_layers=model.decoder.num_hidden_layers,
        kv_heads=model.decoder.num_key_value_heads,
        head_size=model.decoder.head_size,
        vocab=model.vocab_size,
        context=model.context_length,
        kv_element_bytes=_PUBLISHED_KV_ELEMENT_BYTES,
    )
    weights_bytes = sum(listing.sizes[name] for name in weights)
    facts = ModelFacts(listing.reference.id, "chat", weights_bytes, geometry=geometry)
    return Survey(facts, "bundle", ["genai_config.json", *weights])


def _graph_files(listing: Listing, graph: str) -> list[str]:
    """A graph and its external weights, which by convention carry its name, or else end in `data`."""
    listing.require(graph)
    weights = [name for name in listing.sizes if name.startswith(graph) and name != graph]
    return [graph, *(weights or (name for name in listing.sizes if name.endswith(("data", ".bin"))))]
