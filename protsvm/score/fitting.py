"""Fitting the confidence to evidence on sequences that the SVMs had not seen.

Each weight is drawn towards its shipped value, and some have a floor: a better score or a more
significant hit never lowers a probability.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from protsvm.base.arrays import Bools, Floats, Ints
from protsvm.score.evidence import Evidence
from protsvm.score.features import FEATURE_SETS, Features
from protsvm.score.shipped import Beliefs, shipped
from protsvm.score.weights import ANOTHER_FAMILY, Calibration, Weights, ranker_logits, softmax

FEWEST_MEMBERS = 20

# Under the similarity features, the share of all non-members that each kind stands for.
_SHARES = {"shuffled": 0.3, "biased": 0.1, "novel": 0.6, "background": 0.6}
_RELATIVES = ("novel", "background")


class Sample(NamedTuple):
    """Queries of one kind."""

    evidence: Evidence
    weights: Floats
    """How many independent examples each is worth."""
    answered: float = 0
    """The weight of those of the kind that an earlier stage has answered, and that are left out."""

    @property
    def total(self) -> float:
        """The weight of the whole kind."""
        return float(self.weights.sum()) + self.answered


class Examples(NamedTuple):
    """All that the confidence is fitted to."""

    members: Sample | None
    right: Bools
    """Which of the members' candidates are among their labels."""
    non_members: dict[str, Sample]
    """By kind: shuffled, biased, real (unrelated proteins), novel, and the user's background."""
    shared_depth: Ints
    """For each candidate of the novel ones: how far down the tree it goes with a true label."""
    open_depth: Ints
    """For each family: the depth of its lowest node that can hold a novel family."""
    family_count: int


def calibrate(examples: Examples, features: str) -> Calibration:
    """Fit the weights. With fewer than ``FEWEST_MEMBERS``, they stay as they are shipped."""
    beliefs, members, unit = shipped(features), examples.members, _unit(examples)
    fixed = {part: {name: b.weight for name, b in each.items()} for part, each in beliefs.items()}
    depths = int(examples.open_depth.max(initial=0))
    found = Calibration(
        features,
        unit,
        fixed["ranker"],
        [fixed["unrelated"]],
        [fixed["novel"]] * (features != "similarity"),
        [fixed["kinship"]] * depths,
    )
    if members is None or len(members.weights) < FEWEST_MEMBERS:
        return found
    ranked = FEATURE_SETS[features].ranker(members.evidence, unit)
    found = replace(found, ranker=fit_ranker([(ranked, examples)], beliefs["ranker"]))
    problems = gate_problems(examples, found)
    gates = {
        kind: fit_logistic([problem], beliefs["novel" if kind in _RELATIVES else "unrelated"])
        for kind, problem in problems.items()
    }
    kinship = [
        fit_logistic([each], beliefs["kinship"]) for each in kinship_problems(examples, found)
    ]
    found = replace(found, kinship=kinship or found.kinship)
    if features == "similarity":
        return replace(found, unrelated=_shared_out(gates, fixed["unrelated"]))
    novel = [gates.get("novel", fixed["novel"]), *filter(None, [gates.get("background")])]
    return replace(found, unrelated=[gates.get("unrelated", fixed["unrelated"])], novel=novel)


class Problem(NamedTuple):
    """The examples of a logistic model."""

    features: Features
    positive: Bools
    weights: Floats


def gate_problems(examples: Examples, calibration: Calibration) -> dict[str, Problem]:
    """Members against each kind of non-member. Both sides weigh what the lighter one does."""
    assert examples.members is not None
    kinds = dict(examples.non_members)
    if calibration.features != "similarity":
        pooled = [kinds.pop(kind) for kind in list(kinds) if kind not in _RELATIVES]
        if pooled:
            evidence, weights, answered = zip(*pooled, strict=True)
            joined = Evidence.join(evidence), np.concatenate(weights)
            kinds["unrelated"] = Sample(*joined, sum(answered))
    inside, problems = _gate_features(examples.members.evidence, examples, calibration), {}
    for kind, sample in kinds.items():
        outside = _gate_features(sample.evidence, examples, calibration)
        sides = examples.members, sample
        total = min(side.total for side in sides)
        problems[kind] = Problem(
            {name: np.append(values, outside[name]) for name, values in inside.items()},
            np.repeat([True, False], [len(side.weights) for side in sides]),
            np.concatenate([side.weights * total / side.total for side in sides]),
        )
    return problems


