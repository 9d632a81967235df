"""How fast PDFs are read, whether that is linear in their length, and how well OCR reads.

    python -m benchmarks.pdf speed --data FOLDER [--pages 20]
    python -m benchmarks.pdf length --data FILE.pdf [--pages 500 2000]
    python -m benchmarks.pdf ocr --data FILE.pdf:PAGE ...

Times are CPU seconds, without start-up. Each reading of `length` and `ocr` has a process of its own.
"""

import argparse
import io
import random
import re
import resource
import statistics
import sys
import tempfile
import time
import unicodedata
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pypdfium2

from rushlight_rag.read.dispatch import read_document
from rushlight_rag.read.formats.pdf import reader  # noqa: F401  (Importing it is no part of a reading.)

_DOTS_AN_INCH = 200
_QUOTES = str.maketrans("‘’“”−", "''\"\"-")


def read(path: Path, ocr: bool = False) -> tuple[str, float, float]:
    """The text, CPU seconds, and the process's peak memory in MiB."""
    start = time.process_time()
    text = read_document(path, path.name, 2**30, ocr).text
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return text, time.process_time() - start, peak


def new_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, get_context("spawn"))


def excerpt(source: Path, pages: list[int], target: Path) -> Path:
    with pypdfium2.PdfDocument(source) as whole, pypdfium2.PdfDocument.new() as part:
        for start in range(0, len(pages), len(whole)):
            part.import_pages(whole, pages[start : start + len(whole)])
        part.save(target)
    return target


def page_count(path: Path) -> int:
    with pypdfium2.PdfDocument(path) as document:
        return len(document)


def speed(options: argparse.Namespace, folder: Path) -> None:
    rates, pages, seconds = [], 0, 0.0
    for path in sorted(Path(options.data[0]).glob("*.pdf")):
        total = page_count(path)
        count = min(total, options.pages[0] if options.pages else 20)
        first = (total - count) // 2
        _, taken, _ = read(excerpt(path, list(range(first, first + count)), folder / "part.pdf"))
        rates.append(count / taken)
        pages, seconds = pages + count, seconds + taken
        print(f"{path.name}: {rates[-1]:.0f} pages/s")
    print(f"{pages} pages of {len(rates)} files: {pages / seconds:.0f} pages/s", end="; ")
    print(f"by file, median {statistics.median(rates):.0f} and least {min(rates):.0f}")


def length(options: argparse.Namespace, folder: Path) -> None:
    source = Path(options.data[0])
    total = page_count(source)
    for count in options.pages or (500, 2000):
        with new_process() as process:  # A child's peak starts at its parent's, so the parent stays small.
            path = process.submit(
                excerpt, source, [n % total for n in range(count)], folder / "long.pdf"
            ).result()
        with new_process() as process:
            _, seconds, peak = process.submit(read, path).result()
        print(f"{count} pages: {seconds:.1f} s, {count / seconds:.0f} pages/s, peak {peak:.0f} MiB")


def scan(path: Path, seed: int) -> bytes:
    """The first page as a poor scanner gives it: skewed, blurred, grey, noisy and compressed."""
    from PIL import Image, ImageFilter

    chance = random.Random(seed)
    with pypdfium2.PdfDocument(path) as document:
        picture = document[0].render(_DOTS_AN_INCH / 72, grayscale=True).to_pil()
        degrees = chance.choice((-1, 1)) * chance.uniform(1, 3)
        picture = picture.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    blurred = np.asarray(picture.filter(ImageFilter.GaussianBlur(1)))
    noisy = 30 + 0.8 * blurred + np.random.default_rng(seed).normal(0, 6, blurred.shape)
    buffer = io.BytesIO()
    Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(buffer, "JPEG", quality=60)
    return buffer.getvalue()


def words(text: str) -> list[str]:
    """Letters and digits, with their case, and the marks inside figures and contractions."""
    return re.findall(r"\w+(?:['.,-]\w+)*", unicodedata.normalize("NFKC", text).translate(_QUOTES))


def edits(truth: list[str], found: list[str]) -> int:
    """Words replaced, dropped or added. One out of order counts twice."""
    row = list(range(len(found) + 1))
    for n, word in enumerate(truth, start=1):
        above, row = row, [n]
        for m, other in enumerate(found, start=1):
            row.append(min(above[m] + 1, row[-1] + 1, above[m - 1] + (word != other)))
    return row[-1]


def ocr(options: argparse.Namespace, folder: Path) -> None:
    total = wrong = 0
    times, peak = [], 0.0
    with new_process() as process:
        for seed, place in enumerate(options.data):
            name, _, number = place.rpartition(":")
            page = excerpt(Path(name), [int(number) - 1], folder / "page.pdf")
            truth = words(read(page)[0])
            (picture := folder / "scan.jpg").write_bytes(scan(page, seed))
            text, seconds, peak = process.submit(read, picture, True).result()
            errors = edits(truth, words(text))
            total, wrong = total + len(truth), wrong + errors
            times.append(seconds)
            print(f"{Path(place).name}: {1 - errors / len(truth):.1%} of {len(truth)} words, {seconds:.1f} s")
    print(f"{1 - wrong / total:.1%} of {total} words", end="; ")
    print(f"median {statistics.median(times):.1f} s; peak {peak:.0f} MiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    measures = {"speed": speed, "length": length, "ocr": ocr}
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--data", nargs="+", required=True)
    parser.add_argument("--pages", nargs="+", type=int)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measures[options.measure](options, Path(folder))


if __name__ == "__main__":
    main()
