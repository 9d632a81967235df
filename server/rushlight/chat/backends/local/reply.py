"""Tokens in, events out: whole characters, the dialect's markup, stop strings and logprobs. No I/O."""

from collections import deque
from collections.abc import Iterable, Sequence

from rushlight.chat.events import ReasoningDelta, TextDelta, TokenLogprob, ToolCalled
from rushlight.chat.prompt import Prompt
from rushlight.chat.stops import StopMatcher
from rushlight.chat.vocabulary import Vocabulary
from rushlight.engine.messages import Asked, Token
from rushlight.engine.runaways.cycles import CycleWatch

Part = TextDelta | ReasoningDelta | ToolCalled


class ReplyReader:
    def __init__(
        self, vocabulary: Vocabulary, prompt: Prompt, stops: Iterable[str], asked: Asked | None
    ) -> None:
        self._vocabulary = vocabulary
        self._parser = prompt.plan.parser() if prompt.plan else None
        # A continuation needs its context: some tokenizers drop the space that a text begins with.
        self._decode = vocabulary.decoder(
            () if prompt.plan and not prompt.plan.is_continued else prompt.tokens
        )
        self._stops = StopMatcher(stops)
        # Under a grammar the worker watches, since only it can close what is open.
        is_free = not (prompt.plan and prompt.plan.constraint)
        self._cycles = CycleWatch(asked) if asked and asked.is_uncapped and is_free else None
        self._is_cycling = False
        self._unplaced: list[TokenLogprob] = []  # of tokens that have not yet become any part
        self._placed: deque[tuple[int, TokenLogprob]] = deque()  # with where their text starts
        self._characters_parsed = 0
        self._characters_sent = 0
        self.tokens = 0
        self.reasoning_tokens = 0
        self.called_tool = False

    @property
    def stop_reason(self) -> str:
        """Why the text itself ends the reply, if it does."""
        if self._stops.stopped:
            return "stop_string"
        if self._is_cycling:
            return "repetition"
        return "repeated_call" if self._parser and self._parser.stuttered else ""

    @property
    def stop_string(self) -> str | None:
        return self._stops.matched

    def feed(self, tokens: Sequence[Token]) -> list[Part]:
        parts: list[Part] = []
        for token in tokens:
            if self.stop_reason:
                break
            self.tokens += 1
            if token.logprob is not None:
                self._unplaced.append(describe_token(token, self._vocabulary))
            text = self._decode(token.id)
            parts += self._pass_on(self._parse(text))
            self._is_cycling = bool(self._cycles and self._cycles.feed(text))
        return parts

    def finish(self) -> list[Part]:
        parts = self._pass_on(self._parser.finish()) if self._parser else []
        return parts + self._send(self._stops.flush())

    def _parse(self, text: str) -> Sequence[Part]:
        if not self._parser:
            return [TextDelta(text)] if text else []
        was_reasoning = self._parser.reasoning
        parts = self._parser.feed(text)
        if was_reasoning or self._parser.reasoning:
            self.reasoning_tokens += 1
            self._unplaced.clear()
        return parts

    def _pass_on(self, parsed: Sequence[Part]) -> list[Part]:
        parts: list[Part] = []
        for part in parsed:
            if self._stops.stopped:
                break
            if isinstance(part, TextDelta):
                self._placed.extend((self._characters_parsed, logprob) for logprob in self._unplaced)
                self._characters_parsed += len(part.text)
                parts += self._send(self._stops.feed(part.text))
            else:
                parts += [*self._send(self._stops.flush()), part]
                self.called_tool |= isinstance(part, ToolCalled)
            self._unplaced.clear()
        return parts

    def _send(self, text: str) -> list[Part]:
        self._characters_sent += len(text)
        logprobs = []
        while self._placed and self._placed[0][0] < self._characters_sent:
            logprobs.append(self._placed.popleft()[1])
        return [TextDelta(text, tuple(logprobs))] if text else []


def describe_token(token: Token, vocabulary: Vocabulary) -> TokenLogprob:
    top = tuple(TokenLogprob(vocabulary.token_bytes(other), logprob) for other, logprob in token.top)
    return TokenLogprob(vocabulary.token_bytes(token.id), token.logprob, top)
