"""Converted checkpoints on our own kernels, inside the real runtime."""

import json
from dataclasses import replace

import numpy as np
import onnx
import psutil
import pytest
from onnx import numpy_helper
from safetensors.numpy import load_file, save_file

from rushlight.engine.decode import Decoder
from rushlight.engine.genai import open_forward
from rushlight.engine.messages import Load, Sampling
from rushlight_provisioning.convert.checkpoint import convert_checkpoint
from rushlight_provisioning.convert.layout import INT8, Blocks, Override, estimate
from tests.support.decoding import run
from tests.support.needs import needs_kernels
from tests.support.reference_model import reference_logits
from tests.support.tiny import VARIANTS, write_checkpoint

TOKENS = np.random.default_rng(0).integers(0, 256, 600).tolist()
MIXED = replace(
    INT8,
    head=Blocks(6, 64),
    overrides=(
        Override("qkv", Blocks(6, 64)),
        Override("down", Blocks(5, 64)),
        Override("output", Blocks(4, 64), 0.5),
    ),
)


@pytest.fixture(autouse=True)
def _kernels():
    needs_kernels()


def convert(folder, variant="llama", layout=INT8, **config):
    architecture, changes = VARIANTS[variant]
    write_checkpoint(folder / "source", architecture, config=changes | config)
    convert_checkpoint(folder / "source", folder / "bundle", layout, fused_folder=folder / "fused")
    return Load(folder / "bundle", None, 1024, threads=2, fused=folder / "fused")


def all_logits(load, tokens, rows=16):
    model = open_forward(load)
    parts = (tokens[start : start + rows] for start in range(0, len(tokens), rows))
    return np.concatenate([model.append(part, len(part)) for part in parts])


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_family_is_about_as_near_the_reference_as_on_stock_operators(tmp_path, variant):
    load, tokens = convert(tmp_path, variant), TOKENS[:288]
    expected = reference_logits(tmp_path / "source", tokens)
    fused, stock = ((all_logits(one, tokens) - expected).std() for one in (load, replace(load, fused=None)))
    assert fused < 1.4 * stock
    assert fused < 0.1 * expected.std()


@pytest.mark.parametrize("variant", ["odd-sizes", "qwen2"])
def test_a_mix_of_widths_gives_what_stock_operators_do(tmp_path, variant):
    load = convert(tmp_path, variant, MIXED, tie_word_embeddings=False)
    fused, stock = (all_logits(one, TOKENS[:64]) for one in (load, replace(load, fused=None)))
    assert (fused - stock).std() < 0.15 * stock.std()


def test_logits_depend_on_neither_passes_nor_threads_nor_what_was_rewound(tmp_path):
    load, random = convert(tmp_path, "qwen3", MIXED), np.random.default_rng(1)
    expected = all_logits(replace(load, threads=1), TOKENS, rows=1)
    model, length = open_forward(replace(load, threads=3)), 0
    for size in (300, *random.integers(1, 40, 60), 600):
        model.append(random.integers(0, 256, 20).tolist(), 3)
        length = max(0, min(length, 599) - random.integers(30))
        model.rewind(length)
        part = TOKENS[length : length + size]
        length += len(part)
        rows = int(random.integers(1, min(len(part), model.max_rows) + 1))
        np.testing.assert_array_equal(model.append(part, rows), expected[length - rows : length])


def test_sampled_text_depends_on_neither_the_cache_nor_drafts(tmp_path):
    load, sampling = convert(tmp_path), Sampling(temperature=0.8, seed=5)

    def decoder(**options):
        return Decoder(open_forward(load), replace(load, **options))

    plain = run(decoder(drafts=False), TOKENS[:240], 80, sampling, ignore_eos=True).ids
    eager = decoder(prefill_chunk_tokens=50)
    run(eager, TOKENS[:201], 5)
    again = run(eager, TOKENS[:240], 80, sampling, ignore_eos=True, prediction=tuple(plain))
    assert again.cached > 200
    assert again.accepted > 40
    assert again.ids == plain


def test_the_cache_takes_memory_only_as_it_fills(tmp_path):
    load = convert(tmp_path, head_dim=256, num_key_value_heads=4, num_hidden_layers=8)
    before = psutil.Process().memory_info().rss
    model = open_forward(replace(load, context_tokens=4096))  # 128 MiB, at 32 KiB a token.
    model.append(TOKENS[:10], 1)
    assert psutil.Process().memory_info().rss - before < 64 * 2**20


def test_a_released_model_starts_afresh(tmp_path):
    model = open_forward(convert(tmp_path))
    first = model.append(TOKENS[:9], 2)
    model.release()
    np.testing.assert_array_equal(model.append(TOKENS[:9], 2), first)


@pytest.mark.parametrize("layout", [INT8, MIXED], ids=["int8", "mixed"])
@pytest.mark.parametrize("tied", [True, False])
def test_a_tied_embedding_is_stored_once_as_the_estimate_says(tmp_path, layout, tied):
    load = convert(tmp_path, layout=layout, vocab_size=20_000, tie_word_embeddings=tied)
    size = (load.fused / "model.onnx.data").stat().st_size
    assert (size < 1.5 * 20_000 * 64) == tied
    if layout is INT8:
        config = json.loads((tmp_path / "source" / "config.json").read_text())
        assert size == pytest.approx(estimate(config, "int8").fused_bytes, rel=0.02)


def test_a_head_that_differs_from_the_embedding_in_one_row_is_not_taken_for_it(tmp_path):
    source = write_checkpoint(tmp_path / "source", config={"tie_word_embeddings": False})
    weights = load_file(source / "model.safetensors")
    weights["lm_head.weight"] = weights["model.embed_tokens.weight"].copy()
    weights["lm_head.weight"][77] *= -1
    save_file(weights, source / "model.safetensors")
    convert_checkpoint(source, tmp_path / "bundle", INT8, fused_folder=tmp_path / "fused")
    found = all_logits(Load(tmp_path / "bundle", None, 64, 1, fused=tmp_path / "fused"), [77])
    assert (found - reference_logits(source, [77])).std() < 0.2


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda plan: plan[:-1], "cut short"),
        (lambda plan: [2, *plan[1:]], "newer format"),
        (lambda plan: [*plan[:2], 4096, *plan[3:]], "shorter than the plan"),
    ],
)
def test_a_damaged_plan_is_an_error(tmp_path, damage, message):
    load = convert(tmp_path)
    graph = onnx.load(load.fused / "model.onnx", load_external_data=False)
    plan = graph.graph.initializer[0]
    plan.CopyFrom(numpy_helper.from_array(np.array(damage(numpy_helper.to_array(plan))), plan.name))
    (load.fused / "model.onnx").write_bytes(graph.SerializeToString())
    with pytest.raises(RuntimeError, match=message):
        open_forward(load)
