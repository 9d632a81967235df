"""ModernBERT: rotary positions, layers that see only nearby tokens, and a gated MLP."""

from functools import cached_property

import numpy as np

from ..config import Config
from ..writer import CONTRIB
from .body import activation
from .network import Network

_HIDDEN_SCORE = -1e30


class ModernBert:
    def __init__(self, network: Network, positions: str, window: int, config: Config) -> None:
        assert network.body.rotary
        self._network, self._body, self._rotary = network, network.body, network.body.rotary
        self._positions, self._window, self._config = positions, window, config

    def embed(self, ids: str) -> str:
        net, body = self._network, self._body
        table = net.weights("embeddings.tok_embeddings.weight", body.vocab, body.hidden_size)
        return net.norm("embeddings.norm", net.look_up(table, ids))

    def layer(self, index: int, hidden: str, *, first_token_only: bool) -> str:
        net, name = self._network, f"layers.{index}"
        width, inner = self._body.hidden_size, self._body.mlp_size
        project = net.projections(index, name)
        normed = net.norm(f"{name}.attn_norm", hidden) if index else hidden
        query, key, value = net.split(project("qkv", normed, "attn.Wqkv", 3 * width, width), 3)
        is_local = index in self._rotary.local_layers
        query, key = (self._rotate(part, is_local) for part in (query, key))
        attended = self._attend_nearby(query, key, value) if is_local else net.attend(query, key, value)
        if first_token_only:
            attended, hidden = net.first_token(attended), net.first_token(hidden)
        hidden = net.op("Add", hidden, project("output", attended, "attn.Wo", width, width))
        normed = net.norm(f"{name}.mlp_norm", hidden)
        opening, gated = net.split(project("up", normed, "mlp.Wi", 2 * inner, width), 2)
        active = net.op("Mul", net.activate(self._body.activation, opening), gated)
        return net.op("Add", hidden, project("down", active, "mlp.Wo", width, inner))

    def finish(self, hidden: str) -> str:
        return self._network.norm("final_norm", hidden)

    def score(self, pooled: str) -> str:
        net, width = self._network, self._body.hidden_size
        dense = net.exact(pooled, *net.weights.linear("head.dense", width, width))
        features = net.norm(
            "head.norm", net.activate(activation(self._config, "classifier_activation"), dense)
        )
        return net.exact(features, *net.weights.linear("classifier", 1, width))

    def _rotate(self, source: str, is_local: bool) -> str:
        graph, head_size = self._network.graph, self._body.hidden_size // self._body.heads
        theta = self._rotary.local_theta if is_local else self._rotary.global_theta
        frequencies = (theta ** -(np.arange(0, head_size, 2) / head_size)).astype(np.float32)
        angles = np.outer(np.arange(self._window, dtype=np.float32), frequencies)
        tables = [graph.shared_weight(f"{f.__name__} {theta}", f(angles)) for f in (np.cos, np.sin)]
        return self._network.op(
            "RotaryEmbedding",
            source,
            graph.integers([0]),
            *tables,
            domain=CONTRIB,
            num_heads=self._body.heads,
        )

    def _attend_nearby(self, query: str, key: str, value: str) -> str:
        """A batch of blocks, each with the keys in its reach, so that cost grows only with the length."""
        net, (queries, keys, bias) = self._network, self._blocks
        rows = net.graph.integers([-1, self._body.hidden_size])
        query, key, value = [
            net.op("Gather", net.op("Reshape", part, rows), indices)
            for part, indices in ((query, queries), (key, keys), (value, keys))
        ]
        joined = net.op(
            "Reshape",
            net.attend(query, key, value, bias),
            net.graph.integers([1, -1, self._body.hidden_size]),
        )
        return net.op("Gather", joined, self._positions, axis=1)

    @cached_property
    def _blocks(self) -> tuple[str, str, str]:
        """The positions of each block's queries and of its keys, and the bias that hides those too far."""
        op, integer, radius = self._network.op, self._network.graph.integers, self._rotary.radius
        zero, one, tokens = integer(0), integer(1), op("Size", self._positions)
        size = op("Min", tokens, integer(max(radius // 2, 1)))
        reach = op("Min", tokens, op("Add", size, integer(2 * radius)))
        starts = op("Unsqueeze", op("Range", zero, tokens, size), integer([1]))
        # The last block is filled up with the last token.
        queries = op("Min", op("Add", starts, op("Range", zero, size, one)), op("Sub", tokens, one))
        first_keys = op("Clip", op("Sub", starts, integer(radius)), zero, op("Sub", tokens, reach))
        keys = op("Add", first_keys, op("Range", zero, reach, one))
        apart = op("Sub", op("Unsqueeze", queries, integer([1, 3])), op("Unsqueeze", keys, integer([1, 2])))
        is_far = op("Greater", op("Abs", apart), integer(radius))
        return (
            queries,
            keys,
            op("Where", is_far, np.array(_HIDDEN_SCORE, np.float32), np.array(0, np.float32)),
        )
