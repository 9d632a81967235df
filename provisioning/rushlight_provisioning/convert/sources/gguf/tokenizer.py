"""Rebuild tokenizer.json and its settings from a GGUF's metadata."""

from collections.abc import Mapping, Sequence
from typing import Any

from gguf import TokenType

from ...config import Config
from ...errors import ConversionError

_BYTES = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False}
_GPT2_WORDS = _BYTES | {"use_regex": True}


def _words(digits: str) -> list[Config]:
    pattern = (
        rf"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{{L}}\p{{N}}]?\p{{L}}+|\p{{N}}{digits}"
        r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    )
    return [{"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}, _BYTES]


# A GGUF gives only a name for how text is cut before merging. The wrong rule would quietly harm every answer.
_WHOLE_WORDS_FIRST = ("llama-bpe", "llama3", "llama-v3", "smaug-bpe")
_COMPOSED = ("qwen2", "deepseek-r1-qwen")
_SPLITS: Mapping[str, Sequence[Config]] = {
    **dict.fromkeys((*_WHOLE_WORDS_FIRST, "dbrx"), _words("{1,3}")),
    **dict.fromkeys(_COMPOSED, _words("")),
    **dict.fromkeys(
        ("smollm", "refact", "starcoder"), ({"type": "Digits", "individual_digits": True}, _GPT2_WORDS)
    ),
    **dict.fromkeys(("gpt-2", "granite-docling"), (_GPT2_WORDS,)),
}
# A file names one end token, though its model may end a turn with any of these that it has.
_END_TOKENS = ("<|im_end|>", "<|eot_id|>", "<|eom_id|>", "<|end_of_text|>", "<|endoftext|>", "<|end|>")
# Replies are parsed by these, so they must survive decoding however the file marks them.
_MARKUP = ("<think>", "</think>", "<tool_call>", "</tool_call>")
_ADDED = (TokenType.UNKNOWN, TokenType.CONTROL, TokenType.USER_DEFINED)
_MAX_PIECE_CHARACTERS = 256


class Vocabulary:
    def __init__(self, metadata: Config) -> None:
        self._metadata = {key.removeprefix("tokenizer.ggml."): value for key, value in metadata.items()}
        self._kind, self._split = str(self._metadata.get("model")), str(self._metadata.get("pre"))
        if self._kind not in ("gpt2", "llama"):
            raise ConversionError(
                f"The tokenizer {self._kind!r} is not implemented, "
                "only 'gpt2' (BPE) and 'llama' (SentencePiece)."
            )
        if self._kind == "gpt2" and self._metadata.get("pre", "default") == "default":
            raise ConversionError(
                "The GGUF does not say how its tokenizer splits text (tokenizer.ggml.pre), as those from "
                "before May 2024 do not. Use a newer file, or the model's original checkpoint."
            )
        if self._kind == "gpt2" and self._split not in _SPLITS:
            raise ConversionError(
                f"The pre-tokenizer {self._split!r} (tokenizer.ggml.pre) is not implemented, only "
                f"{', '.join(_SPLITS)}. Use the model's original checkpoint."
            )
        self._tokens: list[str] = self._list("tokens", str)
        types = self._list("token_type", int, len(self._tokens))
        self._added = {at: kind for at, kind in enumerate(types) if kind in _ADDED}

    def token_ids(self) -> dict[str, Any]:
        """As generation_config.json gives them."""
        named = [self._id(name) for name in ("eos", "eot", "eom")]
        usual = [at for at in self._added if self._tokens[at] in _END_TOKENS]
        ends = list(dict.fromkeys(at for at in named + usual if at is not None))
        if not ends:
            raise ConversionError("The GGUF names no token that ends a reply (tokenizer.ggml.eos_token_id).")
        return {"bos_token_id": self._id("bos"), "eos_token_id": ends}

    def settings(self) -> dict[str, Any]:
        """tokenizer_config.json"""
        names = {"bos_token": "bos", "eos_token": "eos", "unk_token": "unknown", "pad_token": "padding"}
        tokens = {key: self._tokens[at] for key, name in names.items() if (at := self._id(name)) is not None}
        template = self._metadata.get("tokenizer.chat_template")
        return {
            "tokenizer_class": "PreTrainedTokenizerFast",
            **tokens,
            **({"chat_template": template} if isinstance(template, str) else {}),
        }

    def tokenizer(self) -> dict[str, Any]:
        """tokenizer.json"""
        ids = {token: at for at, token in reversed(list(enumerate(self._tokens)))}
        flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
        added = [
            {"id": at, "content": text, "special": kind != TokenType.USER_DEFINED and text not in _MARKUP}
            | flags
            for at, kind in self._added.items()
            if (text := self._tokens[at]) and ids[text] == at
        ]
        stages = self._byte_level(ids) if self._kind == "gpt2" else self._sentence_piece(ids)
        return {"version": "1.0", "added_tokens": added, "post_processor": self._opening(), **stages}

    def _byte_level(self, ids: dict[str, int]) -> dict[str, Any]:
        listed = self._list("merges", str) if len(ids) > len(self._added) + 256 else []  # or only bytes
        merges = [merge.split(" ", 1) for merge in listed]
        whole_words_first = self._split in _WHOLE_WORDS_FIRST
        return {
            "normalizer": {"type": "NFC"} if self._split in _COMPOSED else None,
            "pre_tokenizer": {"type": "Sequence", "pretokenizers": _SPLITS[self._split]},
            "decoder": _BYTES,
            "model": {"type": "BPE", "vocab": ids, "merges": merges, "ignore_merges": whole_words_first},
        }

    def _sentence_piece(self, ids: dict[str, int]) -> dict[str, Any]:
        """SentencePiece lists no merges: it joins the two neighbours that make the best-scored piece."""
        scores = self._list("scores", float, len(self._tokens))
        pieces = (p for p, at in ids.items() if at not in self._added and len(p) <= _MAX_PIECE_CHARACTERS)
        merges = [
            [piece[:cut], piece[cut:]]
            for piece in sorted(pieces, key=lambda piece: (-scores[ids[piece]], ids[piece]))
            for cut in range(1, len(piece))
            if piece[:cut] in ids and piece[cut:] in ids
        ]
        normalizers: list[Config] = [{"type": "Replace", "pattern": {"String": " "}, "content": "▁"}]
        decoders: list[Config] = [
            {"type": "Replace", "pattern": {"String": "▁"}, "content": " "},
            {"type": "ByteFallback"},
            {"type": "Fuse"},
        ]
        if self._metadata.get("add_space_prefix", True):
            normalizers.insert(0, {"type": "Prepend", "prepend": "▁"})
            decoders.append({"type": "Strip", "content": " ", "start": 1, "stop": 0})
        return {
            "normalizer": {"type": "Sequence", "normalizers": normalizers},
            "pre_tokenizer": None,
            "decoder": {"type": "Sequence", "decoders": decoders},
            "model": {"type": "BPE", "vocab": ids, "merges": merges, "byte_fallback": True},
        }

    def _opening(self) -> dict[str, Any] | None:
        """The BOS that a raw prompt begins with."""
        usually = self._kind == "llama" or self._split in ("llama-bpe", "llama3", "llama-v3")
        if not self._metadata.get("add_bos_token", usually) or (at := self._id("bos")) is None:
            return None
        name = self._tokens[at]
        first, second = ({"Sequence": {"id": text, "type_id": 0}} for text in "AB")
        opening = {"SpecialToken": {"id": name, "type_id": 0}}
        return {
            "type": "TemplateProcessing",
            "single": [opening, first],
            "pair": [opening, first, opening, second],
            "special_tokens": {name: {"id": name, "ids": [at], "tokens": [name]}},
        }

    def _id(self, name: str) -> int | None:
        at = self._metadata.get(f"{name}_token_id")
        return at if type(at) is int and 0 <= at < len(self._tokens) else None

    def _list(self, key: str, kind: type, length: int | None = None) -> list[Any]:
        values = self._metadata.get(key)
        if not (
            isinstance(values, list) and values and type(values[0]) is kind and length in (None, len(values))
        ):
            raise ConversionError(f"The GGUF's tokenizer.ggml.{key} is missing or malformed.")
        return values
