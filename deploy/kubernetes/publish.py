"""Usage: publish.py WRITER_URL STORE...

A store's collection is named for the store's id, which is random. This makes each store if need be, and
points the Qdrant alias `rushlight-STORE` at its collection, so that replicas can be configured beforehand.
"""

import os
import sys
from typing import Any

import httpx


def publish(writer: httpx.Client, qdrant: httpx.Client, name: str) -> None:
    found = writer.get(f"/v1/vector_stores/{name}")
    if found.status_code == httpx.codes.NOT_FOUND:
        found = writer.post("/v1/vector_stores", json={"name": name})
    collection = _checked(found)["id"]
    # A store gets its collection when it is first used.
    _checked(writer.post(f"/v1/vector_stores/{collection}/search", json={"query": name}))
    alias = {"collection_name": collection, "alias_name": f"rushlight-{name}"}
    _checked(qdrant.post("/collections/aliases", json={"actions": [{"create_alias": alias}]}))
    print(f"{alias['alias_name']} is {collection}")


def _checked(response: httpx.Response) -> Any:
    if not response.is_success:
        sys.exit(f"{response.url} answered {response.status_code}: {response.text}")
    return response.json()


def _client(url: str, key_variable: str) -> httpx.Client:
    return httpx.Client(base_url=url, headers={"api-key": os.environ[key_variable]}, timeout=120)


def main(writer_url: str, *names: str) -> None:
    with (
        _client(writer_url, "RUSHLIGHT_API_KEY") as writer,
        _client(os.environ["RUSHLIGHT_RAG__QDRANT_URL"], "RUSHLIGHT_RAG__QDRANT_API_KEY") as qdrant,
    ):
        try:
            for name in names:
                publish(writer, qdrant, name)
        except httpx.TransportError as error:
            sys.exit(f"{error.request.url} did not answer ({error}). Try again once it is up.")


if __name__ == "__main__":
    main(*sys.argv[1:])
