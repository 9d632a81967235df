"""What the server and the worker process say to each other."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

MAX_UNREAD_UPDATES = 16


@dataclass(frozen=True)
class Load:
    folder: Path
    graph: Path | None
    context_tokens: int
    threads: int
    provider: str = "cpu"
    overlay: Mapping[str, Any] = field(default_factory=dict)
    hybrid: bool = False
    prefill_chunk_tokens: int = 128
    drafts: bool = True
    batch_forced_tokens: bool = True
    fused: Path | None = None  # a folder for our own kernels, to run in place of the bundle's graph
    cached_conversations: int = 1
    spare_cache_tokens: int = 0  # what the cache may hold beyond one whole context


@dataclass(frozen=True)
class Sampling:
    temperature: float = 1.0
    top_p: float = 1.0
    top_k: int = 0
    min_p: float = 0.0
    presence_penalty: float = 0.0
    frequency_penalty: float = 0.0
    repetition_penalty: float = 1.0
    logit_bias: Mapping[int, float] = field(default_factory=dict)
    seed: int = 0


@dataclass(frozen=True)
class Constraint:
    """`grammar` is in llguidance's Lark syntax, and describes the whole reply as text, reasoning included."""

    grammar: str
    exits: tuple[str, ...] = ()  # the markers that end a stretch of free text, such as reasoning


@dataclass(frozen=True)
class Asked:
    """What tells a runaway from a reply that rightly repeats."""

    request: str = ""  # the last user message
    given: str = ""  # all that the model was told, which it may be copying
    is_uncapped: bool = True  # Nothing but the context would end the reply, so a cycle does.


@dataclass(frozen=True)
class Generate:
    prompt: tuple[int, ...]
    max_tokens: int
    sampling: Sampling = Sampling()
    stop_tokens: frozenset[int] = frozenset()  # besides the model's own end tokens
    ignore_eos: bool = False
    top_logprobs: int | None = None
    score_prompt: bool = False
    constraint: Constraint | None = None
    asked: Asked | None = None  # With it, a runaway under the constraint is closed.
    prediction: tuple[int, ...] = ()
    favoured_tokens: frozenset[int] = frozenset()
    favour: float = 0  # added to their logits and the stop tokens', unless `sampling` has a bias of its own
    use_cache: bool = True
    cache_key: str | None = None
    snapshot_at: int = 0  # the prompt length that a hybrid model's next turn is likely to share
    repeatable: bool = False  # nothing may depend on timing


@dataclass(frozen=True)
class Read:
    """The server has consumed this many more updates."""

    updates: int


@dataclass(frozen=True)
class Pace:
    tokens_per_second: float | None


@dataclass(frozen=True)
class Cancel:
    pass


@dataclass(frozen=True)
class DropCache:
    pass


@dataclass(frozen=True)
class KeepOthers:
    """Whether conversations besides the latest may stay cached. It takes effect even during a turn."""

    allowed: bool


Command = Load | Generate | Read | Pace | Cancel | DropCache | KeepOthers


@dataclass(frozen=True)
class Loaded:
    pass


@dataclass(frozen=True)
class Token:
    id: int
    logprob: float | None = None
    top: tuple[tuple[int, float], ...] = ()
    drafted: bool = False


@dataclass(frozen=True)
class Started:
    """The request is valid, and its grammar has compiled."""

    cached_tokens: int


@dataclass(frozen=True)
class Prefilled:
    """One more chunk of the prompt is done; `scored` holds its tokens if the request asked for that."""

    scored: tuple[Token, ...] = ()


@dataclass(frozen=True)
class Decoded:
    tokens: tuple[Token, ...]
    drafted_tokens: int = 0  # how many were proposed in this step, accepted or not


@dataclass(frozen=True)
class Ended:
    reason: str


@dataclass(frozen=True)
class Failed:
    code: str
    message: str
    param: str | None = None


@dataclass(frozen=True)
class CacheUse:
    """Room is counted in positions that have memory, whether or not they are filled."""

    conversations: int = 0
    room_tokens: int = 0
    others_room_tokens: int = 0  # what dropping all but the latest would free


Update = Started | Prefilled | Decoded | Ended
Reply = Update | Loaded | Failed | CacheUse
