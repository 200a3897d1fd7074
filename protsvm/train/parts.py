"""Training split into jobs: files of parts of the graph, the embeddings and the SVMs."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from protsvm.base.archive import prefixed, read_archive, section, write_archive
from protsvm.base.arrays import Array
from protsvm.base.errors import UsageError
from protsvm.base.files import PathLike
from protsvm.gram.tiles import TILE_VERSION, read_tiles, require_cover
from protsvm.hits.graph import Edges
from protsvm.io.labelled import Labelled
from protsvm.kernels.base import Kernel
from protsvm.kernels.embedding.summary import Summaries, summarise
from protsvm.train.plan import SYNONYMS
from protsvm.train.problems import Learned
from protsvm.train.sensitive import SecondStage, embedded_part
from protsvm.train.training import Settings, Training
from protsvm.train.training_set import TrainingSet

_SOLUTION_VERSION = 2
_EMBEDDING = "embedding"


def prepare(
    data: Labelled, kernels: Sequence[Kernel], settings: Settings, tiles: Sequence[PathLike]
) -> list[Training]:
    """Plan a training for each kernel. If there are tiles, the kernel values come from them."""
    training_set = TrainingSet.of(data, settings.groups)
    embedded = [path for path in tiles if _method(path) == _EMBEDDING]
    tiles = [path for path in tiles if path not in embedded]
    known = _read_summaries(embedded, training_set) if embedded and settings.sensitive else None
    if tiles and _are_sparse(tiles, settings.method):
        settings = replace(settings, method="local")
        return [
            Training(training_set, each, settings, _read_edges(tiles, training_set, each), known)
            for each in kernels
        ]
    if tiles:
        read_tiles(tiles, kernels, data.sequences)
    return [Training(training_set, each, settings, None, known) for each in kernels]


def _method(tile: PathLike) -> str:
    with read_archive(tile, "tile", TILE_VERSION, ".*") as (facts, _):
        return str(facts["method"])


def _are_sparse(tiles: Sequence[PathLike], method: str) -> bool:
    """Whether the tiles are sparse. A ``method`` that does not go with them is refused."""
    sparse = (found := _method(tiles[0])) == "sparse"
    if method != "auto" and sparse != (SYNONYMS.get(method, method) == "local"):
        raise UsageError(f"--method {method} does not go with {found} tiles")
    return sparse


def write_sparse_tile(
    path: PathLike, data: Labelled, kernel: Kernel, part: int, parts: int
) -> None:
    """Compute a share of the local method's neighbour graph."""
    training_set = TrainingSet.of(data)
    unlimited = Settings(method="local", max_memory=float("inf"))  # it is only one share
    edges = Training(training_set, kernel, unlimited).edges_part(part, parts)
    facts = {"method": "sparse", "input": _fingerprint(training_set, kernel), "part": [part, parts]}
    write_archive(path, "tile", TILE_VERSION, facts, edges.arrays())


def _read_edges(paths: Sequence[PathLike], training_set: TrainingSet, kernel: Kernel) -> Edges:
    fingerprint, shares, found = _fingerprint(training_set, kernel), [], []
    for path in paths:
        with read_archive(path, "tile", TILE_VERSION) as (facts, arrays):
            if facts.get("input") == fingerprint:
                part, parts = facts["part"]
                shares.append((part / parts, (part + 1) / parts))
                found.append(Edges.from_arrays(arrays, len(training_set.data)))
    require_cover(shares, 1, "the sparse tiles")
    return Edges.join(found)


def write_embedding_tile(path: PathLike, data: Labelled, part: int, parts: int) -> None:
    """Embed a share of the representatives, for ``--sensitive``."""
    training_set = TrainingSet.of(data)
    summaries = summarise(embedded_part(training_set, part, parts), keep=False)
    fingerprint = _fingerprint(training_set, SecondStage.kernel)
    facts = {"method": _EMBEDDING, "input": fingerprint, "part": [part, parts]}
    write_archive(path, "tile", TILE_VERSION, facts, summaries._asdict())


def _read_summaries(paths: Sequence[PathLike], training_set: TrainingSet) -> Summaries:
    fingerprint, found = _fingerprint(training_set, SecondStage.kernel), []
    for path in paths:
        with read_archive(path, "tile", TILE_VERSION) as (facts, arrays):
            if facts.get("input") == fingerprint:
                part, parts = facts["part"]
                lengths = embedded_part(training_set, part, parts).lengths
                share = part / parts, (part + 1) / parts
                found.append((share, Summaries.from_arrays(arrays, lengths)))
    require_cover((share for share, _ in found), 1, "the tiles of embeddings")
    ordered = [summaries for _, summaries in sorted(found, key=lambda each: each[0])]
    return Summaries(*map(np.concatenate, zip(*ordered, strict=True)))


def write_solution(path: PathLike, training: Training, C: float, part: int, parts: int) -> None:
    """Train the SVMs of a group of families."""
    count = len(training.data.families)
    band = range(count * part // parts, count * (part + 1) // parts)
    arrays: dict[str, Array] = {}
    for fold, learned in enumerate(training.solve(C, band) if band else ()):
        arrays |= prefixed(learned.arrays(), f"fold/{fold}")
    facts = {"input": _solution_fingerprint(training, C), "band": [band.start, band.stop]}
    write_archive(path, "solution", _SOLUTION_VERSION, facts, arrays)


def read_solutions(paths: Sequence[PathLike], training: Training, C: float) -> list[Learned]:
    """What :meth:`Training.solve` gives for all the families."""
    found, fingerprint, size = [], _solution_fingerprint(training, C), len(training.data)
    for path in paths:
        with read_archive(path, "solution", _SOLUTION_VERSION) as (facts, arrays):
            start, stop = facts["band"]
            if facts["input"] == fingerprint and start < stop:
                folds = [
                    Learned.from_arrays(section(arrays, f"fold/{fold}"), stop - start, size)
                    for fold in range(len(training.folds) + 1)
                ]
                found.append(((start, stop), folds))
    require_cover((band for band, _ in found), len(training.data.families), "the solutions")
    ordered = [folds for _, folds in sorted(found, key=lambda each: each[0])]
    return [Learned.join(parts) for parts in zip(*ordered, strict=True)]


def _solution_fingerprint(training: Training, C: float) -> str:
    labels, related = training.data.labels, training.training_set.related
    groups = None if related is None else related.tolist()
    settings = [float(C), training.settings.balanced, training.local, labels.hierarchy, groups]
    return _fingerprint(training.training_set, training.kernel, labels.families, *settings)


def _fingerprint(training_set: TrainingSet, kernel: Kernel, *more: object) -> str:
    data = training_set.data
    text = json.dumps([data.sequences.digest(), str(kernel.simplified()), *more])
    return hashlib.sha256(text.encode() + data.labels.codes.tobytes()).hexdigest()
