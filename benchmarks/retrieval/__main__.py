"""Quality through the search route: SciFact nDCG@10, XQuAD recall@1, and what a score means."""

import argparse
from collections import defaultdict
from statistics import mean, quantiles

from benchmarks.retrieval import setup
from tests.support.server import Running


def scifact(running: Running, arguments: argparse.Namespace) -> None:
    store = setup.store_of(running, "scifact", setup.scifact_files(arguments.data))
    relevant = setup.scifact_relevant(arguments.data)
    claims = setup.scifact_claims(arguments.data)
    gains = []
    for claim_id in setup.sample(sorted(relevant), arguments.sample, arguments.seed):
        hits = setup.search(running, store, claims[claim_id], 30)
        gains.append(setup.ndcg_at_10([hit["filename"] for hit in hits], relevant[claim_id]))
    print(f"SciFact nDCG@10: {mean(gains):.3f} ({len(gains)} claims)")


def xquad(running: Running, arguments: argparse.Namespace) -> None:
    for language in ("en", "de", "zh"):
        files, questions = setup.xquad(arguments.data, language)
        store = setup.store_of(running, f"xquad-{language}", files)
        firsts = [
            setup.search(running, store, question.text, 1)[0]["filename"] == question.file
            for question in setup.sample(questions, arguments.sample, arguments.seed)
        ]
        print(f"XQuAD {language} recall@1: {mean(firsts):.3f} ({len(firsts)} questions)")


def scores(running: Running, arguments: argparse.Namespace) -> None:
    """The first result's score, in a store of half of the English articles."""
    files, questions = setup.xquad(arguments.data, "en")
    held = dict(list(files.items())[: len(files) // 2])
    store = setup.store_of(running, "xquad-half", held)
    best = defaultdict(list)
    for question in setup.sample(questions, arguments.sample, arguments.seed):
        best[question.file in held].append(setup.search(running, store, question.text, 1)[0]["score"])
    for answerable, found in sorted(best.items()):
        low, middle, high = quantiles(found, n=10)[::4]
        label = "in the store" if answerable else "elsewhere"
        print(
            f"Answer {label}: median {middle:.2f}, 80% from {low:.2f} to {high:.2f} ({len(found)} questions)"
        )


def main() -> None:
    parts = {part.__name__: part for part in (xquad, scores, scifact)}
    parser = setup.options(__doc__)
    parser.add_argument("--store", choices=["sqlite", "qdrant"], default="sqlite")
    parser.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    arguments = parser.parse_args()
    with setup.server(arguments, arguments.store) as (running, _):
        for name in arguments.only:
            parts[name](running, arguments)


if __name__ == "__main__":
    main()
