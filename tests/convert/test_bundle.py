"""Published bundles: the graph edit, the geometry, and what is refused."""

import json

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from rushlight_provisioning.convert.bundle import prepare_bundle
from rushlight_provisioning.convert.checkpoint import convert_checkpoint
from rushlight_provisioning.convert.errors import ConversionError
from tests.support.bundle_runner import BundleRunner
from tests.support.tiny import write_checkpoint, write_published_bundle

CHUNKS = [list(range(30, 70)), [7], [8, 9, 10]]


@pytest.fixture
def edited(tmp_path):
    return tmp_path / "cache" / "model.onnx"


@pytest.fixture
def llama(tmp_path):
    return write_published_bundle(tmp_path / "llama", "llama")


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def change_graph(folder, change):
    model = onnx.load(folder / "model.onnx", load_external_data=False)
    change(model)
    (folder / "model.onnx").write_bytes(model.SerializeToString())


def change_decoder(folder, **settings):
    config = json.loads((folder / "genai_config.json").read_text())
    config["model"]["decoder"] |= settings
    (folder / "genai_config.json").write_text(json.dumps(config))


def append_to_logits(folder, operator, *constants, **attributes):
    def change(model):
        model.graph.node[-1].output[0] = "raw"
        names = [f"constant{index}" for index in range(len(constants))]
        model.graph.initializer.extend(map(numpy_helper.from_array, constants, names))
        model.graph.node.append(helper.make_node(operator, ["raw", *names], ["logits"], **attributes))

    change_graph(folder, change)


def assert_same_logits(folder, edited, tolerance):
    before, after = BundleRunner(folder), BundleRunner(folder, edited)
    for chunk in CHUNKS:
        np.testing.assert_allclose(after.append(chunk), before.append(chunk), atol=tolerance)
        assert len(after.output("logits")) == 1
        np.testing.assert_allclose(after.output("tail_logits"), before.output("logits")[-16:], atol=tolerance)


@pytest.mark.parametrize("architecture", ["llama", "qwen3", "qwen3.5"])
def test_the_edit_keeps_fp32_logits_and_leaves_the_folder_alone(tmp_path, edited, architecture):
    folder = write_published_bundle(tmp_path / "bundle", architecture)
    original = contents(folder)
    report = prepare_bundle(folder, edited)
    assert (edited.exists(), report.geometry.kv_element_bytes) == (True, 4)
    assert report.weights_bytes == len(original["model.onnx"]) + len(original["model.onnx.data"])
    assert_same_logits(folder, edited, 1e-5)
    assert contents(folder) == original


@pytest.mark.parametrize("architecture", ["qwen3-int4", "qwen3.5-int4"])
def test_a_quantised_bundle_gets_an_fp16_cache(tmp_path, edited, architecture):
    folder = write_published_bundle(tmp_path / "bundle", architecture)
    assert prepare_bundle(folder, edited).geometry.kv_element_bytes == 2
    # The logits' spread is 2. Rounding activations to int8 magnifies the cache's rounding.
    assert_same_logits(folder, edited, 0.4)
    runner = BundleRunner(folder, edited)
    runner.append([1])
    assert runner.output("present.1.key").dtype == np.float16


def test_a_hybrid_counts_its_attention_layers_and_its_state(tmp_path, edited):
    report = prepare_bundle(write_published_bundle(tmp_path / "bundle", "qwen3.5"), edited).geometry
    assert (report.kv_layers, report.kv_heads, report.head_size) == (1, 2, 64)
    assert (report.vocab, report.context) == (272, 4096)
    assert report.recurrent_state_bytes == 4 * (128 * 3 + 4 * 16 * 16)


def test_the_edit_passes_through_a_bias_after_the_head(llama, edited):
    append_to_logits(llama, "Add", np.arange(263, dtype=np.float32))
    prepare_bundle(llama, edited)
    assert_same_logits(llama, edited, 1e-4)


