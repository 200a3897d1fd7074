"""Fitting, against scikit-learn and against data whose true weights are known."""

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from protsvm.score import fitting
from protsvm.score.fitting import Examples, Problem, Sample
from protsvm.score.prior import Prior
from protsvm.score.shipped import Belief, shipped
from protsvm.score.weights import ANOTHER_FAMILY


def examples_of(members, right=None, family_count=3, depth=0, shared=0, **non_members):
    """The samples may be plain evidence. By default the first column is right."""

    def sample(each):
        return each if isinstance(each, Sample) else Sample(each, np.ones(len(each.families)))

    right = sample(members).evidence.families == 0 if right is None else right
    kinds = {kind: sample(each) for kind, each in non_members.items()}
    depths = np.broadcast_to(depth, family_count)
    shared = np.zeros(kinds["novel"].evidence.families.shape) + shared if "novel" in kinds else None
    return Examples(sample(members), right, kinds, shared, depths, family_count)


@pytest.fixture(scope="module")
def problem():
    random = np.random.default_rng(0)
    x = random.normal(size=200)
    features = {"x": x, "constant": np.ones(200)}
    return Problem(features, random.random(200) < expit(1 - 2 * x), random.random(200))


def test_a_gate_is_a_penalised_logistic_regression(problem):
    table = np.column_stack([problem.features["constant"], problem.features["x"]])
    reference = LogisticRegression(C=0.25, fit_intercept=False, tol=1e-8)
    reference.fit(table, problem.positive, problem.weights)
    found = fitting.fit_logistic([problem], {"constant": Belief(0, 0.5), "x": Belief(0, 0.5)})
    np.testing.assert_allclose([found["constant"], found["x"]], reference.coef_[0], atol=1e-4)


def test_weights_keep_near_their_beliefs_and_above_their_floors(problem):
    found = fitting.fit_logistic([problem], {"constant": Belief(3, 0.01), "x": Belief(2, 4, 0.5)})
    assert found == pytest.approx({"constant": 3, "x": 0.5}, abs=0.01)


def test_the_ranker_recovers_the_weights_that_made_the_labels(evidence_of):
    """Rows of no weight have the wrong label, and the last candidate is barred."""
    random, evidence = np.random.default_rng(1), evidence_of(4000, 4, sizes=[5, 5, 5, 0])
    x = random.normal(size=(4000, 4))
    chances = softmax(np.column_stack([2 * x[:, :3], np.full(4000, 0.5)]), axis=1)
    right = random.multinomial(1, chances).astype(bool)
    right[3000:] = x[3000:] == x[3000:].min(axis=1, keepdims=True)
    examples = examples_of(Sample(evidence, (np.arange(4000) < 3000) * 1.0), right, 9)
    beliefs = {ANOTHER_FAMILY: Belief(0, 10), "x": Belief(0, 10)}
    found = fitting.fit_ranker([({"x": x}, examples)], beliefs)
    assert found == pytest.approx({"x": 2, ANOTHER_FAMILY: 0.5}, abs=0.15)


def test_a_gross_mislabel_does_not_flatten_the_ranker(evidence_of):
    x = np.tile([1.0, 0], (200, 1))
    x[0] = -30, 0
    beliefs = {"x": Belief(3, 3), ANOTHER_FAMILY: Belief(0, 1)}
    sets = [({"x": x}, examples_of(evidence_of(200, 2), family_count=2))]
    assert fitting.fit_ranker(sets, beliefs)["x"] > 5


@pytest.mark.parametrize("features", ["similarity", "alignment"])
def test_too_few_members_leave_the_shipped_weights(evidence_of, features):
    few, enough = (
        fitting.calibrate(examples_of(evidence_of(n), shuffled=evidence_of(50, seed=1)), features)
        for n in (fitting.FEWEST_MEMBERS - 1, fitting.FEWEST_MEMBERS)
    )
    for part, weights in (("ranker", few.ranker), ("unrelated", *few.unrelated)):
        assert weights == {name: each.weight for name, each in shipped(features)[part].items()}
    assert enough.ranker != few.ranker
    assert enough.unrelated[0] != few.unrelated[0]


