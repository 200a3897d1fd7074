"""The seed index, against its definition worked out by brute force."""

import math
from collections import defaultdict

import numpy as np
import pytest
from reference import random_proteins, smith_waterman
from simulated import Evolution

from protsvm.hits import _seeds, seeds
from protsvm.io.encoded import encode

PATTERN = (0, 1, 3, 4, 7, 8)
AROUND = [step for step in range(-7, 15) if step not in PATTERN]
CLASSES = ["A", "C", "DEN", "FWY", "G", "H", "ILMV", "KRQ", "P", "ST", "X"]
CLASS_OF = {letter: number for number, letters in enumerate(CLASSES) for letter in letters}
RARITY = [25, 42, 18, 25, 27, 38, 14, 19, 30, 21, -1000]
UNGAPPED = smith_waterman("BLOSUM62", 1000, 1000)
BLOSUM = UNGAPPED.substitution_matrix


def words(text):
    """By position."""
    found = ((i, [CLASS_OF[text[i + k]] for k in PATTERN]) for i in range(len(text) - 8))
    return {i: word for i, word in found if sum(RARITY[each] for each in word) >= 110}


def has_seed(x, y, least_print, least_window):
    def pairs(i, j, steps):
        inside = (k for k in steps if -min(i, j) <= k < min(len(x) - i, len(y) - j))
        return [(x[i + k], y[j + k]) for k in inside]

    return any(
        sum(CLASS_OF[a] == CLASS_OF[b] for a, b in pairs(i, j, AROUND)) >= least_print
        and least_window
        <= sum(
            3 * (CLASS_OF[a] == CLASS_OF[b]) + (a == b) * max(BLOSUM[a, a] - 1, 0)
            for a, b in pairs(i, j, range(-12, 20))
        )
        for j, theirs in words(y).items()
        for i, ours in words(x).items()
        if ours == theirs
    )


def find(texts, queries, count):
    targets = encode(texts)
    index = seeds.SeedIndex(targets.lengths, seeds.seed_arrays(targets))
    return index.find(encode(queries), np.ones(len(texts), bool), count)


def test_the_index_lists_every_spaced_word_of_the_targets():
    texts = [*random_proteins(1, 30, 60, "LDWYX" + "LDWY" * 3), "", "MKVWATCH", "MKVWATCHG"]
    arrays, expected = seeds.seed_arrays(encode(texts)), defaultdict(list)
    for first, text in zip(_seeds.layout(encode(texts).lengths), texts, strict=False):
        for place, word in words(text).items():
            expected[np.ravel_multi_index(word, [10] * 6)].append(first + place)
    starts, places = arrays["starts"], arrays["places"]
    used = np.flatnonzero(np.diff(starts))
    assert {word: places[starts[word] : starts[word + 1]].tolist() for word in used} == expected


@pytest.fixture(scope="module")
def remote():
    """Relatives so remote that only some have a seed that passes."""
    evolution = Evolution(4)
    query = evolution.protein(30) + "X" + evolution.protein(49)
    return query, [evolution.relative(query, 0.4 + i / 400)[i % 9 :] for i in range(100)]


@pytest.mark.parametrize("bars", [(0, 0), (9, 0), (0, 105), (6, 78)], ids=str)
def test_a_target_is_found_if_a_seed_has_a_like_print_and_a_good_window(remote, monkeypatch, bars):
    query, texts = remote
    monkeypatch.setattr(seeds, "_TUNINGS", {2**31: (*bars, 0)})
    expected = {i for i, text in enumerate(texts) if has_seed(query, text, *bars)}
    assert 10 < len(expected) < 90
    assert set(find(texts, [query], 100).targets[0].tolist()) - {-1} == expected


def test_the_best_targets_are_kept_in_order(remote):
    query, texts = remote
    many, few = (find(texts, [query], count) for count in (100, 5))
    assert (np.diff(many.merits) <= 0).all()
    assert few.targets.tolist() == many.targets[:, :5].tolist()


def test_a_merit_is_the_ungapped_score_less_a_handicap_for_length():
    evolution = Evolution(5)
    query = evolution.protein(90)
    texts = [evolution.relative(query, 0.2)[i:] + "P" * 20 * i for i in range(12)]
    found = find(texts, [query], 12)
    expected = [UNGAPPED.score(query, y) - round(3 * math.log(len(y))) for y in texts]
    assert found.merits[0][np.argsort(found.targets[0])].tolist() == expected


def test_a_gap_does_not_halve_the_merit_and_a_giant_query_finds_its_last_domain():
    evolution = Evolution(6)
    a, b = evolution.protein(60), evolution.protein(60)
    texts = [a + evolution.protein(63), a + "GSG" + b, evolution.protein(120)]
    found = find(texts, [a + b, evolution.protein(35_000) + a + b], 2)
    assert found.targets.tolist() == [[1, 0], [1, 0]]
    assert (found.merits[:, 0] > 1.5 * found.merits[:, 1]).all()
    for (low, high), shift in zip(found.bands[:, 0], (0, 35_000), strict=True):
        assert shift - 40 < low < shift - 3 < shift < high < shift + 40
