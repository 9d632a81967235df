"""Draws cost against depth, from the files that `--work depth --out FILE` wrote. Needs matplotlib.

python -m benchmarks.plot docs/images/depth.png SmolLM2-360M=360m.json SmolLM2-1.7B=1.7b.json
"""

import argparse
import json
import re
import statistics
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.compare import Results

PANELS = {"prefill up to": "Reading the prompt (s)", "decode at": "Decoding (tokens/s)"}
COLOURS = {"Rushlight": "#b45309", "Ollama": "#2563eb", "llama-cpp-python": "#6b7280"}


def draw(axes: Axes, results: Results, prefix: str) -> None:
    by_depth = {int(figure.split()[-2]): row for figure, row in results.items() if figure.startswith(prefix)}
    for name in next(iter(by_depth.values())):
        server = name.split()[0]
        precision = re.search(r"Q\d\w+|int4|$", name)[0] or "int8"
        values = [statistics.median(row[name]) for row in by_depth.values()]
        line = "--" if "4" in precision else "-"
        axes.plot(
            list(by_depth), values, line, marker=".", color=COLOURS[server], label=f"{server} {precision}"
        )
    axes.set_ylim(bottom=0)
    axes.grid(alpha=0.3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("image", type=Path)
    parser.add_argument("runs", nargs="+", metavar="TITLE=FILE")
    options = parser.parse_args()
    figure = Figure((10, 3.2 * len(options.runs)), layout="constrained")
    grid = figure.subplots(len(options.runs), len(PANELS), sharex=True, squeeze=False)
    for row, run in zip(grid, options.runs, strict=True):
        title, file = run.split("=", 1)
        for axes, (prefix, label) in zip(row, PANELS.items(), strict=True):
            draw(axes, json.loads(Path(file).read_bytes()), prefix)
            axes.set_title(f"{title}: {label}")
    figure.supxlabel("Tokens of context")
    grid[0, 0].legend(fontsize="small")
    figure.savefig(options.image, dpi=100)


if __name__ == "__main__":
    main()
