"""The seed index, against its definition worked out by brute force."""

import math
from collections import defaultdict

import numpy as np
import pytest
from reference import LETTERS, random_proteins, smith_waterman
from simulated import Evolution

from protsvm.hits import _seeds
from protsvm.hits.seeds import SeedIndex, Tuning, seed_arrays
from protsvm.io.encoded import encode

PATTERN = (0, 1, 3, 5, 6)
CLASSES = ["A", "C", "DEN", "FWY", "G", "H", "ILMV", "KRQ", "P", "ST", "X"]
UNGAPPED = smith_waterman("BLOSUM62", 1000, 1000)
BLOSUM = UNGAPPED.substitution_matrix
SCORES = np.array([[BLOSUM[a, b] for b in LETTERS] for a in LETTERS], np.int8)


def words(text):
    """By position."""
    found = ((i, [LETTERS.find(text[i + k]) for k in PATTERN]) for i in range(len(text) - 6))
    return {i: word for i, word in found if min(word) >= 0}


def window_score(x, i, y, j):
    steps = range(-min(13, i, j), min(19, len(x) - i, len(y) - j))
    return sum(
        3 * any(a in each and b in each for each in CLASSES) + (a == b) * max(BLOSUM[a, a] - 1, 0)
        for a, b in ((x[i + k], y[j + k]) for k in steps)
    )


def least_similar(word):
    return max(22, SCORES[word, word].sum() - 9)


def best_window(x, ours, y, similar):
    """Among the places where a word of ``y`` is one of ``ours``, or else is similar to one."""
    places, theirs = map(np.array, zip(*words(y).items(), strict=True))
    best = 0
    for i, word in ours.items():
        seeds = (theirs == word).all(axis=1)
        if similar:
            seeds = ~seeds & (SCORES[word, theirs].sum(axis=1) >= least_similar(word))
        best = max([best, *(window_score(x, i, y, j) for j in places[seeds])])
    return best


def index_of(texts):
    reference, targets = encode(texts), np.arange(len(texts))
    return SeedIndex(reference, targets, seed_arrays(reference, targets))


def test_the_index_lists_every_spaced_word_of_the_targets():
    texts = [*random_proteins(1, 30, 60, "AWYX" + "AWY" * 3), "", "MKVLAT", "MKVLATG"]
    chosen = np.arange(2, len(texts))
    arrays, expected = seed_arrays(encode(texts), chosen), defaultdict(list)
    firsts = _seeds.layout(np.array([len(texts[i]) for i in chosen]))
    for first, i in zip(firsts, chosen, strict=False):
        for place, word in words(texts[i]).items():
            expected[np.ravel_multi_index(word, [20] * 5)].append(first + place)
    starts, places = arrays["starts"], arrays["places"]
    used = np.flatnonzero(np.diff(starts))
    assert {word: places[starts[word] : starts[word + 1]].tolist() for word in used} == expected


@pytest.fixture(scope="module")
def remote():
    """Relatives so remote that about half have a seed whose window passes."""
    evolution = Evolution(4)
    query = evolution.protein(30) + "X" + evolution.protein(49)
    texts = [evolution.relative(query, 0.5 + i / 400)[i % 9 :] for i in range(100)]
    return query, texts, index_of(texts)


def test_a_target_is_found_if_a_seed_has_a_good_window(remote):
    """Of the words that are similar to one of the query's, only 128 are looked up."""
    query, texts, index = remote

    def found(overwhelming):
        hits = index.find(encode([query]), None, 100, Tuning(78, overwhelming, 22, 70))
        return set(hits.targets[0].tolist()) - {-1}

    def expected(ours, similar, least):
        return {i for i, y in enumerate(texts) if best_window(query, ours, y, similar) >= least}

    every = words(query)
    uncrowded = {
        i: word
        for i, word in every.items()
        if np.count_nonzero(sum(np.ix_(*SCORES[word])) >= least_similar(word)) <= 128
    }
    exact = expected(every, False, 78)
    assert found(1) == exact
    assert exact < exact | expected(uncrowded, True, 70) <= found(10_000)
    assert found(10_000) <= exact | expected(every, True, 70) < set(range(100))


def test_the_best_targets_are_kept_in_order(remote):
    query, _, index = remote
    many, few = (index.find(encode([query]), None, count, Tuning()) for count in (100, 5))
    assert (np.diff(many.merits) <= 0).all()
    assert few.targets.tolist() == many.targets[:, :5].tolist()


def test_a_merit_is_the_ungapped_score_less_a_handicap_for_length():
    evolution = Evolution(5)
    query = evolution.protein(90)
    texts = [evolution.relative(query, 0.2)[i:] + "P" * 20 * i for i in range(12)]
    found = index_of(texts).find(encode([query]), None, 12, Tuning())
    expected = [UNGAPPED.score(query, y) - round(3 * math.log(len(y))) for y in texts]
    assert found.merits[0][np.argsort(found.targets[0])].tolist() == expected


def test_a_gap_does_not_halve_the_merit_and_a_giant_query_finds_its_last_domain():
    evolution = Evolution(6)
    a, b = evolution.protein(60), evolution.protein(60)
    index = index_of([a + evolution.protein(63), a + "GSG" + b, evolution.protein(120)])
    found = index.find(encode([a + b, evolution.protein(35_000) + a + b]), None, 2, Tuning())
    assert found.targets.tolist() == [[1, 0], [1, 0]]
    assert (found.merits[:, 0] > 1.5 * found.merits[:, 1]).all()
