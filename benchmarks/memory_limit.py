"""Serves a model under real cgroup limits: it must refuse, or answer at the context it chose, and live.

    python benchmarks/memory_limit.py smollm2-135m --under CGROUP_FOLDER --limits 400 700 870

Each run gets a new group under one that you may write to, v1 or v2, and removes it afterwards.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
from memory import MIB, fill_the_context, use_the_extras


@contextmanager
def limited_group(parent: Path, limit_bytes: int) -> Iterator[Path]:
    group = parent / f"rushlight-{os.getpid()}"
    group.mkdir()
    try:
        _either(group, "memory.max", "memory.limit_in_bytes").write_text(str(limit_bytes))
        yield group
    finally:
        group.rmdir()


def _either(group: Path, v2_name: str, v1_name: str) -> Path:
    return group / v2_name if (group / v2_name).exists() else group / v1_name


def try_to_answer(http: httpx.Client, model: str) -> str:
    loaded = http.post("/models/load", json={"model": model}).json()
    if "error" in loaded:
        return f"refused with `{loaded['error']['code']}`"
    use_the_extras(http, model)
    fill_the_context(http, model, loaded["context_tokens"])
    verdict = http.get("/diagnostics").json()["budget"]["verdict"]
    return f"`{verdict}`, and filled {loaded['context_tokens']} tokens"


def run(group: Path, model: str, home: Path | None) -> tuple[str, int]:
    """What happened, and how many processes the kernel killed."""
    join_and_run = ["sh", "-c", 'echo $$ > "$0" && exec "$@"', group / "cgroup.procs"]
    command = [*join_and_run, sys.executable, "-m", "rushlight", "serve", "--port", "0", "--exit-with-parent"]
    environment = os.environ | {"RUSHLIGHT_LOG_LEVEL": "warning"} | ({"RUSHLIGHT_HOME": home} if home else {})
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            with httpx.Client(base_url=url, timeout=None, trust_env=False) as http:
                outcome = try_to_answer(http, model)
        finally:
            process.terminate()
    peak_bytes = int(_either(group, "memory.peak", "memory.max_usage_in_bytes").read_text())
    events = _either(group, "memory.events", "memory.oom_control").read_text().splitlines()
    return f"{outcome} | {peak_bytes / MIB:.0f}", int(dict(map(str.split, events))["oom_kill"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("--under", type=Path, required=True)
    parser.add_argument("--limits", type=int, nargs="+", required=True, help="In MiB.")
    parser.add_argument("--home", type=Path, help="The data folder. Default: the usual one.")
    options = parser.parse_args()
    print("| Limit | Outcome | The group's peak | Killed |\n|---|---|---|---|")
    killed = 0
    for limit in options.limits:
        with limited_group(options.under, limit * MIB) as group:
            outcome, kills = run(group, options.model, options.home)
        print(f"| {limit} | {outcome} | {kills} |", flush=True)
        killed += kills
    sys.exit(bool(killed))


if __name__ == "__main__":
    main()
