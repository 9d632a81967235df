"""Grounded answers on XQuAD: accuracy, citations, absent articles, and the wait against pasted paragraphs."""

import argparse
import json
import re
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import mean, median
from typing import Any

from benchmarks import retrieval_setup as setup
from rushlight_rag import Grounder, Passage, Source
from tests.support.server import Running

_MAX_ANSWER_TOKENS = 64


@dataclass(frozen=True)
class Reply:
    text: str
    first_token_seconds: float
    prompt_tokens: int
    citations: list[dict[str, Any]]
    sources: list[dict[str, Any]]

    def holds(self, phrase: str) -> bool:
        return f" {normal(phrase)} " in f" {normal(self.text)} "


def normal(text: str) -> str:
    """SQuAD's comparison: lower case, with no punctuation or articles."""
    return " ".join(word for word in re.findall(r"\w+", text.lower()) if word not in ("a", "an", "the"))


def ask(running: Running, base: str, model: str, content: str, max_tokens: int = _MAX_ANSWER_TOKENS) -> Reply:
    body = {
        "model": model,
        "messages": [{"role": "user", "content": content}],
        "temperature": 0,
        "max_tokens": max_tokens,
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    text, first_token_seconds, chunks = "", None, []
    started = time.perf_counter()
    with running.http.stream("POST", f"{base}/chat/completions", json=body) as response:
        response.raise_for_status()
        for line in response.iter_lines():
            if line.startswith("data: {"):
                chunks.append(chunk := json.loads(line.removeprefix("data: ")))
                text += "".join(choice["delta"].get("content") or "" for choice in chunk["choices"])
                if text and first_token_seconds is None:
                    first_token_seconds = time.perf_counter() - started
    *_, final, usage = chunks
    return Reply(
        text,
        first_token_seconds or time.perf_counter() - started,
        usage["usage"]["prompt_tokens"],
        [each["url_citation"] for each in final["choices"][0]["delta"].get("annotations") or ()],
        final["rushlight"].get("sources", []),
    )


def pasted_prompt(question: str, paragraphs: Sequence[tuple[str, str]]) -> str:
    """The middleware's own instructions and layout, around whole paragraphs."""
    sources = [Source(n, Passage(text, name), text, ()) for n, (name, text) in enumerate(paragraphs, start=1)]
    defaults = Grounder(lambda query, limit: [])
    return defaults.layout(defaults.instructions, sources, question)


def report(label: str, questions: Sequence[setup.Question], replies: Sequence[Reply]) -> float:
    right = [
        any(map(reply.holds, question.answers)) for question, reply in zip(questions, replies, strict=True)
    ]
    seconds = median(reply.first_token_seconds for reply in replies)
    print(
        f"{label}: {sum(right)} of {len(right)} ({mean(right):.1%}) hold the gold answer; medians of "
        f"{median(reply.prompt_tokens for reply in replies):.0f} prompt tokens, "
        f"{seconds:.2f} s to the first token"
    )
    return seconds


class Replies:
    """Asks each question once. With a journal, a run that was stopped goes on where it ended."""

    def __init__(self, running: Running, model: str, journal: Path | None) -> None:
        self._running, self._model, self._journal = running, model, journal
        lines = journal.read_bytes().splitlines() if journal and journal.exists() else []
        self._known = {tuple(key): Reply(**fields) for key, fields in map(json.loads, lines)}

    def to(self, base: str, content: str) -> Reply:
        if (key := (self._model, base, content)) not in self._known:
            self._known[key] = ask(self._running, base, self._model, content)
            if self._journal:
                with self._journal.open("a") as journal:
                    print(json.dumps([key, asdict(self._known[key])]), file=journal)
        return self._known[key]


def pasting(running: Running, asked: Replies, arguments: argparse.Namespace) -> None:
    files, questions = setup.xquad(arguments.data, "en")
    store = setup.store_of(running, "xquad-en", files)
    questions = setup.sample(questions, arguments.sample, arguments.seed)
    selected, pasted = [], []
    for question in questions:  # Interleaved, so that both meet the same load.
        names = list(dict.fromkeys(h["filename"] for h in setup.search(running, store, question.text, 20)))
        prompt = pasted_prompt(question.text, [(name, files[name].decode()) for name in names[:5]])
        selected.append(asked.to("/v1/rag/xquad-en", question.text))
        # An empty turn between the two, or the second would find the first's sentences in the cache.
        ask(running, "/v1", arguments.model, pasted_prompt("", []), max_tokens=1)
        pasted.append(asked.to("/v1", prompt))
    seconds = report("Selected sentences", questions, selected)
    print(f"The first token is {report('Five paragraphs', questions, pasted) / seconds:.1f} times sooner")


def grounded(running: Running, asked: Replies, arguments: argparse.Namespace) -> None:
    files, questions = setup.xquad(arguments.data, "en")
    setup.store_of(running, "xquad-en", files)
    questions = setup.sample(questions, arguments.sample, arguments.seed)
    replies = [asked.to("/v1/rag/xquad-en", question.text) for question in questions]
    report("Grounded", questions, replies)
    gold = [
        any(citation["title"] == question.file for citation in reply.citations)
        for question, reply in zip(questions, replies, strict=True)
    ]
    print(f"{sum(gold)} of {len(gold)} ({mean(gold):.1%}) cite the gold paragraph")
    sound = [
        0 <= citation["start_index"] < citation["end_index"] <= len(reply.text)
        and citation["quote"] in reply.sources[citation["source"] - 1]["text"]
        and normal(citation["quote"]) in normal(files[citation["title"]].decode())
        for reply in replies
        for citation in reply.citations
    ]
    print(
        f"{sum(sound)} of {len(sound)} citations have their span in the answer and their quote in the source"
    )


def absent(running: Running, asked: Replies, arguments: argparse.Namespace) -> None:
    """Every other article is left out of the store, and only those are asked about."""
    files, questions = setup.xquad(arguments.data, "en")
    kept = {question.file: files[question.file] for question in questions if question.article % 2 == 0}
    setup.store_of(running, "xquad-half", kept)
    questions = setup.sample([q for q in questions if q.file not in kept], arguments.sample, arguments.seed)
    replies = [asked.to("/v1/rag/xquad-half", question.text) for question in questions]
    uncited = [not reply.citations for reply in replies]
    print(
        f"Absent articles: {sum(uncited)} of {len(uncited)} ({mean(uncited):.1%}) get no citation; "
        f"{sum(not reply.sources for reply in replies)} get the no-match answer"
    )


def main() -> None:
    parts = {part.__name__: part for part in (grounded, absent, pasting)}
    parser = setup.options(__doc__)
    parser.add_argument("--model", default="smollm2-360m")
    parser.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    parser.add_argument("--journal", type=Path, help="keep the replies in this file, and reuse them")
    arguments = parser.parse_args()
    with setup.server(arguments) as (running, _):
        setup.post(running, "/v1/models/load", model=arguments.model)
        replies = Replies(running, arguments.model, arguments.journal)
        for name in arguments.only:
            parts[name](running, replies, arguments)


if __name__ == "__main__":
    main()
