"""From weights to probabilities, against the formulas written out."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from protsvm.io.labels import Labels
from protsvm.score.calibration import ANOTHER_FAMILY, Calibration, rank, shipped
from protsvm.score.evidence import blank
from protsvm.score.features import FEATURES
from protsvm.score.prior import Prior
from protsvm.score.tree import Tree

KINDS = ["alignment", "similarity", "language"]
# What a better hit raises. It also has fewer changes at invariant positions.
STRONGER = ["significance", "similarity", "score", "pull", "vote", "complete", "language_excess"]
STRONGER += ["language_likeness", "earlier", "earlier_unrelated", "earlier_novel", "changed"]


def ranked(evidence, cells="abc", calibration=None, unrelated=0, novel=(0,)):
    """By default a row's logit is twice its score, and each gate is a constant."""
    gates = {"constant": unrelated}, [{"constant": each} for each in novel]
    calibration = calibration or Calibration({"value": 2, ANOTHER_FAMILY: 1}, *gates, [])
    labels = Labels.of(list(cells), ";")
    return rank(evidence, calibration.logits(evidence), labels, Tree(labels))


@pytest.mark.parametrize(("cells", "another"), [("abc", -np.inf), ("abcd", 1)])
def test_the_rivals_of_each_region_share_one_probability(evidence_of, cells, another):
    scores = np.array([[-1, 0.5, 0], [3, 3, -2]])
    expected = softmax(np.column_stack([2 * scores, [another] * 2]), axis=1)[:, :3]
    np.testing.assert_allclose(ranked(evidence_of(2, score=scores), cells).shares, expected.ravel())


def test_a_label_gains_the_shares_of_the_hits_that_have_it_too(evidence_of):
    evidence = evidence_of(1, score=np.log([0.3, 0.45, 0.25]) / 2)
    np.testing.assert_allclose(ranked(evidence, ["a;c", "b", "c"]).shares, [0.3, 0.45, 0.55])


def test_the_odds_against_add_up(evidence_of):
    ranking = ranked(evidence_of(1), unrelated=1, novel=(2, 3))
    odds = np.array([1, np.exp(-1) * 5, (np.exp(-2) + np.exp(-3)) * 0.5])
    member, _, novel = odds / odds.sum()
    np.testing.assert_allclose(ranking.posterior(Prior(5, 0.5)), [[member] * 3, [novel] * 3])
    np.testing.assert_allclose(ranking.confidence(Prior(5, 0.5)), ranking.shares * member)


def test_extreme_gates_give_probabilities(evidence_of):
    for constant, expected in ((-1e4, 0), (1e4, 1)):
        ranking = ranked(evidence_of(1), unrelated=constant, novel=(constant,))
        assert ranking.posterior(Prior(1, 1))[0] == pytest.approx(expected)


def test_a_copy_has_each_of_its_labels_whatever_the_weights(evidence_of):
    ranking = ranked(evidence_of(1, score=[9, -9, -9], exact=[0, 1, 1]), unrelated=-50)
    assert ranking.confidence(Prior(1e4, 1)) == pytest.approx([0, 1, 1])


@pytest.mark.parametrize("kind", KINDS)
@given(st.integers(0, 10**6), st.sets(st.sampled_from(STRONGER)), st.floats(0, 30))
def test_a_stronger_hit_never_lowers_the_confidence(evidence_of, kind, seed, names, step):
    """With any weights that a fit can give, in 50 regions at a time."""
    random, shipped_ones = np.random.default_rng(seed), Calibration.shipped(kind, 0)
    ranker, unrelated, novel = (
        {name: random.exponential() - 2 * (name == "constant") for name in part}
        for part in (shipped_ones.ranker, shipped_ones.unrelated, *shipped_ones.novel)
    )
    weak = evidence_of(50, seed=seed)
    strong = weak.copy()
    for name in sorted(names):
        strong[name][::3] += step * random.random(50) ** 4 * (-1 if name == "changed" else 1)
    for calibration in (shipped_ones, Calibration(ranker, unrelated, [novel], [])):
        before, after = (
            ranked(each, ["a", "a;b", "c", "d"], calibration).confidence(Prior(3, 0.3))[::3]
            for each in (weak, strong)
        )
        assert (after >= before * (1 - 1e-9)).all()


def test_there_are_at_most_40_weights_and_every_feature_has_one():
    parts = [shipped()["kinship"], *(part for kind in KINDS for part in shipped()[kind].values())]
    assert sum(map(len, parts)) <= 40
    assert set().union(*parts) == {*FEATURES, ANOTHER_FAMILY}
    assert all(np.isfinite(feature(blank(1))) for feature in FEATURES.values())


def test_no_other_evidence_makes_a_call_of_a_chance_hit(evidence_of):
    perfect = dict.fromkeys(["similarity", "vote", "complete", "held", "score"], 1)
    evidence = evidence_of(1, 1, significance=-2, pull=3, changed=0, **perfect)
    ranking = ranked(evidence, "a", Calibration.shipped("alignment", 0))
    assert ranking.confidence(Prior.of_model(0.01, 1, False)) < 0.5
