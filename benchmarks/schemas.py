"""Real JSON schemas as `response_format`: how many compile, how many finish, and whether those are valid."""

import argparse
import json
from collections import Counter
from pathlib import Path
from typing import Any

import openai
from jsonschema import Draft202012Validator, validators

from benchmarks.serving import rushlight_server

ASK = [{"role": "user", "content": "Write one short example."}]


def try_schema(client: openai.OpenAI, schema: Any, arguments: argparse.Namespace) -> tuple[str, str]:
    """The verdict, and what there is to say about it."""
    try:
        reply = client.chat.completions.create(
            model=arguments.model,
            messages=ASK,
            response_format={"type": "json_schema", "json_schema": {"name": "example", "schema": schema}},
            max_tokens=arguments.max_tokens,
            seed=0,
        )
    except openai.BadRequestError as error:
        if error.code != "invalid_schema":
            raise
        return "refused", error.body["message"]
    choice, reason = reply.choices[0], reply.rushlight["stop_reason"]
    ending = f"{reason} after {reply.usage.completion_tokens} tokens: {choice.message.content[-120:]!r}"
    if choice.finish_reason == "length":
        return "cut off", ending
    kind = validators.validator_for(schema, Draft202012Validator)
    errors = kind(schema, format_checker=kind.FORMAT_CHECKER).iter_errors(json.loads(choice.message.content))
    valid = ("valid once closed", ending) if reason == "repetition_closed" else ("valid", "")
    return next((("invalid", error.message) for error in errors), valid)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds jsonschemas/schemas.jsonl")
    parser.add_argument("--model", default="smollm2-135m")
    parser.add_argument("--max-tokens", type=int, help="default: no cap")
    arguments = parser.parse_args()
    verdicts: Counter[str] = Counter()
    with rushlight_server(arguments.model) as server:
        client = openai.OpenAI(base_url=server.url, api_key="unused", max_retries=0, timeout=None)
        for row in map(
            json.loads, (arguments.data / "jsonschemas" / "schemas.jsonl").read_bytes().splitlines()
        ):
            verdict, remark = try_schema(client, row["schema"], arguments)
            verdicts[verdict] += 1
            if remark:
                print(f"{row['id']}: {verdict}: {remark}", flush=True)
    print(f"{verdicts.total() - verdicts['refused']} of {verdicts.total()} compile:", json.dumps(verdicts))


if __name__ == "__main__":
    main()
