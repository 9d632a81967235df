"""Whether a follow-up keeps its subject, and a new question is free of the old one. It needs no model.

It puts the questions of `benchmarks.qa` after one another, in the stores that that has made.
"""

import argparse
import asyncio
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.qa.asking import ask
from benchmarks.qa.sets import Case, Record, read_cases
from rushlight import load_settings
from rushlight.parts import Parts

SINGLE_TURN_SETS = ("squad2", "hotpotqa", "tatqa", "nq")


def after(cases: Sequence[Case], earlier: Sequence[Case]) -> list[Case]:
    """Each case, once one of the earlier ones has been asked and answered from another file."""
    joined = []
    for at, case in enumerate(cases):
        turned = [*earlier[at % len(earlier) :], *earlier]
        other = next(each for each in turned if set(each.sources).isdisjoint(case.sources))
        said = [
            {"role": "user", "content": other.question},
            {"role": "assistant", "content": other.answers[0]},
        ]
        joined.append(replace(case, history=[*other.history, *said, *case.history]))
    return joined


def begins_with_gold(record: Record) -> bool:
    return any(source.passage.title in record.case.sources for source in record.sources[:1])


async def run(data: Path, part: str, sample: int | None, verbose: bool) -> None:
    sets = {
        name: [case for case in read_cases(data, name, part) if case.answers]
        for name in ("coqa", *SINGLE_TURN_SETS)
    }
    talks, singles = sets["coqa"], [sets[name][:sample] for name in SINGLE_TURN_SETS]
    strays = [replace(case, set="coqa") for case in sets["nq"][:sample]]
    groups = {
        "Follow-ups": talks,
        "Follow-ups, after a talk on something else": after(talks, talks),
        "New questions, asked first": [case for cases in singles for case in cases],
        "New questions, after another": [case for cases in singles for case in after(cases, cases)],
        "Questions for another store, asked first": strays,
        "Questions for another store, after a talk": after(strays, talks),
    }
    parts = Parts(load_settings())
    async with parts.running():
        for name, cases in groups.items():
            records = [await ask(parts, case, None) for case in cases]
            counts = {
                "begin with the gold file": sum(map(begins_with_gold, records)),
                "hold the answer": sum(record.held for record in records),
                "were declined": sum(record.declined for record in records),
                "leaned on the talk": sum(record.query != record.case.question for record in records),
            }
            print(f"{name}: of {len(records)}, " + ", ".join(f"{n} {what}" for what, n in counts.items()))
            for record in records if verbose else ():
                if not begins_with_gold(record):
                    print(f"  {record.query!r}", [source.title for source in record.sources])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds qa/NAME.json")
    parser.add_argument("--part", choices=["development", "reported"], default="development")
    parser.add_argument("--sample", type=int, help="questions from each set but CoQA; all by default")
    parser.add_argument("--verbose", action="store_true", help="print the misses")
    arguments = parser.parse_args()
    asyncio.run(run(arguments.data, arguments.part, arguments.sample, arguments.verbose))


if __name__ == "__main__":
    main()
