"""Bit scores and E-values, against Karlin and Altschul's formulas and against chance."""

import math

import numpy as np
import pytest
from reference import LETTERS, random_proteins, smith_waterman
from scipy.optimize import brentq
from simulated import NATURAL

from protsvm.align.aligner import standard_aligner
from protsvm.align.statistics import bit_scores, evalues
from protsvm.io.encoded import encode


def ungapped_lambda(x, y):
    table = smith_waterman().substitution_matrix
    scores = np.array([table[a, b] for a in x for b in y])
    return brentq(lambda value: np.exp(value * scores).mean() - 1, 0.01, 2)


@pytest.mark.parametrize(
    ("x", "y"),
    [(NATURAL, NATURAL), (LETTERS + "QQQQPPPP", LETTERS + "QQQPPPPP"), ("DEKRG", "ILVFAG")],
    ids=["usual", "alike", "unlike"],
)
def test_lambda_falls_for_a_shared_bias_and_never_rises(x, y):
    ours, theirs = (encode(["".join(each)]).composition() for each in (x, y))
    slope = 0.243 * min(1, ungapped_lambda(x, y) / 0.3176)
    expected = (slope * 100 - math.log(0.024)) / math.log(2)
    assert bit_scores(np.array([100.0]), ours, theirs)[0] == pytest.approx(expected, abs=0.2)


@pytest.mark.parametrize(("bias", "most"), [("", 1.5), ("QP" * 9, 8)], ids=["usual", "biased"])
def test_chance_gives_about_as_many_hits_as_the_e_value_says(bias, most):
    letters = [*NATURAL, *bias]
    queries, targets = (encode(random_proteins(seed, 48, 200, letters, 200)) for seed in (1, 2))
    scores = standard_aligner().against_all(queries, targets).ravel()
    ours, theirs = queries.composition().repeat(48, axis=0), np.tile(targets.composition(), (48, 1))
    expected = evalues(bit_scores(scores, ours, theirs), np.full(len(scores), 200), 48 * 200, 48)
    assert 0.2 < np.count_nonzero(expected < 1) / 48 < most


@pytest.mark.parametrize(
    ("count", "residues", "spaces"),
    [
        (10, 3617, [108_510, 185_426, 745_908, 2_712_810]),
        (4000, 1_232_405, [36_972_150, 51_620_250, 149_008_545, 636_625_970]),
    ],
)
def test_the_search_space_is_blasts(count, residues, spaces):
    """As blastp 2.12.0 reports it with -gapopen 10 -gapextend 1."""
    found = evalues(np.zeros(4), np.array([30, 100, 300, 1000]), residues, count)
    assert found.tolist() == spaces
