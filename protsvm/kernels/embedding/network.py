"""ESM-2, on one core, without a deep learning framework.

A sequence goes through alone, so there is no padding and no other sequence can affect it. The
matrix products are in int8 with AVX2 or VNNI, or in float32 by NumPy's BLAS or on a GPU.
"""

import json
import math
from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from protsvm.base.arrays import Codes, Float32s
from protsvm.base.errors import ProtsvmError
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


class _TorchDense:
    def __init__(self, weights: Float32s, bias: Float32s) -> None:
        import torch

        device = "cuda" if torch.cuda.is_available() else "cpu"
        self._weights, self._bias = (torch.tensor(x, device=device) for x in (weights.T, bias))

    def __call__(self, rows: Float32s, out: Float32s) -> None:
        out[:] = self._bias.addmm(self._weights.new_tensor(rows), self._weights).cpu().numpy()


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


class _Tensors:
    """The weights in a folder, by name, whichever of its spellings Transformers saved."""

    def __init__(self, folder: Path) -> None:
        from safetensors import safe_open

        self._open: Any = safe_open
        self.places: dict[str, tuple[Path, str]] = {}
        for path in folder.glob("*.safetensors"):
            file: Any = self._open(path, "numpy")
            for key in file.keys():  # noqa: SIM118
                name = (
                    key.removeprefix("esm.").replace(".gamma", ".weight").replace(".beta", ".bias")
                )
                name = "inv_freq" if name.endswith(".inv_freq") else name
                self.places[name] = path, key

    def __call__(self, name: str, *shape: int) -> Float32s:
        path, key = self.places[name]
        file = self._open(path, "numpy")
        if file.get_slice(key).get_dtype() == "BF16":  # which NumPy lacks
            values = self._open(path, "pt").get_tensor(key).float().numpy()
        else:
            values = file.get_tensor(key)
        if values.shape != shape:
            raise ValueError(f"{name} has the shape {values.shape}, not {shape}")
        return np.asarray(values, np.float32)


class Network:
    """The ESM-2 model in ``folder``, or its first ``layers``, with the code of ``path``."""

    def __init__(
        self, folder: Path, layers: int | None, path: _steps.Path, gpu: bool = False
    ) -> None:
        self._path, self._dense = path, _TorchDense if gpu else _FloatDense
        try:
            self._load(folder, layers)
        except MemoryError:
            raise
        except Exception as error:  # safetensors has no class but Exception above its own
            raise ProtsvmError(
                f'"{folder}" does not hold an ESM-2 model, as config.json, vocab.txt and '
                f"safetensors files ({type(error).__name__}: {error})"
            ) from error

    def _load(self, folder: Path, layers: int | None) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        tokens = (folder / "vocab.txt").read_text(encoding="utf-8").split()
        if config["position_embedding_type"] != "rotary" or config.get("emb_layer_norm_before"):
            raise ValueError("its layout is that of ESM-1")
        self._epsilon, self._tensor = float(config["layer_norm_eps"]), _Tensors(folder)
        self._width, self._inner = width, inner = config["hidden_size"], config["intermediate_size"]
        self._head, rest = divmod(width, config["num_attention_heads"])
        if (
            rest
            or width % 16
            or inner % 16
            or self._head not in range(8, _steps.WIDEST_HEAD + 1, 8)
        ):
            raise ValueError("its sizes are not those of any ESM-2")
        wanted = [tokens.index(token) for token in (*RESIDUES, "X", "<cls>", "<eos>")]
        table = self._tensor("embeddings.word_embeddings.weight", config["vocab_size"], width)
        self._tokens = table[wanted] * (_UNMASKED if config.get("token_dropout") else 1)
        numbers = range(layers or config["num_hidden_layers"])
        self._layers = [self._layer(f"encoder.layer.{number}") for number in numbers]
        self._last_norm = self._read("encoder.emb_layer_norm_after", width)
        half = self._head // 2
        self._speeds = np.float32(10_000) ** (np.arange(half, dtype=np.float32) / -half)
        if "inv_freq" in self._tensor.places:  # as training rounded them
            self._speeds = self._tensor("inv_freq", half)
        weights, bias = self._into_heads("encoder.layer.0")
        # Before the first attention a token knows nothing of the others, so a table serves.
        rows = np.empty_like(self._tokens)
        self._path.normalise(self._tokens, self._epsilon, rows)
        self._first_heads = rows @ weights.T + bias

    def states(self, codes: Codes) -> Float32s:
        """The last layer's output: a row for each residue."""
        return deque(self._outputs(codes), maxlen=1)[0][1:-1]

    def upper_states(self, codes: Codes) -> Float32s:
        """The mean output of the upper half of the layers, the last one after its layer norm."""
        depth, outputs = len(self._layers), self._outputs(codes)
        total = sum(islice(outputs, depth // 2, depth))
        rows, (gain, shift) = next(outputs), self._last_norm
        self._path.normalise(rows, self._epsilon, rows)
        mean = (total + rows * gain + shift) / (depth - depth // 2 + 1)
        return np.asarray(mean[1:-1], np.float32)

    def _outputs(self, codes: Codes) -> Iterator[Float32s]:
        """The tokens' states before each layer and after the last, in one array that changes."""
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
            yield states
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
        yield states

    def _layer(self, prefix: str) -> _Layer:
        width, inner = self._width, self._inner
        parts = (
            self._into_heads(prefix),
            self._read(f"{prefix}.attention.output.dense", width, width),
            self._after_norm(f"{prefix}.LayerNorm", f"{prefix}.intermediate.dense", inner),
            self._read(f"{prefix}.output.dense", width, inner),
        )
        if self._path.int8:
            return _Layer(*(_ByteDense(*part, self._path) for part in parts))
        return _Layer(*(self._dense(*part) for part in parts))

    def _into_heads(self, prefix: str) -> tuple[Float32s, Float32s]:
        """Queries, keys and values as one dense layer, scaled for a softmax in base 2."""
        parts = [
            self._after_norm(
                f"{prefix}.attention.LayerNorm", f"{prefix}.attention.self.{name}", self._width
            )
            for name in ("query", "key", "value")
        ]
        weights, bias = map(np.concatenate, zip(*parts, strict=True))
        for values in (weights, bias):
            values[: self._width] *= math.log2(math.e) / math.sqrt(self._head)
        return weights, bias

    def _after_norm(self, norm: str, name: str, outputs: int) -> tuple[Float32s, Float32s]:
        """A dense layer, with the gain and bias of the layer norm before it folded in."""
        weights, bias = self._read(name, outputs, self._width)
        gain, shift = self._read(norm, self._width)
        return weights * gain, bias + weights @ shift

    def _read(self, name: str, *shape: int) -> tuple[Float32s, Float32s]:
        return self._tensor(f"{name}.weight", *shape), self._tensor(f"{name}.bias", shape[0])