def test_a_graph_that_mixes_positions_after_the_head_runs_unedited(llama, edited):
    append_to_logits(llama, "CumSum", np.array(1))
    geometry = prepare_bundle(llama, edited).geometry
    assert (geometry.kv_layers, geometry.recurrent_state_bytes) == (2, 0)
    assert not edited.exists()


def test_a_converted_bundle_needs_no_edit_and_a_newer_one_is_refused(tmp_path, edited):
    folder = tmp_path / "bundle"
    convert_checkpoint(write_checkpoint(tmp_path / "source"), folder, "int8")
    prepare_bundle(folder, edited)
    assert not edited.exists()
    change_graph(folder, lambda model: setattr(model, "model_version", model.model_version + 1))
    with pytest.raises(ConversionError, match="newer Rushlight"):
        prepare_bundle(folder, edited)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"session_options": {"custom_ops_library": "ops.so"}}, "custom_ops_library"),
        ({"pipeline": [{"first": {"session_options": {"custom_ops_library": "a"}}}]}, "custom_ops_library"),
        ({"session_options": {"enable_profiling": "trace"}}, "enable_profiling"),
        ({"session_options": {"provider_options": [{"qnn": {"backend_path": "../a.so"}}]}}, "outside"),
        ({"filename": "../llama/model.onnx"}, "outside"),
        ({"filename": "C:\\model.onnx"}, "outside"),
        ({"filename": "other.onnx"}, "missing"),
        ({"filename": 3}, "file name"),
        ({"filename": ""}, "model.decoder.filename"),
        ({"inputs": []}, "inputs must be an object"),
        ({"inputs": {"past_key_names": "other.%d"}}, "no KV cache"),
        ({"head_size": "16"}, "head_size"),
    ],
)
def test_bad_settings_are_refused_by_name(llama, edited, settings, message):
    change_decoder(llama, **settings)
    with pytest.raises(ConversionError, match=message):
        prepare_bundle(llama, edited)
    assert not edited.exists()


def test_a_repeated_key_does_not_hide_a_library(llama, edited):
    config = llama / "genai_config.json"
    hidden = '"session_options": {"custom_ops_library": "ops.so"}, "session_options"'
    config.write_text(config.read_text().replace('"session_options"', hidden))
    with pytest.raises(ConversionError, match="custom_ops_library"):
        prepare_bundle(llama, edited)


@pytest.mark.parametrize("place", ["initializer", "attribute", "subgraph"])
def test_external_data_outside_the_folder_is_refused_wherever_it_is_named(llama, edited, place):
    (llama.parent / "elsewhere").write_bytes(bytes(4))
    tensor = onnx.TensorProto(name="stray", data_type=1, dims=[1], data_location=onnx.TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value="../elsewhere")
    additions = {
        "initializer": onnx.GraphProto(initializer=[tensor]),
        "attribute": onnx.GraphProto(node=[helper.make_node("Constant", [], ["c"], value=tensor)]),
        "subgraph": onnx.GraphProto(
            node=[helper.make_node("If", ["c"], [], then_branch=onnx.GraphProto(initializer=[tensor]))]
        ),
    }
    change_graph(llama, lambda model: model.graph.MergeFrom(additions[place]))
    with pytest.raises(ConversionError, match="outside"):
        prepare_bundle(llama, edited)


def test_a_link_out_of_the_folder_is_refused(llama, edited):
    (llama / "model.onnx.data").symlink_to((llama / "model.onnx.data").rename(llama.parent / "blob"))
    with pytest.raises(ConversionError, match="a link"):
        prepare_bundle(llama, edited)


@pytest.mark.parametrize("name", ["genai_config.json", "model.onnx", "model.onnx.data"])
def test_a_cut_or_missing_file_is_named(llama, edited, name):
    (llama / name).write_bytes((llama / name).read_bytes()[:999])
    with pytest.raises(ConversionError, match=name):
        prepare_bundle(llama, edited)
    (llama / name).unlink()
    with pytest.raises(ConversionError, match=f"{name}.* missing"):
        prepare_bundle(llama, edited)
