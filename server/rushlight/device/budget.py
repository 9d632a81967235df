"""The memory budget: whether a model fits, and at what context. Pure."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Literal

from rushlight.device.memory import MemoryReading, ReadingKind
from rushlight.device.workspace import estimate_workspace
from rushlight.errors import RushlightError
from rushlight.settings import GIB, MIB, MemorySettings
from rushlight_provisioning import Geometry, ModelFacts

Verdict = Literal["allowed", "reduced", "insufficient_memory", "device_too_small", "unknown"]

LADDER = (32768, 16384, 8192, 4096, 3072, 2048, 1536, 1024)
DEFAULT_CONTEXT_TOKENS = 4096
# Our own kernels take cache memory only as it fills, so a context that goes unused costs nothing.
ROOMIEST_DEFAULT_TOKENS = 16384
THIS_MACHINE = "this machine"
_READING_NAMES = {"host_app": "the host app", "cgroup": "the cgroup", "system": "the system"}


@dataclass(frozen=True, kw_only=True)
class Budget:
    """A verdict and every term behind it. In a refusal, the terms are those of the last context tried."""

    model: str
    verdict: Verdict
    explanation: str
    requested_context_tokens: int
    context_tokens: int
    largest_context_tokens: int | None  # in a refusal: the largest rung that fits, or 0 if none does
    required_bytes: int
    weights_bytes: int
    kv_bytes_per_token: int
    kv_bytes: int
    recurrent_state_bytes: int
    workspace_bytes: int
    encoder_bytes: int  # kept for the stores' encoders, beyond what the workspace allows for
    reserve_bytes: int
    measured_peak_bytes: int | None
    measured_on: str | None  # Only a peak from this machine counts towards `required_bytes`.
    reading: ReadingKind
    available_bytes: int | None
    usable_bytes: int | None
    physical_bytes: int | None
    floor_bytes: int
    spare_cache_bytes: int = 0  # beyond what is required, for other conversations

    def require(self) -> int:
        """Returns the context to load with, or raises the refusal."""
        if self.verdict in ("insufficient_memory", "device_too_small"):
            raise RushlightError(self.verdict, self.explanation, details=asdict(self))
        return self.context_tokens

    def cache_bytes(self, tokens: int) -> int:
        """What the cache takes with room for so many. Each whole context has a recurrent state."""
        return tokens * self.kv_bytes_per_token + tokens * self.recurrent_state_bytes // self.context_tokens

    def spare_cache_tokens(self) -> int:
        context_bytes = self.cache_bytes(self.context_tokens)
        return self.context_tokens * self.spare_cache_bytes // context_bytes if context_bytes else 0


def kv_bytes_per_token(geometry: Geometry) -> int:
    keys_and_values = 2
    elements = keys_and_values * geometry.kv_layers * geometry.kv_heads * geometry.head_size
    return elements * geometry.kv_element_bytes


def usable_bytes(memory: MemoryReading, settings: MemorySettings) -> int | None:
    share = settings.system_fraction if memory.kind == "system" else 1
    return None if memory.available_bytes is None else int(memory.available_bytes * share)


def compute_budget(
    facts: ModelFacts,
    memory: MemoryReading,
    settings: MemorySettings,
    *,
    explicit_context_tokens: int | None,
    peaks: Mapping[int, int],
    encoder_bytes: int = 0,
    fused: bool = False,
) -> Budget:
    """`peaks` holds the peak bytes seen on this machine, by context. `fused` means on our own kernels."""
    price = partial(_price, facts, memory, settings, peaks, encoder_bytes, fused)
    request = explicit_context_tokens or facts.default_context or DEFAULT_CONTEXT_TOKENS
    own_context = facts.geometry.context if facts.geometry else request
    if fused and not explicit_context_tokens:
        request = _roomiest(request, lambda rung: price(rung, min(rung, own_context)))
    rungs = [min(rung, own_context) for rung in LADDER if rung <= request] or [min(request, own_context)]
    wanted = explicit_context_tokens or rungs[0]
    first = price(wanted, wanted)
    ladder = [price(wanted, rung) for rung in rungs]

    if facts.geometry is None:
        return _conclude(first, "unknown", "has a KV cache of unknown size, so it may or may not fit")
    if first.physical_bytes is not None and first.physical_bytes < first.floor_bytes:
        finding = (
            f"needs a device with {first.floor_bytes / GIB:.1f} GiB of memory, "
            f"and this one has {first.physical_bytes / GIB:.1f} GiB"
        )
        return _refuse(first, "device_too_small", finding, 0, "Choose a smaller model.")

    usable = first.usable_bytes
    fitting = [rung for rung in ladder if usable is None or rung.required_bytes <= usable]
    largest = fitting[0].context_tokens if fitting else 0
    advice = _advise(largest)
    if wanted > own_context:
        finding = f"cannot hold {wanted} tokens, since its own context is {own_context}"
        return _refuse(first, "insufficient_memory", finding, largest, advice)
    if usable is None and settings.refuse_when_unknown:
        advice = "Post available_memory_bytes to /v1/device, or turn memory.refuse_when_unknown off."
        return _refuse(first, "insufficient_memory", "is not known to fit", 0, advice)
    if usable is None:
        return _conclude(first, "unknown", "may or may not fit")
    if first.required_bytes <= usable:
        return _conclude(first, "allowed", "fits")
    if explicit_context_tokens:
        return _refuse(first, "insufficient_memory", "does not fit with the context set", largest, advice)
    if fitting:
        return _conclude(fitting[0], "reduced", f"fits with its context reduced from {wanted} tokens")
    return _refuse(ladder[-1], "insufficient_memory", "does not fit", 0, advice)


def _roomiest(least_tokens: int, price: Callable[[int], Budget]) -> int:
    for rung in LADDER:
        if least_tokens < rung <= ROOMIEST_DEFAULT_TOKENS:
            terms = price(rung)
            if terms.usable_bytes is not None and terms.required_bytes <= terms.usable_bytes:
                return rung
    return least_tokens


def _price(
    facts: ModelFacts,
    memory: MemoryReading,
    settings: MemorySettings,
    peaks: Mapping[int, int],
    encoder_bytes: int,
    fused: bool,
    requested_context_tokens: int,
    context_tokens: int,
) -> Budget:
    """Every term at one context, with no verdict yet."""
    per_token = kv_bytes_per_token(facts.geometry) if facts.geometry else 0
    recurrent = facts.geometry.recurrent_state_bytes if facts.geometry else 0
    weights = (fused and facts.fused_bytes) or facts.weights_bytes
    workspace = estimate_workspace(facts) if settings.workspace_bytes is None else settings.workspace_bytes
    predicted = weights + per_token * context_tokens + recurrent + workspace
    required = max(predicted, peaks.get(context_tokens, 0)) + encoder_bytes + settings.reserve_bytes
    usable = usable_bytes(memory, settings)
    peak_bytes, measured_on = None, None
    if context_tokens in peaks:
        peak_bytes, measured_on = peaks[context_tokens], THIS_MACHINE
    elif facts.measured_peak:
        peak_bytes, measured_on = facts.measured_peak.bytes, facts.measured_peak.on
    return Budget(
        model=facts.id,
        verdict="unknown",
        explanation="",
        requested_context_tokens=requested_context_tokens,
        context_tokens=context_tokens,
        largest_context_tokens=None,
        required_bytes=required,
        weights_bytes=weights,
        kv_bytes_per_token=per_token,
        kv_bytes=per_token * context_tokens,
        recurrent_state_bytes=recurrent,
        workspace_bytes=workspace,
        encoder_bytes=encoder_bytes,
        reserve_bytes=settings.reserve_bytes,
        measured_peak_bytes=peak_bytes,
        measured_on=measured_on,
        reading=memory.kind,
        available_bytes=memory.available_bytes,
        usable_bytes=usable,
        physical_bytes=memory.physical_bytes,
        floor_bytes=_floor_bytes(weights, settings),
        # The other half is for what comes later and matters more, such as a reranker or a document's reader.
        spare_cache_bytes=min(max((usable or 0) - required, 0) // 2, settings.spare_cache_bytes),
    )


def _floor_bytes(weights_bytes: int, settings: MemorySettings) -> int:
    if weights_bytes > GIB:
        return settings.large_model_floor_bytes
    return settings.small_model_floor_bytes if weights_bytes > 200 * MIB else 0


def _advise(largest_context_tokens: int) -> str:
    if largest_context_tokens:
        return f"The largest context that fits is {largest_context_tokens} tokens: set that, or none."
    return "Free some memory, or choose a smaller model."


def _refuse(terms: Budget, verdict: Verdict, finding: str, largest: int, advice: str) -> Budget:
    refusal = _conclude(terms, verdict, finding)
    return replace(refusal, largest_context_tokens=largest, explanation=f"{refusal.explanation} {advice}")


def _conclude(terms: Budget, verdict: Verdict, finding: str) -> Budget:
    explanation = f"{terms.model} {finding}: {_describe_need(terms)}, and {_describe_supply(terms)}."
    return replace(terms, verdict=verdict, explanation=explanation)


def _describe_need(terms: Budget) -> str:
    parts = (
        f"weights {_mib(terms.weights_bytes)} + KV cache {_mib(terms.kv_bytes)} "
        f"at {terms.kv_bytes_per_token / 1024:g} KiB a token "
        f"+ recurrent state {_mib(terms.recurrent_state_bytes)} "
        f"+ workspace {_mib(terms.workspace_bytes)} + reserve {_mib(terms.reserve_bytes)}"
    )
    if terms.encoder_bytes:
        parts += f" + embedders {_mib(terms.encoder_bytes)}"
    if terms.measured_peak_bytes is not None:
        peak = f"peak of {_mib(terms.measured_peak_bytes)} measured on {terms.measured_on}"
        used = terms.measured_on == THIS_MACHINE
        parts += f", or if larger the reserve + a {peak}" if used else f"; a {peak} is not used"
    return f"at {terms.context_tokens} tokens it needs {_mib(terms.required_bytes)} ({parts})"


def _describe_supply(terms: Budget) -> str:
    if terms.available_bytes is None or terms.usable_bytes is None:
        return "the available memory could not be read"
    return (
        f"{_mib(terms.usable_bytes)} is usable of the {_mib(terms.available_bytes)} "
        f"that {_READING_NAMES[terms.reading]} reports as available"
    )


def _mib(size_bytes: int) -> str:
    return f"{size_bytes / MIB:.2f}".removesuffix(".00") + " MiB"
