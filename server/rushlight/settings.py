"""Every setting, with its default and description."""

from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, HttpUrl, SecretStr

MIB = 1024 * 1024
GIB = 1024 * MIB


def _existing_file(path: Path) -> Path:
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    return path


def _keeps_the_context(overlay: dict[str, Any]) -> dict[str, Any]:
    for section, key in (("search", "max_length"), ("model", "context_length")):
        if isinstance(overlay.get(section), dict) and key in overlay[section]:
            raise ValueError(f"{section}.{key} belongs to the memory budget; set engine.context instead")
    return overlay


def _expanded(path: Path) -> Path:
    try:
        return path.expanduser().absolute()
    except RuntimeError:
        raise ValueError(f"{path.parts[0]} is no known home folder; write the path in full") from None


def _header_value(secret: SecretStr) -> SecretStr:
    key = secret.get_secret_value().strip()  # One that came from a file often ends in a line break.
    if not (key and key.isascii() and key.isprintable()):
        raise ValueError("a key travels in a header, so it must be one line of ASCII")
    return SecretStr(key)


UserPath = Annotated[Path, AfterValidator(_expanded)]
Count = Annotated[int, Field(gt=0)]
Size = Annotated[int, Field(ge=0)]
Seconds = Annotated[float, Field(gt=0)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Text = Annotated[str, Field(min_length=1)]
Truncation = Literal["disabled", "auto"]
Secret = Annotated[SecretStr, AfterValidator(_header_value)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class EngineSettings(Section):
    context: Annotated[int, Field(ge=128)] | None = None
    """Context length in tokens, never reduced. Unset, the memory budget chooses."""
    threads: Count | None = None
    """Inference threads. Unset, the physical cores that this process may use, but Apple's slow ones."""
    provider: Literal["cpu", "cuda"] = "cpu"
    """The execution provider."""
    kernels: Literal["fused", "stock"] = "fused"
    """`fused` is Rushlight's own, for the models and processors that they run; `stock` is ONNX Runtime's."""
    overlay: Annotated[dict[str, Any], AfterValidator(_keeps_the_context)] = {}
    """JSON laid last over the bundle's `genai_config.json`. It cannot change the context."""
    prefill_chunk_tokens: Count = 128
    """Prompt tokens in one pass. A turn can be cancelled between passes. Scratch memory grows with it."""
    drafts: bool = True
    """Speculative decoding by lookup in the prompt, the output and `prediction`."""
    batch_forced_tokens: bool = True
    """Append the tokens that a grammar forces in one pass."""
    cache_scope: Literal["shared", "key"] = "shared"
    """With `key`, a turn without a `prompt_cache_key` never hits the prefix cache."""
    cached_conversations: Count = 12
    """The most conversations in the prefix cache, if the memory budget has room for them."""
    queue_size: Size = 64
    """Turns that may wait; the next one is `busy`."""
    queue_timeout_seconds: Seconds = 150
    """A waiting turn gives up when the one ahead has made no progress for this long."""
    load_timeout_seconds: Seconds = 120
    """Time allowed for loading a model."""
    step_timeout_seconds: Seconds = 120
    """A worker that is silent for this long during a turn, even an abandoned one, is replaced."""


class ChatSettings(Section):
    system_prompt: Text | None = None
    """Goes before every conversation's own system messages."""
    template: Annotated[UserPath, AfterValidator(_existing_file)] | None = None
    """A Jinja file that replaces the model's chat template."""
    max_tokens: Count | None = None
    """Output cap for requests that give none. Unset, the room left in the context."""
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    """Default for requests. Unset, the model's own."""
    top_p: Fraction | None = None
    """Default for requests. Unset, the model's own."""
    top_k: Size | None = None
    """Default for requests. Unset, the model's own."""
    min_p: Fraction | None = None
    """Default for requests."""
    repetition_penalty: Annotated[float, Field(ge=0.01, le=100)] | None = None
    """Default for requests."""
    stop: tuple[Text, ...] = ()
    """Stop strings added to every request's."""
    reply_reserve_tokens: Count = 64
    """Context that a prompt must leave free for the reply."""
    truncation: Truncation = "disabled"
    """Default for requests. `auto` shortens a conversation that does not fit, and the reply says so."""
    max_history_turns: Count | None = None
    """With `truncation: "auto"`, the most user turns to keep."""
    max_history_tokens: Count | None = None
    """With `truncation: "auto"`, the most tokens of history to keep."""


class EmbeddingSettings(Section):
    truncation: Truncation = "disabled"
    """Default for requests. `auto` cuts the end off an input that is too long, and the reply says so."""


class LimitSettings(Section):
    json_bytes: Count = 16 * MIB
    """Size of a JSON body."""
    json_nesting: Annotated[int, Field(gt=0, le=128)] = 64
    """Depth of a JSON body."""
    upload_bytes: Count = 128 * MIB
    """Size of an uploaded or ingested file."""
    unpacked_bytes: Count = 512 * MIB
    """A document's size once unpacked."""
    embedding_inputs: Count = 2048
    """Inputs in one embeddings request."""
    messages: Count = 16_384
    """Messages, or input items, in one request."""
    tools: Count = 128
    """Tools in one request."""
    stop_strings: Count = 64
    """Stop strings in one request."""
    choices: Count = 8
    """The largest `n`."""
    prompts: Count = 128
    """Prompts in one completions request."""
    slow_reader_seconds: Seconds = 20
    """A client that stops reading its stream is dropped after this long."""


class ProvisioningSettings(Section):
    downloads: bool = True
    """Off, nothing is downloaded even with consent."""
    allow_metered: bool = False
    """Download while the network is reported as metered."""
    references: tuple[Text, ...] = ()
    """Folders and `hf:` references that may be provisioned over HTTP, besides the presets."""
    disk_margin_bytes: Size = 512 * MIB
    """Disk space that provisioning must leave free."""


class MemorySettings(Section):
    workspace_bytes: Size | None = None
    """The budget's term for all but the weights and the cache. Unset, an estimate from the model's size."""
    reserve_bytes: Size = 192 * MIB
    """The budget's safety margin."""
    spare_cache_bytes: Size = GIB
    """The most that cached conversations may take beyond one whole context, if the budget has it to spare."""
    system_fraction: Annotated[float, Field(gt=0, le=1)] = 0.6
    """The share of a system-wide reading of available memory that counts as usable."""
    large_model_floor_bytes: Size = 5 * GIB
    """Physical memory that a device needs for weights over 1 GiB."""
    small_model_floor_bytes: Size = int(3.4 * GIB)
    """Physical memory that a device needs for weights over 200 MiB."""
    refuse_when_unknown: bool = False
    """Refuse to load when available memory cannot be read."""


class DeviceSettings(Section):
    read_platform: bool = True
    """Read heat and memory pressure from the platform. Off, only posted signals count."""
    poll_seconds: Seconds = 1
    """Time between readings of the platform."""
    thermal_margin_celsius: Annotated[float, Field(ge=0)] = 5
    """How far below a thermal zone's shutdown temperature counts as critical."""
    stall_warning_percent: Annotated[float, Field(gt=0)] = 10
    """Memory pressure is a warning when some task stalled for this share of the last 10 s."""
    stall_critical_percent: Annotated[float, Field(gt=0)] = 40
    """Memory pressure is critical when every task stalled for this share of the last 10 s."""
    cgroup_warning_bytes: Size = 64 * MIB
    """Memory pressure is a warning when the cgroup has less than this left."""
    cgroup_critical_bytes: Size = 16 * MIB
    """Memory pressure is critical when the cgroup has less than this left."""
    paced_tokens_per_second: Annotated[float, Field(gt=0)] = 8
    """Decoding speed while the device is hot."""
    refuse_on_low_power: bool = False
    """Refuse new turns in low-power mode."""
    unload_on_sleep: bool = False
    """Unload the model when the host app sleeps."""
    idle_unload_seconds: Seconds | None = None
    """Unload the model after this long without a turn."""


class AttachedCollection(Section):
    collection: Text
    """The name of an existing Qdrant collection."""
    vector: str | None = None
    """The name of its dense vector."""
    fields: dict[str, str] = {}
    """Which payload field holds each of ours."""
    embedder: Text | None = None
    """The model that made its vectors. Unset, `rag.embedder`."""


_ModelOrNone = Annotated[Text | None, BeforeValidator(lambda name: None if name == "none" else name)]


class RagSettings(Section):
    qdrant_url: HttpUrl | None = None
    """Keep new stores in this Qdrant server."""
    qdrant_api_key: Secret | None = None
    """The Qdrant server's API key."""
    qdrant_path: UserPath | None = None
    """Keep new stores in Qdrant's local mode, in this folder."""
    attach: dict[str, AttachedCollection] = {}
    """Existing Qdrant collections to serve read-only, by store name."""
    embedder: Text = "all-minilm-l6-v2"
    """The embedding model of new stores. Each store keeps the one that it was made with."""
    reranker: _ModelOrNone = "ms-marco-minilm-l6-v2"
    """The cross-encoder that helps to choose the sources, if it is on this machine; or `none`."""
    extractor: _ModelOrNone = "tinyroberta-squad2"
    """The model that checks an answer before it is cited, if it is on this machine; or `none`."""
    encoder_idle_seconds: Seconds = 600
    """Unload an embedder after this long without use."""
    top_k: Count = 5
    """The most sources in a grounded turn."""
    max_context_tokens: Count = 1024
    """Token budget for the sources."""
    max_source_characters: Count = 1200
    """The most text taken from one source."""
    min_similarity: Fraction | None = None
    """Below this cosine, and with no rare keyword in common, nothing matches. Unset: the embedder's own."""
    source_bias: Annotated[float, Field(ge=0, le=10)] = 1.0
    """Added to the logits of the sources' tokens, so that a local model keeps to their wording. 0 is off."""
    append_sources: bool = False
    """End an answer's text with the sources that it cites, for clients that show no annotations."""
    append_warning: bool = True
    """End an answer's text with a line that names what the sources do not confirm, if anything."""
    on_failure: Literal["ungrounded", "fail"] = "fail"
    """When the store fails: fail with `retrieval_failed`, or answer without it and say so."""
    reader_timeout_seconds: Seconds = 120
    """Time allowed for reading one document."""
    reader_memory_bytes: Count = 2 * GIB
    """Memory allowed for reading one document."""
    rescan_seconds: Seconds = 30
    """Between looks at a followed folder that has sent no event. Longer for a very large one."""


class UpstreamSettings(Section):
    url: HttpUrl | None = None
    """The base URL (ending in `/v1`) of an OpenAI-compatible server that answers instead of a local model."""
    api_key: Secret | None = None
    """That server's API key."""
    timeout_seconds: Seconds = 120
    """The longest silence allowed from that server."""


class ResponsesSettings(Section):
    store: bool = True
    """Keep responses for `previous_response_id` and retrieval."""
    ttl_seconds: Seconds = 30 * 24 * 3600
    """How long a stored response is kept."""


class Settings(Section):
    """The server's configuration, built once and passed down."""

    home: UserPath = Field(default_factory=lambda: platformdirs.user_data_path("rushlight", appauthor=False))
    """The data folder: models, files, stores and responses."""
    host: Text = "127.0.0.1"
    """The address to listen on. Anything but loopback needs `api_key` or `allow_no_key`."""
    port: Annotated[int, Field(ge=0, le=65535)] = 8642
    """The port to listen on; 0 picks a free one."""
    unix_socket: UserPath | None = None
    """Listen on this Unix socket instead of a port."""
    api_key: Secret | None = None
    """The key that every request must carry."""
    allow_no_key: bool = False
    """With no key, let in other users of this machine, and allow listening beyond loopback."""
    allowed_hosts: tuple[Text, ...] = ()
    """`Host` names to accept, besides loopback's and the Android emulator's."""
    allowed_origins: tuple[Text, ...] = ()
    """Browser origins to accept, besides the server's own."""
    public_url: HttpUrl | None = None
    """Where clients reach this server, without `/v1`. Citation links start with it."""
    exit_with_parent: bool = False
    """Stop when the process that started the server ends."""
    log_level: Literal["trace", "debug", "info", "warning", "error"] = "info"
    """Only `trace` logs prompts and answers."""
    aliases: dict[Text, Text] = {}
    """Other names for models, such as `gpt-4o-mini` for `smollm2-360m`."""

    engine: EngineSettings = EngineSettings()
    chat: ChatSettings = ChatSettings()
    embeddings: EmbeddingSettings = EmbeddingSettings()
    limits: LimitSettings = LimitSettings()
    provisioning: ProvisioningSettings = ProvisioningSettings()
    memory: MemorySettings = MemorySettings()
    device: DeviceSettings = DeviceSettings()
    rag: RagSettings = RagSettings()
    upstream: UpstreamSettings = UpstreamSettings()
    responses: ResponsesSettings = ResponsesSettings()
