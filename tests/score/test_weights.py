"""From weights to probabilities, against the formulas written out."""

import numpy as np
import pytest
from scipy.special import expit, softmax

from protsvm.score.features import FEATURE_SETS
from protsvm.score.prior import Prior
from protsvm.score.shipped import shipped
from protsvm.score.weights import ANOTHER_FAMILY, Calibration


def weights(part, **given):
    return dict.fromkeys(shipped("similarity")[part], 0.0) | given


def calibration(unrelated=(0,), novel=(0,), kinship=()):
    """A candidate's logit is twice its score, and each gate is a constant."""
    gates = (
        [weights("unrelated", constant=c) for c in each] for each in (unrelated, novel, kinship)
    )
    return Calibration("similarity", 1, weights("ranker", score=2, **{ANOTHER_FAMILY: 1}), *gates)


@pytest.mark.parametrize(("family_count", "another"), [(4, -np.inf), (5, 1)])
def test_the_candidates_share_one_probability(evidence_of, family_count, another):
    evidence = evidence_of(1, 4, scores=[-1, 3, 0.5, 0], sizes=[5, 0, 5, 5])
    ranking = calibration().rank(evidence, family_count)
    assert ranking.evidence.families.tolist() == [[2, 3, 0, 1]]
    assert ranking.evidence.scores.tolist() == [[0.5, 0, -1, 3]]
    np.testing.assert_allclose(ranking.shares[0], softmax([1, 0, -2, -np.inf, another])[:4])


def test_with_no_candidate_in_the_running_all_goes_to_another_family(evidence_of):
    assert calibration().rank(evidence_of(1, sizes=0), 3).shares.tolist() == [[0, 0, 0]]


def test_a_label_gains_the_shares_of_those_that_it_goes_with(evidence_of):
    """Every member of family 0 has label 2 as well, and a fifth of the members of 2 have 0."""
    overlap = [[1, 0, 1], [0, 1, 0], [0.2, 0, 1]]
    evidence = evidence_of(1, scores=np.log([0.3, 0.45, 0.25]) / 2, overlap=overlap)
    ranking = calibration().rank(evidence, 3)
    assert ranking.evidence.families.tolist() == [[2, 1, 0]]
    np.testing.assert_allclose(ranking.label_shares, [[0.55, 0.45, 0.35]])


def test_the_odds_against_add_up_and_only_chance_gains_from_more_tries(evidence_of):
    ranking = calibration(unrelated=(1, 2), novel=(3,)).rank(evidence_of(1), 3)
    odds = np.array([1, (np.exp(-1) + np.exp(-2)) * 5 * 7, np.exp(-3) * 0.5])
    member, _, novel = odds / odds.sum()
    np.testing.assert_allclose(ranking.posterior(Prior(5, 0.5), 7), [[member], [novel]])
    np.testing.assert_allclose(ranking.confidence(Prior(5, 0.5), 7), ranking.shares * member)


def test_with_no_gate_for_novel_families_the_others_stand_for_all(evidence_of):
    ranking = calibration(unrelated=(1,), novel=()).rank(evidence_of(1), 3)
    member = 1 / (1 + np.exp(-1) * 5.5 * 7)
    np.testing.assert_allclose(ranking.posterior(Prior(5, 0.5), 7), [[member], [1 - member]])


def test_kinship_multiplies_down_the_tree(evidence_of):
    ranking = calibration(kinship=(2, -1)).rank(evidence_of(1), 3)
    np.testing.assert_allclose(ranking.kinship, [[expit(2), expit(2) * expit(-1)]])


def test_extreme_gates_give_probabilities(evidence_of):
    for constant, expected in ((-1e4, 0), (1e4, 1)):
        ranking = calibration((constant,), (constant,)).rank(evidence_of(1), 3)
        assert ranking.posterior(Prior(1, 1))[0] == pytest.approx(expected)


# Against unrelated sequences, an alignment is judged only by what chance could explain.
CHANCE = {"constant", "insignificant", "marginal", "significant", "certain"}
CHANCE |= {"pull", "clusters", "plain_match", "plain_composition"}


@pytest.mark.parametrize("name", FEATURE_SETS)
def test_each_feature_has_a_shipped_weight_and_is_finite(evidence_of, name):
    nothing = dict.fromkeys(["strength", "similarity", "vote", "inside", "outside", "clusters"], 0)
    for evidence in (evidence_of(20), evidence_of(1, sizes=0, **nothing)):
        ranker, gate = (features(evidence, 1) for features in FEATURE_SETS[name])
        assert {*ranker, ANOTHER_FAMILY} == set(shipped(name)["ranker"])
        assert set(shipped(name)["novel"]) == set(gate)
        assert set(shipped(name)["unrelated"]) == (CHANCE if name == "alignment" else set(gate))
        assert all(np.isfinite(values).all() for values in (*ranker.values(), *gate.values()))


@pytest.mark.parametrize("name", ["similarity", "alignment"])
def test_a_barred_candidate_has_no_say(evidence_of, name):
    for features in FEATURE_SETS[name]:
        weak, strong = (
            features(
                evidence_of(
                    1,
                    sizes=[5, 5, 0],
                    strength=[60, 40, size],
                    significance=[25, 15, size],
                    vote=[0.2, 0.1, size / 200],
                    length_ratio=[0.3, 0.2, size / 200],
                ),
                1,
            )
            for size in (0, 150)
        )
        for feature, values in weak.items():
            assert (values[..., :2] == strong[feature][..., :2]).all(), feature


def test_a_label_that_goes_with_the_first_is_no_rival(evidence_of):
    def gate(**second):
        evidence = evidence_of(1, 2, strength=[100, 95], significance=[40, 38], **second)
        return {name: each[0] for name, each in FEATURE_SETS["alignment"].gate(evidence, 1).items()}

    alone = gate(sizes=[5, 0])
    assert gate(sizes=5, overlap=[[1, 1], [0, 1]]) == alone
    assert gate(sizes=5, overlap=[[1, 0], [1, 1]]) == alone
    assert gate(sizes=5) != alone
