"""Gives the server too little memory: it must refuse, or stay within the limit at the context it chose.

    python -m benchmarks.memory.limit smollm2-135m --limits 400 850 900

The limit, less what the idle server holds, is posted to /v1/device, as a cgroup would report it. Nothing
enforces it, so no privilege is needed: the peak is measured as in memory.py, and must stay below it.
"""

import argparse
import sys
from pathlib import Path

import httpx

from benchmarks.memory.probes import MIB, fill_the_context, peak_bytes, resident_bytes, use_the_extras
from benchmarks.serving import rushlight_server


def try_to_answer(http: httpx.Client, model: str) -> str:
    loaded = http.post("/models/load", json={"model": model}).json()
    if "error" in loaded:
        return f"Refused with `{loaded['error']['code']}`"
    use_the_extras(http, model)
    fill_the_context(http, model, loaded["context_tokens"])
    verdict = http.get("/diagnostics").json()["budget"]["verdict"]
    return f"`{verdict}`, and filled {loaded['context_tokens']:,} tokens"


def measure(model: str, limit_bytes: int, home: Path | None) -> tuple[str, int]:
    with (
        rushlight_server(home=home) as server,
        httpx.Client(base_url=server.url, timeout=None, trust_env=False) as http,
    ):
        available_bytes = max(0, limit_bytes - resident_bytes(server))
        http.post("/device", json={"available_memory_bytes": available_bytes}).raise_for_status()
        return try_to_answer(http, model), peak_bytes(server)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("--limits", type=int, nargs="+", required=True, help="In MiB.")
    parser.add_argument("--home", type=Path, help="The data folder. Default: the usual one.")
    options = parser.parse_args()
    print("| Limit | Outcome | Peak |\n|---|---|---|")
    exceeded = []
    for limit in options.limits:
        outcome, peak = measure(options.model, limit * MIB, options.home)
        print(f"| {limit} | {outcome} | {peak / MIB:.0f} |", flush=True)
        if peak > limit * MIB:
            exceeded.append(limit)
    sys.exit(f"Over the limit at {exceeded} MiB." if exceeded else None)


if __name__ == "__main__":
    main()
