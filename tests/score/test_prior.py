import numpy as np
import pytest
from scipy.stats import norm

from protsvm.base import defaults
from protsvm.score.prior import Prior, estimate_prior


@pytest.mark.parametrize("share", [0, 0.3, 0.99])
def test_a_share_is_kept_and_novel_families_stay_fewer_than_members(share):
    prior = Prior.of_share(share)
    assert prior.share == pytest.approx(share)
    assert min(prior) >= 0
    assert prior.novel < 1


def test_the_default_expects_twice_the_coverage_but_no_more_than_is_usual():
    assert 1 - Prior.of_model(0.01, 3, False).share == pytest.approx(0.02)
    assert Prior.of_model(0.9, 3000, True).share == pytest.approx(defaults.UNKNOWN_PRIOR)


def test_more_families_and_a_tree_expect_more_novel_ones_in_the_same_share():
    priors = [Prior.of_model(0.1, *each) for each in ((1, False), (500, False), (500, True))]
    assert 0 < priors[0].novel < priors[1].novel < priors[2].novel < 1
    assert [prior.share for prior in priors] == pytest.approx([0.8] * 3)


def test_the_shares_of_three_overlapping_kinds_are_recovered():
    means = np.array([0, -3, 1.5])
    values = np.random.default_rng(0).normal(means.repeat([2000, 6000, 1000]))
    member, unrelated, novel = norm.logpdf(values, means[:, None])
    found = estimate_prior(unrelated - member, novel - member, Prior.of_share(0.3))
    np.testing.assert_allclose(found, [3, 0.5], rtol=0.1)


def test_a_few_members_do_not_rule_non_members_out():
    sure = np.full(3, -1000.0)
    assert 0.1 < estimate_prior(sure, sure, Prior.of_share(0.5)).share < 0.5
