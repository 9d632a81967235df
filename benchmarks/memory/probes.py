"""Reads a server's memory, and makes it use all that it may."""

import random
import sys
from pathlib import Path

import httpx

from benchmarks.serving import Server

MIB = 2**20
EMBEDDER = "all-minilm-l6-v2"
REPLY_TOKENS = 64
WORDS = ("river", "stone", "window", "garden", "letter", "bridge", "candle", "market", "winter", "horse")


def peak_bytes(server: Server) -> int:
    statuses = (Path(f"/proc/{process.pid}/status").read_text() for process in server.processes())
    return sum(int(status.partition("VmHWM:")[2].split()[0]) * 1024 for status in statuses)


def resident_bytes(server: Server) -> int:
    return sum(process.memory_info().rss for process in server.processes())


def fill_the_context(http: httpx.Client, model: str, context_tokens: int) -> None:
    """A prompt that leaves room only for the reply, which takes all of it. Each word is one token."""
    words = random.Random(0).choices(WORDS, k=context_tokens)

    def ask(count: int) -> httpx.Response:
        messages = [{"role": "user", "content": " ".join(words[:count])}]
        body = {"model": model, "messages": messages, "ignore_eos": True, "temperature": 0}
        return http.post("/chat/completions", json=body)

    excess = ask(context_tokens).json()["error"]["details"]["prompt_tokens"] - context_tokens
    usage = ask(context_tokens - excess - REPLY_TOKENS).raise_for_status().json()["usage"]
    if usage["total_tokens"] < context_tokens - 1:
        sys.exit(f"The turn used only {usage['total_tokens']} of {context_tokens} tokens.")


def use_the_extras(http: httpx.Client, model: str) -> None:
    """The grammar's tokenizer and the embedder each load at their first use."""
    messages = [{"role": "user", "content": "Answer in JSON."}]
    body = {"model": model, "messages": messages, "max_tokens": 4, "response_format": {"type": "json_object"}}
    http.post("/chat/completions", json=body).raise_for_status()
    http.post("/embeddings", json={"model": EMBEDDER, "input": [" ".join(WORDS * 25)] * 8}).raise_for_status()
