"""One live server with a real model. Every client finds it through its own variables, and none reports home.

RUSHLIGHT_COMMAND is the server's executable, CLIENTS_MODEL the model, and TEST_MODEL_HOME keeps downloads.
"""

import json
import os
import subprocess
from pathlib import Path

import openai
import pytest
from cases import DOCUMENT, MODEL
from skill import is_an_endless_joke

SILENCE = {
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "OTEL_SDK_DISABLED": "true",
    "NO_PROXY": "127.0.0.1",
    "no_proxy": "127.0.0.1",
}


def pytest_configure():
    theirs = ("OPENAI_", "ANTHROPIC_", "OLLAMA_", "LANGSMITH_", "LANGCHAIN_")
    for name in [name for name in os.environ if name.startswith(theirs)]:
        del os.environ[name]
    os.environ.update(SILENCE)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    try:
        return (yield)
    except Exception:
        # Which case loops changes from run to run, with the cache and the kernels' rounding.
        if "::test_structured_output" in item.nodeid and is_an_endless_joke(
            pytest.ExceptionInfo.from_current()
        ):
            pytest.xfail("The model repeated itself inside a joke's string until the cap.")
        raise


@pytest.fixture(scope="session", autouse=True)
def base_url(tmp_path_factory):
    command = os.environ.pop("RUSHLIGHT_COMMAND", "rushlight")  # The server would take it for a setting.
    downloads = Path(os.environ.get("TEST_MODEL_HOME") or Path(__file__).parents[2] / ".cache" / "home")
    for model in (MODEL, "all-minilm-l6-v2"):
        pull = [command, "pull", model, "--yes"]
        subprocess.run(pull, env=os.environ | {"RUSHLIGHT_HOME": str(downloads)}, check=True)
    home = tmp_path_factory.mktemp("home")
    (home / "models").symlink_to(downloads / "models")
    settings = {
        "RUSHLIGHT_HOME": str(home),
        "RUSHLIGHT_DEVICE__READ_PLATFORM": "false",
        # Greedy, so that a run repeats; capped, so that a small model which rambles does not hold it up.
        "RUSHLIGHT_CHAT__TEMPERATURE": "0",
        "RUSHLIGHT_CHAT__MAX_TOKENS": "256",
    }
    serve = [command, "serve", MODEL, "--port", "0", "--generate-key"]
    with subprocess.Popen(serve, env=os.environ | settings, stdout=subprocess.PIPE) as server:
        try:
            ready = json.loads(
                server.stdout.readline() or pytest.exit("The server did not start; -s shows why.")
            )
            url = ready["url"]
            os.environ.update(OPENAI_BASE_URL=url, OPENAI_API_BASE=url, OPENAI_API_KEY=ready["api_key"])
            root, key = url.removesuffix("/v1"), ready["api_key"]
            os.environ.update(
                ANTHROPIC_BASE_URL=root, ANTHROPIC_API_KEY=key, OLLAMA_HOST=root, OLLAMA_API_KEY=key
            )
            yield url
        finally:
            server.terminate()


@pytest.fixture(scope="session")
def store(base_url):
    """The name of a store that holds warranty.txt."""
    with openai.OpenAI() as client:
        created = client.vector_stores.create(name="docs")
        file = ("warranty.txt", DOCUMENT.encode())
        added = client.vector_stores.files.upload_and_poll(vector_store_id=created.id, file=file)
    assert added.status == "completed"
    return created.name
