"""Loaded by Schemathesis, in its own environment: steers requests past the 404s, and judges the answers."""

import os
import random

import schemathesis

_REAL = {
    "store": os.environ["FUZZ_STORE"],
    "vector_store_id": os.environ["FUZZ_STORE"],
    "file_id": os.environ["FUZZ_FILE"],
}
_rng = random.Random(0)


@schemathesis.hook
def before_call(context, case, kwargs):
    body = case.body if isinstance(case.body, dict) else {}
    if case.path == "/v1/device" and body.keys() - {"ttl_seconds"}:
        body["ttl_seconds"] = 0.001  # or one signal would refuse every later turn
    if case.method.upper() == "DELETE" or _rng.random() < 0.1:
        return
    for values in (case.path_parameters or {}, body):
        values.update({name: real for name, real in _REAL.items() if isinstance(values.get(name), str)})
    if isinstance(body.get("model"), str) and not case.path.startswith("/v1/provision"):
        body["model"] = "all-minilm-l6-v2" if case.path.endswith("embeddings") else os.environ["FUZZ_MODEL"]


@schemathesis.check
def is_no_fault(context, response, case):
    """The stock check fails on every 5xx, but the error table has refusals there: 503 and 507."""
    assert response.status_code < 500 or response.status_code in (503, 507), response.text
    if response.status_code >= 400 and response.content and case.method.upper() != "HEAD":
        assert {"message", "type", "param", "code"} <= response.json()["error"].keys(), response.text
    elif "text/event-stream" in response.headers.get("content-type", [""])[0]:
        for fault in (b'"code":"internal_error"', b'"code":"engine_failed"', b'"code":"server_error"'):
            assert fault not in response.content, response.text
