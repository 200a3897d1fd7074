"""Training split into jobs: files of parts of the graph, the embeddings and the SVMs."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from protsvm.base.archive import prefixed, read_archive, section, write_archive
from protsvm.base.arrays import Array
from protsvm.base.errors import UsageError
from protsvm.base.files import PathLike
from protsvm.base.version import VERSION
from protsvm.gram.tiles import PART_VERSION, read_tiles, require_all
from protsvm.hits.graph import Edges
from protsvm.io.encoded import Sequences
from protsvm.io.labelled import Labelled
from protsvm.kernels.base import Kernel
from protsvm.kernels.embedding.residues import Embedded
from protsvm.kernels.embedding.summary import Summaries, identity, summarise
from protsvm.svm.solver import SVMSet
from protsvm.train.settings import Settings
from protsvm.train.training import Training
from protsvm.train.training_set import TrainingSet

_T = TypeVar("_T")
_ONE_SHARE = Settings(max_memory=float("inf"))


def prepare(
    data: Labelled, kernels: Sequence[Kernel], settings: Settings, tiles: Sequence[PathLike]
) -> list[Training]:
    """Plan a training for each kernel. If there are tiles, the kernel values come from them."""
    training_set, by_method = TrainingSet.of(data, settings.groups), dict[str, list[PathLike]]()
    for path in tiles:
        with read_archive(path, "tile", PART_VERSION) as (facts, _):
            by_method.setdefault(str(facts["method"]), []).append(path)
    embedded = by_method.pop("embedding", [])
    for method in by_method:
        suits = settings.method == "auto" or (settings.method == "local") == (method == "local")
        if len(by_method) > 1 or not suits:
            raise UsageError(f"--method {settings.method} does not go with {method} tiles")
    if "dense" in by_method:
        read_tiles(by_method["dense"], kernels, data.sequences)
    settings = replace(settings, method="local") if "local" in by_method else settings
    trainings = [Training(training_set, each, settings) for each in kernels]
    for training in trainings:
        if "local" in by_method and (targets := training.targets):
            share = partial(Edges.from_arrays, size=len(targets.library))
            made_of = _fingerprint(training)
            targets.edges = Edges.join(_read(by_method["local"], "tile", made_of, share))
        if embedded and training.second:
            training.second.known = _read_embeddings(embedded, training)
    return trainings


def write_sparse_tile(
    path: PathLike, data: Labelled, kernel: Kernel, part: int, parts: int
) -> None:
    """Compute a share of the local method's neighbour graph."""
    training = Training(TrainingSet.of(data), kernel, replace(_ONE_SHARE, method="local"))
    assert training.targets is not None
    facts = {"method": "local", "input": _fingerprint(training), "part": [part, parts]}
    write_archive(
        path, "tile", PART_VERSION, facts, training.targets.edges_part(part, parts).arrays()
    )


def write_embedding_tile(
    path: PathLike, data: Labelled, kernel: Kernel, part: int, parts: int
) -> None:
    """Embed a share of the cores, for ``--sensitive``."""
    training = Training(TrainingSet.of(data), kernel, replace(_ONE_SHARE, sensitive=True))
    assert training.second is not None
    own = training.second.part(part, parts)
    facts = {
        "method": "embedding",
        "input": _fingerprint(training, identity()),
        "part": [part, parts],
    }
    write_archive(
        path, "tile", PART_VERSION, facts, own.arrays() | summarise(own, keep=False)._asdict()
    )


def _read_embeddings(paths: Sequence[PathLike], training: Training) -> Embedded:
    def share(arrays: Mapping[str, Array]) -> tuple[list[bytes], Summaries]:
        own = Sequences.from_arrays(arrays)
        return own.parts, Summaries.from_arrays(arrays, own.lengths)

    parts, summaries = zip(
        *_read(paths, "tile", _fingerprint(training, identity()), share), strict=True
    )
    sequences = Sequences.from_parts([part for own in parts for part in own])
    return Embedded(sequences, Summaries(*map(np.concatenate, zip(*summaries, strict=True))))


def write_solution(path: PathLike, training: Training, C: float, part: int, parts: int) -> None:
    """Train the SVMs of a group of families."""
    count = len(training.data.families)
    band = range(count * part // parts, count * (part + 1) // parts)
    arrays: dict[str, Array] = {}
    for view, svms in enumerate(training.solve(C, band) if band else ()):
        arrays |= prefixed(svms.arrays(), f"view/{view}")
    facts = {"input": _solution_fingerprint(training, C), "part": [part, parts]}
    write_archive(path, "solution", PART_VERSION, facts, arrays)


def read_solutions(paths: Sequence[PathLike], training: Training, C: float) -> list[SVMSet]:
    """What :meth:`Training.solve` gives for all the families."""

    def views(arrays: Mapping[str, Array]) -> list[SVMSet]:
        own = (section(arrays, f"view/{view}") for view in range(len(training.folds) + 1))
        return [
            SVMSet.from_arrays(a, len(a["biases"]), len(training.points)) for a in own if arrays
        ]

    found = _read(paths, "solution", _solution_fingerprint(training, C), views)
    return [SVMSet.join(parts) for parts in zip(*filter(None, found), strict=True)]


def _read(
    paths: Sequence[PathLike], kind: str, made_of: str, take: Callable[[Mapping[str, Array]], _T]
) -> list[_T]:
    """The content of every part of one run, in order."""
    found = []
    for path in paths:
        with read_archive(path, kind, PART_VERSION) as (facts, arrays):
            if facts.get("input") == made_of:
                found.append((facts["part"], take(arrays)))
    require_all([part for part, _ in found], f"the {kind}s")
    return [content for _, content in sorted(found, key=lambda each: each[0])]


def _solution_fingerprint(training: Training, C: float) -> str:
    labels, related = training.data.labels, training.training_set.related
    tree = [labels.path(family) for family in labels.families]
    groups = None if related is None else related.tolist()
    settings = [float(C), training.settings.balanced, training.local, tree, groups]
    return _fingerprint(training, str(training.kernel), *settings)


def _fingerprint(training: Training, *more: object) -> str:
    """Of the release, the training set, and either the kernel or ``more``."""
    data = training.data
    text = json.dumps(
        [VERSION, data.sequences.digest(), *(more or [str(training.unfitted_kernel)])]
    )
    arrays = data.labels.starts, data.labels.codes, data.marked_fragments
    return hashlib.sha256(b"".join([text.encode(), *(a.tobytes() for a in arrays)])).hexdigest()
