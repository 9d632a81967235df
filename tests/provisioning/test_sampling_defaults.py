"""A model's own sampling defaults reach the sampler, from its files by way of model.json."""

import json

import pytest

from rushlight_provisioning import ModelFacts, Provisioner
from tests.support.provisioning import pull
from tests.support.server import serving
from tests.support.tiny import write_checkpoint


def test_a_model_with_its_own_top_k_answers(tmp_path):
    source = write_checkpoint(tmp_path / "own")
    (source / "generation_config.json").write_text(json.dumps({"do_sample": True, "top_k": 1}))
    pull(Provisioner(tmp_path / "home", disk_margin_bytes=0), f"{source}:fp32")
    with serving(tmp_path / "home") as server:

        def text(**options):
            body = {"model": "own:fp32", "prompt": "Hi", "max_tokens": 8, **options}
            return (
                server.http.post("/v1/completions", json=body).raise_for_status().json()["choices"][0]["text"]
            )

        assert text() == text(temperature=0)


@pytest.mark.parametrize(
    "unusable",
    [{"top_k": -1}, {"min_p": 2}, {"repetition_penalty": 0}, {"temperature": float("nan")}, {"top_q": 1}],
)
def test_a_default_that_no_sampler_could_use_is_dropped(unusable):
    assert ModelFacts("m", "chat", 0, defaults={"top_p": 0.9, **unusable}).defaults == {"top_p": 0.9}
