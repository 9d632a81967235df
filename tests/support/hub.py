"""A small model hub on a real loopback socket, with faults on demand.

with FakeHub() as hub:
    hub.add_folder("acme/tiny", write_checkpoint(tmp_path / "tiny"))
    Provisioner(home, endpoint=hub.url).plan("hf:acme/tiny")   # or set HF_ENDPOINT to hub.url
"""

import hashlib
import json
import threading
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

LARGE_FILE_BYTES = 20_000  # From this size a file is listed with a sha256, and below it by git blob id only.


@dataclass
class Fault:
    """What goes wrong with one request for a file. Byte counts are of that response's body."""

    status: int | None = None
    headers: dict[str, str] | None = None  # Sent with `status`.
    cut_after: int | None = None
    stall_after: int | None = None  # Until `FakeHub.release` is set.
    corrupt: bool = False
    ignore_range: bool = False
    redirect_to: str | None = None  # Another hub's URL.


@dataclass
class Repo:
    files: dict[str, bytes]
    license: str | None
    revision: str = field(init=False)

    def __post_init__(self):
        self.revision = hashlib.sha1(b"".join(self.files.values())).hexdigest()


@dataclass
class Request:
    path: str
    range: str | None
    authorization: str | None


class FakeHub:
    def __init__(self, page_size=1000):
        self.page_size = page_size
        self.repos = {}
        self.requests = []
        self.stalled = threading.Event()
        self.release = threading.Event()
        self.faults = defaultdict(deque)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.hub = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release.set()
        self._server.shutdown()
        self._server.server_close()

    def add(self, repo, files, spdx="apache-2.0"):
        self.repos[repo] = Repo(dict(files), spdx)

    def add_folder(self, repo, folder, spdx="apache-2.0"):
        paths = [path for path in sorted(folder.rglob("*")) if path.is_file()]
        self.add(repo, {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}, spdx)

    def fail(self, path, *faults):
        """The next requests for the file `path`, or "/revision" or "/tree", meet these faults in turn."""
        self.faults[path].extend(faults)

    def requests_for(self, path):
        return [request for request in self.requests if request.path.endswith(f"/{path}")]

    def preset(self, name, repo, form, **more):
        """A catalogue entry for the whole of one of this hub's repositories."""
        held = self.repos[repo]
        return {
            "id": name,
            "form": form,
            "source": {"repo": repo, "revision": held.revision},
            "license": {"spdx": "Apache-2.0", "url": "https://www.apache.org/licenses/LICENSE-2.0"},
            "files": [
                {"path": path, "bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}
                for path, data in held.files.items()
            ],
            **({"config": json.loads(held.files["config.json"])} if form == "checkpoint" else {}),
            **more,
        }


def write_catalogue(path, *presets):
    path.write_text(json.dumps({"format": 1, "presets": presets}))
    return path


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.hub = self.server.hub
        url = urlsplit(self.path)
        self.hub.requests.append(Request(url.path, self.headers["Range"], self.headers["Authorization"]))
        parts = [unquote(part) for part in url.path.removeprefix("/api/models").split("/")[1:]]
        organisation, name, action, revision, *rest = parts
        repo, path = self.hub.repos.get(f"{organisation}/{name}"), "/".join(rest)
        with suppress(ConnectionError):
            if repo is None or revision not in ("main", repo.revision):
                self._send(404)
            elif self.hub.faults[f"/{action}"]:
                self._file(b"", self.hub.faults[f"/{action}"].popleft())
            elif action == "revision":
                card = {"cardData": {"license": repo.license}} if repo.license else {}
                self._send(200, json.dumps({"sha": repo.revision, **card}).encode())
            elif action == "tree":
                self._list(repo, path, url)
            elif path in repo.files:
                faults = self.hub.faults[path]
                self._file(repo.files[path], faults.popleft() if faults else Fault())
            else:
                self._send(404)

    def _list(self, repo, folder, url):
        entries = [
            _entry(path, data) for path, data in repo.files.items() if path.rpartition("/")[0] == folder
        ]
        above = {path.rpartition("/")[0] for path in repo.files} - {""}
        inside = sorted(path for path in above if path.rpartition("/")[0] == folder)
        entries += [{"type": "directory", "path": path, "oid": "0" * 40} for path in inside]
        start = int(parse_qs(url.query).get("cursor", [0])[0])
        end = start + self.hub.page_size
        link = {"Link": f'<{self.hub.url}{url.path}?cursor={end}>; rel="next"'} if end < len(entries) else {}
        self._send(200 if entries else 404, json.dumps(entries[start:end]).encode(), link)

    def _file(self, data, fault):
        if fault.redirect_to:
            return self._send(302, headers={"Location": fault.redirect_to + self.path})
        if fault.status:
            return self._send(fault.status, headers=fault.headers)
        asked = None if fault.ignore_range else self.headers["Range"]
        start = int(asked.removeprefix("bytes=").rstrip("-")) if asked else 0
        body = data[start:-1] + bytes([data[-1] ^ 1]) if fault.corrupt else data[start:]
        content_range = {"Content-Range": f"bytes {start}-{len(data) - 1}/{len(data)}"} if asked else {}
        pause = fault.stall_after if fault.cut_after is None else fault.cut_after
        self._send(206 if asked else 200, body[:pause], {**content_range, "Content-Length": len(body)})
        if fault.stall_after is not None:
            self.hub.stalled.set()
            self.hub.release.wait()
            self.wfile.write(body[pause:])
        return None

    def _send(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def _entry(path, data):
    blob_id = hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()
    entry = {"type": "file", "path": path, "size": len(data), "oid": blob_id}
    if len(data) >= LARGE_FILE_BYTES:
        # The blob of a large file is only a pointer to it.
        entry |= {"oid": "0" * 40, "lfs": {"oid": hashlib.sha256(data).hexdigest(), "size": len(data)}}
    return entry
