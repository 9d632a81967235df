"""The queries of the embedded store. Each side makes a cheap shortlist in SQL, then scores that exactly."""

import json
from collections.abc import Set
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import apsw
import numpy as np

from rushlight_rag.chunk import Chunk
from rushlight_rag.encode.embedder import Vector
from rushlight_rag.index.filters import Bound, Compound, Filter, attribute_tag
from rushlight_rag.index.protocol import Candidate, Probe, Wanted, read_layout
from rushlight_rag.index.sqlite.schema import TERM_ID_TYPE
from rushlight_rag.index.terms import rarity, term_weight
from rushlight_rag.passage import Passage

_VECTOR_SHORTLIST_PER_RESULT = 8
_KEYWORD_SHORTLIST_PER_RESULT = 2
_MOST_POSTINGS_RANKED = 15_000
_COMPARISONS = {"gt": ">", "gte": ">=", "lt": "<", "lte": "<="}


@dataclass(frozen=True)
class _Condition:
    """A test of the column `file`."""

    sql: str
    values: tuple[Any, ...] = ()


_Match = tuple[float, frozenset[int]]
_EVERY_FILE = _Condition("1")


def find_candidates(db: apsw.Connection, probe: Probe) -> list[Candidate]:
    allowed = _allowed_files(db, probe)
    keyword_scores = _best_by_keyword(db, probe, allowed)
    chunks = {*_nearest(db, probe, allowed), *keyword_scores}
    rows = db.execute(
        """SELECT chunk, 1 - vec_distance_cosine(vector, ?), attributes,
                  text, title, url, file_id, heading, page, position, path, layout
           FROM sketches JOIN chunks USING (chunk) JOIN vectors USING (chunk) JOIN files ON id = file
           WHERE chunk IN (SELECT value FROM json_each(?))""",
        (probe.vector.astype(np.float32).tobytes(), json.dumps(list(chunks))),
    )
    parsed = cache(json.loads)  # Most files have the same attributes, or none.
    return [
        Candidate(
            Passage(text, title, url, file_id, heading, page, position, parsed(given), path=path),
            cosine,
            *keyword_scores.get(chunk, (0.0, frozenset())),
            layout,
        )
        for chunk, cosine, given, text, title, url, file_id, heading, page, position, path, layout in rows
    ]


def find_held(db: apsw.Connection, term_ids: Set[int]) -> set[int]:
    """In the index's own order, so that each of its pages is read once."""
    rows: Any = db.execute(
        "SELECT value FROM json_each(?) WHERE EXISTS (SELECT * FROM keywords WHERE keywords MATCH value)",
        (json.dumps(sorted(term_ids, key=str)),),
    )
    return {term for (term,) in rows}


def find_holders(db: apsw.Connection, wanted: Wanted) -> list[Passage]:
    allowed = _allowed_files(db, wanted)
    rows: Any = db.execute(
        f"""SELECT text, title, url, file_id, heading, page, position, attributes, path, layout
            FROM sketches JOIN chunks USING (chunk) JOIN files ON id = file WHERE chunk IN (
                SELECT min(chunk) FROM keywords CROSS JOIN sketches ON chunk = keywords.rowid
                WHERE keywords MATCH ? AND {allowed.sql} GROUP BY file
            )""",
        (" AND ".join(f"({' OR '.join(map(str, word))})" for word in wanted.words), *allowed.values),
    )
    return [
        replace(Passage(*fields), attributes=json.loads(given), path=path, layout=read_layout(layout))
        for *fields, given, path, layout in rows
    ]


def read_chunks(db: apsw.Connection, file_id: str) -> list[tuple[Chunk, Vector]]:
    rows = db.execute(
        """SELECT text, heading, page, position, layout, vector
           FROM files JOIN sketches ON file = id JOIN chunks USING (chunk) JOIN vectors USING (chunk)
           WHERE file_id = ? ORDER BY position, chunk""",
        (file_id,),
    )
    return [
        (
            Chunk(text, heading, page, position, read_layout(layout)),
            np.frombuffer(vector, np.float32),
        )
        for text, heading, page, position, layout, vector in rows
    ]


def _nearest(db: apsw.Connection, probe: Probe, allowed: _Condition) -> list[int]:
    """Compares the signs of every vector, a bit for each float, and the floats of only the closest."""
    rows = db.execute(
        f"""SELECT chunk FROM vectors WHERE chunk IN (
                SELECT chunk FROM sketches WHERE {allowed.sql}
                ORDER BY vec_distance_hamming(vec_bit(signs), vec_bit(?)) LIMIT ?
            ) ORDER BY vec_distance_l2(vector, ?) LIMIT ?""",
        (
            *allowed.values,
            np.packbits(probe.vector > 0).tobytes(),
            probe.limit * _VECTOR_SHORTLIST_PER_RESULT,
            probe.vector.astype(np.float32).tobytes(),
            probe.limit,
        ),
    )
    return [chunk for (chunk,) in rows]


