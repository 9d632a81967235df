"""Runs Schemathesis against /openapi.json, and fails on any answer that the error table does not allow.

    uv tool install schemathesis
    python -m benchmarks.fuzz [--seconds 300] [SCHEMATHESIS OPTIONS]

The server is the run's own, in a temporary data folder and with downloads off. The embedder must be
provisioned. Random requests seldom name anything that exists, so `hooks.py` makes most of them do so.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx

from benchmarks.serving import rushlight_server
from benchmarks.soak.home import make_home


def seed_documents(http: httpx.Client) -> dict[str, str]:
    file = {"file": ("pump.txt", b"The pump is made in Porto. Its warranty lasts two years.")}
    file_id = http.post("/files", data={"purpose": "assistants"}, files=file).json()["id"]
    store_id = http.post("/vector_stores", json={"name": "notes", "file_ids": [file_id]}).json()["id"]
    return {"FUZZ_FILE": file_id, "FUZZ_STORE": store_id}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", default="300")
    parser.add_argument("--home", type=Path, help="Where the embedder is. Default: the usual data folder.")
    options, others = parser.parse_known_args()
    variables = {
        "RUSHLIGHT_PROVISIONING__DOWNLOADS": "false",
        "RUSHLIGHT_DEVICE__READ_PLATFORM": "false",
        "RUSHLIGHT_CHAT__MAX_TOKENS": "8",
    }
    with tempfile.TemporaryDirectory() as folder:
        (model,) = make_home(Path(folder), options.home, ["llama:fp32"])
        with (
            rushlight_server("--threads", "1", home=Path(folder) / "home", **variables) as server,
            httpx.Client(base_url=server.url, timeout=60, trust_env=False) as http,
        ):
            hooks = str(Path(__file__).absolute().with_name("hooks.py"))
            environment = (
                os.environ | seed_documents(http) | {"FUZZ_MODEL": model, "SCHEMATHESIS_HOOKS": hooks}
            )
            command = ["schemathesis", "run", server.url.removesuffix("/v1") + "/openapi.json"]
            command += ["--checks", "is_no_fault", "--continue-on-failure", "--max-time", options.seconds]
            command += ["--suppress-health-check", "all", "--warnings", "off", "--seed", "0", *others]
            status = subprocess.run(command, env=environment, cwd=folder, check=False).returncode
            runtime = http.get("/diagnostics").json()["runtime"]
    print(f"The server's turns: {runtime['turns_by_outcome']}; refusals: {runtime['refusals_by_code']}")
    sys.exit(status)


if __name__ == "__main__":
    main()
