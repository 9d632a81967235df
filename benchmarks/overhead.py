"""What the server adds to the bare model: start-up, HTTP, sampling, useless drafts, idle CPU, a busy /health.

python -m benchmarks.overhead smollm2-360m
"""

import argparse
import statistics
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np

from benchmarks.serving import Server, rushlight_server
from benchmarks.streaming import Endpoint, timed_turn, user
from rushlight import load_settings
from rushlight.chat.vocabulary import Vocabulary
from rushlight.device.cpu import default_threads
from rushlight.engine.genai import GenaiForward
from rushlight.engine.messages import Load
from rushlight_provisioning import Provisioner

REPLY_TOKENS = 48
PROMPT_TOKENS = 40  # about what the template makes of the story request
STORY = [user("Write a long story about a lighthouse keeper.")]


def bare_rate(model: GenaiForward) -> float:
    """Greedy single steps in this process, with no sampler, pipe or HTTP."""
    model.rewind(0)
    logits = model.append(range(100, 100 + PROMPT_TOKENS), 1)
    started = time.perf_counter()
    for _ in range(REPLY_TOKENS):
        logits = model.append([int(logits.argmax())], 1)
    return REPLY_TOKENS / (time.perf_counter() - started)


def memory_bandwidth() -> float:
    """In GB/s, from a matrix-vector product on every core over a matrix far larger than any cache."""
    matrix, vector, rates = np.ones((32768, 4096), np.float32), np.ones(4096, np.float32), []
    for _ in range(9):
        started = time.perf_counter()
        matrix @ vector
        rates.append(matrix.nbytes / (time.perf_counter() - started) / 1e9)
    return max(rates)


def ready_seconds(model: str) -> float:
    started = time.perf_counter()
    with rushlight_server(model):
        return time.perf_counter() - started


def health_during_prefill(client: httpx.Client, endpoint: Endpoint) -> list[float]:
    milliseconds = []
    with ThreadPoolExecutor() as pool:
        turn = pool.submit(timed_turn, client, endpoint, [user("word " * 600 + "Say hello.")], max_tokens=2)
        while not turn.done():
            response = client.get(endpoint.url.removesuffix("/v1") + "/health").raise_for_status()
            milliseconds.append(response.elapsed.total_seconds() * 1000)
            time.sleep(0.05)
    return milliseconds


def idle_cpu_percent(server: Server, seconds: float = 10) -> float:
    def used() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in server.processes())

    time.sleep(1)
    before = used()
    time.sleep(seconds)
    return 100 * (used() - before) / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    name = options.model
    installed = Provisioner(load_settings().home).get(name)
    count = Vocabulary(installed.folder / "tokenizer.json").count

    print(f"Memory: {memory_bandwidth():.1f} GB/s. Weights: {installed.facts.weights_bytes / 1e9:.3f} GB")
    print(f"Ready in {statistics.median(ready_seconds(name) for _ in range(3)):.2f} s")
    bare = GenaiForward(Load(installed.folder, installed.graph, 4096, default_threads()))
    with (
        rushlight_server(name, RUSHLIGHT_ENGINE__DRAFTS="false") as plain,
        rushlight_server(name) as drafting,
        httpx.Client(timeout=600, trust_env=False) as client,
    ):
        rates = defaultdict(list)
        for _ in range(options.rounds):
            rates["bare model"].append(bare_rate(bare))
            for label, server, temperature in [
                ("HTTP, greedy, no drafts", plain, 0),
                ("HTTP, temperature 0.7, no drafts", plain, 0.7),
                ("HTTP, temperature 0.7, drafts", drafting, 0.7),
            ]:
                body = {"temperature": temperature, "max_tokens": REPLY_TOKENS, "ignore_eos": True}
                timing = timed_turn(client, Endpoint(label, server.url, name), STORY, **body)
                rates[label].append(timing.tokens_per_second(count))
        for label, measured in rates.items():
            share = statistics.median(np.divide(measured, rates["bare model"]))
            print(f"{label}: {statistics.median(measured):.1f} tokens/s, {share:.1%} of the bare model's")
        health = health_during_prefill(client, Endpoint("", drafting.url, name))
        print(f"/health in prefill: median {statistics.median(health):.1f} ms, worst {max(health):.1f} ms")
        print(f"Idle: {idle_cpu_percent(drafting):.2f}% of a core")


if __name__ == "__main__":
    main()
