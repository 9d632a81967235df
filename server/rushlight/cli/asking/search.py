"""`rushlight search`"""

import textwrap
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rushlight.cli.asking.answer import place
from rushlight.cli.asking.client import any_server, catch_up, store_route
from rushlight.cli.options import AsJson, Config, usable_store
from rushlight.cli.running import checked
from rushlight.cli.terminal import show, show_json
from rushlight.configuration import load_settings
from rushlight.errors import RushlightError
from rushlight_rag.limits import MOST_STORES_AT_ONCE

if TYPE_CHECKING:
    import httpx

_LIKELY_SCORE = 0.5


def search(
    words: Annotated[list[str], typer.Argument(metavar="QUERY", help="A question, or the words to find.")],
    store: Annotated[
        str | None, typer.Option(metavar="NAME", callback=usable_store, help="Default: every store.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, max=50, help="How many passages.")] = 5,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Print the passages that best match, with their scores. It needs no server and no chat model."""
    body = {"query": " ".join(words).encode(errors="replace").decode(), "max_num_results": limit}
    with any_server(load_settings(config)) as (client, _):
        stores = {store: store} if store else _all_stores(client)
        catch_up(client, list(stores))
        found = [
            _result(hit, name)
            for reference, name in stores.items()
            for hit in checked(client.post(f"{store_route(reference)}/search", json=body)).json()["data"]
        ]
    best = sorted(found, key=lambda hit: -hit["score"])[:limit]
    if as_json:
        show_json(best)
    for hit in () if as_json else best:
        name = f"{hit['store']}: {hit['path']}" if len(stores) > 1 else hit["path"]
        show(f"{hit['score']:.2f}  {place(name, hit['page'])}\n{textwrap.indent(hit['text'], ' ' * 6)}")
    if not best:
        raise RushlightError("not_found", "Nothing was found.")
    if best[0]["score"] < _LIKELY_SCORE:
        show("Nothing matches well. These are only the nearest passages.", err=True)


def _all_stores(client: "httpx.Client") -> dict[str, str]:
    page = checked(client.get("/v1/vector_stores", params={"limit": MOST_STORES_AT_ONCE})).json()
    if page["has_more"]:
        raise RushlightError(
            "invalid_request", f"There are over {MOST_STORES_AT_ONCE} stores. Name one with --store."
        )
    if not (
        live := {
            each["id"]: each["name"] or each["id"] for each in page["data"] if each["status"] != "expired"
        }
    ):
        raise RushlightError(
            "not_found", "There are no documents yet. Run `rushlight ingest PATH --store NAME`."
        )
    return live


def _result(hit: dict[str, Any], store: str) -> dict[str, Any]:
    where = {
        "store": store,
        "file_id": hit["file_id"],
        "path": hit["path"] or hit["filename"],
        "page": hit["page"],
    }
    return where | {"score": hit["score"], "text": hit["content"][0]["text"]}
