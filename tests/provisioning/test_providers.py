"""Under the cuda provider a checkpoint means its fp16 build, and a build for the CPU is refused."""

import pytest

from rushlight_provisioning import Provisioner
from tests.support.provisioning import pull, refusal
from tests.support.tiny import write_published_bundle


@pytest.fixture
def cuda(make_provisioner):
    return make_provisioner(provider="cuda")


def test_a_checkpoint_is_planned_as_fp16_and_an_embedder_as_it_is(cuda, checkpoint):
    for name in ("tiny", "hf:acme/tiny", str(checkpoint)):
        assert cuda.plan(name).model == f"{name}:fp16"
    assert [facts.id for facts in cuda.presets()] == ["embedder", "tiny:fp16"]
    assert pull(cuda, "embedder") == cuda.get("embedder")
    assert "tiny:fp16" in refusal("model_not_provisioned", cuda.get, "tiny").message
    assert (
        "tiny:int4 is a build for the CPU" in refusal("unsupported_runtime", pull, cuda, "tiny:int4").message
    )


def test_a_cpu_build_is_refused_until_the_fp16_one_is_pulled(provisioner, cuda, checkpoint):
    for_cpu = pull(provisioner, str(checkpoint))
    assert f"pull {checkpoint}:fp16" in refusal("unsupported_runtime", cuda.get, "my-model").message
    for_cuda = pull(cuda, str(checkpoint))
    assert for_cuda.facts.precision == "fp16"
    assert cuda.get("my-model") == cuda.get(str(checkpoint)) == for_cuda
    refusal("unsupported_runtime", cuda.get, f"{checkpoint}:int8")
    assert cuda.remove(str(checkpoint)) == for_cuda.facts.id
    assert provisioner.get("my-model") == for_cpu


@pytest.mark.parametrize("published", ["llama", "qwen3-int4"])  # The edit gives the second an fp16 cache.
def test_a_bundle_with_fp32_attention_is_refused(cuda, tmp_path, published):
    bundle = str(write_published_bundle(tmp_path / "bundle", published))
    pull(cuda, bundle)
    assert "attention is fp32" in refusal("unsupported_runtime", cuda.get, bundle).message


def test_a_preset_bundle_for_the_cpu_is_refused_before_its_download(tmp_path):
    cuda = Provisioner(tmp_path, provider="cuda", policy=lambda plan: "it got as far as the download")
    assert "bundle for the CPU" in refusal("unsupported_runtime", pull, cuda, "qwen3-0.6b-int4").message
