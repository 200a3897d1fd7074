"""Running one method on a two-class problem that has a split of its own."""

from typing import NamedTuple

import numpy as np

from protsvm.base.arrays import Floats
from protsvm.evaluation.metrics import ranking_metrics
from protsvm.evaluation.outcome import Method, Neighbours, Scored
from protsvm.evaluation.protocols import Task
from protsvm.io.encoded import Sequences
from protsvm.kernels.base import Kernel
from protsvm.kernels.index import Index
from protsvm.svm.mercer import ridge_for
from protsvm.svm.solver import SVMSet, check_c, solve
from protsvm.svm.weights import signed_limits
from protsvm.train.folds import deal

_INNER_FOLDS = 3


class Trained(NamedTuple):
    """What a task's training set chose."""

    merit: float
    kernel: str
    C: float
    ridge: float


def hit_merits(index: Index, centred: bool, values: Floats) -> Floats:
    """Normalised values, rescaled so that each row's highest is its most significant."""
    return values * np.sqrt(index.diagonal.clip(0)).astype(values.dtype) if centred else values


def run_task(
    method: Method, sequences: Sequences, problem: Task, balanced: bool
) -> tuple[Scored, Neighbours, Trained]:
    """Train one SVM with the exact kernel, and score the task's test sequences."""
    training, positive = sequences.take(problem.train), problem.positive[problem.train]
    tuned = len(method.kernels) * len(method.costs) > 1
    inner = deal(positive.astype(int), training.identity_groups(), _INNER_FOLDS) if tuned else None
    best: tuple[Trained, Kernel, Index, SVMSet] | None = None
    for candidate in method.kernels:
        kernel = candidate.fitted(training)
        index = kernel.index(training)
        gram = index.square(np.float32, kernel.normalizable)
        ridge = 0.0 if kernel.definite else ridge_for(gram)
        for C in map(check_c, method.costs):
            held_out = [] if inner is None else [inner == fold for fold in range(_INNER_FOLDS)]
            costs = [np.full(len(gram), C), *(C * ~each for each in held_out)]
            svms = solve(
                gram, costs, lambda cost: signed_limits(positive, cost, balanced), ridge=ridge
            )
            merit = 0.0
            if inner is not None:
                scores = svms.decide(gram)[np.arange(len(gram)), inner + 1]
                merit = ranking_metrics(positive, scores)["average_precision"]
            if best is None or merit > best[0].merit:
                best = Trained(merit, str(kernel), C, ridge), kernel, index, svms
    assert best is not None
    trained, kernel, index, svms = best
    values = index.compare(sequences.take(problem.test), np.float32, kernel.normalizable).values
    hits = hit_merits(index, kernel.centred, values)
    nearest = hits.argmax(axis=1)
    scored = Scored(
        problem.family,
        int(positive.sum()),
        problem.test,
        problem.positive[problem.test],
        svms.decide(values)[:, 0],
        hits[:, positive].max(axis=1),
    )
    similarity = values[np.arange(len(values)), nearest]
    return scored, Neighbours(problem.train[nearest], similarity), trained
