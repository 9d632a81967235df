"""The time to a grounded answer's first token, on servers that hold the stores of `benchmarks.qa`.

The servers take each question in turn, so that other work on the machine slows them alike. Their CPU time
is given too, which that other work hardly changes.
"""

import argparse
import statistics
import time
from contextlib import suppress
from pathlib import Path

import openai
import psutil

from benchmarks.qa.sets import SETS, Case, read_cases


def cpu_seconds(pid: int) -> float:
    parent, total = psutil.Process(pid), 0.0
    for process in [parent, *parent.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:2])
    return total


def measure(url: str, pid: int, model: str, case: Case) -> tuple[float, float, int]:
    client = openai.OpenAI(base_url=f"{url}/rag/{case.store}", api_key="unused", max_retries=0)
    messages = [*case.history, {"role": "user", "content": case.question}]
    cpu, started = cpu_seconds(pid), time.monotonic()
    reply = client.chat.completions.create(model=model, messages=messages, temperature=0, max_tokens=1)
    return time.monotonic() - started, cpu_seconds(pid) - cpu, reply.usage.prompt_tokens


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds qa/NAME.json")
    parser.add_argument("--server", nargs=2, action="append", required=True, metavar=("URL", "PID"))
    parser.add_argument("--model", default="smollm2-360m")
    parser.add_argument("--only", choices=SETS, nargs="+", default=SETS)
    parser.add_argument("--sample", type=int, default=8, help="answerable questions from each set")
    arguments = parser.parse_args()
    servers = [(url, int(pid)) for url, pid in arguments.server]
    rows = []
    for name in arguments.only:
        cases = [case for case in read_cases(arguments.data, name, "reported") if case.answers]
        for url, pid in servers:  # Opens the store, and loads the models.
            measure(url, pid, arguments.model, cases[-1])
        rows += [
            [measure(*server, arguments.model, case) for server in servers]
            for case in cases[: arguments.sample]
        ]
    answered = [row for row in rows if all(tokens for _, _, tokens in row)]
    for (url, _), column in zip(servers, zip(*answered, strict=True), strict=True):
        wall, cpu, tokens = map(statistics.median, zip(*column, strict=True))
        print(
            f"{url}: {wall:.2f} s, {cpu:.2f} s of CPU, {tokens:.0f} prompt tokens; medians of {len(column)}"
        )


if __name__ == "__main__":
    main()
