"""Tiny random encoder checkpoints, laid out as transformers and sentence-transformers save them."""

import json
import string
from dataclasses import dataclass, field

import numpy as np
from safetensors.numpy import save_file

WIDTH, INNER, LAYERS, WINDOW = 32, 48, 3, 64
TOKENS = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", *string.ascii_lowercase, *".,?:"]
TOKENS += [f"##{letter}" for letter in string.ascii_lowercase]
# A letter is a token. The first text is shorter than a local window, and the last nearly fills the window.
TEXTS = ("a", "Why is the bread flat?", "old yeast is weak, and dough left too long rises and then falls.")
PAIRS = (("why flat?", "Old yeast is weak."), ("who won?", "the visitors won in extra time."))


@dataclass(frozen=True)
class Variant:
    architecture: str
    model_type: str
    prefix: str = ""  # of the body's tensors
    pooling: dict | None = None
    config: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)
    dense: bool = False


_MODERN = {"local_attention": 8, "global_attn_every_n_layers": 2, "global_rope_theta": 500.0}
_SCORE = {"id2label": {"0": "LABEL_0"}}
VARIANTS = {
    "bert": Variant("BertModel", "bert", pooling={"pooling_mode_mean_tokens": True}),
    "bert-prompts": Variant(
        "BertModel",
        "bert",
        pooling={"pooling_mode_max_tokens": True, "pooling_mode_mean_tokens": False},
        config={"hidden_act": "relu"},
        files={
            "config_sentence_transformers.json": {"prompts": {"query": "ask: ", "document": "it: "}},
            "sentence_bert_config.json": {"max_seq_length": WINDOW - 4, "do_lower_case": True},
        },
    ),
    "bert-dense": Variant("BertModel", "bert", pooling={"pooling_mode": "cls"}, dense=True),
    "xlm-roberta": Variant("XLMRobertaModel", "xlm-roberta", pooling={"pooling_mode_cls_token": True}),
    "xlm-roberta-bare": Variant(
        "XLMRobertaForMaskedLM", "xlm-roberta", "roberta.", config={"hidden_act": "gelu_new"}
    ),
    "modernbert": Variant("ModernBertModel", "modernbert", pooling={"pooling_mode": "mean"}, config=_MODERN),
    "modernbert-5": Variant(
        "ModernBertModel",
        "modernbert",
        pooling={"pooling_mode_cls_token": True},
        config={
            "local_attention": 12,
            "layer_types": ["full_attention", "sliding_attention", "sliding_attention"],
            "rope_parameters": {
                "full_attention": {"rope_type": "default", "rope_theta": 900.0},
                "sliding_attention": {"rope_type": "default", "rope_theta": 40.0},
            },
            **dict.fromkeys(("attention_bias", "mlp_bias", "norm_bias"), True),
        },
    ),
    "bert-cross": Variant("BertForSequenceClassification", "bert", "bert.", config=_SCORE),
    "xlm-roberta-cross": Variant(
        "XLMRobertaForSequenceClassification", "xlm-roberta", "roberta.", config=_SCORE
    ),
    "bert-answers": Variant("BertForQuestionAnswering", "bert", "bert."),
    "xlm-roberta-answers": Variant("XLMRobertaForQuestionAnswering", "xlm-roberta", "roberta."),
    "modernbert-cross": Variant(
        "ModernBertForSequenceClassification",
        "modernbert",
        "model.",
        config=_MODERN | _SCORE | {"classifier_pooling": "mean", "classifier_activation": "silu"},
    ),
}


def write_encoder(folder, name="bert", *, config=None, files=None, seed=0):
    """`config` and `files` are laid over the variant's own."""
    variant, weights = VARIANTS[name], _Weights(seed)
    is_roberta = variant.model_type == "xlm-roberta"
    written = {
        "config.json": {
            "architectures": [variant.architecture],
            "model_type": variant.model_type,
            "hidden_size": WIDTH,
            "intermediate_size": INNER,
            "num_hidden_layers": LAYERS,
            "num_attention_heads": 2,
            "vocab_size": len(TOKENS),
            "max_position_embeddings": WINDOW + 2 * is_roberta,
            "type_vocab_size": 1 if is_roberta else 2,
            "pad_token_id": 1,
            **variant.config,
            **(config or {}),
        },
        "tokenizer.json": _tokenizer(is_roberta),
        **_modules(variant),
        **variant.files,
        **(files or {}),
    }
    for path, document in written.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(json.dumps(document))
    (_modernbert if variant.model_type == "modernbert" else _bert)(weights, variant)
    save_file(weights.tensors, folder / "model.safetensors", {"format": "pt"})
    if variant.dense:
        dense = _Weights(seed)
        dense.linear("linear", 16, WIDTH)
        save_file(dense.tensors, folder / "2_Dense" / "model.safetensors")
    return folder


