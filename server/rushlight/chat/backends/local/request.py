"""Settles a turn's options into a request for the engine: the request, then settings, then the model."""

import secrets
from dataclasses import asdict
from typing import Any

from rushlight.chat.models import ChatModel
from rushlight.chat.prompt import Prompt, check_token_ids
from rushlight.chat.turn import Turn
from rushlight.engine.messages import Asked, Generate, Sampling
from rushlight.settings import ChatSettings, Settings

_CHARACTERS_A_TOKEN = 16  # a generous bound


def build_request(turn: Turn, model: ChatModel, prompt: Prompt, settings: Settings) -> Generate:
    vocabulary = model.vocabulary
    check_token_ids(turn.sampling.logit_bias, vocabulary, "sampling.logit_bias")
    room = prompt.context_tokens - len(prompt.tokens)
    cap = next(cap for cap in (turn.max_tokens, settings.chat.max_tokens, room) if cap is not None)
    # Special tokens never reach the text, so a stop string that is one must be matched as a token.
    stops = stop_strings(turn, model, settings)
    prediction = vocabulary.as_text((turn.prediction or "")[: _CHARACTERS_A_TOKEN * prompt.context_tokens])
    constraint = prompt.plan.constraint if prompt.plan else None
    # Under a grammar, the sources' words would outbid the quotes and brackets that end a value.
    favoured = vocabulary.as_text(f" {turn.source_text}") if turn.source_text and not constraint else ""
    return Generate(
        prompt=prompt.tokens,
        max_tokens=min(cap, room),
        sampling=_sampling(turn, model, settings),
        stop_tokens=frozenset(
            token for stop in stops if (token := vocabulary.control_tokens.get(stop)) is not None
        ),
        ignore_eos=turn.ignore_eos,
        top_logprobs=turn.top_logprobs,
        score_prompt=turn.echo and turn.top_logprobs is not None,
        constraint=constraint,
        asked=None if turn.ignore_eos else _asked(turn, model, prompt),
        prediction=tuple(vocabulary.encode(prediction)),
        favoured_tokens=frozenset(vocabulary.encode(favoured)),
        favour=settings.rag.source_bias,
        use_cache=turn.use_cache and (turn.cache_key is not None or settings.engine.cache_scope == "shared"),
        cache_key=turn.cache_key,
        snapshot_at=prompt.snapshot_at,
        repeatable=turn.sampling.seed is not None,
    )


def stop_strings(turn: Turn, model: ChatModel, settings: Settings) -> set[str]:
    end_markers = () if turn.ignore_eos else model.installed.facts.stop
    return {*turn.stop, *settings.chat.stop, *end_markers}


def _asked(turn: Turn, model: ChatModel, prompt: Prompt) -> Asked:
    """The model's own earlier words are left out: one runaway would license the next."""
    if turn.prompt is None:
        request = turn.question
        given = [message.content for message in turn.messages if message.role != "assistant"]
    else:
        request = model.vocabulary.decode(prompt.tokens)
        given = [request]
    most = _CHARACTERS_A_TOKEN * prompt.context_tokens
    return Asked(request[-most:], "\n".join([*given, turn.prediction or ""])[-most:], turn.max_tokens is None)


def _sampling(turn: Turn, model: ChatModel, settings: Settings) -> Sampling:
    defaults: dict[str, Any] = {"seed": secrets.randbits(31), **model.installed.facts.defaults}
    return Sampling(**defaults | chosen_sampling(turn, settings.chat))


def chosen_sampling(turn: Turn, settings: ChatSettings) -> dict[str, Any]:
    """The sampling options that the request or the settings give."""
    asked = asdict(turn.sampling)
    configured = settings.model_dump(include=set(asked), exclude_none=True)
    return configured | {name: value for name, value in asked.items() if value not in (None, {})}
