"""A Gaussian kernel on language model embeddings."""

import os
from collections.abc import Iterator, Mapping

import numpy as np

from protsvm.base.archive import stored
from protsvm.base.arrays import Array, Floats, Precision
from protsvm.base.errors import ProtsvmError, UsageError
from protsvm.io.encoded import Sequences
from protsvm.kernels.base import BaseKernel, Kernel
from protsvm.kernels.embedding import inference
from protsvm.kernels.embedding.checkpoint import Checkpoint
from protsvm.kernels.embedding.store import embeddings
from protsvm.kernels.index import Index, Rows, Statistics
from protsvm.kernels.parameters import call, number

_RESIDUES_PER_SECOND = 1000  # the 35M model on one core
_BLOCK = 1024  # residues embedded and saved at a time
_ADVICE = (
    "Give the folder of the model that was used, or a Hugging Face name such as "
    '"facebook/esm2_t12_35M_UR50D".'
)


def esm(
    model: str = "facebook/esm2_t12_35M_UR50D", *, revision: str | None = None, gamma: float = 1
) -> Kernel:
    """exp(-gamma * the mean squared difference of two ESM-2 embeddings).

    ``model`` is a Hugging Face name or a folder. ``fit`` standardises each dimension.
    """
    return EmbeddingKernel(model, revision, gamma)


class EmbeddingKernel(BaseKernel):
    """``esm(...)``."""

    pairwise_table = False
    overhead = 1.2e9  # the 35M model at work, with PyTorch if there is a GPU

    def __init__(self, model: str, revision: str | None, gamma: float) -> None:
        if not isinstance(model, str | os.PathLike) or not isinstance(revision, str | None):
            raise UsageError("model and revision must be text, in quotation marks")
        self._model, self._revision = os.fsdecode(model), revision
        self.gamma = number("gamma", gamma, 0, 1e6, above=True)
        self._checkpoint = Checkpoint(self._model, revision, _ADVICE)
        self.scaling: Floats | None = None
        """The mean (row 0) and the standard deviation (row 1) of each dimension."""

    def __repr__(self) -> str:
        return call("esm", self._model, revision=self._revision, gamma=self.gamma)

    def vectors(self, sequences: Sequences) -> Floats:
        """The mean hidden states, over the residues and over the upper half of the layers."""
        if self.memo and (found := self.memo.find(sequences)) is not None:
            return self.memo.table[found]

        def embed(some: Sequences) -> list[bytes]:
            return [vector.tobytes() for vector in inference.upper_means(self._checkpoint, some)]

        texts, recipe = sequences.strings(), ("upper-half mean", self._checkpoint.identity)
        packed = dict(embeddings(texts, embed, recipe, _BLOCK))
        return np.stack([np.frombuffer(packed[text], np.float32) for text in texts])

    def learn(self, sequences: Sequences) -> None:
        self._revision = self._checkpoint.revision
        vectors = self.vectors(sequences).astype(np.float64)
        spread = vectors.std(axis=0)
        self.scaling = np.stack([vectors.mean(axis=0), np.where(spread > 1e-6, spread, 1)])

    def state(self) -> dict[str, Array]:
        assert self.scaling is not None
        return {"scaling": self.scaling}

    def restore(self, state: Mapping[str, Array]) -> None:
        self.scaling = stored(state, "scaling", np.float64, 2, None)
        if not self.scaling.size or not (self.scaling[1] > 0).all():
            raise ValueError("the embedding's standard deviations must be positive")

    def table_name(self) -> str:
        return call("esm", self._checkpoint.identity)

    def table_rows(self, pool: Sequences, start: int, stop: int) -> Floats:
        return self.vectors(pool.take(range(start, stop)))

    def seconds(self, residues: int, count: int) -> float:
        return residues / _RESIDUES_PER_SECOND

    def index(self, reference: Sequences, statistics: Iterator[Statistics] | None = None) -> Index:
        return _EmbeddingIndex(self, reference, next(statistics) if statistics else None)


class _EmbeddingIndex(Index):
    def __init__(
        self, kernel: EmbeddingKernel, reference: Sequences, statistics: Statistics | None
    ) -> None:
        self.kernel, self.reference = kernel, reference
        self.diagonal = np.ones(len(reference))
        if statistics:
            self._vectors = stored(statistics, "vectors", np.float32, len(reference), None)
        else:
            self._vectors = kernel.vectors(reference)
        self._points = self._place(self._vectors)
        self._squares = (self._points**2).sum(axis=1)

    def statistics(self) -> Iterator[Statistics]:
        yield {"vectors": self._vectors}

    def rows(self, queries: Sequences, precision: Precision) -> Rows:
        same = queries is self.reference
        points = self._points if same else self._place(self.kernel.vectors(queries))
        values = np.empty((len(queries), len(self.reference)), precision)
        for start in range(0, len(queries), 512):
            block = points[start : start + 512]
            closeness = 2 * block @ self._points.T - self._squares - (block**2).sum(axis=1)[:, None]
            values[start : start + 512] = np.exp(np.minimum(closeness, 0))
        return Rows(values, np.ones(len(queries)))

    def _place(self, vectors: Floats) -> Floats:
        """Points whose squared distance is the kernel's exponent."""
        points, scaling = vectors.astype(np.float64), self.kernel.scaling
        if scaling is not None:
            if scaling.shape[1] != points.shape[1]:
                raise ProtsvmError(
                    "the language model is not the one that the kernel was fitted to"
                )
            points = (points - scaling[0]) / scaling[1]
        scaled: Floats = points * np.sqrt(self.kernel.gamma / points.shape[1])
        return scaled