def modules(*kinds):
    return [
        {"type": f"sentence_transformers.models.{kind}", "path": f"{index}_{kind}" if index else ""}
        for index, kind in enumerate(kinds)
    ]


def _modules(variant):
    if variant.pooling is None:
        return {}
    dense = {
        "in_features": WIDTH,
        "out_features": 16,
        "activation_function": "torch.nn.modules.activation.Tanh",
    }
    return {
        "modules.json": modules("Transformer", "Pooling", *["Dense"] * variant.dense, "Normalize"),
        "1_Pooling/config.json": variant.pooling,
        **({"2_Dense/config.json": dense} if variant.dense else {}),
    }


class _Weights:
    def __init__(self, seed):
        self.tensors = {}
        self._random = np.random.default_rng(seed)

    def add(self, name, *shape, centre=0.0, spread=1.0):
        self.tensors[name] = (centre + spread * self._random.standard_normal(shape)).astype(np.float32)

    def linear(self, name, rows, columns, bias=True):
        self.add(f"{name}.weight", rows, columns, spread=columns**-0.5)
        if bias:
            self.add(f"{name}.bias", rows, spread=0.1)

    def norm(self, name, bias=True):
        self.add(f"{name}.weight", WIDTH, centre=1, spread=0.1)
        if bias:
            self.add(f"{name}.bias", WIDTH, spread=0.1)


def _bert(weights, variant):
    body, is_roberta = variant.prefix, variant.model_type == "xlm-roberta"
    weights.add(f"{body}embeddings.word_embeddings.weight", len(TOKENS), WIDTH)
    weights.add(f"{body}embeddings.position_embeddings.weight", WINDOW + 2 * is_roberta, WIDTH)
    weights.add(f"{body}embeddings.token_type_embeddings.weight", 1 if is_roberta else 2, WIDTH)
    weights.norm(f"{body}embeddings.LayerNorm")
    for layer in (f"{body}encoder.layer.{index}" for index in range(LAYERS)):
        for part in ("self.query", "self.key", "self.value", "output.dense"):
            weights.linear(f"{layer}.attention.{part}", WIDTH, WIDTH)
        weights.norm(f"{layer}.attention.output.LayerNorm")
        weights.linear(f"{layer}.intermediate.dense", INNER, WIDTH)
        weights.linear(f"{layer}.output.dense", WIDTH, INNER)
        weights.norm(f"{layer}.output.LayerNorm")
    if "Answering" in variant.architecture:
        weights.linear("qa_outputs", 2, WIDTH)
    if "id2label" in variant.config:
        weights.linear("classifier.dense" if is_roberta else "bert.pooler.dense", WIDTH, WIDTH)
        weights.linear("classifier.out_proj" if is_roberta else "classifier", 1, WIDTH)


def _modernbert(weights, variant):
    body, bias = variant.prefix, "norm_bias" in variant.config
    weights.add(f"{body}embeddings.tok_embeddings.weight", len(TOKENS), WIDTH)
    weights.norm(f"{body}embeddings.norm", bias)
    weights.norm(f"{body}final_norm", bias)
    for index in range(LAYERS):
        layer = f"{body}layers.{index}"
        for norm in ("attn_norm", "mlp_norm")[index == 0 :]:
            weights.norm(f"{layer}.{norm}", bias)
        weights.linear(f"{layer}.attn.Wqkv", 3 * WIDTH, WIDTH, bias)
        weights.linear(f"{layer}.attn.Wo", WIDTH, WIDTH, bias)
        weights.linear(f"{layer}.mlp.Wi", 2 * INNER, WIDTH, bias)
        weights.linear(f"{layer}.mlp.Wo", WIDTH, INNER, bias)
    if "id2label" in variant.config:
        weights.linear("head.dense", WIDTH, WIDTH, bias=False)
        weights.norm("head.norm", bias=False)
        weights.linear("classifier", 1, WIDTH)


def _tokenizer(is_roberta):
    def template(*parts):
        return [
            {"Sequence" if part in "AB" else "SpecialToken": {"id": part, "type_id": kind}}
            for part, kind in parts
        ]

    single = [("[CLS]", 0), ("A", 0), ("[SEP]", 0)]
    second = [("[SEP]", 0), ("B", 0), ("[SEP]", 0)] if is_roberta else [("B", 1), ("[SEP]", 1)]
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return {
        "version": "1.0",
        "added_tokens": [{"id": i, "content": TOKENS[i], "special": True, **flags} for i in range(4)],
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": template(*single),
            "pair": template(*single, *second),
            "special_tokens": {
                name: {"id": name, "ids": [TOKENS.index(name)], "tokens": [name]}
                for name in ("[CLS]", "[SEP]")
            },
        },
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {token: index for index, token in enumerate(TOKENS)},
        },
    }
