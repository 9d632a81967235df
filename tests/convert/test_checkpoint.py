"""Converted checkpoints, run by the real runtime and held against an independent forward pass."""

import json
from dataclasses import replace
from typing import get_args

import ml_dtypes
import numpy as np
import onnx
import pytest
from safetensors.numpy import load_file, save_file

from rushlight_provisioning.convert.checkpoint import convert_checkpoint
from rushlight_provisioning.convert.errors import ConversionError
from rushlight_provisioning.convert.layout import FP32, INT4, INT8, estimate
from rushlight_provisioning.records import Precision
from tests.support.bundle_runner import BundleRunner
from tests.support.reference_model import reference_logits
from tests.support.tiny import GRANITE_4, VARIANTS, write_checkpoint

TOKENS = np.random.default_rng(0).integers(0, 256, 256).tolist()
# Long and short passes, shallow and deep, up to the cache's end.
PASSES = (1, 16, 17, 100, 1, 5, 16, 32, 33, 20, 12, 2, 1)
# Each has a kernel in onnxruntime-gpu 1.32 for the types that the graph gives it.
CUDA_OPERATORS = {
    *("Add", "Cast", "Concat", "Gather", "Greater", "MatMul", "Mul", "ReduceSum", "Reshape", "Shape"),
    *("Slice", "Split", "Sub", "Where", "GroupQueryAttention", "QuickGelu"),
    *("SimplifiedLayerNormalization", "SkipSimplifiedLayerNormalization"),
}


def convert(tmp_path, variant="llama", precision="fp32", **options):
    architecture, config = VARIANTS[variant]
    source = write_checkpoint(tmp_path / "source", architecture, config=config, **options)
    convert_checkpoint(source, tmp_path / "bundle", precision)
    return source, tmp_path / "bundle"


def errors(source, bundle):
    """Every logit that the bundle gives over `PASSES`, less the reference's."""
    expected, runner, end, differences = reference_logits(source, TOKENS), BundleRunner(bundle), 0, []
    for length in PASSES:
        end += length
        last = runner.append(TOKENS[end - length : end])
        tail = runner.output("tail_logits")
        assert len(tail) == (length if length <= 16 else 1)
        np.testing.assert_array_equal(last, tail[-1])
        differences.append(tail - expected[end - len(tail) : end])
    return np.concatenate(differences)


def change_weights(source, change):
    weights = load_file(source / "model.safetensors")
    change(weights)
    save_file(weights, source / "model.safetensors")


@pytest.mark.parametrize(("variant", "shards"), [("llama", 3), *((variant, 1) for variant in VARIANTS)])
def test_fp32_matches_the_reference(tmp_path, monkeypatch, variant, shards):
    monkeypatch.setattr("rushlight_provisioning.convert.tensors.ELEMENTS_AT_ONCE", 3000)
    assert abs(errors(*convert(tmp_path, variant, shards=shards))).max() < 1e-3


@pytest.mark.parametrize("variant", VARIANTS)
def test_balancing_changes_nothing_until_weights_are_rounded(tmp_path, variant):
    assert abs(errors(*convert(tmp_path, variant, replace(FP32, balanced=True)))).max() < 1e-3


@pytest.mark.parametrize("variant", ["llama", "odd-sizes", "qwen2", "qwen3"])
@pytest.mark.parametrize(("layout", "limit"), [(INT8, 0.2), (INT4, 1.1)], ids=["int8", "int4"])
def test_rounded_builds_stay_near_the_reference(tmp_path, monkeypatch, variant, layout, limit):
    monkeypatch.setattr("rushlight_provisioning.convert.sample.POSITIONS", 64)
    assert errors(*convert(tmp_path, variant, layout)).std() < limit  # The logits' spread is 2.


@pytest.mark.parametrize("variant", ["qwen2", "qwen3", "granite4", "smollm3"])
def test_fp16_is_near_the_reference_and_needs_only_what_cuda_has(tmp_path, variant):
    source, bundle = convert(tmp_path, variant, "fp16")
    assert errors(source, bundle).std() < 0.02
    graph = onnx.load(bundle / "model.onnx", load_external_data=False).graph
    assert {node.op_type for node in graph.node} <= CUDA_OPERATORS
    narrowed = {
        node.output[0]
        for node in graph.node
        if node.op_type == "Cast" and node.attribute[0].i == onnx.TensorProto.FLOAT16
    }
    for attention in (node for node in graph.node if node.op_type == "GroupQueryAttention"):
        assert attention.input[0] in narrowed
        assert not any(attention.input[9:])  # position ids, and the bias that turns flash attention off


def test_balancing_rescues_a_model_with_loud_channels(tmp_path):
    def make_loud(weights):
        for name, tensor in weights.items():
            if name.endswith("layernorm.weight"):
                tensor[::32] *= 50
            elif name.split(".")[-2] in ("q_proj", "k_proj", "v_proj", "gate_proj", "up_proj"):
                tensor[:, ::32] /= 50

    source = write_checkpoint(tmp_path / "source")
    change_weights(source, make_loud)
    convert_checkpoint(source, tmp_path / "balanced", INT8)
    convert_checkpoint(source, tmp_path / "plain", replace(INT8, balanced=False))
    assert errors(source, tmp_path / "balanced").std() < errors(source, tmp_path / "plain").std() / 4


