"""Sets of documents and questions, their split, and the record of an answer.

Each set is a JSON file of `documents` (name, text) and `questions` (id, history, question, the accepted
`answers`, of which an unanswerable one has none, and the gold `sources`).
"""

import hashlib
import json
import re
import subprocess
import sys
import tempfile
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from rushlight_rag import Source

SETS = ("squad2", "hotpotqa", "coqa", "tatqa", "nq")
_MOST_FOR_DEVELOPMENT = 1 / 3
_LEAST_REPORTED = 100


@dataclass(frozen=True)
class Case:
    set: str
    id: str
    history: list[dict[str, str]]
    question: str
    answers: list[str]
    sources: list[str]

    @property
    def store(self) -> str:
        return f"qa-{self.set}"

    def is_answered_in(self, text: str) -> bool:
        """Whether the text holds an accepted answer as whole words."""
        return any(words(accepted) in words(text) for accepted in self.answers)


@dataclass(frozen=True)
class Record:
    case: Case
    answer: str
    query: str | None
    sources: tuple[Source, ...]
    declined: bool
    cited: bool
    prompt_tokens: int
    first_token_ms: float | None

    @property
    def right(self) -> bool:
        return self.case.is_answered_in(self.answer)

    @property
    def held(self) -> bool:
        return any(self.case.is_answered_in(source.text) for source in self.sources)


RECORD = TypeAdapter(Record)


def read_records(path: Path) -> list[Record]:
    return [RECORD.validate_json(line) for line in path.read_bytes().splitlines()] if path.exists() else []


def words(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).casefold()
    return " ".join(["", *re.findall(r"[^\W_]+", folded), ""])


def shuffled(name: str) -> bytes:
    """A sort key that is the same on every machine, and means nothing."""
    return hashlib.sha256(name.encode()).digest()


def read_cases(data: Path, name: str, part: str) -> list[Case]:
    """A third of a set is for development, or less if that lets 100 questions be reported."""
    questions = json.loads((data / "qa" / f"{name}.json").read_bytes())["questions"]
    cases = sorted((Case(name, **question) for question in questions), key=lambda case: shuffled(case.id))
    cut = round(len(cases) * _MOST_FOR_DEVELOPMENT)
    if len(cases) > _LEAST_REPORTED:
        cut = min(cut, len(cases) - _LEAST_REPORTED)
    return cases[:cut] if part == "development" else cases[cut:]


def index(data: Path, name: str) -> None:
    store = f"qa-{name}"
    folder = Path(tempfile.gettempdir(), "rushlight-qa", store)
    folder.mkdir(parents=True, exist_ok=True)
    for document in json.loads((data / "qa" / f"{name}.json").read_bytes())["documents"]:
        if not (path := folder / Path(document["name"]).name).exists():
            path.write_text(document["text"], encoding="utf-8")
    command = [sys.executable, "-m", "rushlight", "ingest", str(folder), "--store", store, "--yes"]
    subprocess.run(command, check=True, stdout=sys.stderr)
