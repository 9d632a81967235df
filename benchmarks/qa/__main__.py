"""How often answers from a store are right, cited and declined, on sets of documents and questions.

Each set is indexed once, as the store qa-NAME of the data folder. With no `--model`, the turns are
extractive, which gives every figure that needs none. Read only the development part's misses.
"""

import argparse
import asyncio
import shutil
import statistics
import tempfile
from collections.abc import Callable, Sequence
from itertools import zip_longest
from pathlib import Path

from benchmarks.qa.asking import ask_all
from benchmarks.qa.sets import SETS, Case, Record, index, read_cases, shuffled
from rushlight import load_settings
from rushlight.parts import Parts

# Each fold removes a quarter of the gold files, so that the others stay to mislead.
FOLDS = 4


def copy_home(home: Path, copy: Path) -> Path:
    shutil.copytree(home / "stores", copy / "stores")
    for database in home.glob("library.db*"):
        shutil.copy(database, copy)
    (copy / "models").symlink_to(home / "models")
    return copy


async def ask_without_gold(home: Path, cases: Sequence[Case], out: Path | None) -> list[Record]:
    """In copies of the data folder, from which the files that hold the answers are removed."""
    records, firsts = [], sorted({(case.set, shuffled(case.sources[0])) for case in cases})
    for fold in range(FOLDS):
        asked = [case for case in cases if (case.set, shuffled(case.sources[0])) in firsts[fold::FOLDS]]
        with tempfile.TemporaryDirectory() as temporary:
            parts = Parts(load_settings(home=copy_home(home, Path(temporary))))
            async with parts.running():
                for name in {case.store for case in asked}:
                    gold = {file for case in asked if case.store == name for file in case.sources}
                    store = parts.library.store(name)
                    for entry in store.all_files():
                        if entry.path in gold:
                            store.remove_file(entry.file_id)
                records += await ask_all(parts, asked, None, out)
    return records


def print_row(
    title: str, records: Sequence[Record], counts: Callable[[Record], bool], mean: bool = True
) -> None:
    """`mean` gives each set the same weight; otherwise each answer has."""
    by_set = {name: [counts(each) for each in records if each.case.set == name] for name in SETS}
    by_set = {name: verdicts for name, verdicts in by_set.items() if verdicts}
    if by_set:
        shares = map(statistics.mean, by_set.values()) if mean else map(counts, records)
        cells = (f"{name} {sum(verdicts)}/{len(verdicts)}" for name, verdicts in by_set.items())
        print(f"{title:<36}{statistics.mean(shares):>6.1%}  {', '.join(cells)}", flush=True)


def report(records: Sequence[Record], model: str | None) -> None:
    answerable = [record for record in records if record.case.answers]
    print_row("The sources hold the answer", answerable, lambda record: record.held)
    print_row("Declined though answerable", answerable, lambda record: record.declined)
    print_row(
        "Declined, labelled unanswerable", [r for r in records if not r.case.answers], lambda r: r.declined
    )
    characters = statistics.median(sum(len(source.text) for source in r.sources) for r in answerable)
    print(f"Median characters of sources: {characters:.0f}")
    if model:
        given = [record for record in answerable if not record.declined]
        print_row("Right", answerable, lambda record: record.right)
        print_row(
            "Right answers that are cited", [r for r in given if r.right], lambda r: r.cited, mean=False
        )
        print_row(
            "Wrong answers that are cited", [r for r in given if not r.right], lambda r: r.cited, mean=False
        )
        waits = [record.first_token_ms for record in given if record.first_token_ms is not None]
        tokens = statistics.median(record.prompt_tokens for record in given)
        print(f"Median prompt: {tokens:.0f} tokens, and {statistics.median(waits):.0f} ms to the first token")


async def run(arguments: argparse.Namespace) -> None:
    settings, out = load_settings(), arguments.out
    sets = [read_cases(arguments.data, name, arguments.part) for name in arguments.only]
    # A question from each set in turn, so that a run which is cut short still covers them all.
    cases = [
        case
        for is_answerable in (True, False)
        for row in zip_longest(
            *([c for c in each if bool(c.answers) == is_answerable][: arguments.sample] for each in sets)
        )
        for case in filter(None, row)
    ]
    parts = Parts(settings)
    async with parts.running():
        for name in arguments.only:
            if parts.library.find_store(f"qa-{name}") is None:
                await asyncio.to_thread(index, arguments.data, name)
        report(await ask_all(parts, cases, arguments.model, out), arguments.model)
    if arguments.without_gold:
        answerable = [case for case in cases if case.answers]
        records = await ask_without_gold(
            settings.home, answerable, out and out.with_suffix(".without-gold.jsonl")
        )
        print_row("Declined without the gold files", records, lambda record: record.declined)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds qa/NAME.json")
    parser.add_argument("--part", choices=["development", "reported"], default="development")
    parser.add_argument("--model")
    parser.add_argument("--only", choices=SETS, nargs="+", default=SETS)
    parser.add_argument("--sample", type=int, help="answerable questions from each set; all by default")
    parser.add_argument("--without-gold", action="store_true", help="ask again with the gold files removed")
    parser.add_argument(
        "--out", type=Path, help="answers as JSON lines; those already there are not asked again"
    )
    asyncio.run(run(parser.parse_args()))


if __name__ == "__main__":
    main()
