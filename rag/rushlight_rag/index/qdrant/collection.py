"""What kind a Qdrant collection is, and the formats of our own."""

import re
from dataclasses import dataclass, replace

from qdrant_client import QdrantClient, models
from qdrant_client.http.exceptions import UnexpectedResponse

from rushlight_rag.encode.embedder import EmbedderSpec
from rushlight_rag.errors import IncompatibleStoreError
from rushlight_rag.index.protocol import check_embedder, check_format
from rushlight_rag.index.qdrant.connection import MissingCollectionError, QdrantConnection
from rushlight_rag.index.qdrant.keywords import KEYWORD_VECTOR, rewrite_keywords
from rushlight_rag.index.qdrant.ledger import FORMAT, Ledger, read_ledger, write_ledger
from rushlight_rag.index.qdrant.mapping import PayloadMapping

# Our collections name their dense vector for the embedder, and a sparse vector for each format up to 2.
_ANY_KEYWORD_VECTOR = re.compile(r"rushlight-keywords-v(\d+)")
_PAYLOAD_INDEXES = {
    "searchable": models.PayloadSchemaType.BOOL,
    "version": models.PayloadSchemaType.INTEGER,
    "file_id": models.PayloadSchemaType.KEYWORD,
    "tags": models.PayloadSchemaType.KEYWORD,
    "numbers[].key": models.PayloadSchemaType.KEYWORD,
    "numbers[].value": models.PayloadSchemaType.FLOAT,
}


@dataclass(frozen=True)
class Collection:
    name: str
    mapping: PayloadMapping
    dense_vector: str
    named_format: int
    """The newest that a sparse vector is named for; 0 for another program's collection."""
    indexed_fields: frozenset[str]

    @property
    def is_ours(self) -> bool:
        return self.named_format > 0


def open_own(connection: QdrantConnection, name: str, embedder: EmbedderSpec) -> Collection:
    """Makes or migrates the collection. Each step can be repeated, so a kill loses nothing."""
    with connection.writer_lock(name):
        with connection.client() as client:  # A search may be waiting, so a server that is down shows soon.
            exists = client.collection_exists(name)
        return _prepare(connection, name, embedder, exists)


def _prepare(connection: QdrantConnection, name: str, embedder: EmbedderSpec, exists: bool) -> Collection:
    with connection.client(writing=True) as client:
        if not exists:
            _create(client, name, embedder)
        collection = inspect_collection(client, name, embedder, PayloadMapping())
        if not collection.is_ours:
            raise IncompatibleStoreError(f"Rushlight did not write '{name}'. Attach it read-only instead.")
        found = read_ledger(client, name).format
        for field, schema in _PAYLOAD_INDEXES.items():
            # Local mode has no indexes, and warns.
            if field not in collection.indexed_fields and not connection.is_local:
                client.create_payload_index(name, field, schema)
    for migration in _MIGRATIONS[found - 1 :]:
        migration(connection, collection)
    return collection


def _create(client: QdrantClient, name: str, embedder: EmbedderSpec) -> None:
    """In format 1."""
    dense = models.VectorParams(size=embedder.dimensions, distance=models.Distance.COSINE)
    sparse = models.SparseVectorParams(modifier=models.Modifier.IDF)
    try:
        client.create_collection(name, {embedder.name: dense}, {KEYWORD_VECTOR: sparse})
    except UnexpectedResponse as error:
        if error.status_code != 409:  # It exists: this was a retry of a call whose answer was lost.
            raise


def _add_ledger(connection: QdrantConnection, collection: Collection) -> None:
    """The new vector stays empty. Its name stops releases that would write without the ledger."""
    with connection.client(writing=True) as client:
        if collection.named_format < 2:
            empty = models.SparseVectorNameConfig(sparse=models.SparseVectorConfig())
            try:
                client.create_vector_name(collection.name, "rushlight-keywords-v2", empty)
            except UnexpectedResponse as error:
                if error.status_code != 404:  # An older server has no such route; the store works without.
                    raise
        write_ledger(client, collection.name, Ledger(format=2))


def _rebuild_terms(connection: QdrantConnection, collection: Collection) -> None:
    """English words keep their terms, so a replica finds them in points of either kind meanwhile."""
    rewrite_keywords(connection, collection.name, collection.dense_vector)
    with connection.client(writing=True) as client:
        write_ledger(client, collection.name, replace(read_ledger(client, collection.name), format=3))


# The first takes format 1 to 2. Each ends by writing its number in the ledger.
_MIGRATIONS = (_add_ledger, _rebuild_terms)


def inspect_collection(
    client: QdrantClient, name: str, embedder: EmbedderSpec, mapping: PayloadMapping
) -> Collection:
    """Refuses a collection that this embedder's vectors cannot search."""
    if not client.collection_exists(name):
        raise MissingCollectionError(f"Qdrant has no collection named '{name}'. Check the name and the URL.")
    info = client.get_collection(name)
    params = info.config.params
    dense = {"": params.vectors} if isinstance(params.vectors, models.VectorParams) else params.vectors or {}
    vector = next(iter(dense)) if mapping.vector is None and len(dense) == 1 else mapping.vector or ""
    if vector not in dense:
        raise IncompatibleStoreError(f"Map 'vector' to one of the collection's dense vectors: {list(dense)}.")
    formats = [
        int(found[1]) for found in map(_ANY_KEYWORD_VECTOR.fullmatch, params.sparse_vectors or ()) if found
    ]
    if formats:
        check_format(max(formats), FORMAT)
        check_embedder(EmbedderSpec(vector, dense[vector].size), embedder)
    elif dense[vector].size != embedder.dimensions:
        raise IncompatibleStoreError(
            f"The collection's vectors have {dense[vector].size} dimensions, and {embedder.name} makes "
            f"{embedder.dimensions}. Only a collection that was built with that model can be attached."
        )
    if dense[vector].distance not in (models.Distance.COSINE, models.Distance.DOT):
        raise IncompatibleStoreError(
            f"The collection's distance is {dense[vector].distance.value}. It must be Cosine or Dot."
        )
    return Collection(name, mapping, vector, max(formats, default=0), frozenset(info.payload_schema))
