"""One turn in tokens: reuse the cached prefix, prefill in chunks, then decode. No I/O but the model."""

import time
from collections import deque
from collections.abc import Generator, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import takewhile

from rushlight.engine.drafts import Drafter, StepCosts
from rushlight.engine.forward import Forward, Logits
from rushlight.engine.grammar import Grammars, Guide
from rushlight.engine.messages import Decoded, Ended, Generate, Load, Prefilled, Started, Token, Update
from rushlight.engine.prefix_cache import PrefixCache
from rushlight.engine.runaways.closer import Closer
from rushlight.engine.sampler import Sampler, score


class Decoder:
    """What lasts from turn to turn. Each update is a point where the caller may stop iterating."""

    def __init__(self, model: Forward, load: Load) -> None:
        self.cache = PrefixCache(
            model, load.cached_conversations, load.context_tokens + load.spare_cache_tokens
        )
        self._model = model
        self._load = load
        self._costs = StepCosts()

    @cached_property
    def _grammars(self) -> Grammars:
        model = self._model
        return Grammars(self._load.folder / "tokenizer.json", model.vocab_size, sorted(model.end_tokens))

    def generate(self, request: Generate) -> Iterator[Update]:
        guide = self._grammars.start(request.constraint) if request.constraint else None
        allowed = request.use_cache and not request.score_prompt
        yield Started(self.cache.reuse(request.prompt, request.cache_key, allowed=allowed))
        logits = yield from self._prefill(request)
        yield from self._decode(request, _Reply(request, self._model, guide), logits)

    def _prefill(self, request: Generate) -> Generator[Prefilled, None, Logits]:
        prompt = request.prompt
        snapshot_at = request.snapshot_at if self._model.can_snapshot else 0
        chunk_tokens = self._model.max_rows if request.score_prompt else self._load.prefill_chunk_tokens
        while True:
            start = len(self.cache)
            if start == snapshot_at > 0:
                self.cache.snapshot()
            end = min(start + chunk_tokens, snapshot_at if start < snapshot_at else len(prompt))
            logits = self.cache.append(prompt[start:end], end - start if request.score_prompt else 1)
            if request.score_prompt:
                following = zip(prompt[start + 1 : end + 1], logits, strict=False)
                yield Prefilled(tuple(score(t, row, request.top_logprobs or 0) for t, row in following))
            elif end < len(prompt):
                yield Prefilled()
            if end == len(prompt):
                return logits[-1:]

    def _decode(self, request: Generate, reply: "_Reply", logits: Logits) -> Iterator[Update]:
        can_verify = self._model.can_rewind and self._model.max_rows > 1
        drafter = Drafter(request.prompt, request.prediction, request.max_tokens)
        # Stock operators round differently for passes of different sizes, so timing could change the text.
        costs = StepCosts() if request.repeatable and not self._model.rounds_alike else self._costs
        batch_forced = self._load.batch_forced_tokens
        draft: list[int] = []
        while not reply.end_reason:
            tokens = reply.verify(logits, draft)
            accepted = sum(token.drafted for token in tokens)
            self.cache.rewind(len(self.cache) - len(draft) + accepted)
            if batch_forced and request.top_logprobs is None:
                tokens += reply.take_forced()
            yield Decoded(tuple(tokens), len(draft))
            if reply.end_reason:
                break

            for token in tokens:
                drafter.record(token.id)
            pending = [token.id for token in tokens[accepted:]]
            limit = min(self._model.max_rows, reply.room) - 1
            if batch_forced and reply.forced:  # Their logprobs need rows, so they travel as a certain draft.
                draft = list(reply.forced)[:limit] if can_verify else []
            elif can_verify and self._load.drafts:
                draft = reply.allowed_prefix(drafter.propose(limit, len(pending), costs))
            else:
                draft = []
            started = time.perf_counter()
            logits = self.cache.append(pending + draft, len(draft) + 1)
            self._costs.record(len(pending) + len(draft), time.perf_counter() - started)
        yield Ended(reply.end_reason)


class _Reply:
    """Chooses the reply's tokens one by one, and knows when it is over."""

    def __init__(self, request: Generate, model: Forward, guide: Guide | None) -> None:
        self._guide = guide
        constraint, asked = request.constraint, request.asked
        self._closer = Closer(guide, constraint, asked) if guide and constraint and asked else None
        self._top_logprobs = request.top_logprobs
        # A grammar decides for itself where the text may end.
        ignore_eos = request.ignore_eos and guide is None
        self._stop_tokens = request.stop_tokens | (frozenset() if ignore_eos else model.end_tokens)
        # Favouring words alone would make every reply longer.
        favoured = request.favoured_tokens and request.favoured_tokens | self._stop_tokens
        bias = {**dict.fromkeys(favoured, request.favour), **request.sampling.logit_bias}
        self._sampler = Sampler(replace(request.sampling, logit_bias=bias), request.prompt, model.vocab_size)
        self.room = request.max_tokens
        self.forced = deque(guide.forced() if guide else ())
        self.end_reason = "" if self.room else "max_tokens"

    def verify(self, logits: Logits, draft: list[int]) -> list[Token]:
        """Chooses from each row for as long as the choices equal the draft.

        Each token is drawn from its true distribution just as it would be with no draft, so drafts change
        the speed and nothing else.
        """
        tokens: list[Token] = []
        for row, guess in zip(logits, [*draft, None], strict=True):
            choice = self.forced.popleft() if self.forced else self._sample(row)
            if choice is None or choice in self._stop_tokens:
                self._end("repetition" if choice is None else "end_token")
                break
            token = Token(choice) if self._top_logprobs is None else score(choice, row, self._top_logprobs)
            tokens.append(replace(token, drafted=True) if choice == guess else token)
            self._accept(choice)
            if choice != guess or self.end_reason:
                break
        return tokens

    def take_forced(self) -> list[Token]:
        tokens: list[Token] = []
        while self.forced and not self.end_reason:
            tokens.append(Token(self.forced.popleft()))
            self._accept(tokens[-1].id)
        return tokens

    def allowed_prefix(self, draft: list[int]) -> list[int]:
        """A copied message is followed by the end of its turn, and a guess beyond that is wasted."""
        draft = list(takewhile(lambda token: token not in self._stop_tokens, draft))
        return draft[: self._guide.valid_prefix(draft)] if self._guide and draft else draft

    def _sample(self, row: Logits) -> int | None:
        """None ends a runaway that cannot be closed."""
        logits = self._sampler.adjust(row)
        if self._guide:
            self._guide.mask(logits)
        choice = self._sampler.draw(logits)
        if self._closer and self._closer.ends_number(choice, logits):
            choice = self._sampler.draw(logits)
        if not self._closer or choice in self._stop_tokens:
            return choice
        self.forced.extend(self._closer.steer(choice))
        return self.forced.popleft() if self.forced else None

    def _end(self, reason: str) -> None:
        was_closed = self._closer and self._closer.has_closed and reason != "repetition"
        self.end_reason = "repetition_closed" if was_closed else reason

    def _accept(self, token: int) -> None:
        self._sampler.record(token)
        self.room -= 1
        if self._guide:
            self._guide.accept(token)
            if self._guide.finished:
                self._end("grammar")
                return
            if self._closer:
                self._closer.record(token)
            if not self.forced:
                self.forced.extend(self._guide.forced())
        if not self.room:
            self.end_reason = "max_tokens"
