"""`rushlight ask` and `rushlight chat`"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import TYPE_CHECKING, Annotated

import typer

from rushlight.cli.asking.answer import ask_once
from rushlight.cli.asking.client import any_server, catch_up
from rushlight.cli.options import AsJson, Config, usable_store
from rushlight.cli.running import checked
from rushlight.cli.terminal import show
from rushlight.configuration import load_settings
from rushlight.errors import RushlightError
from rushlight.settings import Settings

if TYPE_CHECKING:
    import httpx

Question = Annotated[
    str | None, typer.Argument(metavar="QUESTION", help="Piped text goes before it, in the same message.")
]
Store = Annotated[
    str | None,
    typer.Option(metavar="NAME", callback=usable_store, help="Answer from this store, and show the sources."),
]
Model = Annotated[
    str | None, typer.Option(help="Default: the server's, or else one that is on this machine.")
]


def ask(
    question: Question = None,
    store: Store = None,
    model: Model = None,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Ask one question, and print the answer and its sources. It needs no server."""
    settings = load_settings(config)
    if not (message := _message(question, settings)):
        raise RushlightError("invalid_request", 'Give a question: rushlight ask "QUESTION", or pipe one in.')
    with _prepared(settings, store, model) as (client, chosen):
        ask_once(
            client,
            {"model": chosen, "messages": [{"role": "user", "content": message}]},
            store,
            as_json=as_json,
        )


def chat(question: Question = None, store: Store = None, model: Model = None, config: Config = None) -> None:
    """Chat in the terminal. It needs no server. Ctrl-C stops an answer; Ctrl-D leaves."""
    if not sys.stdin.isatty():
        ask(question, store, model, config=config)
        return
    with _prepared(load_settings(config), store, model) as (client, chosen):
        show(f"Chatting with {chosen}. /clear forgets the conversation; /exit leaves.", err=True)
        messages: list[dict[str, str]] = []
        for typed in chain([question] if question else [], _typed_lines()):
            if typed == "/clear":
                messages = []
                continue
            asked = [*messages, {"role": "user", "content": typed}]
            try:
                answer = ask_once(client, {"model": chosen, "messages": asked}, store)
                messages = [*asked, {"role": "assistant", "content": answer}]
            except RushlightError as error:
                show(error.message, err=True)
            except KeyboardInterrupt:
                show("\n(stopped)", err=True)


def _message(question: str | None, settings: Settings) -> str:
    limit = settings.limits.json_bytes
    piped = "" if sys.stdin.isatty() else sys.stdin.read(limit + 1)
    if len(piped) > limit:
        raise RushlightError(
            "request_too_large", f"The piped text is over {limit} bytes. Use `rushlight ingest`."
        )
    parts = [text.strip("\ufeff\r\n") for text in (piped, question or "") if text.strip()]
    return "\n\n".join(parts).encode(errors="replace").decode()  # An argument may hold undecodable bytes.


@contextmanager
def _prepared(
    settings: Settings, store: str | None, model: str | None
) -> Iterator[tuple["httpx.Client", str]]:
    with any_server(settings) as (client, served):
        catch_up(client, [store] if store else [])
        yield client, model or _default_model(client, served)


def _default_model(client: "httpx.Client", served: str | None) -> str:
    listed = checked(client.get("/v1/models")).json()["data"]
    models = {
        each["id"]: each for each in listed if each.get("kind", "chat") == "chat" and "store" not in each
    }
    if chosen := next((name for name, each in models.items() if each.get("loaded")), served):
        return chosen
    if not models:
        raise RushlightError(
            "not_ready", "There is no chat model yet. Run `rushlight pull granite-4.0-350m`."
        )
    suggested = checked(client.get("/v1/provision")).json()["suggested"] if len(models) > 1 else None
    return str(suggested if suggested in models else next(iter(models)))


def _typed_lines() -> Iterator[str]:
    with suppress(ImportError):  # Windows has none, and its console edits lines by itself.
        import readline  # noqa: F401  It gives `input` the arrow keys and a history.
    while True:
        try:
            line = input("> ").strip()
        except (EOFError, KeyboardInterrupt):
            return
        if line in ("/exit", "/bye"):
            return
        if line:
            yield line
