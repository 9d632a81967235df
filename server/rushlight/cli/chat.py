"""`rushlight chat`"""

import json
import re
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import quote

import typer

from rushlight.cli.options import Config
from rushlight.cli.running import connect, find_server
from rushlight.configuration import load_settings
from rushlight.errors import RushlightError

if TYPE_CHECKING:
    import httpx

# A model or a document must not be able to send commands to the terminal.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def chat(
    store: Annotated[str | None, typer.Option(help="Answer from this store, and show the sources.")] = None,
    model: Annotated[str | None, typer.Option(help="Default: the one that the server is running.")] = None,
    config: Config = None,
) -> None:
    """Chat in the terminal with a running `rushlight serve`. Ctrl-C stops an answer; Ctrl-D leaves."""
    import httpx

    settings = load_settings(config)
    if (address := find_server(settings)) is None:
        raise _no_server(f"is running on the data folder {settings.home}")
    route = f"/v1/rag/{quote(store, safe='')}/chat/completions" if store else "/v1/chat/completions"
    try:
        with connect(address) as client:
            chosen = _choose_model(client, model, address.model)
            typer.echo(f"Chatting with {chosen}. /clear forgets the conversation; /exit leaves.", err=True)
            _converse(client, route, chosen)
    except httpx.TransportError:
        raise _no_server(f"answers at {address.unix_socket or address.url}") from None


def _no_server(where: str) -> RushlightError:
    return RushlightError(
        "not_ready", f"No server {where}. Start one with `rushlight serve granite-4.0-350m`."
    )


def _choose_model(client: "httpx.Client", asked: str | None, served: str | None) -> str:
    listed = _checked(client.get("/v1/models")).json()["data"]
    models = [entry for entry in listed if entry.get("kind") not in ("embedder", "reranker")]
    loaded = next((entry["id"] for entry in models if entry.get("loaded")), None)
    if chosen := asked or loaded or served or (models[0]["id"] if models else None):
        return chosen
    raise RushlightError("not_ready", "The server has no model yet. Run `rushlight pull granite-4.0-350m`.")


def _converse(client: "httpx.Client", route: str, model: str) -> None:
    messages: list[dict[str, str]] = []
    for question in _questions():
        if question == "/clear":
            messages = []
            continue
        asked = [*messages, {"role": "user", "content": question}]
        body = {"model": model, "messages": asked, "stream": True, "truncation": "auto"}
        try:
            with client.stream("POST", route, json=body) as response:
                messages = [*asked, {"role": "assistant", "content": _show_answer(_checked(response))}]
        except RushlightError as error:
            if not sys.stdin.isatty():
                raise
            typer.echo(error.message, err=True)
        except KeyboardInterrupt:
            typer.echo("\n(stopped)", err=True)


def _questions() -> Iterator[str]:
    while True:
        try:
            line = input("> " if sys.stdin.isatty() else "").strip()
        except (EOFError, KeyboardInterrupt):
            return
        if line == "/exit":
            return
        if line:
            yield line


def _show_answer(response: "httpx.Response") -> str:
    answer = ""
    for line in response.iter_lines():
        if not line.startswith("data: {"):
            continue
        chunk = json.loads(line.removeprefix("data: "))
        if "error" in chunk:
            raise RushlightError(chunk["error"]["code"], chunk["error"]["message"])
        delta = chunk["choices"][0]["delta"] if chunk["choices"] else {}
        answer += delta.get("content", "")
        _show(delta.get("content", ""))
        if "rushlight" in chunk:
            _show("\n" + "".join(_footnotes(chunk["rushlight"], delta.get("annotations", []))))
    return answer


def _footnotes(report: dict[str, Any], annotations: list[dict[str, Any]]) -> Iterator[str]:
    citations = [annotation["url_citation"] for annotation in annotations]
    for source in report.get("sources", ()):
        page = f", page {source['page']}" if "page" in source else ""
        yield f"  [{source['number']}] {source['title']}{page}  {source['url']}\n"
        for quoted in dict.fromkeys(c["quote"] for c in citations if c["source"] == source["number"]):
            yield f'      "{quoted}"\n'
    if "retrieval_error" in report:
        yield f"  (not from your documents: {report['retrieval_error']})\n"
    if report["messages_dropped"]:
        yield f"  (the oldest {report['messages_dropped']} messages no longer fit the context)\n"


def _show(text: str) -> None:
    typer.echo(_CONTROL_CHARACTERS.sub("", text), nl=False)


def _checked(response: "httpx.Response") -> "httpx.Response":
    if response.is_success:
        return response
    try:
        error = json.loads(response.read())["error"]
        raise RushlightError(error["code"], error["message"])
    except (ValueError, LookupError, TypeError):
        message = f"What answers at {response.url} is not Rushlight. Set RUSHLIGHT_PORT to its port."
        raise RushlightError("not_ready", message) from None
