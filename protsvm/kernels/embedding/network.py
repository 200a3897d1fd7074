"""The lower layers of ESM-2, on one core, without a deep learning framework.

A sequence goes through alone, so there is no padding and no other sequence can affect it. The
matrix products are in int8 with AVX2 or VNNI, and otherwise in float32 by NumPy's BLAS.
"""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from protsvm.base.arrays import Codes, Float32s
from protsvm.io.alphabet import RESIDUES
from protsvm.kernels.embedding import _steps

_UNMASKED = 0.88  # ESM-2 scales its input by the share of tokens that training left unmasked


class _Dense(Protocol):
    def __call__(self, rows: Float32s, out: Float32s) -> None: ...


class _FloatDense:
    def __init__(self, weights: Float32s, bias: Float32s) -> None:
        self._weights, self._bias = np.ascontiguousarray(weights.T), bias

    def __call__(self, rows: Float32s, out: Float32s) -> None:
        np.matmul(rows, self._weights, out=out)
        out += self._bias


class _ByteDense:
    """Weights in the layout that ``simd/steps.h`` describes."""

    def __init__(self, weights: Float32s, bias: Float32s, path: _steps.Path) -> None:
        outputs, inputs = weights.shape
        order = np.arange(_steps.ROTATION)
        hadamard = np.where(np.bitwise_count(order[:, None] & order) % 2, -1, 1) / len(order)
        rotated = (weights.reshape(-1, len(order)) @ hadamard.astype(np.float32)).reshape(
            outputs, inputs
        )
        top = np.maximum(np.abs(rotated).max(axis=1), 1e-20)
        scales, added = top / 127, 0
        if path.name != "vnni":
            added, norm = _steps.AVX2_LIMITS
            groups = np.eye(2, dtype=np.float32)[order // 2 % 2]
            squares = (np.square(rotated).reshape(-1, len(order)) @ groups).reshape(outputs, -1)
            scales = np.maximum(top / added, np.sqrt(squares.max(axis=1)) / norm)
        whole = np.rint(rotated / scales[:, None]).astype(np.int8)
        tiles = (
            (whole + np.int8(added))
            .view(np.int32)
            .reshape(-1, _steps.TILE, inputs // 4)
            .swapaxes(1, 2)
        )
        self._weights = _steps.aligned(whole.size).view(np.int8)
        self._weights.view(np.int32)[:] = tiles.ravel()
        self._terms = np.array([scales, scales * whole.sum(axis=1), bias], np.float32)
        self._path = path

    def __call__(self, rows: Float32s, out: Float32s) -> None:
        self._path.multiply(rows, self._weights, self._terms, out)


class _Layer(NamedTuple):
    into_heads: _Dense
    out_of_heads: _Dense
    widen: _Dense
    narrow: _Dense


class Network:
    """The first ``layers`` of the ESM-2 model in ``folder``, with the code of ``path``."""

    def __init__(self, folder: Path, layers: int, path: _steps.Path) -> None:
        from safetensors import safe_open

        config = json.loads((folder / "config.json").read_bytes())
        tokens = (folder / "vocab.txt").read_text(encoding="utf-8").split()
        self._path, self._epsilon = path, config["layer_norm_eps"]
        self._width, self._inner = config["hidden_size"], config["intermediate_size"]
        self._head = self._width // config["num_attention_heads"]
        with safe_open(folder / "model.safetensors", "numpy") as file:
            self._tensor: Callable[[str], Float32s] = lambda name: file.get_tensor(f"esm.{name}")
            wanted = [tokens.index(token) for token in (*RESIDUES, "X", "<cls>", "<eos>")]
            self._tokens = self._tensor("embeddings.word_embeddings.weight")[wanted] * _UNMASKED
            self._layers = [self._layer(f"encoder.layer.{number}") for number in range(layers)]
            self._speeds = self._tensor("encoder.layer.0.attention.self.rotary_embeddings.inv_freq")
            weights, bias = self._into_heads("encoder.layer.0")
        # Before the first attention a token knows nothing of the others, so a table serves.
        rows = np.empty_like(self._tokens)
        path.normalise(self._tokens, self._epsilon, rows)
        self._first_heads = rows @ weights.T + bias

    def states(self, codes: Codes) -> Float32s:
        """The last layer's output: a row for each residue."""
        tokens = np.concatenate([[-2], codes, [-1]])
        states: Float32s = self._tokens[tokens]
        angles = np.arange(len(states), dtype=np.float32)[:, None] * self._speeds
        turns = np.hstack([np.cos(angles), np.sin(angles)])
        rows, change, heads, wide = (
            _steps.aligned(4 * len(states) * width).view(np.float32).reshape(-1, width)
            for width in (self._width, self._width, 3 * self._width, self._inner)
        )
        self._first_heads.take(tokens, axis=0, out=heads, mode="wrap")
        for number, layer in enumerate(self._layers):
            if number:
                self._path.normalise(states, self._epsilon, rows)
                layer.into_heads(rows, heads)
            self._path.attend(heads, turns, rows)
            layer.out_of_heads(rows, change)
            states += change
            self._path.normalise(states, self._epsilon, rows)
            layer.widen(rows, wide)
            self._path.gelu(wide)
            layer.narrow(wide, change)
            states += change
        return states[1:-1]

    def _layer(self, prefix: str) -> _Layer:
        parts = (
            self._into_heads(prefix),
            self._read(f"{prefix}.attention.output.dense"),
            self._read(f"{prefix}.intermediate.dense", f"{prefix}.LayerNorm"),
            self._read(f"{prefix}.output.dense"),
        )
        if self._path.int8:
            return _Layer(*(_ByteDense(*part, self._path) for part in parts))
        return _Layer(*(_FloatDense(*part) for part in parts))

    def _into_heads(self, prefix: str) -> tuple[Float32s, Float32s]:
        """Queries, keys and values as one dense layer, scaled for a softmax in base 2."""
        parts = [
            self._read(f"{prefix}.attention.self.{name}", f"{prefix}.attention.LayerNorm")
            for name in ("query", "key", "value")
        ]
        weights, bias = map(np.concatenate, zip(*parts, strict=True))
        for values in (weights, bias):
            values[: self._width] *= math.log2(math.e) / math.sqrt(self._head)
        return weights, bias

    def _read(self, name: str, norm: str | None = None) -> tuple[Float32s, Float32s]:
        """A dense layer, with the gain and bias of the layer norm before it folded in."""
        weights, bias = self._tensor(f"{name}.weight"), self._tensor(f"{name}.bias")
        if norm is None:
            return weights, bias
        gain, shift = self._read(norm)
        return weights * gain, bias + weights @ shift
