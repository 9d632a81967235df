"""What chat apps do to a server: a burst of chats, and conversations that alternate with title requests.

    python -m benchmarks.traffic [--model smollm2-135m] [--only burst] [-- SERVE OPTIONS]

The client is OpenAI's own, with its default retries.
"""

import argparse
import asyncio
import json
import random
import sys
import time

import openai

from benchmarks.serving import rushlight_server

THINGS = ("lamp", "kettle", "ladder", "clock", "printer", "rug", "piano", "atlas")
PLACES = ("attic", "cellar", "kitchen", "hall", "garage", "study", "shed", "porch")
QUESTIONS = 3  # in each conversation


async def burst(client: openai.AsyncOpenAI, model: str, chats: int) -> bool:
    started = time.monotonic()
    asks = (
        client.chat.completions.with_raw_response.create(
            model=model, messages=[{"role": "user", "content": f"What is {number} plus 2?"}], max_tokens=24
        )
        for number in range(chats)
    )
    replies = await asyncio.gather(*asks, return_exceptions=True)
    answered = [reply for reply in replies if not isinstance(reply, Exception)]
    retries, seconds = sum(reply.retries_taken for reply in answered), round(time.monotonic() - started, 1)
    print(json.dumps({"chats": chats, "answered": len(answered), "retries": retries, "seconds": seconds}))
    return len(answered) == chats


async def alternate(client: openai.AsyncOpenAI, model: str) -> bool:
    async def ask(messages: list[dict[str, str]]) -> openai.types.chat.ChatCompletion:
        return await client.chat.completions.create(model=model, messages=messages, max_tokens=16)

    conversations = [[{"role": "system", "content": inventory(seed)}] for seed in range(4)]
    lengths, shares = [], []
    for turn in range(QUESTIONS):
        for messages in conversations:
            question = f"Where is {THINGS[turn]} {len(lengths)}?"
            messages.append({"role": "user", "content": question})
            reply = await ask(messages)
            answer = reply.choices[0].message.content
            messages.append({"role": "assistant", "content": answer})
            lengths.append(reply.usage.prompt_tokens)
            if turn:
                shares.append(reply.usage.prompt_tokens_details.cached_tokens / lengths[-1])
            await ask(
                [{"role": "user", "content": f"Give a short title to this chat:\n{question}\n{answer}"}]
            )
    cached = [round(min(shares), 3), round(max(shares), 3)]
    print(
        json.dumps(
            {"prompt_tokens": [min(lengths), max(lengths)], "follow_ups": len(shares), "cached": cached}
        )
    )
    return min(shares) > 0.9


def inventory(seed: int) -> str:
    rng = random.Random(seed)
    return " ".join(f"The {rng.choice(THINGS)} {n} is in the {rng.choice(PLACES)}." for n in range(98))


async def run(url: str, options: argparse.Namespace) -> bool:
    async with openai.AsyncOpenAI(base_url=url, api_key="unused") as client:
        answered = options.only == "conversations" or await burst(client, options.model, options.chats)
        cached = options.only == "burst" or await alternate(client, options.model)
    return answered and cached


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default="smollm2-135m")
    parser.add_argument("--chats", type=int, default=50)
    parser.add_argument("--only", choices=["burst", "conversations"])
    parser.add_argument("serve_options", nargs="*")
    options = parser.parse_args()
    with rushlight_server(options.model, *options.serve_options) as server:
        if not asyncio.run(run(server.url, options)):
            sys.exit("A chat went unanswered, or a follow-up had 90% or less cached.")


if __name__ == "__main__":
    main()
