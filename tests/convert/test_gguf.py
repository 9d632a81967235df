"""A GGUF converts to the same model and tokenizer as the checkpoint that it was made from."""

import json
import random
import shutil

import numpy as np
import pytest

from rushlight.chat.template import load_template
from rushlight.chat.vocabulary import Vocabulary
from rushlight_provisioning import Provisioner
from rushlight_provisioning.convert.checkpoint import convert_checkpoint
from rushlight_provisioning.convert.errors import ConversionError
from rushlight_provisioning.convert.sources import open_source
from tests.support.bundle_runner import BundleRunner
from tests.support.gguf_files import write_gguf
from tests.support.provisioning import pull, refusal
from tests.support.real_models import CHAT_MODEL, real_home
from tests.support.reference_model import reference_logits
from tests.support.tiny import CHATML_TOKENS, VARIANTS, write_checkpoint

TOKENS = np.random.default_rng(0).integers(0, 256, 100).tolist()
FRAGMENTS = (
    *("The", "harbour", "don't", "I'LL", "1846", "3.14159", "naïve", "e\u0301", "长城", "مرحبا", "🙂", "٣٤"),
    *(" ", " ", "   ", "\n", "\r\n\r\n", "\t", "\u00a0", "...", "(x)", '{"a":', "<|im_end|>", "snake_case"),
)


@pytest.fixture
def source(tmp_path):
    return write_checkpoint(tmp_path / "source")


def vocabulary_of(path):
    open_source(path).write_tokenizer(path.parent)
    return Vocabulary(path.parent / "tokenizer.json")


@pytest.mark.parametrize(
    ("variant", "options", "limit"),
    [
        *((variant, {}, 1e-3) for variant in VARIANTS),
        ("llama3-rope", {"tensors_a_part": 8}, 1e-3),
        ("llama", {"kind": "F16"}, 0.05),
        ("llama", {"kind": "BF16"}, 0.4),
        ("llama", {"kind": "Q8_0"}, 0.6),
    ],
)
def test_logits_match_the_checkpoints(tmp_path, monkeypatch, variant, options, limit):
    monkeypatch.setattr("rushlight_provisioning.convert.tensors.ELEMENTS_AT_ONCE", 3000)
    architecture, config = VARIANTS[variant]
    source = write_checkpoint(tmp_path / "source", architecture, config=config)
    convert_checkpoint(write_gguf(source, tmp_path / "model.gguf", **options), tmp_path / "bundle", "fp32")
    logits = BundleRunner(tmp_path / "bundle").append(TOKENS)
    np.testing.assert_allclose(logits, reference_logits(source, TOKENS)[-1], atol=limit)


def test_a_real_vocabulary_gives_the_same_ids(tmp_path):
    real = Provisioner(real_home()).get(CHAT_MODEL).folder
    source = write_checkpoint(tmp_path / "source", config={"vocab_size": 49152, "eos_token_id": 2})
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copyfile(real / name, source / name)
    ours = vocabulary_of(write_gguf(source, tmp_path / "model.gguf", pre="smollm"))
    theirs, chance = Vocabulary(real / "tokenizer.json"), random.Random(0)
    for text in ("".join(chance.choices(FRAGMENTS, k=12)) for _ in range(500)):
        assert ours.encode(text) == theirs.encode(text)
        assert ours.decode(ours.encode(text)) == text
    assert ours.control_tokens == theirs.control_tokens
    assert load_template(tmp_path, None).source == load_template(real, None).source


def test_sentencepiece_merges_by_score_and_falls_back_to_bytes(tmp_path, source):
    pieces = {"▁": -9.0, "a": -9.0, "b": -9.0, "c": -9.0, "ab": -2.0, "bc": -1.0, "▁a": -3.0}
    tokens = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)), *pieces]
    metadata = {
        "model": "llama",
        "tokens": tokens,
        "token_type": [2, 3, 3, *[6] * 256, *[1] * len(pieces)],
        "scores": [*[0.0] * 259, *pieces.values()],
        "bos_token_id": 1,
        "eos_token_id": 2,
    }
    source = write_checkpoint(source, config={"vocab_size": len(tokens)})
    metadata = {f"tokenizer.ggml.{key}": value for key, value in metadata.items()}
    vocabulary = vocabulary_of(write_gguf(source, tmp_path / "model.gguf", metadata=metadata))
    ids = vocabulary.encode("abc abé", add_special_tokens=True)
    assert [tokens[at] for at in ids] == ["<s>", "▁a", "bc", "▁", "ab", "<0xC3>", "<0xA9>"]
    assert vocabulary.decode(ids[1:]) == "abc abé"