def test_what_a_rewound_pass_leaves_in_the_cache_is_never_read(tmp_path):
    source, bundle = convert(tmp_path)
    runner = BundleRunner(bundle)
    runner.append(TOKENS[:150])
    runner.append([7] * 16)
    runner.generator.rewind_to(152)
    expected = reference_logits(source, [*TOKENS[:150], 7, 7, 8, *TOKENS[:40]])
    np.testing.assert_allclose(runner.append([8]), expected[152], atol=1e-3)
    np.testing.assert_allclose(runner.append(TOKENS[:40]), expected[-1], atol=1e-3)


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, np.float16])
def test_half_precision_checkpoints_are_read(tmp_path, dtype):
    source = write_checkpoint(tmp_path / "source")
    change_weights(source, lambda weights: weights.update({k: v.astype(dtype) for k, v in weights.items()}))
    convert_checkpoint(source, tmp_path / "bundle", "fp32")
    assert abs(errors(source, tmp_path / "bundle")).max() < 1e-3


@pytest.mark.parametrize("layout", [INT8, INT4], ids=["int8", "int4"])
def test_matrices_of_zeros_and_a_short_context_convert(tmp_path, layout):
    source = write_checkpoint(tmp_path / "source", context=24)
    change_weights(source, lambda weights: [v.fill(0) for k, v in weights.items() if "_proj" in k])
    convert_checkpoint(source, tmp_path / "bundle", layout)
    logits = BundleRunner(tmp_path / "bundle", context=24).append(TOKENS[:8])
    np.testing.assert_allclose(logits, reference_logits(source, TOKENS[:8])[-1], atol=0.3)


@pytest.mark.parametrize("precision", get_args(Precision))
def test_the_estimate_the_cache_and_the_progress_are_true(tmp_path, precision):
    config = {"hidden_size": 256, "intermediate_size": 1024, "head_dim": 64}
    source, bundle, heard = write_checkpoint(tmp_path / "a", config=config, context=32), tmp_path / "b", []
    convert_checkpoint(source, bundle, precision, heard.append)
    size = estimate(json.loads((source / "config.json").read_text()), precision)
    assert (bundle / "model.onnx.data").stat().st_size == pytest.approx(size.weights_bytes, rel=0.05)
    cache = onnx.load(bundle / "model.onnx", load_external_data=False).graph.input[-1].type.tensor_type
    assert onnx.helper.tensor_dtype_to_np_dtype(cache.elem_type).itemsize == size.geometry.kv_element_bytes
    assert size.geometry.kv_element_bytes == (4 if precision == "fp32" else 2)
    assert heard == sorted(heard)
    assert heard[0] < 0.5 < heard[-1] == 1


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"model_type": "gemma3"}, "gemma3"),
        ({"model_type": "qwen3_moe", "num_experts": 128}, "mixture of 128 experts"),
        ({"model_type": "falcon_mamba"}, "Mamba layers"),
        (GRANITE_4 | {"model_type": "granitemoehybrid", "num_local_experts": 64}, "mixture of 64 experts"),
        (GRANITE_4 | {"model_type": "granitemoehybrid", "layer_types": ["mamba", "attention"]}, "Mamba"),
        ({"model_type": "smollm3", "no_rope_layers": [1]}, "no_rope_layers"),
        ({"rope_scaling": {"rope_type": "yarn", "factor": 4}}, "yarn"),
        ({"hidden_act": "gelu"}, "gelu"),
        ({"quantization_config": {"bits": 4}}, "already quantised"),
        ({"use_sliding_window": True}, "use_sliding_window"),
        ({"num_key_value_heads": 3}, "KV heads"),
        ({"hidden_size": "64"}, "hidden_size"),
        ({"intermediate_size": 128}, "shape"),
        ({"num_hidden_layers": 3}, "layers.2"),
        ({"eos_token_id": 9999}, "eos_token_id"),
    ],
)
def test_what_cannot_be_converted_is_named_and_leaves_no_bundle(tmp_path, config, message):
    source = write_checkpoint(tmp_path / "source")
    (source / "config.json").write_text(json.dumps(json.loads((source / "config.json").read_text()) | config))
    with pytest.raises(ConversionError, match=message):
        convert_checkpoint(source, tmp_path / "bundle", "int8")
    assert not (tmp_path / "bundle" / "genai_config.json").exists()


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.json"])
def test_a_cut_or_missing_file_is_named(tmp_path, name):
    source = write_checkpoint(tmp_path / "source")
    (source / name).write_bytes((source / name).read_bytes()[:99])
    with pytest.raises(ConversionError, match=name):
        convert_checkpoint(source, tmp_path / "bundle", INT8)
    (source / name).unlink()
    with pytest.raises(ConversionError, match=name):
        convert_checkpoint(source, tmp_path / "bundle", INT8)


def test_weights_that_are_not_finite_are_refused(tmp_path):
    source = write_checkpoint(tmp_path / "source")
    change_weights(source, lambda weights: weights["model.norm.weight"].fill(np.nan))
    with pytest.raises(ConversionError, match="not finite"):
        convert_checkpoint(source, tmp_path / "bundle", "int8")
