"""What one pass of a model costs, with no server around it.

    python -m benchmarks.passes BUILD... [--passes 1@100 128@1000]

A build is a stored model's `fused-1` folder, or its `files` for stock operators. The builds take turns.
A pass `N@D` takes N tokens after D cached ones. Up to 16 tokens all get logits, as in a draft.
"""

import argparse
import json
import statistics
import time
from pathlib import Path

from rushlight.device.cpu import default_threads
from rushlight.engine.genai import open_forward
from rushlight.engine.messages import Load
from rushlight.engine.prefix_cache import PrefixCache

CONTEXT = 4096
CHUNK = 128
PASSES = ("1@100", "4@100", "16@100", "128@100", "128@1000", "1@2000")
TOKENS = [100 + index % 100 for index in range(CONTEXT)]


def open_build(folder: Path, threads: int) -> PrefixCache:
    fused = folder if (folder / "sizes.json").is_file() else None
    return PrefixCache(open_forward(Load(folder, None, CONTEXT, threads, fused=fused)))


def time_passes(cache: PrefixCache, tokens: int, depth: int, seconds: float) -> list[float]:
    while len(cache) < depth:
        cache.append(TOKENS[len(cache) : depth][:CHUNK])
    times: list[float] = []
    while sum(times) < seconds:
        cache.rewind(depth)
        started = time.perf_counter()
        cache.append(TOKENS[:tokens], tokens if tokens <= 16 else 1)
        times.append(time.perf_counter() - started)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("builds", nargs="+", type=Path)
    parser.add_argument("--passes", nargs="+", default=PASSES)
    parser.add_argument("--threads", type=int, default=default_threads())
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=0.3, help="how long each turn repeats its pass")
    options = parser.parse_args()
    caches = {str(build): open_build(build.resolve(), options.threads) for build in options.builds}
    for described in options.passes:
        tokens, depth = map(int, described.split("@"))
        times: dict[str, list[float]] = {build: [] for build in caches}
        for _ in range(options.rounds):
            for build, cache in caches.items():
                times[build] += time_passes(cache, tokens, depth, options.seconds)
        for build, found in times.items():
            median, least = (round(1000 * choose(found), 1) for choose in (statistics.median, min))
            print(
                json.dumps({"pass": described, "build": build, "median_ms": median, "least_ms": least}),
                flush=True,
            )


if __name__ == "__main__":
    main()
