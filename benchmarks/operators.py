"""What one pass of a converted model costs, and which operators the time goes to.

    python -m benchmarks.operators BUNDLE [--passes 1@100 128@1000] [--entry session.key=value]

A pass `N@D` takes N tokens after D cached ones. The cache holds noise, which costs the same as text.
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

CONTEXT = 4096
PASSES = ("1@100", "1@2000", "4@400", "8@400", "16@400", "32@2000", "128@1000")


class Runner:
    def __init__(self, options: argparse.Namespace, trace: Path | None = None) -> None:
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = options.threads
        for entry in options.entry:
            settings.add_session_config_entry(*entry.split("=", 1))
        if trace:
            settings.enable_profiling, settings.profile_file_prefix = True, str(trace)
        self.session = onnxruntime.InferenceSession(options.bundle / "model.onnx", settings)
        self._binding = self.session.io_binding()
        caches = self.session.get_inputs()[2:]
        _, heads, _, size = caches[0].shape
        noise = np.random.default_rng(0).standard_normal((1, heads, CONTEXT, size), np.float32)
        noise = noise.astype(np.float16 if "float16" in caches[0].type else np.float32)
        for past in caches:
            cache = onnxruntime.OrtValue.ortvalue_from_numpy(noise.copy())
            self._binding.bind_ortvalue_input(past.name, cache)
            self._binding.bind_ortvalue_output(past.name.replace("past_key_values", "present"), cache)

    def seconds(self, described: str) -> float:
        tokens, depth = map(int, described.split("@"))
        ids, mask = np.arange(100, 100 + tokens)[None], np.ones((1, depth + tokens), np.int64)
        self._binding.bind_cpu_input("input_ids", ids)
        self._binding.bind_cpu_input("attention_mask", mask)
        self._binding.bind_output("logits")
        started = time.perf_counter()
        self.session.run_with_iobinding(self._binding)
        return time.perf_counter() - started


def median_milliseconds(runner: Runner, described: str, budget_seconds: float) -> float:
    times = []
    while sum(times) < budget_seconds:
        times.append(runner.seconds(described))
    return 1000 * statistics.median(times)


def operator_shares(options: argparse.Namespace) -> list[dict[str, float]]:
    """For each pass, the share of its operators' time that each kind takes."""
    with tempfile.TemporaryDirectory() as folder:
        runner = Runner(options, Path(folder, "trace"))
        for described in (options.passes[0], *options.passes):
            runner.seconds(described)
        events = json.loads(Path(runner.session.end_profiling()).read_bytes())
    passes, spent = [], Counter()
    for event in events:
        if event["name"] == "model_run":
            passes.append({kind: round(micros / spent.total(), 3) for kind, micros in spent.most_common(6)})
            spent = Counter()
        elif event["name"].endswith("_kernel_time") and event["args"]["op_name"] != "If":  # It spans its arm.
            spent["head" if event["name"].startswith("tail_logits") else event["args"]["op_name"]] += event[
                "dur"
            ]
    return passes[1:]  # The first was a warm-up.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("--passes", nargs="+", default=PASSES)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--entry", action="append", default=[], help="a session configuration entry")
    parser.add_argument("--seconds", type=float, default=1.0, help="how long to repeat each pass")
    parser.add_argument("--no-profile", action="store_true")
    options = parser.parse_args()
    shares = [None] * len(options.passes) if options.no_profile else operator_shares(options)
    runner = Runner(options)
    runner.seconds(options.passes[0])
    for described, share in zip(options.passes, shares, strict=True):
        milliseconds = round(median_milliseconds(runner, described, options.seconds), 1)
        print(json.dumps({"pass": described, "milliseconds": milliseconds, "shares": share}), flush=True)


if __name__ == "__main__":
    main()
