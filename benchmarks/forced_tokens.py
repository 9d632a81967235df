"""Decoding speed of tool calls, with forced tokens appended in one pass and stepped one at a time."""

import argparse
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from benchmarks.bfcl.cases import Case, read_cases
from benchmarks.serving import Server, rushlight_server

# Whether forced tokens go in one pass, and whether drafts are looked up in the prompt.
SETUPS = {"stepped": (False, False), "forced": (True, False), "forced and drafts": (True, True)}


@dataclass
class Tally:
    seconds: float = 0
    tokens: int = 0
    calls: list[object] = field(default_factory=list)


def time_call(client: httpx.Client, server: Server, model: str, case: Case, tally: Tally) -> None:
    """Times the whole request, once a first one has put its prompt in the cache."""
    url = f"{server.url}/chat/completions"
    body = {"model": model, "messages": case.messages, "tools": case.tools, "tool_choice": "required"}
    client.post(url, json=body | {"max_tokens": 1}).raise_for_status()
    started = time.perf_counter()
    reply = client.post(url, json=body | {"max_tokens": 320, "temperature": 0}).raise_for_status().json()
    tally.seconds += time.perf_counter() - started
    tally.tokens += reply["usage"]["completion_tokens"]
    tally.calls.append([call["function"] for call in reply["choices"][0]["message"].get("tool_calls", ())])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds bfcl/simple_python.jsonl")
    parser.add_argument("--model", default="smollm2-360m")
    parser.add_argument("--sample", type=int, default=30)
    arguments = parser.parse_args()
    warm_up, *cases = read_cases(arguments.data, "simple_python", arguments.sample + 1)
    tallies = {name: Tally() for name in SETUPS}
    with ExitStack() as stack, httpx.Client(timeout=600, trust_env=False) as client:
        servers = {}
        for name, (forced, drafts) in SETUPS.items():
            settings = {"RUSHLIGHT_ENGINE__BATCH_FORCED_TOKENS": forced, "RUSHLIGHT_ENGINE__DRAFTS": drafts}
            variables = {variable: str(value) for variable, value in settings.items()}
            servers[name] = stack.enter_context(rushlight_server(arguments.model, **variables))
            time_call(client, servers[name], arguments.model, warm_up, Tally())
        for case in cases:
            for name, server in servers.items():
                time_call(client, server, arguments.model, case, tallies[name])
    stepped = tallies["stepped"]
    for name, tally in tallies.items():
        speed = tally.tokens / tally.seconds
        same = sum(ours == theirs for ours, theirs in zip(tally.calls, stepped.calls, strict=True))
        print(
            f"{name}: {speed:.1f} tokens/s, {speed * stepped.seconds / stepped.tokens:.2f} times stepped; "
            f"{1000 * tally.seconds / len(cases):.0f} ms a reply; the same calls in {same} of {len(cases)}"
        )


if __name__ == "__main__":
    main()
