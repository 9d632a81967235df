"""Whether each format's time and memory grow in step with a table's rows. Each reading is a new process."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support import tables

_MEASURE = """
import json, sys, time, resource
from pathlib import Path
from rushlight_rag.read.dispatch import read_document

def read(name):
    document = read_document(Path(name), name, 512 * 2**20)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return sum(len(getattr(block, "rows", ())) for block in document.blocks), time.process_time(), peak

_, seconds, memory = read(sys.argv[1])  # Pays for the imports.
rows, later, peak = read(sys.argv[2])
print(json.dumps([rows, later - seconds, peak]))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--formats", nargs="+", choices=tables.WRITERS, default=list(tables.WRITERS))
    parser.add_argument("--rows", nargs="+", type=int, default=[10_000, 100_000])
    parser.add_argument("--write", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.write:
        path, count = Path(arguments.write[0]), int(arguments.write[1])
        rows = [[f"Part {n}", f"Bay {n % 97}", n, n / 4] for n in range(count)]
        path.write_bytes(tables.WRITERS[path.suffix[1:]]([["Name", "Place", "Count", "Price"], *rows]))
        return
    with tempfile.TemporaryDirectory() as folder:
        for kind in arguments.formats:
            paths = {count: f"{folder}/{count}.{kind}" for count in (2, *arguments.rows)}
            for count, path in paths.items():  # Apart, since a child inherits its parent's peak.
                subprocess.run(
                    [sys.executable, "-m", "benchmarks.formats", "--write", path, str(count)], check=True
                )
            for count in arguments.rows:
                output = subprocess.check_output([sys.executable, "-c", _MEASURE, paths[2], paths[count]])
                rows, seconds, peak = json.loads(output)
                if rows != count:
                    raise SystemExit(f"{kind}: {rows:,} of {count:,} rows were read")
                print(f"{kind:5} {count:>8,} rows  {seconds:5.2f} s of CPU  {peak:5.0f} MiB", flush=True)


if __name__ == "__main__":
    main()
