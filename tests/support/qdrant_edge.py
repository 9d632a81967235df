"""Qdrant's own engine behind the routes that the stores use, so that the real client talks to it.

Searching, filtering and parsing are the engine's. HTTP and strict mode, which it lacks, are imitated.
"""

import json
import re
import threading
from importlib.metadata import version

import httpx
import qdrant_edge as edge

URL = "http://qdrant.test:6333"
_FLAG_WORDS = ("(false)", "(true)")
_Update = edge.UpdateOperation


class RefusalError(Exception):
    """An HTTP status and a message."""


class EdgeServer:
    """`before_request` and `before_write` let a test act between any two steps. A write is of one point."""

    def __init__(self, folder):
        self.version = version("qdrant-client")
        self.before_request = lambda request: None
        self.before_write = lambda: None
        self._folder = folder
        self._collections = {}
        self._lock = threading.RLock()

    def __call__(self, request):
        with self._lock:
            if answer := self.before_request(request):
                return answer
            try:
                if request.url.path == "/":
                    return httpx.Response(200, json={"title": "qdrant", "version": self.version})
                result = self._route(request.method, request.url.path, json.loads(request.content or "{}"))
            except RefusalError as error:
                return httpx.Response(error.args[0], json={"status": {"error": error.args[1]}})
            return httpx.Response(200, json={"result": result, "status": "ok"})

    def close(self):
        while self._collections:
            self._collections.popitem()[1].shard.close()

    def _route(self, method, path, body):
        name, rest = re.fullmatch(r"/collections/?([^/]*)/?(.*)", path).groups()
        if rest == "exists":
            return {"exists": name in self._collections}
        if (method, rest) == ("PUT", ""):
            if name in self._collections:
                raise RefusalError(409, f"Wrong input: Collection `{name}` already exists!")
            self.before_write()
            self._collections[name] = _Collection(self._folder / name, body)
            return True
        if name not in self._collections:
            raise RefusalError(404, f"Not found: Collection `{name}` doesn't exist!")
        if method == "DELETE":
            self._collections.pop(name).shard.close()
            return True
        collection = self._collections[name]
        if (operations := collection.writes(method, rest, body)) is None:
            return collection.read(rest, body)
        for operation in operations:
            self.before_write()
            collection.shard.update(operation)
        return {"operation_id": 0, "status": "completed"}


