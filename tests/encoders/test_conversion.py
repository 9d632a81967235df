"""Tiny checkpoints, provisioned and run, against what transformers made of them."""

import json
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from rushlight.state.encoders import Encoders
from rushlight_provisioning import Provisioner
from rushlight_rag.errors import InputTooLongError
from tests.support.hub import FakeHub
from tests.support.provisioning import pull, refusal
from tests.support.tiny.encoders import TEXTS, VARIANTS, WINDOW, modules, write_encoder

RECORDED = json.loads((Path(__file__).parents[1] / "fixtures" / "encoders.json").read_bytes())
CROSS_ENCODERS = [name for name in VARIANTS if name.endswith("cross")]
EXTRACTORS = [name for name in VARIANTS if name.endswith("answers")]


@pytest.mark.parametrize(("precision", "least"), [("fp32", 0.99999), ("int8", 0.998)])
@pytest.mark.parametrize("variant", [name for name in VARIANTS if name not in CROSS_ENCODERS + EXTRACTORS])
def test_vectors_are_those_of_transformers(install, encoders, variant, precision, least):
    embedder = encoders.get(install(variant, precision))
    assert len(RECORDED[variant]) == len(TEXTS)
    for row in RECORDED[variant]:
        assert embedder.embed(row["text"], row["role"]) @ row["vector"] >= least


@pytest.mark.parametrize(("precision", "most"), [("fp32", 1e-4), ("int8", 0.06)])
@pytest.mark.parametrize("variant", CROSS_ENCODERS)
def test_scores_are_those_of_transformers(install, encoders, variant, precision, most):
    reranker = encoders.reranker(install(variant, precision))
    for row in RECORDED[variant]:
        assert reranker.score(row["query"], row["passage"]) == pytest.approx(row["score"], abs=most)


@pytest.mark.parametrize("variant", EXTRACTORS)
def test_answers_are_those_of_transformers(install, encoders, variant):
    extractor = encoders.extractor(install(variant, "fp32"))
    for row in RECORDED[variant]:
        (words, chance), (_, next_chance), *_ = extractor.answers(row["query"], row["passage"])
        assert words == " ".join(row["tokens"])  # The tiny tokenizer has no decoder to join them.
        assert np.log(chance / next_chance) == pytest.approx(row["lead"], abs=1e-3)
    assert extractor.answers("why", "") == []
    assert extractor.answers("why", "a b")[-1][0] == ""  # The chance of no answer.
    assert sum(chance for _, chance in extractor.answers("why", "a b " * WINDOW)) == pytest.approx(1)


def test_white_space_does_not_pass_for_no_answer(install, encoders, monkeypatch):
    extractor = encoders.extractor(install("bert-answers"))
    *_, no_answer = extractor.answers("why", "a b")
    blank = Mock(wraps=extractor._session.tokenizer, decode=lambda tokens: "\n")
    monkeypatch.setattr(extractor._session, "tokenizer", blank)
    assert extractor.answers("why", "a b") == [no_answer]


def test_loud_channels_survive_the_rounding(install, provisioner, encoders, tmp_path):
    install()
    weights = load_file(path := tmp_path / "bert" / "model.safetensors")
    for name, tensor in weights.items():
        if name.endswith("attention.output.LayerNorm.bias"):
            tensor[:2] += 300
        if name.endswith("intermediate.dense.weight"):
            tensor[:, :2] /= 300
        if name.endswith("output.dense.bias") and "attention" not in name:
            tensor[:2] -= 300
    save_file(weights, path)
    exact, rounded = (
        encoders.get(pull(provisioner, f"{path.parent}:{p}").facts.id) for p in ("fp32", "int8")
    )
    assert min(exact.embed(text) @ rounded.embed(text) for text in TEXTS) > 0.998


def test_old_names_of_tensors_are_read(install, provisioner, encoders, tmp_path):
    name = install()
    before, path = encoders.get(name).embed("text"), tmp_path / "bert" / "model.safetensors"
    old = {
        f"bert.{name}".replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): tensor
        for name, tensor in load_file(path).items()
    }
    save_file(old, path)
    assert np.array_equal(Encoders(provisioner).get(pull(provisioner, name).facts.id).embed("text"), before)


def test_the_card_comes_from_the_models_own_files(install, encoders):
    card = encoders.get(install("bert-prompts")).card
    assert (card.pooling, card.query_prefix, card.passage_prefix) == ("max", "ask: ", "it: ")
    assert card.window == WINDOW - 4 - len("ask:") - 2
    assert card.cosines.unrelated < card.cosines.threshold < card.cosines.related
    assert encoders.get(install("bert-dense")).card.dimensions == 16


@pytest.mark.parametrize("variant", ["bert-prompts", "xlm-roberta", "modernbert"])
def test_a_text_past_the_window_is_refused_or_read_to_its_end(install, encoders, variant):
    embedder = encoders.get(install(variant))
    full = "a " * embedder.window
    assert np.array_equal(embedder.embed(full, "query"), embedder.embed_long(full, "query"))
    with pytest.raises(InputTooLongError):
        embedder.embed(f"{full}b", "query")
    assert not np.allclose(embedder.embed_long(f"{full}b", "query"), embedder.embed_long(f"{full}c", "query"))


