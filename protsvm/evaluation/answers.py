"""What one trained model says of some test sequences."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from protsvm.annotate.calls import DIGITS, Threshold
from protsvm.annotate.columns import label_columns
from protsvm.annotate.prior import fixed_prior
from protsvm.annotate.scorer import Scorer
from protsvm.base.arrays import Array, Floats, Ints
from protsvm.base.runtime import parallel_map, task
from protsvm.evaluation.outcome import Neighbours
from protsvm.io.encoded import Sequences
from protsvm.model.trained import Model
from protsvm.score.sources import hit_merits
from protsvm.svm import _apply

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
    scorer, local = Scorer(model, fold=False), model.training.method == "local"
    prior = fixed_prior(scorer, threshold)

    def classify(batch: Sequences) -> tuple[Array, ...]:
        scored = scorer.score(batch)
        evidence = scored.ranking.evidence
        columns = label_columns(model, scored, prior, threshold.min_confidence)
        cells = (columns.get(name, [None] * len(batch)) for name in ("deepest", "families"))
        return (
            scored.ranking.confidence(prior)[:, 0].round(DIGITS),
            *(np.array(each, object) for each in cells),
            evidence.families,
            evidence.scores.astype(np.float32),
            evidence.nearest,
            evidence.similarity.astype(np.float32),
        )

    confidence, deepest, listed, families, *candidates = _in_batches(classify, queries)
    if model.sensitive:  # the two stages' scores are not on one scale, so the first ranks alone
        first = answer(replace(model, stages=model.stages[:1]), queries, threshold)
        return first._replace(
            best=families[:, 0], confidence=confidence, deepest=deepest, families=listed
        )
    rankings = _candidate_scores(scorer, families, *candidates) if local else None
    return Answers(
        families[:, 0], confidence, deepest, listed, *(rankings or _exact_scores(model, queries))
    )


def _candidate_scores(
    scorer: Scorer, families: Ints, scores: Floats, nearest: Ints, similarity: Floats
) -> tuple[Neighbours, Callable[[int], FamilyScores]]:
    hits = np.where(nearest < 0, -np.inf, hit_merits(scorer.index, True, similarity, nearest))
    best = np.arange(len(hits)), hits.argmax(axis=1)
    found = np.flatnonzero(nearest >= 0)
    found = found[np.argsort(families.flat[found], kind="stable")]
    starts = np.searchsorted(families.flat[found], np.arange(len(scorer.model.data.families) + 1))

    def scores_of(family: int) -> FamilyScores:
        own = found[starts[family] : starts[family + 1]]
        return FamilyScores(own // families.shape[1], scores.flat[own], hits.flat[own])

    return Neighbours(nearest[best], similarity[best]), scores_of


def _exact_scores(
    model: Model, queries: Sequences
) -> tuple[Neighbours, Callable[[int], FamilyScores]]:
    exact, labels = Scorer(model, 0, fold=False), model.data.labels

    def measure(batch: Sequences) -> tuple[Array, ...]:
        found, (values, _, _) = exact.rows(batch)
        hits = hit_merits(exact.index, model.kernel.centred, values, found.targets)
        places, _ = _apply.best_members(
            found.targets, hits, labels.starts, labels.codes, len(labels.families)
        )
        nearest = hits.argmax(axis=1)
        return (
            exact.stage.svms.decide(values).astype(np.float32),
            np.take_along_axis(hits, places, axis=1),
            nearest,
            values[np.arange(len(values)), nearest],
        )

    scores, hits, nearest, similarity = _in_batches(measure, queries)
    every = np.arange(len(queries))
    return (
        Neighbours(nearest, similarity),
        lambda family: FamilyScores(every, scores[:, family], hits[:, family]),
    )


def _in_batches(work: Callable[[Sequences], tuple[Array, ...]], queries: Sequences) -> list[Array]:
    parts = []
    with task("Classifying", len(queries)) as advance:
        for part in parallel_map(work, queries.batches(_BATCH)):
            parts.append(part)
            advance(len(part[0]))
    return [np.concatenate(column) for column in zip(*parts, strict=True)]
