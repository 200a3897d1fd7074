"""A query's evidence, against the same things worked out from whole kernel rows."""

import numpy as np
import pytest
from scipy.stats import entropy
from simulated import Evolution, enzymes

import protsvm
from protsvm.io.encoded import encode
from protsvm.io.labelled import Labelled
from protsvm.io.labels import Labels
from protsvm.score.sources import choose_source
from protsvm.train.training import Settings, Training
from protsvm.train.training_set import TrainingSet

SEQUENCES, CELLS, QUERIES = enzymes()
BOTH = "3.1.1.1;4.2.1.1"


def trained(kernel, texts, cells):
    """The source of evidence, with no confidence fitted."""
    data = Labelled(list(map(str, range(len(texts)))), encode(texts), Labels.of(cells, ";"))
    training = Training(TrainingSet.of(data), protsvm.parse_kernel(kernel), Settings())
    training.folds = []
    (learned,) = training.solve(10, range(len(data.families)))
    return training, choose_source(training.reference, *learned)


@pytest.fixture(scope="module")
def aligning():
    names = list(SEQUENCES)[::2]
    return trained("alignment()", [SEQUENCES[n] for n in names], [CELLS[n] for n in names])


@pytest.mark.parametrize("masked", [False, True])
def test_each_candidate_has_its_score_its_best_hit_and_its_vote(aligning, masked):
    (training, source), queries = aligning, encode(QUERIES)
    labels, size = training.data.labels, len(training.data)
    allowed = np.arange(size) % 3 > 0 if masked else np.ones(size, bool)
    scores, evidence = source.gather(queries, allowed if masked else None)
    values, raw = (
        training.kernel.matrix(queries, training.data.sequences, np.float64, normalize) * allowed
        for normalize in (True, False)
    )
    weights = np.array([source.svms.weights(i, size) for i in range(len(source.svms))])
    np.testing.assert_allclose(scores, values @ weights.T + source.svms.biases, atol=1e-4)
    for row, families in enumerate(evidence.families):
        votes = (np.maximum(raw[row], 0) / raw[row].max()) ** 8
        for place, family in enumerate(families):
            members = [i for i in labels.members(family) if allowed[i]]
            if not members or raw[row, members].max() <= 0:
                continue
            best = members[raw[row, members].argmax()]
            assert evidence.nearest[row, place] == best
            found = [each[row, place] for each in (evidence.similarity, evidence.strength)]
            np.testing.assert_allclose(found, [values[row, best], raw[row, best]], rtol=1e-3)
            assert evidence.scores[row, place] == scores[row, family]
            vote = votes[members].sum() / votes.sum()
            assert evidence.vote[row, place] == pytest.approx(vote, abs=0.02)


def test_significance_says_how_often_chance_matches_so_well(aligning):
    evolution, source = Evolution(0), aligning[1]
    chance = source.gather(encode([evolution.protein(100) for _ in range(100)])).evidence
    assert -2 < np.median(chance.significance.max(axis=1)) < 2
    assert (chance.significance.max(axis=1) > 8).mean() <= 0.01
    assert source.gather(encode([QUERIES["new-oxidase"]])).evidence.significance.max() > 30


def test_what_a_query_would_earn_backwards_does_not_count():
    evolution = Evolution(1)
    texts = [evolution.protein(60), evolution.protein(20) + "QP" * 20 + evolution.protein(20)]
    source = trained("alignment()", texts + [evolution.protein(200)] * 9, list("ab" + "c" * 9))[1]
    evidence = source.gather(encode([texts[0][:30], "QP" * 20])).evidence
    real, repeat = (
        evidence.take([i]).reordered(np.argsort(evidence.families[[i]])) for i in (0, 1)
    )
    assert min(real.strength[0, 0], repeat.strength[0, 1]) > 100
    assert repeat.significance[0, 1] < 8 < real.significance[0, 0]
    assert real.length_ratio[0, 0] == pytest.approx(np.log(0.5), abs=0.25)


def test_skew_is_the_relative_entropy_beyond_chance(aligning):
    (training, source), evolution = aligning, Evolution(2)
    queries = encode(["QQQPPA" * 20, *(evolution.protein(40) for _ in range(30))])
    skew = source.gather(queries).evidence.skew[:, 0]
    expected = entropy(queries.composition()[0], training.training_set.composition)
    assert skew[0] == pytest.approx(expected, abs=0.1)
    assert np.median(skew[1:]) < 0.1


@pytest.mark.parametrize("kernel", ["alignment()", "spectrum(3)"])
def test_labels_overlap_as_their_members_do(kernel):
    names = [name for name, cell in CELLS.items() if cell in (BOTH, "3.1.1.1", "5.3.1.1")]
    source = trained(kernel, [SEQUENCES[n] for n in names], [CELLS[n] for n in names])[1]
    evidence = source.gather(encode([QUERIES[BOTH], QUERIES["3.1.1.1"]])).evidence
    overlap = evidence.reordered(np.argsort(evidence.families)).overlap
    # The hits say whether this query has the second label. K-mer scores know only the share.
    shares = (1, 0) if kernel == "alignment()" else (0.5, 0.5)
    expected = [[[1, share, 0], [1, 1, 0], [0, 0, 1]] for share in shares]
    np.testing.assert_allclose(overlap, expected, atol=0.02)


def test_among_many_families_the_best_scores_and_the_best_hits_are_candidates():
    evolution = Evolution(3)
    texts = [evolution.protein(30) for _ in range(40)]
    source = trained("alignment()", texts, [f"{i:02}" for i in range(40)])[1]
    source.svms.biases[:8] += 10
    evidence = source.gather(encode(texts[30:])).evidence
    assert all({*range(8), 30 + i} <= set(row) for i, row in enumerate(evidence.families.tolist()))
