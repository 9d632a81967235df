"""Whether every phrase in the sample documents is found through the server, word for word and on its page."""

import time
from typing import Any

from benchmarks.retrieval import setup
from rushlight_rag.read.document import CELL_SEPARATOR

_RESULTS = 5


def holds(hit: dict[str, Any], name: str, phrase: dict[str, Any]) -> bool:
    """The manifest writes a table row with spaces between its cells."""
    text = hit["content"][0]["text"]
    words = " ".join(text.replace(CELL_SEPARATOR, " ").split())
    page, sheet = phrase.get("page") or phrase.get("slide"), phrase.get("sheet")
    return (
        hit["filename"] == name
        and phrase["text"] in words
        and page in (None, hit["page"])
        and sheet in (None, text.partition("\n")[0].partition(" > ")[0])
    )


def main() -> None:
    parser = setup.options(__doc__)
    parser.add_argument("--store", choices=["sqlite", "qdrant"], default="sqlite")
    arguments = parser.parse_args()
    files, manifest = setup.sample_documents(arguments.data)
    with setup.server(arguments, arguments.store) as (running, _):
        started = time.perf_counter()
        store = setup.store_of(running, "documents", files)
        print(f"{len(files)} files were ready after {time.perf_counter() - started:.0f} s")
        for file in running.openai.vector_stores.files.list(store, filter="failed"):
            print(f"  {running.openai.files.retrieve(file.id).filename} failed: {file.last_error.message}")
        ranks = []
        for entry in manifest:
            for phrase in entry["phrases"]:
                hits = setup.search(running, store, phrase["text"], _RESULTS)
                ranks.append(
                    next((n for n, hit in enumerate(hits, 1) if holds(hit, entry["file"], phrase)), 0)
                )
                if not ranks[-1]:
                    print(f"  missed in {entry['file']}: {phrase['text']}")
    found, first = len(ranks) - ranks.count(0), ranks.count(1)
    print(f"Of {len(ranks)} phrases, {found} are in the top {_RESULTS}, and {first} come first")
    if not all(ranks):
        raise SystemExit(1)


if __name__ == "__main__":
    main()
