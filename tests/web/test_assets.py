"""The page as HTTP sees it. No browser is needed."""

import re
from importlib.resources import files
from urllib.parse import urljoin

from tests.support.scripted import Script
from tests.support.server import error_of

WEB = files("rushlight") / "web"
TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css", "svg": "image/svg+xml"}


def test_every_asset_is_served_without_the_key_and_under_the_policy(serve):
    server = serve(Script(), api_key="secret")
    del server.http.headers["Authorization"]
    names = [file.relative_to(WEB).as_posix() for file in WEB.rglob("*.*")]
    paths = {"/": "index.html"} | {f"/web/{name}": name for name in names}

    for path, name in paths.items():
        response = server.http.get(path)
        assert response.content == (WEB / name).read_bytes()
        assert response.headers["content-type"].partition(";")[0] == TYPES[name.rpartition(".")[2]]
        assert response.headers["x-content-type-options"] == "nosniff"
        policy = dict(part.split(" ", 1) for part in response.headers["content-security-policy"].split("; "))
        assert set(policy.values()) == {"'none'", "'self'", "'script'"}
        assert policy["default-src"] == policy["frame-ancestors"] == policy["trusted-types"] == "'none'"
        for needed in re.findall(r'(?:from "|(?:href|src)="(?=web/))([^"]+)', response.text):
            assert path == "/web/index.html" or urljoin(path, needed) in paths

    assert server.http.head("/").status_code == 200
    for path in ("/web/absent.js", "/web/%2e%2e", "/web/..%2fapp.py", "/web/..%2fv1%2fmodels"):
        assert error_of(server.http.get(path), 404)["code"] == "not_found"
