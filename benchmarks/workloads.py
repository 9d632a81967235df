"""The turns that `compare` times. A round's text is the same for every server, and new to each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import httpx
from tokenizers import Tokenizer

from benchmarks.streaming import Endpoint, Timing, timed_turn, user

Figures = Iterator[tuple[str, float]]

_TEMPLATE_TOKENS = 50  # the default system prompt, the roles, and the request after the text
_SUBJECTS = ("a lighthouse keeper", "a baker in a mountain village", "a girl who repairs clocks")
_PASSAGES = (
    "The harbour at Kessary was built in 1871, after a winter storm had sunk nine fishing boats in a single "
    "night. Its two stone arms enclose a basin of four hectares, deep enough at low tide for the ferry that "
    "still sails to the islands twice a day. The fish market closed long ago, and its hall now holds a "
    "library, a workshop for wooden boats and a small museum. Each August the town lights a lamp for every "
    "crew that did not come home.",
    "Bread dough rises because yeast turns sugar into carbon dioxide, which is trapped by a web of gluten. "
    "Kneading builds that web, but so does time: a wet dough left overnight in a cool room needs almost no "
    "work. Salt slows the yeast and tightens the gluten, so a loaf without it rises fast and then collapses. "
    "In the oven the gas expands once more, until the heat sets the crumb and browns the crust.",
    "Thank you for your letter of 4 March. We have now inspected the boiler, and found that the pressure "
    "valve was fitted the wrong way round when it was installed. We will replace it on Thursday morning at "
    "no cost to you, and refund the two call-out fees that you paid in January. Please make sure that an "
    "adult is at home between eight and twelve, and that the cupboard under the stairs is empty.",
)
_ORDERS = (
    "Miriam Okafor (miriam.okafor@example.com) of 14 Alder Street, Northampton ordered 3 copper kettles on "
    "2024-05-17, to be paid by bank transfer.",
    "On 2023-11-02 Tomas Lindqvist ordered 12 linen tablecloths by credit card. Deliver to 8 Mill Lane, "
    "Shrewsbury, and confirm to t.lindqvist@example.com.",
    "Please send 5 walnut chopping boards to Priya Raman at 220 Canal Road, Leicester. She pays by cheque, "
    "ordered on 2025-01-29, and reads priya.raman@example.com.",
)
_FIELDS = (
    "customer_name",
    "email_address",
    "street_address",
    "city",
    "product",
    "order_date",
    "payment_method",
)
_ORDER_SCHEMA = {
    "type": "object",
    "properties": {name: {"type": "string"} for name in _FIELDS} | {"quantity": {"type": "integer"}},
    "required": [*_FIELDS, "quantity"],
    "additionalProperties": False,
}


class Texts:
    def __init__(self, tokenizer: Path, corpus: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(tokenizer)).compile()
        self._corpus = self._tokenizer.encode(corpus.read_text("utf-8")[:200_000]).ids

    def count(self, text: str) -> int:
        return len(self._tokenizer.encode(text).ids)

    def excerpt(self, start: int, prompt_tokens: int) -> str:
        return self._tokenizer.decode(self._corpus[start : start + prompt_tokens - _TEMPLATE_TOKENS])


@dataclass(frozen=True)
class Round:
    client: httpx.Client
    endpoint: Endpoint
    texts: Texts
    number: int
    long_tokens: int
    long_texts: int
    depths: tuple[int, ...]
    reply_tokens: int
    on_reply: Callable[[str], None]

    def prose(self) -> Figures:
        yield "decode, short context (tokens/s)", self._rate(self._ask([user(self._story())]))

    def long(self) -> Figures:
        messages = [self._after_text(min(self.number, self.long_texts - 1) * 4096, self.long_tokens)]
        first = self._ask(messages)
        if self.number < self.long_texts:
            yield f"first token, {self.long_tokens} tokens (s)", first.first_seconds
        yield f"decode, {self.long_tokens} tokens (tokens/s)", self._rate(first)
        yield "first token, follow-up (s)", self._follow_up_seconds(messages, first)

    def rewrite(self) -> Figures:
        request = f"Repeat this text, correcting any spelling mistakes:\n\n{self._pick(_PASSAGES)}"
        yield "rewriting (tokens/s)", self._rate(self._ask([user(request)], max_tokens=120))

    def extract(self) -> Figures:
        messages = [user(f"Extract the order as JSON.\n\n{self._pick(_ORDERS)}")]
        openai = {"type": "json_schema", "json_schema": {"name": "order", "schema": _ORDER_SCHEMA}}
        try:
            timing = self._ask(messages, max_tokens=160, response_format=openai)
        except httpx.HTTPStatusError:  # llama-cpp-python has a spelling of its own
            timing = self._ask(
                messages, max_tokens=160, response_format={"type": "json_object", "schema": _ORDER_SCHEMA}
            )
        yield "JSON under a schema (tokens/s)", self._rate(timing)
        yield "JSON under a schema, whole turn (s)", timing.last_seconds

    def depth(self) -> Figures:
        """One text grows, so each prompt costs only its new part, and their sum is the whole prefill."""
        seconds = 0.0
        for tokens in self.depths:
            messages = [self._after_text(20_000 + self.number * 4096, tokens)]
            timing = self._ask(messages, max_tokens=32)
            seconds += timing.first_seconds
            yield f"prefill up to {tokens} (s)", seconds
            yield f"decode at {tokens} (tokens/s)", self._rate(timing)
            if tokens == self.long_tokens:
                yield f"follow-up at {tokens} (s)", self._follow_up_seconds(messages, timing)

    def _follow_up_seconds(self, messages: list[dict[str, str]], reply: Timing) -> float:
        more = [{"role": "assistant", "content": reply.text}, user("Thank you. What happened the next day?")]
        return self._ask(messages + more, max_tokens=2).first_seconds

    def _after_text(self, start: int, tokens: int) -> dict[str, str]:
        return user(f"{self.texts.excerpt(start, tokens)}\n\nNow leave that text aside. {self._story()}")

    def _story(self) -> str:
        return f"Write a long story about {self._pick(_SUBJECTS)}."

    def _pick(self, texts: tuple[str, ...]) -> str:
        return texts[self.number % len(texts)]

    def _ask(self, messages: list[dict[str, str]], **options: object) -> Timing:
        timing = timed_turn(
            self.client, self.endpoint, messages, **{"max_tokens": self.reply_tokens} | options
        )
        self.on_reply(timing.text)
        return timing

    def _rate(self, timing: Timing) -> float:
        return timing.tokens_per_second(self.texts.count)
