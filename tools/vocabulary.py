"""Writes the word lists of `rushlight_rag.ground.match.vocabulary`, from three models' tokenizer.json."""

import argparse
import json
import re
import textwrap
from pathlib import Path

from rushlight_rag.ground.match import vocabulary
from rushlight_rag.index.words.tokens import HAN, HANGUL


def tokens(path: Path) -> set[str]:
    entries = json.loads(path.read_bytes())["model"]["vocab"]
    return set(entries) if isinstance(entries, dict) else {token for token, _ in entries}


def write(name: str, words: set[str]) -> None:
    Path(vocabulary.__file__).with_name(name).write_text(
        textwrap.fill(" ".join(sorted(words))) + "\n", "utf-8"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for model in ("xlm-roberta-base", "roberta-base", "bert-base-uncased"):
        parser.add_argument(model, type=Path)
    many_languages, english, uncased = map(tokens, vars(parser.parse_args()).values())

    word = re.compile(f"[{HAN}{HANGUL}]{{2}}|[\u3041-\u30fc]{{2,}}")
    write("everyday.txt", set(filter(word.fullmatch, (token.lstrip("▁") for token in many_languages))))
    cased = {token[1:] for token in many_languages | english if token[0] in "▁Ġ"}
    capitalised = {token.lower() for token in cased if re.fullmatch("[A-Z][a-z]{2,}", token)}
    write("names.txt", {name for name in capitalised & uncased if f"Ġ{name}" not in english})


if __name__ == "__main__":
    main()
