"""A model of random codes in the kernels' format, and a plain float64 forward pass of it."""

from dataclasses import dataclass

import numpy as np

from rushlight_provisioning.convert.fused.matrix import Band, Matrix
from rushlight_provisioning.convert.fused.weights import WeightWriter

EPSILON = 1e-5
CONTEXT = 600
SEGMENT = 256


@dataclass(frozen=True)
class Shape:
    hidden: int
    mlp: int
    heads: int
    kv_heads: int
    head_size: int
    vocab: int
    bits: tuple  # of QKV, output, gate and up, down, the head and the embedding
    extras: bool  # a bias, and query and key norms
    rope: bool


class Projection:
    def __init__(self, random, writer, rows, columns, bits):
        middle, groups = 1 << (bits - 1), -(-columns // 64)
        codes = random.integers(0, 2 * middle, (rows, groups * 64), dtype=np.uint8)
        codes[1], codes[2] = 2 * middle - 1, 0  # The rows that come nearest to overflowing 16 bits.
        scales = random.choice([-2, -1, 0.5, 2], (rows, 1 if bits == 8 else groups)) / middle / columns**0.5
        self.bits, self.levels, self.scales = bits, codes - float(middle), scales
        self.weights = self.levels * scales.repeat(codes.shape[1] // scales.shape[1], axis=1)
        self.hadamard = np.ones((1, 1))
        while len(self.hadamard) < np.gcd(columns, 64):
            self.hadamard = np.kron([[1, 1], [1, -1]], self.hadamard)
        self.gains = (random.uniform(0.5, 1.5, columns) / len(self.hadamard) ** 0.5).astype(np.float32)
        matrix = Matrix(bits, rows, lambda part: Band(codes[part], scales[part].astype(np.float32)))
        writer.matrix(matrix, self.gains, len(self.hadamard))

    def __call__(self, x, averages):
        x = np.pad(self._rotate(x * self.gains), ((0, 0), (0, -x.shape[1] % 64))).reshape(len(x), -1, 64)
        half_lanes = abs(x).reshape(len(x), -1, 4, 4, 2, 2).sum(axis=(3, 5)).reshape(len(x), -1, 8)
        limits = [abs(x), abs(x[..., ::2] + x[..., 1::2]), half_lanes * 127 / 251]
        peaks = np.concatenate(limits, axis=-1).max(-1, keepdims=True)
        codes, lanes = np.rint(x / peaks * 127), (-1, 4, 4, 2, 2)  # group, run, step, half of a lane, byte
        runs = np.einsum(
            "tgnshb,rgnshb->ntrgh",
            codes.reshape(len(x), *lanes),
            self.levels.reshape(len(self.levels), *lanes),
        )
        halves = runs.sum(axis=0)
        if averages and self.bits == 8:
            halves = 4 * mean_up(mean_up(runs[0] - 2, runs[1]), mean_up(runs[2], runs[3]))
        return (halves.sum(axis=-1) * self.scales * peaks.swapaxes(1, 2) / 127).sum(axis=-1)

    def look_up(self, tokens):
        return self._rotate(self.weights[tokens, : len(self.gains)]) * self.gains

    def _rotate(self, x):
        return (x.reshape(-1, len(self.hadamard)) @ self.hadamard).reshape(x.shape)


class RandomModel:
    """Of one layer: in a second, any input that rounded the other way would disturb every later position."""

    def __init__(self, folder, shape):
        self.shape, self.plan_file, self.weights_file = shape, folder / "plan", folder / "weights"
        random, size, hidden = np.random.default_rng(0), shape.head_size, shape.hidden
        qkv, bits = (shape.heads + 2 * shape.kv_heads) * size, iter(shape.bits)
        angles = np.outer(np.arange(CONTEXT), 10_000 ** -np.linspace(0, 1, size // 2))
        self.rope = np.hstack([np.cos(angles), np.sin(angles)]).astype(np.float16)

        def matrix(rows, columns):
            return Projection(random, writer, rows, columns, next(bits))

        def extra(length):
            values = random.normal(0.5, 0.5, length).astype(np.float32) if shape.extras else None
            writer.optional(values)
            return values

        with self.weights_file.open("wb") as file:
            writer = WeightWriter(file)
            writer.plan += [1, 1, hidden, shape.mlp, shape.heads, shape.kv_heads, size, shape.vocab, CONTEXT]
            writer.array(np.float32([EPSILON]))
            writer.array(self.rope)
            writer.plan.append(shape.rope)
            self.bias, self.query_norm, self.key_norm = extra(qkv), extra(size), extra(size)
            self.qkv, self.output = matrix(qkv, hidden), matrix(hidden, shape.heads * size)
            self.gate_up, self.down = matrix(2 * shape.mlp, hidden), matrix(hidden, shape.mlp)
            self.head = matrix(shape.vocab, hidden)
            writer.optional(None)
            self.embedding = matrix(shape.vocab, hidden)
        self.plan = np.array(writer.plan, np.int64)
        self.plan.tofile(self.plan_file)

    def logits(self, tokens, averages):
        """With `averages`, int8 products are summed as on AVX2."""
        x = self.embedding.look_up(tokens)
        x += self.output(self._attend(self.qkv(norm(x), averages)), averages)
        gate, up = np.split(self.gate_up(norm(x), averages), 2, axis=1)
        x += self.down(gate / (1 + np.exp(-gate)) * up, averages)
        return self.head(norm(x), averages)

    def _attend(self, qkv):
        shape, count = self.shape, len(qkv)
        heads = (qkv + self.bias if shape.extras else qkv).reshape(count, -1, shape.head_size)
        query, key, value = np.split(heads, [shape.heads, shape.heads + shape.kv_heads], axis=1)
        if shape.extras:
            query, key = norm(query) * self.query_norm, norm(key) * self.key_norm
        if shape.rope:
            query, key = self._turn(query), self._turn(key)
        group = shape.heads // shape.kv_heads
        value_scales = in_high_half(head_scales(value))
        key_scales = (in_high_half(head_scales(key)) | value_scales >> 16).view(np.float32)
        value_scales = value_scales.view(np.float32).repeat(group, axis=1)
        query, key = rounded(query, head_scales(query)), rounded(key, key_scales).repeat(group, axis=1)
        codes = np.rint(value.repeat(group, axis=1) / value_scales)
        scores = np.einsum("qhd,khd->qhk", query, key) / shape.head_size**0.5
        scores += np.triu(np.full((count, count), -np.inf), 1)[:, None]
        weights = np.exp(scores - scores.max(-1, keepdims=True))
        shares = weights / weights.sum(-1, keepdims=True) * value_scales[..., 0].T
        segments = np.split(shares, range(SEGMENT, count, SEGMENT), axis=-1)
        shares = [rounded(part, part.sum(-1, keepdims=True) / 32767 + 1e-300) for part in segments]
        return np.einsum("qhk,khd->qhd", np.concatenate(shares, axis=-1), codes).reshape(count, -1)

    def _turn(self, heads):
        cos, sin = np.split(self.rope[: len(heads), None].astype(float), 2, axis=-1)
        first, second = np.split(heads, 2, axis=-1)
        return np.concatenate([first * cos - second * sin, second * cos + first * sin], axis=-1)


def norm(x):
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + EPSILON)


def rounded(x, scales):
    return np.rint(x / scales) * scales


def head_scales(heads):
    return np.linalg.norm(heads, axis=-1, keepdims=True) / 32000


def in_high_half(scales):
    """The bits of each float32, rounded up to 16 of them."""
    return scales.astype(np.float32).view(np.uint32) + 0xFFFF & 0xFFFF0000


def mean_up(first, second):
    return np.ceil((first + second) / 2)
