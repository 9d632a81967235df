"""The routes of Qdrant's REST API that we call, over qdrant-client's local mode.

It lets several processes share a collection where there is no Qdrant server. It is not evidence about one.
"""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit

from pydantic_core import to_json
from qdrant_client import models
from qdrant_client.local.qdrant_local import QdrantLocal

_DONE = {"status": "completed"}


def _read(engine, route, name, body):
    match route:
        case ["GET"]:
            return engine.get_collection(name)
        case ["GET", "exists"]:
            return {"exists": engine.collection_exists(name)}
        case ["POST", "points"]:
            return engine.retrieve(name, body["ids"], body["with_payload"])
        case ["POST", "points", "scroll"]:
            points, offset = engine.scroll(name, limit=body["limit"], offset=body.get("offset"))
            return {"points": points, "next_page_offset": offset}
        case ["POST", "points", "query"]:
            asked = models.QueryRequest(**body)
            options = {"query_filter": asked.filter, "limit": asked.limit, "with_vectors": asked.with_vector}
            return engine.query_points(name, asked.query, asked.using, **options)
    return None


def _write(engine, route, name, body):
    match route:
        case ["POST"] if name == "aliases":
            return engine.update_collection_aliases(models.ChangeAliasesOperation(**body).actions)
        case ["PUT"]:
            asked = models.CreateCollection(**body)
            return engine.create_collection(name, asked.vectors, asked.sparse_vectors)
        case ["PUT", "index"]:
            return _DONE
        case ["PUT", "points"]:
            return engine.upsert(name, models.PointsList(**body).points)
        case ["POST", "points", "payload"]:
            return engine.set_payload(name, body["payload"], body["points"])
        case ["POST", "points", "delete"]:
            return engine.delete(name, body["points"])
    raise NotImplementedError(route)


@contextmanager
def qdrant_stand_in(write_key, read_key):
    """Yields its port."""
    engine = QdrantLocal(":memory:")

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            _, _, name, *rest = urlsplit(self.path).path.split("/")
            body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
            request, key, result = (engine, [self.command, *rest], name, body), self.headers["api-key"], None
            if key in (read_key, write_key):
                result = _read(*request)
            if result is None and key == write_key:
                result = _write(*request)
            self.send_response(403 if result is None else 200)
            self.end_headers()
            self.wfile.write(to_json({"result": result, "status": "ok", "time": 0}))

        do_GET = do_POST = do_PUT = answer  # noqa: N815

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()
