"""Whether each file in a folder of cases gives the text that it must, and none that it must not.

The folder's cases.json lists {"file", "must_contain", "must_not_contain"}. Runs of white space count as one.
"""

import argparse
import json
from pathlib import Path

from rushlight_rag.read import ExtractionError, Extractor


def faults(extractor: Extractor, folder: Path, case: dict) -> list[str]:
    try:
        text = " ".join(extractor.extract(folder / case["file"]).text.split())
    except ExtractionError as error:
        return [f"refused: {error}"]
    missing = [f"lacks {phrase!r}" for phrase in case["must_contain"] if phrase not in text]
    return missing + [f"holds {phrase!r}" for phrase in case["must_not_contain"] if phrase in text]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds cases.json")
    folder = parser.parse_args().data
    cases = json.loads((folder / "cases.json").read_text(encoding="utf-8"))
    with Extractor() as extractor:
        failed = {case["file"]: found for case in cases if (found := faults(extractor, folder, case))}
    for name, found in failed.items():
        print(f"{name}: {'; '.join(found)}")
    print(f"{len(cases) - len(failed)} of {len(cases)} are read right")
    if failed:
        raise SystemExit(1)


if __name__ == "__main__":
    main()
