"""The budget's term for all that is neither weights nor cache, fitted to benchmarks/memory.py. Pure."""

from rushlight.settings import MIB
from rushlight_provisioning import ModelFacts

_FIXED_BYTES = 232 * MIB  # two interpreters, the runtimes' code, and the default embedder
DEFAULT_EMBEDDER_BYTES = 64 * MIB  # its part of that
_BYTES_PER_VOCABULARY_ENTRY = 2048  # the tokenizer, the grammar's own copy of it, and logits
_SHARE_OF_WEIGHTS = 0.07  # A wider model has larger activations.


def estimate_workspace(facts: ModelFacts) -> int:
    vocabulary = facts.geometry.vocab if facts.geometry else 0
    size = _FIXED_BYTES + vocabulary * _BYTES_PER_VOCABULARY_ENTRY + facts.weights_bytes * _SHARE_OF_WEIGHTS
    return round(size / MIB) * MIB


def resident_encoder_bytes(facts: ModelFacts) -> int:
    """What a loaded encoder holds between passes."""
    return facts.weights_bytes + (facts.encoder.tokenizer_bytes if facts.encoder else 0)


def encoder_bytes(facts: ModelFacts) -> int:
    """What an encoder takes during a pass of its whole window."""
    return resident_encoder_bytes(facts) + (facts.encoder.pass_bytes if facts.encoder else 0)
