"""Fitting the confidence to evidence on sequences that the SVMs had not seen.

Each weight is drawn towards its shipped value, and none but a constant may be negative.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from protsvm.base.arrays import Bools, Floats, Ints, best_within
from protsvm.score.calibration import ANOTHER_FAMILY, Beliefs, Calibration, Weights, shipped
from protsvm.score.evidence import Evidence, firsts_of, joined
from protsvm.score.features import FEATURES, table_of

Loss: TypeAlias = Callable[[Floats], tuple[float, Floats]]
"""A value and its slopes."""

FEWEST_MEMBERS = 20
_RELATED = 3.0

FLOORS = {"constant": -np.inf, ANOTHER_FAMILY: -np.inf, "significance": 0.4, "wholeness": 4}
"""Where a weight's floor is not zero. No chance hit or small part can be made to count."""


class Sample(NamedTuple):
    """One region of each of some queries, numbered from 0."""

    evidence: Evidence
    weights: Floats
    """How many independent examples each region is worth."""
    truth: Ints
    """For each row. Of a member: whether it is right. Otherwise: the nodes that it shares."""
    answered: float = 0
    """The weight of those of the kind that an earlier stage has answered, and that are left out."""

    @classmethod
    def join(cls, parts: Sequence["Sample"]) -> "Sample":
        """The regions of all the parts."""
        evidence, weights, truth, answered = zip(*parts, strict=True)
        return cls(joined(evidence), np.concatenate(weights), np.concatenate(truth), sum(answered))

    @property
    def total(self) -> float:
        """The weight of the whole kind."""
        return float(self.weights.sum()) + self.answered

    def take(self, regions: Bools) -> "Sample":
        """Some of the regions."""
        rows = regions[self.evidence["region"]]
        return Sample(joined([self.evidence[rows]]), self.weights[regions], self.truth[rows])

    def leaders(self, ranker: Weights) -> Ints:
        """The row of each region that comes first."""
        names = [name for name in ranker if name in FEATURES]
        logits = table_of(self.evidence, names) @ [ranker[name] for name in names]
        return best_within(self.evidence["region"], logits)


class Examples(NamedTuple):
    """All that the confidence is fitted to."""

    samples: dict[str, Sample]
    """Those that there are of: members, unrelated, novel, and the user's background."""
    open_depths: Ints
    """For each family: the depth of its lowest node that can hold a novel family."""


class Problem(NamedTuple):
    """The examples of a logistic model."""

    evidence: Evidence
    positive: Bools
    weights: Floats


def calibrate(examples: Examples, kind: str) -> Calibration:
    """Fit the weights. With fewer than ``FEWEST_MEMBERS``, they stay as they are shipped."""
    found, beliefs = Calibration.shipped(kind, int(examples.open_depths.max())), shipped()[kind]
    if (
        "members" not in examples.samples
        or len(examples.samples["members"].weights) < FEWEST_MEMBERS
    ):
        return found
    ranker = fit_ranker([examples], beliefs["ranker"])
    gates = {
        name: fit_logistic([problem], beliefs["unrelated" if name == "unrelated" else "novel"])
        for name, problem in gate_problems(examples, ranker).items()
    }
    kinship = [fit_logistic([p], shipped()["kinship"]) for p in kinship_problems(examples, ranker)]
    return replace(
        found,
        ranker=ranker,
        unrelated=gates.get("unrelated", found.unrelated),
        novel=[gates.get("novel", found.novel[0]), *filter(None, [gates.get("background")])],
        kinship=kinship or found.kinship,
    )


def gate_problems(examples: Examples, ranker: Weights) -> dict[str, Problem]:
    """Members against each kind of non-member. Both sides weigh what the lighter one does."""
    problems = {}
    for kind in sorted(examples.samples.keys() - {"members"}):
        sides = examples.samples["members"], examples.samples[kind]
        total = min(side.total for side in sides)
        evidence = np.concatenate([side.evidence[side.leaders(ranker)] for side in sides])
        # A novel family that has no hit is one more unrelated sequence.
        counted = (
            (evidence["significance"] > _RELATED) | (evidence["asked"] > 0) | (kind != "novel")
        )
        problems[kind] = Problem(
            evidence,
            np.repeat([True, False], [len(side.weights) for side in sides]),
            np.concatenate([side.weights * total / side.total for side in sides]) * counted,
        )
    return problems


