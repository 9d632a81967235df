"""Times one streamed chat turn against any OpenAI-compatible server."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import httpx

CountTokens = Callable[[str], int]


@dataclass(frozen=True)
class Endpoint:
    name: str
    url: str  # ends in /v1
    model: str


@dataclass(frozen=True)
class Timing:
    text: str
    first_text: str
    first_seconds: float
    last_seconds: float

    def tokens_per_second(self, count: CountTokens) -> float:
        """Counted from the text, because servers cut their streams and report usage differently."""
        return (count(self.text) - count(self.first_text)) / (self.last_seconds - self.first_seconds)


def timed_turn(
    client: httpx.Client, endpoint: Endpoint, messages: list[dict[str, str]], **options: Any
) -> Timing:
    body = {"model": endpoint.model, "messages": messages, "stream": True, "temperature": 0} | options
    pieces: list[tuple[float, str]] = []
    started = time.perf_counter()
    with client.stream("POST", f"{endpoint.url}/chat/completions", json=body) as response:
        response.raise_for_status()
        for line in response.iter_lines():
            if line.startswith("data: {"):
                choices = json.loads(line.removeprefix("data: "))["choices"]
                if text := choices and choices[0]["delta"].get("content"):
                    pieces.append((time.perf_counter() - started, text))
    return Timing("".join(text for _, text in pieces), pieces[0][1], pieces[0][0], pieces[-1][0])


def user(text: str) -> dict[str, str]:
    return {"role": "user", "content": text}
