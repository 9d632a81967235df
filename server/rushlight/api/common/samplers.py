"""The sampling fields that OpenAI's and Ollama's requests spell alike."""

from typing import Any

from rushlight.api.common.fields import Fraction, Penalty, Temperature
from rushlight.api.http.body import Wire
from rushlight.chat.turn import SamplingOptions


class Samplers(Wire):
    temperature: Temperature | None = None
    top_p: Fraction | None = None
    top_k: int | None = None
    min_p: Fraction | None = None
    presence_penalty: Penalty | None = None
    frequency_penalty: Penalty | None = None

    def sampling_with(self, **others: Any) -> SamplingOptions:
        """`others` are the options that each API spells in its own way."""
        return SamplingOptions(
            temperature=self.temperature,
            top_p=self.top_p,
            top_k=None if self.top_k is None else max(self.top_k, 0),
            min_p=self.min_p,
            presence_penalty=self.presence_penalty,
            frequency_penalty=self.frequency_penalty,
            **others,
        )
