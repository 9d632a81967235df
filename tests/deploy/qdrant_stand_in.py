"""Qdrant's own engine on a port, with keys and aliases imitated, so that processes share a collection."""

import json
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from tests.support.qdrant_edge import URL, EdgeServer

_READS_BY_POST = ("/points", "/points/count", "/points/query", "/points/scroll", "/facet")


@contextmanager
def qdrant_stand_in(write_key, read_key):
    """Yields its port."""
    aliases = {}

    def respond(method, path, key, content):
        is_read = method == "GET" or (method == "POST" and path.endswith(_READS_BY_POST))
        if path != "/" and key != write_key and not (is_read and key == read_key):
            return httpx.Response(403, json={"status": {"error": "Forbidden"}})
        if path == "/collections/aliases":
            for action in json.loads(content)["actions"]:
                if created := action.get("create_alias"):
                    aliases[created["alias_name"]] = created["collection_name"]
            return httpx.Response(200, json={"result": True, "status": "ok"})
        path = "/".join(aliases.get(step, step) for step in path.split("/"))
        return engine(httpx.Request(method, URL + path, content=content))

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            content = self.rfile.read(int(self.headers.get("content-length", 0)))
            response = respond(self.command, self.path.partition("?")[0], self.headers["api-key"], content)
            self.send_response(response.status_code)
            self.end_headers()
            self.wfile.write(response.content)

        do_GET = do_POST = do_PUT = answer  # noqa: N815

        def log_message(self, *_):
            pass

    with (
        TemporaryDirectory() as folder,
        closing(EdgeServer(Path(folder))) as engine,
        HTTPServer(("127.0.0.1", 0), Handler) as server,
    ):
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()
