"""Hold a provisioned encoder against what tests/fixtures/encode_with_transformers.py recorded."""

import argparse
import json
from pathlib import Path
from statistics import mean

from rushlight import load_settings
from rushlight.state.encoders import Encoders
from rushlight_provisioning import Provisioner


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("recorded", type=Path)
    arguments = parser.parse_args()
    encoders, rows = Encoders(Provisioner(load_settings().home)), json.loads(arguments.recorded.read_bytes())
    if "score" in rows[0]:
        reranker, scores = encoders.reranker(arguments.model), [row["score"] for row in rows]
        errors = [abs(reranker.score(row["query"], row["passage"]) - row["score"]) for row in rows]
        print(
            f"{len(rows)} scores from {min(scores):.1f} to {max(scores):.1f}: "
            f"off by {mean(errors):.4f} on average, and {max(errors):.4f} at most"
        )
    else:
        embedder = encoders.get(arguments.model)
        cosines = [float(embedder.embed(row["text"], row["role"]) @ row["vector"]) for row in rows]
        print(f"{len(rows)} vectors: cosine {mean(cosines):.5f} on average, and {min(cosines):.5f} at least")


if __name__ == "__main__":
    main()
