"""Follows one choice through the engine's updates, and accounts for it at the end. No I/O."""

from collections.abc import Iterable, Sequence

from rushlight.chat.backends.local.reply import Part, ReplyReader, describe_token
from rushlight.chat.events import Finish, FinishReason, Report, TextDelta, Usage
from rushlight.chat.prompt import Prompt
from rushlight.chat.turn import Turn
from rushlight.chat.vocabulary import Vocabulary
from rushlight.engine.messages import Asked, Decoded, Ended, Prefilled, Started, Token, Update

_NATURAL_ENDS = ("end_token", "stop_string", "grammar", "repeated_call", "repetition_closed")


class Choice:
    def __init__(
        self, turn: Turn, vocabulary: Vocabulary, prompt: Prompt, stops: Iterable[str], asked: Asked | None
    ) -> None:
        self._turn = turn
        self._vocabulary = vocabulary
        self._prompt = prompt
        self._reader = ReplyReader(vocabulary, prompt, stops, asked)
        self._echo_due = turn.echo
        self._scored_prompt = [Token(prompt.tokens[0])]
        self._cached_tokens = 0
        self._drafted_tokens = 0
        self._accepted_tokens = 0
        self._first_step: tuple[float, int] | None = None  # when it came, and how many tokens it held
        self._last_step_at = 0.0
        self._stop_reason = ""

    @property
    def is_over(self) -> bool:
        return bool(self._stop_reason)

    def read(self, update: Update, seconds_since_arrival: float) -> list[Part]:
        match update:
            case Started():
                self._cached_tokens = update.cached_tokens
                return []
            case Prefilled():
                self._scored_prompt += update.scored
                return []
            case Decoded():
                parts = [*self._echo(), *self._reader.feed(update.tokens)]
                self._count(update, seconds_since_arrival)
                if self._reader.stop_reason == "repetition":
                    parts += self._reader.finish()  # what was held back in case it began a marker
            case Ended():
                parts = [*self._echo(), *self._reader.finish()]
                self._stop_reason = update.reason
        self._stop_reason = self._reader.stop_reason or self._stop_reason
        return parts

    def finish(self, queue_seconds: float, seed: int, thermal: str) -> Finish:
        usage = Usage(
            prompt_tokens=len(self._prompt.tokens),
            cached_tokens=self._cached_tokens,
            completion_tokens=self._reader.tokens,
            reasoning_tokens=self._reader.reasoning_tokens,
            drafted_tokens=self._drafted_tokens,
            accepted_draft_tokens=self._accepted_tokens,
        )
        report = Report(
            stop_reason=self._stop_reason,
            queue_ms=round(queue_seconds * 1000, 1),
            ttft_ms=round(self._first_step[0] * 1000, 1) if self._first_step else None,
            tokens_per_second=self._tokens_per_second(),
            context_tokens=self._prompt.context_tokens,
            seed=seed,
            messages_dropped=self._prompt.messages_dropped,
            characters_cut=self._prompt.characters_cut,
            relaxed=self._prompt.plan.relaxed if self._prompt.plan else (),
            thermal=thermal,
        )
        return Finish(self._finish_reason(), usage, report, stop_string=self._reader.stop_string)

    def _count(self, step: Decoded, at: float) -> None:
        self._drafted_tokens += step.drafted_tokens
        self._accepted_tokens += sum(token.drafted for token in step.tokens)
        self._first_step = self._first_step or (at, self._reader.tokens)
        if step.tokens:
            self._last_step_at = at

    def _echo(self) -> Sequence[Part]:
        if not self._echo_due:
            return ()
        self._echo_due = False
        given = self._turn.prompt
        text = given if isinstance(given, str) else self._vocabulary.decode(self._prompt.tokens)
        scored = self._scored_prompt if self._turn.top_logprobs is not None else []
        return [TextDelta(text, tuple(describe_token(token, self._vocabulary) for token in scored))]

    def _tokens_per_second(self) -> float | None:
        if not self._first_step or self._last_step_at <= self._first_step[0]:
            return None
        first_at, first_tokens = self._first_step
        return round((self._reader.tokens - first_tokens) / (self._last_step_at - first_at), 1)

    def _finish_reason(self) -> FinishReason:
        if self._stop_reason not in _NATURAL_ENDS:
            return "length"
        return "tool_calls" if self._reader.called_tool else "stop"