def test_every_end_of_turn_stops_and_tags_marked_as_control_are_still_text(tmp_path):
    source = write_checkpoint(tmp_path / "source", special_tokens=(*CHATML_TOKENS, "<think>"))
    metadata = {"tokenizer.ggml.eos_token_id": 256, "tokenizer.ggml.token_type": [1] * 256 + [3] * 4}
    path = write_gguf(source, tmp_path / "model.gguf", metadata=metadata)
    convert_checkpoint(path, tmp_path / "bundle", "fp32")
    described = json.loads((tmp_path / "bundle" / "genai_config.json").read_text())
    assert described["model"]["eos_token_id"] == [256, 258]
    assert list(map(vocabulary_of(path).decoder(), (257, 259))) == ["", "<think>"]


def test_a_file_is_pulled_with_no_consent_left_alone_and_converted_again_once_changed(tmp_path, source):
    path = write_gguf(source, tmp_path / "My Model.gguf", metadata={"general.sampling.temp": 0.6})
    provisioner, before = Provisioner(tmp_path / "home", disk_margin_bytes=0), path.read_bytes()
    assert not provisioner.plan(str(path)).needs_consent
    model = pull(provisioner, str(path))
    assert model.facts.precision == "int8"
    assert model.facts.defaults == {"temperature": 0.6, "top_k": 40, "top_p": 0.95, "min_p": 0.05}
    assert provisioner.get("My Model.gguf") == model
    assert provisioner.plan(str(path)).provisioned
    assert path.read_bytes() == before
    write_gguf(source, path, kind="F16")
    assert not provisioner.plan(str(path)).provisioned
    assert provisioner.remove("My Model.gguf") == str(path)
    assert path.exists()
    assert "such as My Model.gguf" in refusal("invalid_request", provisioner.plan, str(tmp_path)).message
    shutil.copy(source / "config.json", tmp_path)
    assert "such as My Model.gguf" in refusal("invalid_request", provisioner.plan, str(tmp_path)).message
    assert "Download it" in refusal("invalid_request", provisioner.plan, "hf:acme/tiny/Q8_0.gguf").message
    config = str(source / "config.json")
    assert "not a GGUF file" in refusal("invalid_request", provisioner.plan, config).message


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metadata": {"general.architecture": "gemma3"}}, "gemma3"),
        ({"metadata": {"general.type": "adapter"}}, "adapter"),
        ({"metadata": {"llama.pooling_type": 1}}, "embedder"),
        ({"metadata": {"llama.expert_count": 8}}, "mixture of 8 experts"),
        ({"metadata": {"llama.ssm.state_size": 8, "llama.attention.head_count_kv": [0, 2]}}, "Mamba"),
        ({"metadata": {"llama.rope.scaling.type": "yarn"}}, "yarn"),
        ({"metadata": {"llama.rope.dimension_count": 8}}, "partial_rotary_factor"),
        ({"metadata": {"llama.feed_forward_length": 128}}, "ffn_gate.weight has the shape"),
        ({"metadata": {"tokenizer.ggml.pre": "tekken"}}, "tekken"),
        ({"metadata": {"tokenizer.ggml.pre": None}}, "does not say how its tokenizer splits"),
        ({"metadata": {"tokenizer.ggml.model": "t5"}}, "t5"),
        ({"metadata": {"tokenizer.ggml.tokens": None}}, "tokenizer.ggml.tokens"),
        ({"change": lambda tensors: tensors.pop("blk.1.ffn_up.weight")}, "lacks the tensor blk.1.ffn_up"),
        ({"change": lambda tensors: tensors.update({"blk.0.attn_q.bias": np.ones(64)})}, "attn_q.bias"),
        ({"change": lambda tensors: tensors.update({"output_norm.weight": np.ones(64, np.int8)})}, "I8"),
    ],
)
def test_what_is_not_implemented_is_named_before_any_conversion(tmp_path, source, options, message):
    with pytest.raises(ConversionError, match=message):
        open_source(write_gguf(source, tmp_path / "model.gguf", **options))


def test_a_split_model_needs_its_first_part_named_and_the_rest_beside_it(tmp_path, source):
    first = write_gguf(source, tmp_path / "model.gguf", tensors_a_part=12)
    second = tmp_path / "model-00002-of-00002.gguf"
    with pytest.raises(ConversionError, match="00001-of-00002"):
        open_source(second)
    second.unlink()
    with pytest.raises(ConversionError, match=f"{second.name}, one of the model's 2 parts, is missing"):
        open_source(first)


def test_damage_anywhere_in_the_header_is_an_error_or_harmless(tmp_path, source):
    path = write_gguf(source, tmp_path / "model.gguf", kind="Q8_0")
    whole, chance, refused = path.read_bytes(), random.Random(0), 0
    for length in (0, 3, 20, 500, 5000, len(whole) - 100):
        path.write_bytes(whole[:length])
        with pytest.raises(ConversionError, match=r"model\.gguf"):
            open_source(path)
    for _ in range(300):
        damaged = bytearray(whole)
        damaged[chance.randrange(whole.rindex(b".weight"))] = chance.choice([0, 1, 8, 9, 255])
        path.write_bytes(damaged)
        try:
            open_source(path).write_tokenizer(tmp_path)
        except ConversionError:
            refused += 1
    assert refused > 100
