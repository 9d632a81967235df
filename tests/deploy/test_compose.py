import os

import pytest
import yaml

from tests.deploy.dockerfile import image_settings
from tests.deploy.programs import ROOT, attempt, program, run
from tests.support.server import serve_command

pytestmark = pytest.mark.system

KEYS = {"RUSHLIGHT_API_KEY": "for-clients", "QDRANT_API_KEY": "for-qdrant"}


def config(launch, variables):
    path = ROOT / "deploy/compose/compose.yaml"
    command = (program("docker-compose"), "--file", path, "config")
    return launch(*command, env={"PATH": os.environ["PATH"]} | variables)


@pytest.mark.parametrize("missing", KEYS)
def test_both_keys_are_required(missing):
    refused = config(attempt, KEYS | {missing: ""})
    assert refused.returncode
    assert "long random string" in refused.stderr


def test_the_server_starts_with_its_settings_and_answers_to_its_service_name(tmp_path):
    services = yaml.safe_load(config(run, KEYS))["services"]
    variables = image_settings() | services["rushlight"]["environment"] | {"RUSHLIGHT_HOME": str(tmp_path)}
    qdrant = services["qdrant"]
    assert variables["RUSHLIGHT_RAG__QDRANT_API_KEY"] == qdrant["environment"]["QDRANT__SERVICE__API_KEY"]
    assert "ports" not in qdrant

    with serve_command(tmp_path, **variables) as server:  # With no store, it does not call Qdrant.
        report = server.http.get("/v1/diagnostics", headers={"Host": "rushlight:8642"}).raise_for_status()
    assert "qdrant" in report.json()["rag"].values()