def kinship_problems(examples: Examples, ranker: Weights) -> list[Problem]:
    """For each depth: the novel families that share the node above with their first candidate."""
    if not (sample := examples.samples.get("novel")):
        return []
    first = sample.leaders(ranker)
    evidence, shared = sample.evidence[first], sample.truth[first]
    possible = examples.open_depths[evidence["family"]]
    return [
        Problem(evidence, shared > depth, sample.weights * (shared >= depth) * (possible > depth))
        for depth in range(examples.open_depths.max())
    ]


def fit_logistic(problems: Sequence[Problem], beliefs: Beliefs) -> Weights:
    """One set of weights for all the problems."""
    return _minimise(logistic_loss(problems, list(beliefs)), beliefs)


def logistic_loss(problems: Sequence[Problem], names: Sequence[str]) -> Loss:
    """That of weights for these features."""
    evidence, positive, weights = map(np.concatenate, zip(*problems, strict=True))
    signed = table_of(evidence, names) * np.where(positive, 1, -1)[:, None]

    def loss(gate: Floats) -> tuple[float, Floats]:
        losses = np.logaddexp(0, -signed @ gate)
        slopes: Floats = (weights * np.expm1(-losses)) @ signed
        return float(weights @ losses), slopes

    return loss


def fit_ranker(sets: Sequence[Examples], beliefs: Beliefs) -> Weights:
    """One set of weights for the members of all the sets."""
    beliefs = {name: beliefs[name] for name in sorted(beliefs, key=ANOTHER_FAMILY.__eq__)}
    return _minimise(ranker_loss(sets, list(beliefs)), beliefs)


def ranker_loss(sets: Sequence[Examples], names: Sequence[str]) -> Loss:
    """That of weights for these features, of which the last is ``ANOTHER_FAMILY``."""
    members = [each.samples["members"] for each in sets]
    evidence, counts, right, _ = Sample.join(members)
    table, regions = table_of(evidence, names[:-1]), evidence["region"]
    firsts = firsts_of(evidence)
    families = np.repeat([len(e.open_depths) for e in sets], [len(m.weights) for m in members])
    others = np.diff(firsts, append=len(regions)) < families
    missed = np.add.reduceat(right, firsts) == 0

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits = table @ weights[:-1] - weights[-1]
        top = np.maximum(np.maximum.reduceat(logits, firsts), np.where(others, 0, -np.inf))
        odds, another = np.exp(logits - top[regions]), np.exp(-np.abs(top)) * others
        total = np.add.reduceat(odds, firsts) + another
        earned = (np.add.reduceat(odds * right, firsts) + another * missed) / total
        likelihood = earned + 1e-4  # a few wrong labels cannot flatten the weights
        excess = odds * (earned[regions] - right) * (counts / likelihood / total)[regions]
        return -float(counts @ np.log(likelihood)), np.append(excess @ table, -excess.sum())

    return loss


def _minimise(loss: Loss, beliefs: Beliefs) -> Weights:
    from scipy.optimize import Bounds, minimize  # slow to import, and most updates fit nothing

    fixed, spread = np.array(list(beliefs.values()), float).T
    floor = np.array([FLOORS.get(name, 0) for name in beliefs])

    def penalised(steps: Floats) -> tuple[float, Floats]:
        value, slopes = loss(fixed + steps * spread)
        return value + float(steps @ steps) / 2, slopes * spread + steps

    bounds, start = Bounds((floor - fixed) / spread, np.inf), np.zeros(len(fixed))
    found = minimize(
        penalised, start, jac=True, bounds=bounds, options={"ftol": 1e-11, "maxcor": 30}
    )
    return dict(zip(beliefs, np.maximum(fixed + found.x * spread, floor).tolist(), strict=True))
