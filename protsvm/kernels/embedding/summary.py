"""What ``--sensitive`` keeps of a protein's hidden states: a point, and a vector for each residue.

The point is the mean state, half whitened and of length 1. A residue's vector is its state less
the usual one of its amino acid and less the running mean of its neighbourhood, which leaves what
is particular to its place in the fold. It is whitened, of length ``RADIUS``, and rounded to bytes.

``data/build_projection.py`` made the two projections, from proteins without their labels.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from protsvm.base.archive import stored
from protsvm.base.arrays import Array, Codes, Float32s, Ints
from protsvm.base.files import checksum
from protsvm.io.encoded import Sequences
from protsvm.kernels.embedding import _steps, inference
from protsvm.kernels.embedding.store import embeddings

POINT_SIZE = 256
RADIUS = 200
PROJECTION = Path(__file__).with_name("projection.npz")

_REACH = 30  # residues on each side that the running mean covers
_RECIPE = "points and residue vectors, 1"  # renew it with any change to their arithmetic
_BLOCK = {"int8": 4096, "float32": 2048, "gpu": 32768}  # residues embedded and saved at a time


class Summaries(NamedTuple):
    """A row of float16 for each of some sequences, and one of int8 for each of their residues."""

    points: Array
    vectors: Array

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], lengths: Ints) -> Self:
        """Check and take from a file those of sequences with these ``lengths``."""
        return cls(
            stored(arrays, "points", np.float16, len(lengths), POINT_SIZE),
            stored(arrays, "vectors", np.int8, int(lengths.sum()), _steps.RESIDUE_BYTES),
        )


def summarise(sequences: Sequences, *, keep: bool) -> Summaries:
    """Embed sequences. With ``keep``, those in the cache are not, and the others join it."""
    points = np.empty((len(sequences), POINT_SIZE), np.float16)
    vectors = np.empty((len(sequences.codes), _steps.RESIDUE_BYTES), np.int8)
    texts, arithmetic = sequences.strings(), inference.arithmetic()
    copies: dict[str, list[int]] = {}
    for i, text in enumerate(texts):
        copies.setdefault(text, []).append(i)

    def embed(some: Sequences) -> list[bytes]:
        return [_pack(rows, some[i]) for i, rows in enumerate(inference.states(some))]

    recipe = identity(), arithmetic, inference.steps().name
    for text, packed in embeddings(copies, embed, recipe, _BLOCK[arithmetic], on_disk=keep):
        for i in copies[text]:
            points[i] = np.frombuffer(packed, np.float16, POINT_SIZE)
            rows = vectors[sequences.offsets[i] : sequences.offsets[i + 1]]
            rows.ravel()[:] = np.frombuffer(packed, np.int8)[points[i].nbytes :]
    return Summaries(points, vectors)


@cache
def identity() -> str:
    """Everything but the machine that a summary depends on."""
    model = f"{inference.MODEL} {inference.COMMIT}, layer {inference.LAYER}"
    return f"{model}, {_RECIPE}, {checksum(PROJECTION)[:16]}"


def detrended(rows: Float32s) -> Float32s:
    """Each row less the mean of those near it."""
    sums = np.vstack([np.zeros(rows.shape[1]), rows.cumsum(axis=0, dtype=np.float64)])
    places = np.arange(len(rows))
    starts, stops = np.maximum(places - _REACH, 0), np.minimum(places + _REACH + 1, len(rows))
    means: Float32s = ((sums[stops] - sums[starts]) / (stops - starts)[:, None]).astype(np.float32)
    return rows - means


def _pack(states: Float32s, codes: Codes) -> bytes:
    shipped = _projection()
    point = (states.sum(axis=0) / max(1, len(codes)) - shipped["centre"]) @ shipped["to_point"]
    vectors = detrended(states @ shipped["to_vector"] - shipped["usual"][codes])
    whole = np.rint(RADIUS * _unit(vectors)).clip(-127, 127)
    return _unit(point).astype(np.float16).tobytes() + whole.astype(np.int8).tobytes()


def _unit(rows: Float32s) -> Float32s:
    units: Float32s = rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-6)
    return units


@cache
def _projection() -> dict[str, Float32s]:
    with np.load(PROJECTION) as arrays:
        return {name: arrays[name].astype(np.float32) for name in arrays}
