"""Whether the cycle check leaves healthy replies alone, and how soon it ends the others.

    python -m benchmarks.cycles --replies FILE [--model smollm2-135m] [--texts FILE...]

The model answers with a cap, under which the server ends no cycle. A reply is healthy if the model ended it
by itself. FILE keeps the replies, so a second run only checks. A model can also leave a true cycle by itself:
read what was ended, and correct such a label in FILE. Each text is checked as one more reply.
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import openai

from benchmarks.serving import rushlight_server
from rushlight.engine.messages import Asked
from rushlight.engine.runaways.cycles import CycleWatch

HEALTHY_REPLIES = 200
CAP_TOKENS = 450
SUBJECTS = """planets rivers fruits trains birds metals islands cheeses trees bridges dogs volcanoes teas
    ships flowers deserts bicycles whales castles spices clouds dances lakes insects mountains coins breads
    horses clocks lighthouses kites mushrooms violins glaciers tents maps bees hats canals owls"""


def requests() -> Iterator[tuple[str, str]]:
    for index, subject in enumerate(SUBJECTS.split()):
        size = 6 + index % 8
        rows = "\n".join(f"{subject},{row},{row * size % 7},ok" for row in range(size))
        log = "".join(f"09:{10 + 3 * row} WARN no {subject} were found\n" for row in range(size + 6))
        chorus = f"Oh {subject}, oh {subject}, wherever I go,\nOh {subject}, oh {subject}, I miss you so.\n"
        verses = (
            f"In {season} I walked by the side of the sea,\n" for season in ("spring", "June", "winter")
        )
        song = "\n".join(verse + chorus for verse in verses)
        yield "table", f"Make a Markdown table of a few {subject}, with columns for name, size and colour."
        yield "table", f"Turn this CSV into a Markdown table:\nkind,id,score,state\n{rows}"
        yield "list", f"Give a short numbered list of facts about {subject}."
        yield "code", f"Write a Python class that keeps a record of {subject}. Give only the code."
        yield "copy", f"Repeat this text exactly:\n\n{log}Done."
        yield "copy", f"Repeat this song exactly:\n\n{song}\nThe end."
        yield "refrain", f"Write a short song about {subject}, with the same chorus after each verse."
        yield "prose", f"Explain in one paragraph why people like {subject}."


def collect(path: Path, model: str) -> list[dict]:
    replies = [json.loads(line) for line in path.read_text("utf-8").splitlines()] if path.exists() else []
    if sum(reply["healthy"] for reply in replies) >= HEALTHY_REPLIES:
        return replies
    with rushlight_server(model) as server, path.open("a", encoding="utf-8") as file:
        client = openai.OpenAI(base_url=server.url, api_key="unused")
        for kind, request in islice(requests(), len(replies), None):
            messages = [{"role": "user", "content": request}]
            answer = client.chat.completions.create(
                model=model, messages=messages, max_tokens=CAP_TOKENS, seed=0
            )
            text, healthy = answer.choices[0].message.content, answer.choices[0].finish_reason == "stop"
            replies.append({"kind": kind, "request": request, "text": text, "healthy": healthy})
            print(json.dumps(replies[-1]), file=file, flush=True)
            if sum(reply["healthy"] for reply in replies) >= HEALTHY_REPLIES:
                break
    return replies


def cut_at(text: str, request: str) -> int | None:
    watch = CycleWatch(Asked(request, request))
    return next((at + 4 for at in range(0, len(text), 4) if watch.feed(text[at : at + 4])), None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--replies", type=Path, required=True)
    parser.add_argument("--model", default="smollm2-135m")
    parser.add_argument("--texts", type=Path, nargs="*", default=[])
    options = parser.parse_args()
    replies = collect(options.replies, options.model)
    for path in options.texts:
        replies.append({"kind": "text", "request": "", "text": path.read_text("utf-8"), "healthy": True})
    seen, ended = Counter(), Counter()
    for reply in replies:
        group = reply["kind"] if reply["healthy"] else "unhealthy"
        seen[group] += 1
        if at := cut_at(reply["text"], reply["request"]):
            ended[group] += 1
            print(f"{group}: ended at {at} of {len(reply['text'])}: {reply['text'][at - 100 : at]!r}")
    for group, count in seen.items():
        print(f"{group}: {ended[group]} of {count} ended")
    if ended.total() > ended["unhealthy"]:
        sys.exit("A healthy reply was ended.")


if __name__ == "__main__":
    main()
