"""Chat and RAG on the real runtimes, and what they may not leave behind: connections, files or user text."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest

from tests.support.needs import needs_program
from tests.support.provisioning import wait_until
from tests.support.real_models import EMBEDDER, real_home
from tests.support.server import copy_models

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The run needs a POSIX environment.")

MARKER = "Quorvexal"
DOCUMENT = f"The {MARKER} pump is made in Porto. Its warranty lasts two years."
QUESTION = [{"role": "user", "content": f"Where is the {MARKER} pump made?"}]
# System calls show what native code does too, in every process.
TRACED = "trace=execve,bind,connect,sendto,sendmsg,sendmmsg,openat,mkdir,mkdirat"


@dataclass
class Run:
    root: Path
    report: dict
    metrics: str
    log: str

    def trace(self):
        needs_program("strace")
        return (self.root / "trace").read_text()


def use_documents(http):
    store = http.post("/v1/vector_stores", json={"name": "notes"}).raise_for_status().json()["id"]
    for name, content in (("pump.txt", DOCUMENT), ("broken.pdf", f"%PDF-1.7 {MARKER}")):
        upload = http.post(
            "/v1/files", data={"purpose": "assistants"}, files={"file": (name, content.encode())}
        )
        http.post(f"/v1/vector_stores/{store}/files", json={"file_id": upload.json()["id"]})
    wait_until(lambda: not http.get(f"/v1/vector_stores/{store}").json()["file_counts"]["in_progress"])
    assert MARKER in http.post(f"/v1/vector_stores/{store}/search", json={"query": MARKER}).text
    turn = {"model": "tiny", "messages": QUESTION, "max_tokens": 8}
    answer = http.post("/v1/rag/notes/chat/completions", json=turn).raise_for_status().json()
    assert MARKER in answer["rushlight"]["sources"][0]["text"]
    http.post("/v1/embeddings", json={"model": EMBEDDER, "input": DOCUMENT}).raise_for_status()


def chat_and_be_refused(http):
    turn = {"model": "tiny", "messages": QUESTION, "max_tokens": 8}
    http.post("/v1/chat/completions", json=turn | {"stream": True}).raise_for_status()
    bad_schema = {"name": "x", "schema": {"$ref": f"#/{MARKER}"}}
    for bad in (
        {"model": MARKER},
        {"temperature": MARKER},
        {"messages": [{"role": MARKER, "content": MARKER}]},
        {"messages": [{"role": "user", "content": f"{MARKER} " * 5000}]},
        {"response_format": {"type": "json_schema", "json_schema": bad_schema}},
        {"rag": {"vector_store_ids": [MARKER]}},
    ):
        assert http.post("/v1/chat/completions", json=turn | bad).is_client_error
    assert http.post("/v1/chat/completions", content=f'{{"{MARKER}').status_code == 400
    assert http.get(f"/{MARKER}?{MARKER}").status_code == 404


@pytest.fixture(scope="module")
def run(tiny_home, tmp_path_factory):
    root = tmp_path_factory.mktemp("privacy")
    for source in (tiny_home, real_home()):
        copy_models(source, root / "data")
    for name in ("user", "temporary"):
        (root / name).mkdir()
    # Built from nothing, since `CI` or the tests' own ORT_DISABLE_TELEMETRY would silence the runtimes.
    environment = {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ} | {
        "HOME": str(root / "user"),
        "TMPDIR": str(root / "temporary"),
        "PYTHONDONTWRITEBYTECODE": "1",
        "RUSHLIGHT_HOME": str(root / "data"),
        "RUSHLIGHT_LOG_LEVEL": "debug",
        "RUSHLIGHT_DEVICE__READ_PLATFORM": "false",
    }
    command = [sys.executable, "-m", "rushlight", "serve", "--port", "0", "--threads", "1"]
    if shutil.which("strace"):
        command = ["strace", "-f", "--seccomp-bpf", "-s0", "-e", TRACED, "-o", root / "trace", *command]
    with (
        (root / "log").open("wb") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, env=environment, cwd=root) as process,
    ):
        ready = json.loads(process.stdout.readline())
        try:
            with httpx.Client(base_url=ready["url"][:-3], timeout=120, trust_env=False) as http:
                use_documents(http)
                chat_and_be_refused(http)
                report, metrics = http.get("/v1/diagnostics").json(), http.get("/metrics").text
        finally:
            os.kill(ready["pid"], signal.SIGTERM)
        assert process.stdout.read() == b""
    return Run(root, report, metrics, (root / "log").read_text())


def test_no_log_metric_or_report_holds_the_users_text(run):
    assert "outcome=completed" in run.log
    assert "error=context_length_exceeded" in run.log
    for output in (run.log, run.metrics, json.dumps(run.report)):
        assert MARKER.lower() not in output.lower()


def test_the_grounded_turn_is_counted(run):
    rag = run.report["rag"]
    assert (rag["store_kind"], rag["asks"], rag["grounded"], rag["last_count"]) == ("sqlite", 1, 1, 1)
    assert "rushlight_rag_grounded_total 1.0" in run.metrics


def test_the_users_home_stays_empty(run):
    assert [*(run.root / "user").iterdir(), *(run.root / "temporary").iterdir()] == []


def test_the_only_network_address_used_is_the_one_listened_on(run):
    calls = run.trace().splitlines()
    assert sum("execve(" in call for call in calls) >= 3  # the server, a document reader and the worker
    (only,) = [call for call in calls if "AF_INET" in call or "connect(" in call]
    assert re.search(r"bind\(.*127\.0\.0\.1", only)


def test_files_are_written_only_in_the_data_folder(run):
    trace = run.trace()
    made = re.findall(r'mkdir(?:at)?\([^"]*"([^"]+)"', trace) + re.findall(r'"([^"]+)", \S*O_CREAT', trace)
    assert str(run.root / "data" / "library.db") in made
    allowed = (str(run.root / "data"), str(run.root / "temporary"))
    assert {path for path in made if not path.startswith(allowed)} == set()
