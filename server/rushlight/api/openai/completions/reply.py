"""Translates the events of a list of turns into completion chunks, and joins those into a whole reply."""

import codecs
import secrets
import time
from collections.abc import Sequence
from dataclasses import astuple
from itertools import groupby
from typing import Any

from rushlight.api.common.report import rushlight_object
from rushlight.api.openai.reports import completion_usage, joined_report, turn_usage, url_citations
from rushlight.chat.events import Event, Finish, Searched, TextDelta, TokenLogprob, Usage
from rushlight.chat.turn import Turn

Chunk = dict[str, Any]

_LOGPROB_LISTS = ("tokens", "token_logprobs", "top_logprobs", "text_offset")


class CompletionReply:
    def __init__(self, model: str, turns: Sequence[Turn], ignored: Sequence[str]) -> None:
        self._head = {
            "id": f"cmpl-{secrets.token_hex(12)}",
            "object": "text_completion",
            "created": int(time.time()),
            "model": model,
        }
        self._turns = turns
        self._choices = turns[0].choices
        self._wants_logprobs = turns[0].top_logprobs is not None
        self._ignored = ignored
        self._searched: Searched | None = None
        self._finishes: list[Finish] = []
        self._offsets: _Offsets | None = None

    def chunk(self, event: Event) -> Chunk | None:
        match event:
            case Searched():
                self._searched = event
            case TextDelta():
                return self._chunk(
                    event.text, logprobs=self._logprobs(event) if self._wants_logprobs else None
                )
            case Finish():
                cited = {"annotations": url_citations(event)} if self._searched else {}
                chunk = self._chunk("", finish_reason=event.reason, **cited)
                self._finishes.append(event)
                self._offsets = None
                return chunk | {"rushlight": rushlight_object(event, self._searched, self._ignored)}
        return None

    def keep_alive(self) -> Chunk:
        is_over = len(self._finishes) == len(self._turns) * self._choices
        return self._head | {"choices": []} if is_over else self._chunk("")

    def usage_chunk(self) -> Chunk:
        starts = range(0, len(self._finishes), self._choices)
        by_prompt = (astuple(turn_usage(self._finishes[at : at + self._choices])) for at in starts)
        usage = Usage(*(sum(counts) for counts in zip(*by_prompt, strict=True)))
        return self._head | {"choices": [], "usage": completion_usage(usage)}

    def join(self, chunks: Sequence[Chunk]) -> dict[str, Any]:
        by_choice = groupby(chunks, key=lambda chunk: chunk["choices"][0]["index"])
        return self.usage_chunk() | {
            "choices": [self._join_choice(list(pieces)) for _, pieces in by_choice],
            "rushlight": joined_report(chunks),
        }

    def _join_choice(self, chunks: Sequence[Chunk]) -> dict[str, Any]:
        pieces = [chunk["choices"][0] for chunk in chunks]
        choice: dict[str, Any] = pieces[-1] | {"text": "".join(piece["text"] for piece in pieces)}
        if self._wants_logprobs:
            scored = [piece["logprobs"] for piece in pieces if piece["logprobs"]]
            choice["logprobs"] = {key: [v for lists in scored for v in lists[key]] for key in _LOGPROB_LISTS}
        if len(self._turns) > 1:
            choice["rushlight"] = chunks[-1]["rushlight"]  # Each prompt has its own sources and seed.
        return choice

    def _logprobs(self, delta: TextDelta) -> dict[str, list[Any]]:
        if self._offsets is None:
            turn = self._turns[len(self._finishes) // self._choices]
            self._offsets = _Offsets(
                len(turn.prompt) if isinstance(turn.prompt, str) and not turn.echo else 0
            )
        tokens = delta.logprobs
        return {
            "tokens": [_spelling(token) for token in tokens],
            "token_logprobs": [token.logprob for token in tokens],
            "top_logprobs": [
                None if token.logprob is None else {_spelling(t): t.logprob for t in (*token.top, token)}
                for token in tokens
            ],
            "text_offset": self._offsets.place(delta),
        }

    def _chunk(self, text: str, **fields: Any) -> Chunk:
        choice = {"index": len(self._finishes), "text": text, "logprobs": None, "finish_reason": None}
        return self._head | {"choices": [choice | fields]}


class _Offsets:
    """Where each token of one choice starts, in characters from the start of the prompt."""

    def __init__(self, start: int) -> None:
        self._offset = start
        self._unplaced = ""  # text that has been sent, and whose tokens are still to come
        self._owed = 0  # characters of placed tokens that a possible stop string has held back
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode

    def place(self, delta: TextDelta) -> list[int]:
        text, at = self._unplaced + delta.text, self._owed
        offsets = []
        for token in delta.logprobs:
            offsets.append(self._offset + at)
            piece = self._decode(token.utf8)
            # A tokenizer may add a start token or a leading space that the text does not have.
            spellings = (piece, piece.removeprefix(" "), "")
            at += next(len(s) for s in spellings if s.startswith(text[at : at + len(s)]))
        self._offset += min(at, len(text))
        self._unplaced, self._owed = text[at:], max(at - len(text), 0)
        return offsets


def _spelling(token: TokenLogprob) -> str:
    """Part of a character is spelt as bytes, so that two such tokens stay two keys."""
    try:
        return token.utf8.decode()
    except UnicodeDecodeError:
        return "bytes:" + "".join(f"\\x{byte:02x}" for byte in token.utf8)
