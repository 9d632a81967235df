"""BERT and the RoBERTa kind: a table of positions, and a norm after each block."""

import numpy as np
from onnx import TensorProto

from .network import Network


class Bert:
    def __init__(self, network: Network, positions: str, window: int) -> None:
        self._network, self._body = network, network.body
        self._positions, self._window = positions, window

    def embed(self, ids: str) -> str:
        net, body, width = self._network, self._body, self._body.hidden_size
        words = net.look_up(net.weights("embeddings.word_embeddings.weight", body.vocab, width), ids)
        places = net.weights("embeddings.position_embeddings.weight", body.positions, width)
        placed = net.op(
            "Add", words, net.op("Gather", places[body.first_position :][: self._window], self._positions)
        )
        kinds = net.weights("embeddings.token_type_embeddings.weight", body.token_types, width)
        if body.model_type == "bert" and body.token_types > 1:
            type_ids = net.graph.input("token_type_ids", TensorProto.INT64, [1, "tokens"])
            return net.norm("embeddings.LayerNorm", net.op("Add", placed, net.op("Gather", kinds, type_ids)))
        return net.norm("embeddings.LayerNorm", net.op("Add", placed, kinds[0]))

    def layer(self, index: int, hidden: str, *, first_token_only: bool) -> str:
        net, name = self._network, f"encoder.layer.{index}"
        width, inner = self._body.hidden_size, self._body.mlp_size
        project = net.projections(index, name)
        parts = [
            net.weights.linear(f"{name}.attention.self.{part}", width, width)
            for part in ("query", "key", "value")
        ]
        matrix, bias = (np.concatenate(stacked) for stacked in zip(*parts, strict=True))
        query, key, value = net.split(net.project(f"{index}.qkv", hidden, matrix, bias), 3)
        if first_token_only:
            query, hidden = net.first_token(query), net.first_token(hidden)
        update = project("output", net.attend(query, key, value), "attention.output.dense", width, width)
        hidden = net.norm(f"{name}.attention.output.LayerNorm", net.op("Add", hidden, update))
        active = net.activate(
            self._body.activation, project("up", hidden, "intermediate.dense", inner, width)
        )
        update = project("down", active, "output.dense", width, inner)
        return net.norm(f"{name}.output.LayerNorm", net.op("Add", hidden, update))

    def finish(self, hidden: str) -> str:
        return hidden

    def score(self, pooled: str) -> str:
        net, width = self._network, self._body.hidden_size
        is_bert = self._body.model_type == "bert"
        dense, last = (
            ("pooler.dense", "classifier") if is_bert else ("classifier.dense", "classifier.out_proj")
        )
        features = net.activate("tanh", net.exact(pooled, *net.weights.linear(dense, width, width)))
        return net.exact(features, *net.weights.linear(last, 1, width))
