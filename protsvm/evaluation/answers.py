"""What one trained model says of some test sequences."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from protsvm.annotate.calls import Threshold
from protsvm.annotate.columns import Judged
from protsvm.annotate.engine import Annotator, ranked
from protsvm.annotate.prior import fixed_prior
from protsvm.base.arrays import Array, Floats, Ints, best_within
from protsvm.base.runtime import tracked_map
from protsvm.evaluation.outcome import Neighbours
from protsvm.evaluation.tasks import hit_merits
from protsvm.io.encoded import Sequences
from protsvm.kernels.index import Index
from protsvm.model.trained import Model
from protsvm.score.evidence import Evidence

_BATCH = 64


class FamilyScores(NamedTuple):
    """The queries that were scored for one family, in order."""

    queries: Ints
    scores: Floats
    best_hits: Floats


class Answers(NamedTuple):
    """Families and neighbours are positions in the model."""

    best: Ints
    confidence: Floats
    deepest: Array
    families: Array
    neighbours: Neighbours
    scores_of: Callable[[int], FamilyScores]


def answer(model: Model, queries: Sequences, threshold: Threshold) -> Answers:
    """The calls of ``classify``, and each family's scores.

    A local model scores only each query's candidates. Any other scores all, by the exact kernel.
    """
    evidence = Annotator(model).all_evidence(queries)
    judged = Judged(
        model, ranked(model, evidence), fixed_prior(model, threshold), threshold.min_confidence
    )
    rows, bounds = judged.listed(evidence["protein"])
    first = rows[bounds[:-1]]
    cells = judged.label_columns(rows, bounds, first)
    calls = (
        evidence["family"][first],
        cells["confidence"],
        np.array(cells["deepest"], object),
        np.array(cells["families"], object),
    )
    if model.index:
        return Answers(*calls, *_exact_scores(model, model.index, queries))
    if model.language:  # the two stages' scores are not on one scale, so the first ranks alone
        evidence = Annotator(replace(model, language=None)).all_evidence(queries)
    return Answers(*calls, *_candidate_scores(evidence))


def _candidate_scores(evidence: Evidence) -> tuple[Neighbours, Callable[[int], FamilyScores]]:
    nearest = evidence[best_within(evidence["protein"], evidence["strength"])]
    best = evidence[
        best_within(
            evidence["family"].astype(np.int64) << 32 | evidence["protein"], evidence["score"]
        )
    ]
    families = best["family"].copy()

    def scores_of(family: int) -> FamilyScores:
        own = best[slice(*np.searchsorted(families, [family, family + 1]))]
        return FamilyScores(own["protein"], own["score"].astype("f4"), own["strength"].astype("f4"))

    return Neighbours(nearest["nearest"], nearest["similarity"]), scores_of


def _exact_scores(
    model: Model, index: Index, queries: Sequences
) -> tuple[Neighbours, Callable[[int], FamilyScores]]:
    labels = model.data.labels
    members = labels.owners[np.argsort(labels.codes, kind="stable")]

    def measure(batch: Sequences) -> tuple[Array, ...]:
        values = index.compare(batch, np.float32, model.kernel.normalizable).values
        hits = hit_merits(index, model.kernel.centred, values)
        best = np.maximum.reduceat(hits[:, members], labels.sizes.cumsum() - labels.sizes, axis=1)
        nearest = hits.argmax(axis=1)
        return (
            model.svms.decide(values).astype("f4"),
            best,
            nearest,
            values[range(len(hits)), nearest],
        )

    parts = tracked_map(measure, list(queries.batches(_BATCH)), "Classifying")
    scores, hits, nearest, similarity = map(np.concatenate, zip(*parts, strict=True))
    every = np.arange(len(queries))
    return (
        Neighbours(nearest, similarity),
        lambda family: FamilyScores(every, scores[:, family], hits[:, family]),
    )
