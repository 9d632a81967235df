"""Runs the same turns against any OpenAI-compatible servers, in turn, and prints each figure's median.

python -m benchmarks.compare --data DATA --tokenizer tokenizer.json \\
    --server ours http://127.0.0.1:8642/v1 smollm2-360m --server ollama http://127.0.0.1:11434/v1 smollm2
"""

import argparse
import json
import statistics
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import httpx

from benchmarks.streaming import Endpoint, timed_turn, user
from benchmarks.workloads import Round, Texts

Results = dict[str, dict[str, list[float]]]  # by figure, then by server

WORKLOADS = ("prose", "long", "rewrite", "extract", "depth")


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, required=True, help="holds wikitext2/wiki.test.head.raw")
    parser.add_argument("--tokenizer", type=Path, required=True, help="the model's tokenizer.json")
    parser.add_argument("--work", nargs="+", choices=WORKLOADS, default=WORKLOADS[:-1])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--long-texts", type=int, default=3, help="later rounds find the last one cached")
    parser.add_argument("--long-tokens", type=int, default=2000)
    parser.add_argument("--reply-tokens", type=int, default=64)
    parser.add_argument("--depths", type=int, nargs="+", default=[400, 1000, 2000, 3000, 4000])
    parser.add_argument("--out", type=Path, help="writes every measurement as JSON")


def compare(
    endpoints: Sequence[Endpoint],
    options: argparse.Namespace,
    after_turns: Callable[[str], None] | None = None,
) -> Results:
    texts = Texts(options.tokenizer, options.data / "wikitext2" / "wiki.test.head.raw")
    sizes = (options.long_tokens, options.long_texts, tuple(options.depths), options.reply_tokens)
    results: Results = defaultdict(lambda: defaultdict(list))
    with httpx.Client(timeout=3600, trust_env=False) as client:
        for endpoint in endpoints:  # Loads the model, and leaves its system prompt cached.
            timed_turn(client, endpoint, [user("Hello")], max_tokens=4)
        for work in options.work:
            for number in range(options.rounds):
                for endpoint in endpoints:
                    turns = Round(client, endpoint, texts, number, *sizes, lambda text: _note(f"  {text!r}"))
                    for figure, value in getattr(turns, work)():
                        results[figure][endpoint.name].append(value)
                        _note(f"{endpoint.name}: {figure} {value:.3g}")
                    save(results, options.out)
                if after_turns:
                    after_turns(work)
    return results


def save(results: Results, path: Path | None) -> None:
    if path:
        path.write_text(json.dumps(results, indent=1), "utf-8")


def print_table(results: Results, names: Sequence[str]) -> None:
    print("| | " + " | ".join(names) + " |\n|" + "---|" * (len(names) + 1))
    for figure, by_server in results.items():
        print(f"| {figure} | " + " | ".join(f"{statistics.median(by_server[n]):.4g}" for n in names) + " |")


def _note(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--server", nargs=3, action="append", required=True, metavar=("NAME", "URL", "MODEL"))
    add_options(parser)
    options = parser.parse_args()
    endpoints = [Endpoint(*server) for server in options.server]
    print_table(compare(endpoints, options), [endpoint.name for endpoint in endpoints])


if __name__ == "__main__":
    main()
