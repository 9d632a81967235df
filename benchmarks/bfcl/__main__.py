"""Tool calls on BFCL cases, through the SDK: how many are valid, right, and rightly not made."""

import argparse
import json
import time
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path

import openai
from jsonschema import Draft202012Validator

from benchmarks.bfcl.cases import Call, Case, read_cases
from benchmarks.serving import rushlight_server

# A case's modes run back to back, so that the second finds its prompt in the cache.
MODES = {
    "simple_python": ["required", "auto"],
    "multiple": ["required"],
    "parallel": ["required"],
    "irrelevance": ["auto"],
}
MAX_TOKENS = 320
PROSE_DELTAS = 24  # A reply that has got this far with no call has declined.


@dataclass(frozen=True)
class Outcome:
    calls: list[Call]
    text: str
    cut_off: bool
    milliseconds: int


def ask(client: openai.OpenAI, model: str, case: Case, mode: str) -> Outcome:
    calls, prose, finish_reason = [], [], None
    started = time.perf_counter()
    options = {"tools": case.tools, "tool_choice": mode, "max_tokens": MAX_TOKENS, "temperature": 0}
    with client.chat.completions.create(
        model=model, messages=case.messages, stream=True, **options
    ) as stream:
        for choice in (choice for chunk in stream for choice in chunk.choices):
            functions = (call.function for call in choice.delta.tool_calls or ())
            calls += ((function.name, json.loads(function.arguments)) for function in functions)
            prose += filter(None, [choice.delta.content])
            finish_reason = choice.finish_reason
            if len(prose) >= PROSE_DELTAS:
                break
    return Outcome(
        calls, "".join(prose), finish_reason == "length", round(1000 * (time.perf_counter() - started))
    )


def judge(case: Case, outcome: Outcome) -> Counter[str]:
    schemas = {function["name"]: function["parameters"] for function in case.functions}
    valid = (name in schemas and Draft202012Validator(schemas[name]).is_valid(a) for name, a in outcome.calls)
    return Counter(
        cases=1,
        right=not outcome.cut_off and case.is_right(outcome.calls),
        called=bool(outcome.calls),
        cut_off=outcome.cut_off,
        calls=len(outcome.calls),
        valid_calls=sum(valid),
        milliseconds=outcome.milliseconds,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds bfcl/CATEGORY.jsonl")
    parser.add_argument("--model", default="smollm2-360m")
    parser.add_argument("--only", choices=MODES, nargs="+", default=list(MODES))
    parser.add_argument("--mode", choices=["required", "auto"], help="in place of each category's own")
    parser.add_argument("--sample", type=int, help="cases from each category; all by default")
    parser.add_argument("--verbose", action="store_true", help="print every reply")
    arguments = parser.parse_args()
    with rushlight_server(arguments.model) as server:
        client = openai.OpenAI(base_url=server.url, api_key="unused", max_retries=0)
        for category in arguments.only:
            modes = [arguments.mode] if arguments.mode else MODES[category]
            totals: dict[str, Counter[str]] = {mode: Counter() for mode in modes}
            for case in read_cases(arguments.data, category, arguments.sample):
                for mode, total in totals.items():
                    outcome = ask(client, arguments.model, case, mode)
                    total.update(verdict := judge(case, outcome))
                    if arguments.verbose:
                        print(case.id, mode, bool(verdict["right"]), asdict(outcome), flush=True)
            for mode, total in totals.items():
                share = total["right"] / total["cases"]
                print(f"{category}, {mode}: {share:.1%} right", json.dumps(total), flush=True)


if __name__ == "__main__":
    main()
