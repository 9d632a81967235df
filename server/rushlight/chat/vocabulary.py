"""Text to tokens and back, keeping control tokens that somebody typed as plain text."""

import re
import secrets
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer, decoders

from rushlight.device.allocator import return_freed_memory
from rushlight.errors import RushlightError

_BYTE_TOKEN = re.compile(r"<0x([0-9A-F]{2})>")


class Vocabulary:
    def __init__(self, tokenizer_path: Path) -> None:
        try:
            tokenizer = Tokenizer.from_file(str(tokenizer_path))
        except Exception as error:  # The library raises nothing narrower.
            raise RushlightError(
                "invalid_request",
                f"{tokenizer_path} is not a tokenizer ({error}). Restore the model's own file (in a git "
                "clone, with `git lfs pull`), then `rushlight rm` the model and pull it again.",
                param="model",
            ) from error
        self._byte_of = _byte_level_alphabet() if isinstance(tokenizer.decoder, decoders.ByteLevel) else None
        self._tokenizer = tokenizer.compile()
        del tokenizer
        return_freed_memory()  # Reading and compiling leave about as much free as they keep.
        # The tokenizer keeps about 2 MiB for good, for each call that has ever run beside another.
        self._encoding = threading.Lock()
        self._added = self._tokenizer.added_tokens
        self.size = self._tokenizer.get_vocab_size()
        # Qwen's <think> and <tool_call> steer the model although they are not marked special.
        self.control_tokens = {
            token.content: token_id
            for token_id, token in self._added.items()
            if len(token.content) > 1 and (token.special or token.content.startswith("<"))
        }
        alternatives = "|".join(map(re.escape, self.control_tokens)) or "(?!)"
        self._control_start = re.compile(f"(?=(?:{alternatives})).", re.DOTALL)
        self._seam = secrets.token_hex(12)

    def as_text(self, value: Any) -> Any:
        """Marks each control token in the strings of a JSON value, so that `encode` spells it out."""
        if isinstance(value, str):
            return self._control_start.sub(rf"\g<0>{self._seam}", value)
        if isinstance(value, Mapping):
            return {self.as_text(key): self.as_text(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.as_text(item) for item in value]
        return value

    def hide(self, text: str, words: Iterable[str]) -> str:
        """Marks `words` as `as_text` marks control tokens, so that a template cannot find them."""
        for word in words:
            text = text.replace(word, f"{word[0]}{self._seam}{word[1:]}")
        return text

    def encode(self, text: str, *, add_special_tokens: bool = False) -> list[int]:
        """Control tokens become their ids, except those marked by `as_text`: no token spans a mark.

        Calls take turns, so make none on the event loop.
        """
        tokens: list[int] = []
        for part in text.split(self._seam):
            with self._encoding:
                tokens += self._tokenizer.encode(
                    part, add_special_tokens=add_special_tokens and not tokens, padding=None, truncation=None
                ).ids
        return tokens

    def count(self, text: str) -> int:
        return len(self.encode(self.as_text(text)))

    def decode(self, tokens: Sequence[int]) -> str:
        return self._tokenizer.decode(tokens, skip_special_tokens=False)

    def decoder(self, context: Sequence[int] = ()) -> Callable[[int], str]:
        """Returns a function from each next token to the whole characters that it completes."""
        stream = self._tokenizer.decode_stream(context, skip_special_tokens=True)
        return lambda token: stream.step(token) or ""

    def token_bytes(self, token: int) -> bytes:
        spelling = self._tokenizer.id_to_token(token) or ""  # An embedding may have more rows than tokens.
        if token in self._added:
            return spelling.encode()
        if self._byte_of:
            return bytes(self._byte_of[character] for character in spelling)
        if byte := _BYTE_TOKEN.fullmatch(spelling):
            return bytes.fromhex(byte[1])
        return spelling.replace("▁", " ").encode()


def _byte_level_alphabet() -> dict[str, int]:
    """Byte-level BPE spells a visible Latin-1 byte as itself, and the others in order from U+0100."""
    visible = {*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)}
    hidden = [byte for byte in range(256) if byte not in visible]
    return {chr(byte): byte for byte in visible} | {chr(256 + n): byte for n, byte in enumerate(hidden)}
