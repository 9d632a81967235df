"""The Dockerfile. docs/operations.md says how to make the base that its replay needs."""

import os
from functools import partial

import httpx
import psutil
import pytest

from tests.deploy import replay
from tests.deploy.dockerfile import image_settings, read_stages
from tests.deploy.journey import check_page_chat_and_rag, write_documents
from tests.deploy.programs import ROOT, UNDISTURBED, attempt, ready_port, run, started
from tests.support.real_models import CHAT_MODEL
from tests.support.server import rushlight


def test_the_build_context_admits_exactly_what_is_copied():
    rules = (ROOT / ".dockerignore").read_text().splitlines()
    copied = {
        source
        for stage in read_stages()
        for instruction, argument in stage.steps
        if instruction == "COPY" and not argument.startswith("--from")
        for source in argument.split()[:-1]
    }
    assert "*" in rules
    assert {rule[1:] for rule in rules if rule.startswith("!")} == copied
    assert all((ROOT / source).exists() for source in copied)


def test_the_image_settings_need_a_key(tmp_path):
    refused = rushlight(tmp_path, "serve", **image_settings() | {"RUSHLIGHT_HOME": str(tmp_path)})
    assert refused.returncode == 1
    assert "RUSHLIGHT_API_KEY" in refused.stderr


@pytest.mark.system
@pytest.mark.timeout(1200)
@pytest.mark.skipif("TEST_IMAGE_BASE" not in os.environ, reason="Needs root, and a base in TEST_IMAGE_BASE.")
def test_the_replayed_image_runs_chat_and_rag_on_a_read_only_root(tmp_path):
    stages = read_stages()
    image, root = stages[-1], replay.build(stages, os.environ["TEST_IMAGE_BASE"], tmp_path)
    volume, baked = tmp_path / "volume", root / image.argument("VOLUME").lstrip("/")
    assert not list(baked.iterdir())
    run("cp", "--archive", baked, volume)  # A new volume takes the folder's owner and mode.
    write_documents(root / "papers")
    inside = partial(replay.entering, root, image, volume=volume, **UNDISTURBED)

    assert "RUSHLIGHT_API_KEY" in attempt(*inside(image.command())).stderr
    assert "--yes" in attempt(*inside(image.command("pull", CHAT_MODEL))).stderr
    run(*inside(image.command("pull", CHAT_MODEL, "--yes")))
    run(
        *inside(
            image.command("ingest", "/papers", "--store", "docs", "--yes"), RUSHLIGHT_RAG__EXTRACTOR="none"
        )
    )

    with started(*inside(image.command(), RUSHLIGHT_API_KEY="key", RUSHLIGHT_PORT="0")) as container:
        try:
            port = ready_port(container)
            (server,) = psutil.Process(container.pid).children()
            health_check = inside(
                ["sh", "-c", image.argument("HEALTHCHECK").partition("CMD ")[2]], RUSHLIGHT_PORT=port
            )
            run(*health_check)
            assert server.uids().real == 10001
            assert httpx.get(f"http://127.0.0.1:{port}/v1/models", trust_env=False).status_code == 401
            check_page_chat_and_rag(port, "key")
            server.terminate()
            assert container.wait(30) == 0
        finally:
            container.kill()  # unshare ignores SIGTERM.
    assert attempt(*health_check).returncode == 1