def kinship_problems(examples: Examples, calibration: Calibration) -> list[Problem]:
    """For each depth: the novel families that share the node above with their first candidate."""
    if not (sample := examples.non_members.get("novel")):
        return []
    ordered = calibration.order(sample.evidence, examples.family_count)[0]
    features = FEATURE_SETS[calibration.features].gate(ordered, calibration.unit)
    first = ordered.families[:, :1]
    shared = examples.shared_depth[sample.evidence.families == first]
    return [
        Problem(
            features,
            shared > depth,
            sample.weights * (shared >= depth) * (examples.open_depth[first[:, 0]] > depth),
        )
        for depth in range(len(calibration.kinship))
    ]


def fit_logistic(problems: list[Problem], beliefs: Beliefs) -> Weights:
    """One set of weights for all the problems."""
    from scipy.special import expit

    weights = np.concatenate([problem.weights for problem in problems])
    signed = np.concatenate(
        [
            _table(problem.features, beliefs) * np.where(problem.positive, 1, -1)[:, None]
            for problem in problems
        ]
    )

    def loss(gate: Floats) -> tuple[float, Floats]:
        margins = signed @ gate
        slopes: Floats = -(weights * expit(-margins)) @ signed
        return float(weights @ np.logaddexp(0, -margins)), slopes

    return _minimise(loss, beliefs)


def fit_ranker(sets: list[tuple[Features, Examples]], beliefs: Beliefs) -> Weights:
    """One set of weights for the members of all the sets, given with their ranker features."""
    names = [name for name in beliefs if name != ANOTHER_FAMILY]
    beliefs = {name: beliefs[name] for name in (*names, ANOTHER_FAMILY)}
    tables = [(_table(features, dict.fromkeys(names)), examples) for features, examples in sets]

    def loss(weights: Floats) -> tuple[float, Floats]:
        value, slopes = 0.0, np.zeros(len(weights))
        for table, examples in tables:
            assert examples.members is not None
            evidence, counts, _ = examples.members
            right = examples.right & (evidence.sizes > 0)
            right = np.column_stack([right, ~right.any(axis=1)])
            logits = ranker_logits(
                table @ weights[:-1], weights[-1], evidence, examples.family_count
            )
            shares = softmax(logits)
            # One label in a thousand may be wrong, so that a few such cannot flatten the weights.
            earned = (shares * right).sum(axis=1, keepdims=True)
            likelihood = earned + 1e-3 / right.shape[1]
            excess = shares * (earned - right) * counts[:, None] / likelihood
            value -= counts @ np.log(likelihood[:, 0])
            slopes += np.append(np.tensordot(excess[:, :-1], table, 2), excess[:, -1].sum())
        return value, slopes

    return _minimise(loss, beliefs)


def _gate_features(evidence: Evidence, examples: Examples, calibration: Calibration) -> Features:
    ordered = calibration.order(evidence, examples.family_count)[0]
    return FEATURE_SETS[calibration.features].gate(ordered, calibration.unit)


def _shared_out(gates: Mapping[str, Weights], fixed: Weights) -> list[Weights]:
    """Put each kind's share into its constant. A large share with no examples keeps ``fixed``."""
    pairs = [(gate, _SHARES[kind]) for kind, gate in gates.items()]
    if (total := sum(share for _, share in pairs)) < 0.5:
        pairs, total = [*pairs, (fixed, 1 - total)], 1
    return [
        {**gate, "constant": gate["constant"] - float(np.log(share / total))}
        for gate, share in pairs
    ]


def _unit(examples: Examples) -> float:
    def typical(sample: Sample) -> float:
        return float(np.median((sample.evidence.strength - sample.evidence.chance).max(axis=1)))

    real, shuffled = typical(examples.members) if examples.members else 0, "shuffled"
    noise = (
        typical(examples.non_members[shuffled]) if shuffled in examples.non_members else real / 4
    )
    return max(noise, real / 200, 1e-6)


def _table(features: Features, names: Mapping[str, object]) -> Floats:
    return np.stack([features[name] for name in names], axis=-1, dtype=np.float64)


def _minimise(loss: Callable[[Floats], tuple[float, Floats]], beliefs: Beliefs) -> Weights:
    from scipy.optimize import Bounds, minimize  # slow to import, and most updates fit nothing

    fixed, spread, floor = np.array(
        [(b.weight, b.spread, -np.inf if b.floor is None else b.floor) for b in beliefs.values()]
    ).T

    def penalised(steps: Floats) -> tuple[float, Floats]:
        value, slopes = loss(fixed + steps * spread)
        return value + float(steps @ steps) / 2, slopes * spread + steps

    bounds = Bounds((floor - fixed) / spread, np.inf)
    start = np.zeros(len(fixed))
    found = minimize(
        penalised, start, jac=True, bounds=bounds, options={"ftol": 1e-11, "maxcor": 30}
    )
    return dict(zip(beliefs, (fixed + found.x * spread).tolist(), strict=True))
