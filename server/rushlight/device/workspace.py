"""The budget's term for all that is neither weights nor cache, fitted to `benchmarks.memory`. Pure."""

from rushlight.settings import MIB
from rushlight_provisioning import ModelFacts
from rushlight_rag.encode.card import LONG_PASS_TOKENS

_FIXED_BYTES = 232 * MIB  # two interpreters, the runtimes' code, and the default embedder
DEFAULT_EMBEDDER_BYTES = 64 * MIB  # its part of that
_BYTES_PER_VOCABULARY_ENTRY = 2048  # the tokenizer, the grammar's own copy of it, and logits
_SHARE_OF_WEIGHTS = 0.07  # A larger model has larger activations, and often more merges in its tokenizer.


def estimate_workspace(facts: ModelFacts) -> int:
    vocabulary = facts.geometry.vocab if facts.geometry else 0
    size = _FIXED_BYTES + vocabulary * _BYTES_PER_VOCABULARY_ENTRY + facts.weights_bytes * _SHARE_OF_WEIGHTS
    return round(size / MIB) * MIB


def resident_encoder_bytes(facts: ModelFacts) -> int:
    """What a loaded encoder holds between passes."""
    return facts.weights_bytes + (facts.encoder.tokenizer_bytes if facts.encoder else 0)


def pass_bytes(facts: ModelFacts, tokens: int) -> int:
    """An encoder's scratch memory, which grows in step with the text."""
    encoder = facts.encoder
    return encoder.pass_bytes * min(tokens, encoder.window) // encoder.window if encoder else 0


def encoder_bytes(facts: ModelFacts) -> int:
    """What an encoder needs in order to load. A longer pass than this allows for is judged when it comes."""
    return resident_encoder_bytes(facts) + pass_bytes(facts, LONG_PASS_TOKENS)
