"""The share of questions that a model answers rightly from a store, on sets of documents and questions.

Each set is a JSON file of `documents` (name, text) and `questions` (history, question, answers). It is
indexed once, as the store qa-NAME. An answer is right if it holds an accepted one as whole words.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
import unicodedata
from pathlib import Path
from typing import Any

import openai

from benchmarks.serving import rushlight_server

SETS = ("squad2", "hotpotqa", "coqa", "tatqa", "nq")
MAX_TOKENS = 64


def words(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).casefold()
    return " ".join(["", *re.findall(r"[^\W_]+", folded), ""])


def index(store: str, documents: list[dict[str, str]]) -> None:
    folder = Path(tempfile.gettempdir(), "rushlight-qa", store)  # The same each time, so it is indexed once.
    folder.mkdir(parents=True, exist_ok=True)
    for document in documents:
        if not (path := folder / Path(document["name"]).name).exists():
            path.write_text(document["text"], encoding="utf-8")
    command = [sys.executable, "-m", "rushlight", "ingest", str(folder), "--store", store, "--yes"]
    subprocess.run(command, check=True, stdout=sys.stderr)


def ask(client: openai.OpenAI, model: str, question: dict[str, Any]) -> str:
    messages = [*question["history"], {"role": "user", "content": question["question"]}]
    reply = client.chat.completions.create(
        model=model, messages=messages, temperature=0, max_tokens=MAX_TOKENS
    )
    return reply.choices[0].message.content or ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds qa/NAME.json")
    parser.add_argument("--model", default="granite-4.0-350m")
    parser.add_argument("--only", choices=SETS, nargs="+", default=SETS)
    parser.add_argument("--sample", type=int, help="answerable questions from each set; all by default")
    parser.add_argument("--verbose", action="store_true", help="print every answer")
    arguments = parser.parse_args()
    sets = {
        name: json.loads((arguments.data / "qa" / f"{name}.json").read_bytes()) for name in arguments.only
    }
    for name, content in sets.items():
        index(f"qa-{name}", content["documents"])
    verdicts: list[bool] = []
    with rushlight_server(arguments.model) as server:
        for name, content in sets.items():
            client = openai.OpenAI(base_url=f"{server.url}/rag/qa-{name}", api_key="unused", max_retries=0)
            questions = [question for question in content["questions"] if question["answers"]]
            random.Random(0).shuffle(questions)
            before = len(verdicts)
            for question in questions[: arguments.sample]:
                answer = ask(client, arguments.model, question)
                verdicts.append(any(words(accepted) in words(answer) for accepted in question["answers"]))
                if arguments.verbose:
                    print(question["id"], verdicts[-1], question["answers"], repr(answer), flush=True)
            print(f"{name}: {sum(verdicts[before:])} of {len(verdicts) - before} right", flush=True)
    print(f"all: {sum(verdicts)} of {len(verdicts)} right")


if __name__ == "__main__":
    main()