def test_each_gate_is_fitted_at_even_odds(evidence_of):
    """What an earlier stage has answered counts towards its side."""
    examples = examples_of(
        evidence_of(30),
        shuffled=evidence_of(10),
        real=Sample(evidence_of(20), np.full(20, 3.0), answered=30),
        novel=Sample(evidence_of(8), np.full(8, 0.5)),
    )
    problems = fitting.gate_problems(examples, fitting.calibrate(examples, "alignment"))
    sides = {
        kind: np.bincount(p.positive, p.weights).round(6).tolist() for kind, p in problems.items()
    }
    assert sides == {"novel": [4, 4], "unrelated": [21, 30]}


@pytest.mark.parametrize("kinds", [["shuffled", "biased", "novel"], ["novel", "background"]])
def test_non_members_that_look_like_members_leave_the_prior_as_it_is(evidence_of, kinds):
    same = Sample(evidence_of(40, scores=0, strength=1, chance=0), np.full(40, 1e4))
    examples = examples_of(same, **dict.fromkeys(kinds, same))
    ranking = fitting.calibrate(examples, "similarity").rank(same.evidence, 3)
    np.testing.assert_allclose(ranking.posterior(Prior.of_share(0.2))[0], 0.8, atol=0.01)


def test_each_kind_of_non_member_teaches_its_own_gate(evidence_of):
    members, others = evidence_of(60, scores=[1, -1, -1]), evidence_of(60, seed=1)

    def gates(**kinds):
        found = fitting.calibrate(examples_of(members, **kinds), "alignment")
        return found.unrelated, found.novel

    unrelated, novel = gates()
    assert gates(real=others)[0] != unrelated
    assert gates(real=others)[1] == novel
    assert gates(novel=others)[0] == unrelated
    assert gates(background=others) == (unrelated, [*novel, *gates(novel=others)[1]])


def test_no_data_can_make_significance_count_for_nothing(evidence_of):
    """Here the unrelated sequences have the better hits."""
    members, others = (
        Sample(evidence_of(200, significance=np.linspace(*span, 200)[:, None]), np.full(200, 50.0))
        for span in ((-6, -3), (-3, 0))
    )
    found = fitting.calibrate(examples_of(members, shuffled=others), "alignment")
    probe = evidence_of(1).take(np.zeros(2, int))
    probe = probe._replace(significance=np.repeat([[-6.0], [0]], 3, axis=1))
    assert (np.diff(found.rank(probe, 3).unrelated) < -1).all()


def test_kinship_is_learned_for_each_depth_given_the_one_above(evidence_of):
    """The second column ranks first. Of the novel ones, 80% share its top node, and 20% two."""
    case = {"scores": [-1, 1, -1], "strength": [1, 9, 1], "chance": 0, "similarity": 0, "sizes": 5}
    shared = np.zeros((50, 3), int)
    shared[:, 1] = np.repeat([0, 1, 2], [10, 30, 10])
    members, novel = evidence_of(50, **case), Sample(evidence_of(50, **case), np.full(50, 1e3))
    examples = examples_of(members, members.families == 1, 3, 2, shared, novel=novel)
    kinship = fitting.calibrate(examples, "similarity").rank(members, 3).kinship
    np.testing.assert_allclose(kinship, [[0.8, 0.2]] * 50, atol=0.01)


def test_the_unit_is_a_shuffled_sequences_best_match_beyond_its_composition(evidence_of):
    shuffled = evidence_of(3, strength=[[1, 5, 2], [9, 1, 1], [0, 0, 50]], chance=1)
    examples = examples_of(evidence_of(5), shuffled=shuffled)
    assert fitting.calibrate(examples, "similarity").unit == 8