def _best_by_keyword(db: apsw.Connection, probe: Probe, allowed: _Condition) -> dict[int, _Match]:
    """FTS5's own BM25 only shortlists: it gives no weight to a term that is in half of a small store."""
    words = [(str(term),) for term in sorted(probe.terms)]
    counts: Any = db.executemany("SELECT term, doc FROM vocabulary WHERE term = ?", words)
    holding = {int(word): count for word, count in counts}
    if not holding:
        return {}
    # Under a filter, the rarest terms may all lie in files that it excludes.
    searched = _rarest(holding) if probe.filter is None else list(holding)
    with_files = "" if allowed is _EVERY_FILE else "CROSS JOIN sketches ON chunk = keywords.rowid"
    rows: list[Any] = db.execute(
        f"""SELECT chunk, term_ids, length FROM chunks WHERE chunk IN (
                SELECT keywords.rowid FROM keywords {with_files}
                WHERE keywords MATCH ? AND {allowed.sql} ORDER BY bm25(keywords) LIMIT ?
            )""",
        (" OR ".join(map(str, searched)), *allowed.values, probe.limit * _KEYWORD_SHORTLIST_PER_RESULT),
    ).fetchall()
    if not rows:
        return {}
    total = db.execute("SELECT count(*) FROM sketches").get
    unit = rarity(1, total)
    weights = {term: probe.terms[term] * rarity(count, total) / unit for term, count in holding.items()}
    return _best_by_bm25(rows, weights, probe.limit)


def _rarest(holding: dict[int, int]) -> list[int]:
    """Common terms cost the most to rank and tell the least, so a large store shortlists without them."""
    ordered = sorted(holding, key=holding.__getitem__)
    affordable = np.cumsum([holding[term] for term in ordered]) <= _MOST_POSTINGS_RANKED
    return ordered[: max(1, int(affordable.sum()))]


def _best_by_bm25(rows: list[Any], weights: dict[int, float], limit: int) -> dict[int, _Match]:
    """Each row is a chunk, the bytes of its term ids, and its length. Gives its score and what matched."""
    chunks, blobs, lengths = zip(*rows, strict=True)
    ends = np.cumsum([len(blob) // TERM_ID_TYPE.itemsize for blob in blobs])
    ids = np.frombuffer(b"".join(blobs), TERM_ID_TYPE)
    terms = np.array(sorted(weights), TERM_ID_TYPE)
    hits = np.flatnonzero(np.isin(ids, terms))
    counts = np.zeros((len(chunks), len(terms)), np.int64)
    np.add.at(counts, (np.searchsorted(ends, hits, "right"), np.searchsorted(terms, ids[hits])), 1)
    factors = term_weight(counts, np.array(lengths)[:, None])
    scores = (factors * [weights[term] for term in terms.tolist()]).sum(axis=1)
    return {
        chunks[at]: (float(scores[at]), frozenset(terms[counts[at] > 0].tolist()))
        for at in np.lexsort((chunks, scores))[::-1][:limit]
    }


def _allowed_files(db: apsw.Connection, probe: Probe | Wanted) -> _Condition:
    conditions = []
    if db.execute("SELECT EXISTS (SELECT * FROM withdrawn)").get:
        conditions.append(_Condition("file NOT IN withdrawn"))
    if probe.filter is not None:
        conditions.append(_translate(probe.filter))
    if probe.hidden_file_ids:
        hidden = "SELECT id FROM files WHERE file_id IN (SELECT value FROM json_each(?))"
        conditions.append(_Condition(f"file NOT IN ({hidden})", (json.dumps(list(probe.hidden_file_ids)),)))
    return _joined("AND", conditions) if conditions else _EVERY_FILE


def _translate(condition: Filter) -> _Condition:
    # The plus keeps SQLite from looping over the files, which would run the FTS5 query once for each.
    if isinstance(condition, Compound):
        return _joined(condition.operator, [_translate(part) for part in condition.filters])
    if isinstance(condition, Bound):
        files = f"SELECT file FROM attributes WHERE key = ? AND number {_COMPARISONS[condition.operator]} ?"
        return _Condition(f"+file IN ({files})", (condition.key, condition.value))
    files = "SELECT file FROM attributes WHERE tag IN (SELECT value FROM json_each(?))"
    tags = json.dumps([attribute_tag(condition.key, value) for value in condition.values])
    return _Condition(f"+file {'NOT IN' if condition.negated else 'IN'} ({files})", (tags,))


def _joined(operator: str, conditions: list[_Condition]) -> _Condition:
    sql = f" {operator} ".join(condition.sql for condition in conditions)
    return _Condition(f"({sql})", tuple(value for condition in conditions for value in condition.values))