def test_a_cross_encoder_scores_a_long_passage_by_its_best_window(install, encoders):
    reranker = encoders.reranker(install("xlm-roberta-cross", "fp32"))
    size = WINDOW - 4 - len("why")
    letters = [letter for letter in "bz" for _ in range(2 * size)]
    alone = [reranker.score("why", f"{letter} " * size) for letter in "bz"]
    assert reranker.score("why", " ".join(letters)) >= max(alone)
    with pytest.raises(InputTooLongError, match="The query"):
        reranker.score("a " * WINDOW, "text")


@pytest.mark.usefixtures("converter_child")
def test_a_subfolder_on_the_hub_is_planned_fetched_and_converted(tmp_path):
    write_encoder(tmp_path / "repo" / "small", "bert-dense", files={"README.md": "not needed"})
    with FakeHub() as hub:
        hub.add_folder("acme/encoders", tmp_path / "repo")
        provisioner = Provisioner(tmp_path / "home", endpoint=hub.url, disk_margin_bytes=0)
        plan = provisioner.plan("hf:acme/encoders/small")
        assert not hub.requests_for("model.safetensors")
        model = pull(provisioner, plan.model)
    assert not hub.requests_for("README.md")
    assert (plan.facts.kind, plan.facts.encoder.pooling) == ("embedder", "cls")
    assert plan.facts.weights_bytes == pytest.approx(model.facts.weights_bytes, rel=0.3)
    row = RECORDED["bert-dense"][1]
    assert Encoders(provisioner).get(plan.model).embed(row["text"]) @ row["vector"] > 0.998


def test_a_plan_says_when_a_model_may_not_be_an_embedder(provisioner, tmp_path):
    assert (
        "modules.json"
        in provisioner.plan(str(write_encoder(tmp_path / "m", "xlm-roberta-bare"))).facts.maturity
    )


PROMPTS = {"config_sentence_transformers.json": {"prompts": {"query": "q: "}}}


@pytest.mark.parametrize(
    ("variant", "changes", "cause"),
    [
        ("bert", {"config": {"position_embedding_type": "relative_key"}}, "relative_key"),
        ("bert", {"config": {"auto_map": {"AutoModel": "code.Model"}}}, "auto_map"),
        ("bert", {"config": {"model_type": "mpnet"}}, "'mpnet' is not implemented as an encoder"),
        ("bert", {"config": {"is_decoder": True}}, "is_decoder"),
        ("bert", {"config": {"hidden_act": "mish"}}, "mish"),
        ("bert", {"config": {"num_hidden_layers": 10**9}}, "num_hidden_layers"),
        ("bert", {"config": {"num_attention_heads": 5}}, "5 heads"),
        ("bert", {"files": {"1_Pooling/config.json": {"pooling_mode_lasttoken": True}}}, "lasttoken"),
        ("bert", {"files": {"1_Pooling/config.json": {"pooling_mode": ["cls", "mean"]}}}, "cls and mean"),
        (
            "bert",
            {"files": PROMPTS | {"1_Pooling/config.json": {"pooling_mode": "mean", "include_prompt": False}}},
            "include_prompt",
        ),
        ("bert", {"files": {"modules.json": modules("Transformer", "Pooling", "LSTM")}}, "LSTM"),
        ("bert", {"files": {"modules.json": modules("Transformer", "Dense")}}, "Transformer, Dense"),
        ("bert", {"files": {"modules.json": modules("Transformer", "Pooling", "Dense")}}, "2_Dense"),
        ("bert", {"files": {"modules.json": {}}}, "list of modules"),
        (
            "bert",
            {"files": {"config_sentence_transformers.json": {"similarity_fn_name": "manhattan"}}},
            "manh",
        ),
        ("bert-dense", {"files": {"2_Dense/config.json": {"activation_function": "nn.ELU"}}}, "2_Dense"),
        ("bert-cross", {"config": {"id2label": {"0": "no", "1": "yes"}}}, "2 labels"),
        (
            "xlm-roberta-bare",
            {"config": {"architectures": ["XForTokenClassification"]}},
            "TokenClassification",
        ),
        ("modernbert", {"config": {"rope_parameters": {"full_attention": {"rope_type": "yarn"}}}}, "yarn"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name_in_the_plan(
    provisioner, tmp_path, variant, changes, cause
):
    folder = write_encoder(tmp_path / "model", variant, **changes)
    assert cause in refusal("invalid_request", provisioner.plan, str(folder)).message


def test_other_precisions_are_refused(provisioner):
    error = refusal("invalid_request", provisioner.plan, "granite-embedding-small-english-r2:int4")
    assert "int8 or fp32" in error.message


def test_weights_that_do_not_match_the_configuration_are_named(provisioner, tmp_path):
    folder = write_encoder(tmp_path / "model", config={"num_hidden_layers": 4})
    assert "encoder.layer.3" in refusal("invalid_request", pull, provisioner, str(folder)).message
