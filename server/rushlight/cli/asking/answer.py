"""Sends one question, and prints its answer as it comes, with the sources that it cites."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from rushlight.cli.running import checked
from rushlight.cli.terminal import one_line, show, show_json
from rushlight.errors import RushlightError

if TYPE_CHECKING:
    import httpx

Json = dict[str, Any]

_OWN_LIMITS = {"max_tokens": "it reached its limit of length", "repetition": "it began to repeat itself"}


def ask_once(client: "httpx.Client", body: Json, store: str | None, *, as_json: bool = False) -> str:
    """Raises if the answer is not whole, unless a limit of its own ended it."""
    route = f"/v1/rag/{quote(store, safe='')}/chat/completions" if store else "/v1/chat/completions"
    options = {"stream": True, "truncation": "auto"} | ({"rag": {"append_sources": False}} if store else {})
    pieces, last = [], None
    with client.stream("POST", route, json=body | options) as response:
        for chunk in _chunks(checked(response)):
            pieces.append(chunk["choices"][0]["delta"].get("content", ""))
            last = chunk if "rushlight" in chunk else last
            if not as_json:
                show(pieces[-1], end="")
    if last is None:
        raise RushlightError("not_ready", "The server ended the answer before it was whole.")
    choice, report, text = last["choices"][0], last["rushlight"], "".join(pieces)
    citations = [annotation["url_citation"] for annotation in choice["delta"].get("annotations", ())]
    if as_json:
        show_json({"answer": text, "model": body["model"], "citations": citations, "rushlight": report})
    else:
        show("".join(f"\n{line}" for line in _footnotes(citations)))
    for note in _notes(report):
        show(note, err=True)
    if choice["finish_reason"] == "length":
        if (reason := report["stop_reason"]) not in _OWN_LIMITS:
            raise RushlightError("not_ready", f"The answer was cut short: {reason}.")
        show(f"The answer ends here, since {_OWN_LIMITS[reason]}.", err=True)
    return text


def place(name: str, page: int | None, heading: str | None = None) -> str:
    return one_line(", ".join(filter(None, [name, f"page {page}" if page else "", heading])))


def _chunks(response: "httpx.Response") -> Iterator[Json]:
    for line in response.iter_lines():
        if line.startswith("data: {"):
            chunk = json.loads(line.removeprefix("data: "))
            if "error" in chunk:
                raise RushlightError(chunk["error"]["code"], chunk["error"]["message"])
            if chunk["choices"]:
                yield chunk


def _footnotes(citations: list[Json]) -> Iterator[str]:
    if citations:
        yield "\nSources:"
    for number, cited in sorted({each["source"]: each for each in citations}.items()):
        name = cited.get("path") or cited["title"]
        yield f"  [{number}] {place(name, cited.get('page'), cited.get('heading'))}"
        for quoted in dict.fromkeys(each["quote"] for each in citations if each["source"] == number):
            yield f'      "{one_line(quoted)}"'


def _notes(report: Json) -> Iterator[str]:
    if "retrieval_error" in report:
        yield f"This is not from your documents: {report['retrieval_error']}"
    if report["messages_dropped"]:
        yield f"The oldest {report['messages_dropped']} messages no longer fit the context."
    if report["characters_cut"]:
        yield f"{report['characters_cut']} characters of earlier answers no longer fit the context."
