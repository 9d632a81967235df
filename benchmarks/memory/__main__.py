"""The memory budget's prediction beside the measured peak, and what unloading gives back. Linux only.

    python -m benchmarks.memory smollm2-135m smollm2-360m smollm2-1.7b

The models and the embedder must be provisioned. A process's peak is the kernel's high-water mark of its
resident set, so loading is included and no spike falls between samples. Peaks are added up although they
need not coincide, and pages that the processes share count twice: the sum errs on the high side.
"""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil

from benchmarks.memory.probes import MIB, fill_the_context, peak_bytes, resident_bytes, use_the_extras
from benchmarks.serving import rushlight_server


@dataclass(frozen=True)
class Row:
    model: str
    budget: dict
    loaded_peak: int
    chat_peak: int
    full_peak: int
    returned_share: float

    @property
    def predicted(self) -> int:
        """The sum of the terms less the reserve. `required_bytes` could rest on a peak seen earlier."""
        terms = ("weights", "kv", "recurrent_state", "workspace")
        return sum(self.budget[f"{term}_bytes"] for term in terms)

    @property
    def holds(self) -> bool:
        return self.full_peak <= self.predicted <= 1.25 * self.chat_peak and self.returned_share >= 0.9

    def __str__(self) -> str:
        sizes = (self.budget["weights_bytes"], self.budget["kv_bytes"], self.predicted, self.loaded_peak)
        cells = [f"`{self.model}`", self.budget["context_tokens"], *(f"{size / MIB:.0f}" for size in sizes)]
        for peak in (self.chat_peak, self.full_peak):
            cells.append(f"{peak / MIB:.0f} ({self.predicted / peak - 1:+.1%})")
        return f"| {' | '.join(map(str, cells))} | {self.returned_share:.1%} |"


def measure(model: str, home: Path | None, arguments: list[str]) -> Row:
    with (
        rushlight_server(model, *arguments, home=home) as server,
        httpx.Client(base_url=server.url, timeout=None, trust_env=False) as http,
    ):
        report = http.get("/diagnostics").json()
        if not report["model"]["loaded"]:
            sys.exit(f"Run `rushlight pull {model}` first.")
        loaded_peak = peak_bytes(server)
        fill_the_context(http, model, report["budget"]["context_tokens"])
        chat_peak = peak_bytes(server)
        use_the_extras(http, model)
        full_peak = peak_bytes(server)

        worker_bytes = psutil.Process(report["model"]["worker_pid"]).memory_info().rss
        before = resident_bytes(server)
        http.post("/models/unload", json={"model": model}).raise_for_status()
        returned_share = (before - resident_bytes(server)) / worker_bytes
    return Row(model, report["budget"], loaded_peak, chat_peak, full_peak, returned_share)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--home", type=Path, help="The data folder. Default: the usual one.")
    parser.add_argument("--context", help="Default: the budget's choice.")
    options = parser.parse_args()
    print(
        "| Model | Context | Weights | KV | Prediction less reserve | Peak once loaded "
        "| Peak at full context | With a grammar and the embedder | Returned by unloading |"
    )
    print("|---" * 9 + "|")
    rows = []
    for model in options.models:
        rows.append(measure(model, options.home, ["--context", options.context] if options.context else []))
        print(rows[-1], flush=True)
    if missed := [row.model for row in rows if not row.holds]:
        sys.exit(f"Below a peak, over 25% above one, or under 90% returned: {', '.join(missed)}")


if __name__ == "__main__":
    main()