class _Collection:
    def __init__(self, folder, params):
        self._params = {"vectors": params["vectors"], "sparse_vectors": params.get("sparse_vectors") or {}}
        named = {"": params["vectors"]} if "size" in params["vectors"] else params["vectors"]
        dense = {
            name: edge.EdgeVectorParams(each["size"], getattr(edge.Distance, each["distance"]))
            for name, each in named.items()
        }
        sparse = {
            name: edge.EdgeSparseVectorParams(modifier=edge.Modifier.Idf if each.get("modifier") else None)
            for name, each in self._params["sparse_vectors"].items()
        }
        folder.mkdir(parents=True)
        self.shard = edge.EdgeShard.create(str(folder), edge.EdgeConfig(dense, sparse, wal_enabled=False))

    def writes(self, method, route, body):
        match method, route.split("/"):
            case "PUT", ["points"]:
                points = [
                    edge.Point(p["id"], _vector(p["vector"]), _unflags(p.get("payload")))
                    for p in body["points"]
                ]
                return [_Update.upsert_points([point]) for point in points]
            case "POST", ["points", "delete"]:
                return [_Update.delete_points([point]) for point in body["points"]]
            case "PUT", ["index"]:
                schema = getattr(
                    edge.PayloadSchemaType, body["field_schema"].replace("bool", "keyword").title()
                )
                return [_Update.create_field_index(body["field_name"], schema)]
            case "PUT", ["vectors", name]:
                return self._add_sparse_vector(name)
        return None

    def _add_sparse_vector(self, name):
        yield _Update.create_sparse_vector(name)
        self._params["sparse_vectors"][name] = {}

    def read(self, route, body):
        where = self._filter(body.get("filter"))
        parts = {"with_payload": body.get("with_payload"), "with_vector": body.get("with_vector")}
        match route:
            case "":
                return self._info()
            case "points":
                return [_record(point) for point in self.shard.retrieve(body["ids"], **parts)]
            case "points/count":
                return {"count": self.shard.count(edge.CountRequest(filter=where))}
            case "points/scroll":
                request = edge.ScrollRequest(body.get("offset"), body["limit"], where, **parts)
                points, offset = self.shard.scroll(request)
                return {"points": list(map(_record, points)), "next_page_offset": offset and str(offset)}
            case "facet":
                hits = self.shard.facet(edge.FacetRequest(body["key"], body["limit"], filter=where))
                return {"hits": [{"value": hit.value, "count": hit.count} for hit in hits]}
            case "points/query":
                corpus = body.get("params", {}).get("idf", {}).get("corpus")
                params = edge.SearchParams(idf=corpus and edge.IdfParams(self._filter(corpus)))
                query = edge.Query.Nearest(_vector(body["query"]["nearest"]), body.get("using"))
                request = edge.QueryRequest(body["limit"], query=query, filter=where, params=params, **parts)
                return {
                    "points": [
                        _record(p) | {"score": p.score, "version": 0} for p in self.shard.query(request)
                    ]
                }
        raise NotImplementedError(route)

    def _info(self):
        indexes = self.shard.info().payload_schema
        return {
            "status": "green",
            "optimizer_status": "ok",
            "segments_count": 1,
            "config": {
                "params": self._params,
                "hnsw_config": {"m": 16, "ef_construct": 100, "full_scan_threshold": 10000},
                "optimizer_config": {"default_segment_number": 0, "flush_interval_sec": 5},
            },
            "payload_schema": {
                field: {"data_type": str(index.data_type).rpartition(".")[2].lower(), "points": index.points}
                for field, index in indexes.items()
            },
        }

    def _filter(self, raw, under=""):
        if raw is None:
            return None
        clauses = {clause: parts if isinstance(parts, list) else [parts] for clause, parts in raw.items()}
        return edge.Filter(
            **{clause: [self._condition(part, under) for part in parts] for clause, parts in clauses.items()}
        )

    def _condition(self, raw, under):
        if nested := raw.get("nested"):
            return edge.NestedCondition(nested["key"], self._filter(nested["filter"], f"{nested['key']}[]."))
        if "key" not in raw:
            return self._filter(raw, under)
        if bounds := raw.get("range"):
            test = {"range": edge.RangeFloat(**bounds)}
        elif "any" in raw["match"]:
            test = {"match": edge.MatchAny(raw["match"]["any"])}
        else:
            test = {"match": edge.MatchValue(_unflag(raw["match"]["value"]))}
        try:
            condition = edge.FieldCondition(raw["key"], **test)
        except ValueError as error:
            raise RefusalError(400, f"Format error in JSON body: {error}") from error
        if (field := under + raw["key"].replace('"', "")) not in self.shard.info().payload_schema:
            kinds = "of one of the following types: [keyword]"
            raise RefusalError(400, f'Bad request: Index required but not found for "{field}" {kinds}.')
        return condition


def _unflag(value):
    """The engine's Python binding reads True in a condition as 1, so flags are kept as words."""
    return _FLAG_WORDS[value] if isinstance(value, bool) else value


def _unflags(payload):
    return payload and {key: _unflag(value) for key, value in payload.items()}


def _flags(payload):
    return payload and {
        key: value == _FLAG_WORDS[True] if value in _FLAG_WORDS else value for key, value in payload.items()
    }


def _vector(raw):
    if isinstance(raw, list):
        return raw
    if "indices" in raw:
        return edge.SparseVector(raw["indices"], raw["values"])
    return {name: _vector(each) for name, each in raw.items()}


def _record(point):
    return {
        "id": point.id if isinstance(point.id, int) else str(point.id),
        "payload": _flags(point.payload),
        "vector": _plain(point.vector),
    }


def _plain(vector):
    if isinstance(vector, edge.SparseVector):
        return {"indices": vector.indices, "values": vector.values}
    return {name: _plain(each) for name, each in vector.items()} if isinstance(vector, dict) else vector
