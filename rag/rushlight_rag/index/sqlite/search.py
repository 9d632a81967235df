"""The queries of the embedded store. Each side makes a cheap shortlist in SQL, then scores that exactly."""

import json
from dataclasses import dataclass
from functools import cache
from typing import Any

import apsw
import numpy as np

from rushlight_rag.chunk import Chunk
from rushlight_rag.encode.embedder import Vector
from rushlight_rag.index.filters import Bound, Compound, Filter, attribute_tag
from rushlight_rag.index.protocol import Candidate, Probe, read_layout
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
            *keyword_scores.get(chunk, (0.0, 0)),
            layout,
        )
        for chunk, cosine, given, text, title, url, file_id, heading, page, position, path, layout in rows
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


def _best_by_keyword(db: apsw.Connection, probe: Probe, allowed: _Condition) -> dict[int, tuple[float, int]]:
    """FTS5's own BM25 only shortlists: it gives no weight to a term that is in half of a small store."""
    words = [(str(term),) for term in sorted(probe.term_ids)]
    counts: Any = db.executemany("SELECT term, doc FROM vocabulary WHERE term = ?", words)
    holding = {int(word): count for word, count in counts}
    if not holding:
        return {}
    # Under a filter, the rarest terms may all lie in files that it excludes.
    searched = _rarest(holding) if probe.filter is None else list(holding)
    with_files = "" if allowed is _EVERY_FILE else "CROSS JOIN sketches ON chunk = keywords.rowid"
    rows: list[Any] = db.execute(
        f"""SELECT chunk, term_ids FROM chunks WHERE chunk IN (
                SELECT keywords.rowid FROM keywords {with_files}
                WHERE keywords MATCH ? AND {allowed.sql} ORDER BY bm25(keywords) LIMIT ?
            )""",
        (" OR ".join(map(str, searched)), *allowed.values, probe.limit * _KEYWORD_SHORTLIST_PER_RESULT),
    ).fetchall()
    if not rows:
        return {}
    total = db.execute("SELECT count(*) FROM sketches").get
    scores = _bm25([ids for _, ids in rows], {term: rarity(count, total) for term, count in holding.items()})
    ranked = sorted(zip(scores, (chunk for chunk, _ in rows), strict=True), reverse=True)
    unit = rarity(1, total)
    return {chunk: (score / unit, matched) for (score, matched), chunk in ranked[: probe.limit]}


def _rarest(holding: dict[int, int]) -> list[int]:
    """Common terms cost the most to rank and tell the least, so a large store shortlists without them."""
    ordered = sorted(holding, key=holding.__getitem__)
    affordable = np.cumsum([holding[term] for term in ordered]) <= _MOST_POSTINGS_RANKED
    return ordered[: max(1, int(affordable.sum()))]


def _bm25(chunks: list[Any], rarities: dict[int, float]) -> list[tuple[float, int]]:
    """The score of each chunk, given as the bytes of its term ids, and how many of the terms it holds."""
    lengths = np.array([len(chunk) // TERM_ID_TYPE.itemsize for chunk in chunks])
    ids = np.frombuffer(b"".join(chunks), TERM_ID_TYPE)
    terms = np.array(sorted(rarities), TERM_ID_TYPE)
    hits = np.flatnonzero(np.isin(ids, terms))
    counts = np.zeros((len(chunks), len(terms)), np.int64)
    np.add.at(
        counts, (np.searchsorted(lengths.cumsum(), hits, "right"), np.searchsorted(terms, ids[hits])), 1
    )
    scores = (term_weight(counts, lengths[:, None]) * [rarities[term] for term in terms.tolist()]).sum(axis=1)
    return list(zip(scores.tolist(), np.count_nonzero(counts, axis=1).tolist(), strict=True))


def _allowed_files(db: apsw.Connection, probe: Probe) -> _Condition:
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
