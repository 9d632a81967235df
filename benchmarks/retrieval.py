"""Quality through the search route: SciFact nDCG@10 and XQuAD recall@1."""

import argparse
import csv
import math
from collections import defaultdict
from statistics import mean

from benchmarks import retrieval_setup as setup
from tests.support.server import Running


def scifact(running: Running, arguments: argparse.Namespace) -> None:
    store = setup.store_of(running, "scifact", setup.scifact_files(arguments.data))
    relevant = defaultdict(set)
    with (arguments.data / "scifact" / "qrels.tsv").open() as lines:
        for row in csv.DictReader(lines, delimiter="\t"):
            if int(row["score"]):
                relevant[row["query-id"]].add(f"{row['corpus-id']}.txt")
    claims = setup.scifact_claims(arguments.data)
    gains = []
    for claim_id in setup.sample(sorted(relevant), arguments.sample, arguments.seed):
        # The route returns chunks, and an abstract ranks where its best chunk does.
        ranked = list(
            dict.fromkeys(hit["filename"] for hit in setup.search(running, store, claims[claim_id], 30))
        )
        found = [rank for rank, name in enumerate(ranked[:10]) if name in relevant[claim_id]]
        ideal = range(min(10, len(relevant[claim_id])))
        gains.append(sum(1 / math.log2(r + 2) for r in found) / sum(1 / math.log2(r + 2) for r in ideal))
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


def main() -> None:
    parts = {part.__name__: part for part in (xquad, scifact)}
    parser = setup.options(__doc__)
    parser.add_argument("--store", choices=["sqlite", "qdrant"], default="sqlite")
    parser.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    arguments = parser.parse_args()
    with setup.server(arguments, arguments.store) as (running, _):
        for name in arguments.only:
            parts[name](running, arguments)


if __name__ == "__main__":
    main()
