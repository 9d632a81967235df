"""The one point of a collection that says which of the others count.

Qdrant has no transactions, but it writes a point whole. So each write has a number, which its points carry,
and they are hidden until the ledger reaches it. The same change hides the points that they replace.
"""

import uuid
from dataclasses import asdict, dataclass

from qdrant_client import QdrantClient, models

from rushlight_rag.index.protocol import check_format
from rushlight_rag.index.qdrant.filters import any_of, equals

FORMAT = 3
SLOTS = (0, 1)
_LEDGER_ID = str(uuid.UUID(int=1))


@dataclass(frozen=True)
class Version:
    """A file's points. Their ids follow from its id, so they are found without a scan."""

    file_id: str
    number: int
    """That of its write, or 0 if it was written in format 1."""
    slot: int
    """A file has two sets of ids, so that a new version can be written beside the old."""
    count: int

    def point_ids(self) -> list[models.ExtendedPointId]:
        return [point_id(self.file_id, self.slot, index) for index in range(self.count)]


def point_id(file_id: str, slot: int, index: int) -> str:
    return str(uuid.uuid5((uuid.NAMESPACE_URL, uuid.NAMESPACE_OID)[slot], f"{file_id}#{index}"))


@dataclass(frozen=True)
class Ledger:
    format: int = 1
    committed: int = 0
    last_replacement: int = 0
    void: tuple[Version, ...] = ()
    """What the last commit retired, or what is being written. The next write deletes these first."""

    def visible(self) -> models.Filter:
        must = [equals("searchable", True)]
        if self.format == 1:  # It has no index on `version`, which strict mode would ask for.
            return models.Filter(must=must)
        must_not = [written_after(self.committed)]
        if retired := [version.file_id for version in self.void if version.number <= self.committed]:
            successors = written_after(self.committed - 1)
            must_not.append(models.Filter(must=[any_of("file_id", retired)], must_not=[successors]))
        return models.Filter(must=must, must_not=must_not)


def written_after(number: int) -> models.Condition:
    return models.FieldCondition(key="version", range=models.Range(gt=number))


def read_ledger(client: QdrantClient, collection: str) -> Ledger:
    points = client.retrieve(collection, [_LEDGER_ID])
    if not points:
        return Ledger()
    saved = (points[0].payload or {})["ledger"]
    check_format(saved["format"], FORMAT)
    return Ledger(**saved | {"void": tuple(Version(**version) for version in saved["void"])})


def write_ledger(client: QdrantClient, collection: str, ledger: Ledger) -> None:
    saved = asdict(ledger) | {"void": [asdict(version) for version in ledger.void]}
    client.upsert(collection, [models.PointStruct(id=_LEDGER_ID, vector={}, payload={"ledger": saved})])
