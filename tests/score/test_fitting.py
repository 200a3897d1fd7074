"""Fitting, against scikit-learn and against data whose true weights are known."""

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from protsvm.score import fitting
from protsvm.score.calibration import ANOTHER_FAMILY, Calibration
from protsvm.score.fitting import Examples, Problem, Sample


def sample(evidence, weight=1.0, truth=None, answered=0):
    """By default the first family is right."""
    weights = np.zeros(evidence["region"].max() + 1) + weight
    truth = evidence["family"] == 0 if truth is None else np.ravel(truth)
    return Sample(evidence, weights, truth.astype(int), answered)


def examples_of(families=3, depth=0, **samples):
    samples = {k: each if isinstance(each, Sample) else sample(each) for k, each in samples.items()}
    return Examples(samples, np.full(families, depth))


@pytest.fixture(scope="module")
def problem(evidence_of):
    random = np.random.default_rng(0)
    x = random.normal(size=200)
    positive = random.random(200) < expit(2 * x - 1)
    return Problem(evidence_of(1, 200, score=x, vote=-x), positive, random.random(200))


def test_a_gate_is_a_penalised_logistic_regression(problem):
    table = np.column_stack([np.ones(200), problem.evidence["score"]])
    reference = LogisticRegression(C=0.25, fit_intercept=False, tol=1e-8)
    reference.fit(table, problem.positive, problem.weights)
    found = fitting.fit_logistic([problem], {"constant": (0, 0.5), "value": (0, 0.5)})
    np.testing.assert_allclose(list(found.values()), reference.coef_[0], atol=1e-4)


def test_weights_keep_near_their_beliefs_and_never_turn_negative(problem):
    found = fitting.fit_logistic([problem], {"constant": (3, 0.01), "vote": (2, 4)})
    assert found == pytest.approx({"constant": 3, "vote": 0}, abs=0.01)


def test_the_ranker_recovers_the_weights_that_made_the_labels(evidence_of):
    """Regions of no weight have the wrong label."""
    random = np.random.default_rng(1)
    x = random.normal(size=(4000, 3))
    chances = softmax(np.column_stack([2 * x, np.full(4000, 0.5)]), axis=1)
    right = random.multinomial(1, chances)[:, :3]
    right[3000:] = x[3000:] == x[3000:].min(axis=1, keepdims=True)
    members = sample(evidence_of(4000, score=x), np.arange(4000) < 3000, right)
    beliefs = {ANOTHER_FAMILY: (0, 10), "value": (0, 10)}
    found = fitting.fit_ranker([examples_of(9, members=members)], beliefs)
    assert found == pytest.approx({"value": 2, ANOTHER_FAMILY: 0.5}, abs=0.15)


def test_a_gross_mislabel_does_not_flatten_the_ranker(evidence_of):
    x = np.tile([1.0, 0], (200, 1))
    x[0] = -30, 0
    sets = [examples_of(2, members=evidence_of(200, 2, score=x))]
    assert fitting.fit_ranker(sets, {"value": (3, 3), ANOTHER_FAMILY: (0, 1)})["value"] > 5


@pytest.mark.parametrize("kind", ["similarity", "alignment", "language"])
def test_too_few_members_leave_the_shipped_weights(evidence_of, kind):
    few, enough = (
        fitting.calibrate(
            examples_of(members=evidence_of(n), unrelated=evidence_of(50, 3, 1)), kind
        )
        for n in (fitting.FEWEST_MEMBERS - 1, fitting.FEWEST_MEMBERS)
    )
    assert few == Calibration.shipped(kind, 0)
    assert enough.ranker != few.ranker
    assert enough.unrelated != few.unrelated


def test_each_gate_is_fitted_at_even_odds(evidence_of):
    """What an earlier stage has answered counts towards its side."""
    examples = examples_of(
        members=evidence_of(30, significance=9),
        unrelated=sample(evidence_of(20), 3.5, answered=30),
        novel=sample(evidence_of(8, significance=9), 0.5),
    )
    problems = fitting.gate_problems(examples, {"score": 1})
    sides = {k: np.bincount(p.positive, p.weights).round(6).tolist() for k, p in problems.items()}
    assert sides == {"novel": [4, 4], "unrelated": [21, 30]}


@pytest.mark.parametrize("kind", ["unrelated", "novel"])
def test_non_members_that_look_like_members_get_even_odds(evidence_of, kind):
    same = sample(evidence_of(1, 1, significance=5).repeat(40), 1e4)
    same.evidence["region"] = np.arange(40)
    same = sample(same.evidence, 1e4)
    found = fitting.calibrate(examples_of(members=same, **{kind: same}), "alignment")
    assert np.abs(found.logits(same.evidence)[1 + (kind == "novel")]).max() < 0.01


def test_each_kind_of_non_member_teaches_its_own_gate(evidence_of):
    members = evidence_of(60, score=[1, -1, -1], significance=9)
    others = evidence_of(60, seed=1, significance=5)

    def gates(**kinds):
        found = fitting.calibrate(examples_of(members=members, **kinds), "alignment")
        return found.unrelated, found.novel

    unrelated, novel = gates()
    assert gates(unrelated=others)[0] != unrelated
    assert gates(unrelated=others)[1] == novel
    assert gates(novel=others)[0] == unrelated
    assert gates(background=others) == (unrelated, [*novel, *gates(novel=others)[1]])


def test_no_data_can_make_significance_count_for_nothing(evidence_of):
    """Here the unrelated sequences have the better hits."""
    members, others = (
        sample(evidence_of(200, significance=np.linspace(*span, 200)[:, None]), 5000)
        for span in ((-6, -3), (-3, 0))
    )
    found = fitting.calibrate(examples_of(members=members, unrelated=others), "alignment")
    probe = evidence_of(1, 1).repeat(2)
    probe["significance"] = -6, 0
    assert np.diff(found.logits(probe)[1]) > 2


def test_kinship_is_learned_for_each_depth_given_the_one_above(evidence_of):
    """The second family ranks first. Of the novel ones, 80% share its top node, and 20% two."""
    evidence = evidence_of(50, score=[-1, 1, -1], significance=[0, 9, 0], pull=1)
    shared = np.zeros((50, 3), int)
    shared[:, 1] = np.repeat([0, 1, 2], [10, 30, 10])
    members, novel = sample(evidence, 1e3, evidence["family"] == 1), sample(evidence, 1e3, shared)
    found = fitting.calibrate(examples_of(3, 2, members=members, novel=novel), "alignment")
    np.testing.assert_allclose(expit(found.logits(evidence[1:2])[3:, 0]), [0.8, 0.25], atol=0.01)
