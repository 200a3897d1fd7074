from collections import Counter
from itertools import product

import numpy as np
import pytest
from Bio.Align import substitution_matrices
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from reference import (
    LETTERS,
    dot_products,
    gapped_features,
    mismatch_features,
    random_proteins,
    windows,
)

import protsvm
from protsvm.io.alphabet import REDUCED
from protsvm.io.encoded import Sequences, encode
from protsvm.kernels.kmer import kernel as kmers
from protsvm.kernels.kmer import masks

# Few letters make many matches; X, B and U test the unknown residues.
PROTEINS = [
    *random_proteins(1, 10, 30, "ACDA" * 5 + "XBU"),
    *random_proteins(2, 6, 40),
    "",
    "A",
    "X" * 12,
    "A" * 70,
    "AC" * 40,
]


def assert_exact(kernel, expected, proteins=PROTEINS):
    assert expected.any()
    np.testing.assert_array_equal(kernel.gram(proteins, normalize=False), expected)
    across = kernel.gram(proteins[:7], proteins[3:], normalize=False)
    np.testing.assert_array_equal(across, expected[:7, 3:])
    lengths = np.sqrt(np.maximum(expected.diagonal(), 1))
    np.testing.assert_allclose(kernel.gram(proteins), expected / np.outer(lengths, lengths))


@pytest.mark.parametrize("presence", [False, True])
@pytest.mark.parametrize(
    ("k", "m"), [(1, 0), (2, 0), (3, 0), (6, 0), (12, 0), (2, 1), (3, 1), (5, 1), (10, 1), (4, 2)]
)
def test_mismatch_equals_its_definition(k, m, presence):
    features = [mismatch_features(x, k, m, presence=presence) for x in PROTEINS]
    assert_exact(protsvm.mismatch(k, m, presence=presence), dot_products(features))


@pytest.mark.parametrize(("k", "m"), [(4, 3), (5, 2), (5, 3), (7, 2)])
def test_many_mismatches_over_twenty_letters(k, m):
    proteins = random_proteins(3, 8, k + 2, "ACD", shortest=k - 1)
    expected = dot_products([mismatch_features(x, k, m) for x in proteins])
    assert_exact(protsvm.mismatch(k, m), expected, proteins)


def test_ten_residues_with_three_mismatches():
    """Over four letters, where the neighbourhoods can be listed."""
    proteins = random_proteins(4, 8, 16, "LLLLAFE", shortest=9)
    expected = dot_products([mismatch_features(x, 10, 3, "LAFE") for x in proteins])
    assert_exact(protsvm.mismatch(10, 3, alphabet="murphy4"), expected, proteins)


def test_neighbourhood_of_ten_residues_over_twenty_letters():
    size = 1 + 10 * 19 + 45 * 19**2 + 120 * 19**3
    gram = protsvm.mismatch(10, 3).gram(["ACDEFGHIKL", "ACDEWWWWWW"], normalize=False)
    assert gram.tolist() == [[size, 20], [20, size]]


@pytest.mark.parametrize("presence", [False, True])
@pytest.mark.parametrize(
    ("g", "k"), [(1, 1), (3, 1), (4, 2), (5, 5), (8, 4), (9, 7), (14, 2), (12, 10)]
)
def test_gapped_equals_its_definition(g, k, presence):
    expected = dot_products([gapped_features(x, g, k, presence) for x in PROTEINS])
    assert_exact(protsvm.gapped(g, k, presence=presence), expected)


@pytest.mark.parametrize("alphabet", [*REDUCED, "AC,DEW", ",".join(LETTERS[::-1])])
def test_reduced_alphabets(alphabet):
    groups = REDUCED.get(alphabet, alphabet).split(",")
    table = str.maketrans({letter: group[0] for group in groups for letter in group})
    letters = set(LETTERS.translate(table))
    texts = [x.replace("U", "C").translate(table) for x in PROTEINS]
    expected = dot_products([mismatch_features(x, 4, 1, letters) for x in texts])
    assert_exact(protsvm.mismatch(4, 1, alphabet=alphabet), expected)


def test_named_alphabets_hold_each_residue_once():
    assert all(sorted(groups.replace(",", "")) == list(LETTERS) for groups in REDUCED.values())


@pytest.mark.parametrize("k", [1, 2, 3])
def test_substitution_weights(k):
    table = substitution_matrices.load("BLOSUM62")

    def weight(a, b):
        return 2 ** (table[a, b] / 2 - (table[a, a] + table[b, b]) / 4)

    proteins = PROTEINS[6:14]
    expected = [
        [
            sum(np.prod(list(map(weight, u, v))) for u, v in product(windows(x, k), windows(y, k)))
            for y in proteins
        ]
        for x in proteins
    ]
    gram = protsvm.spectrum(k, matrix="BLOSUM62").gram(proteins, normalize=False)
    np.testing.assert_allclose(gram, expected)
    assert protsvm.check_mercer(gram).positive_semidefinite


def test_published_weights_and_example():
    assert masks.mismatch_weights(5, 1, 20) == {5: 16, 4: 12, 3: 2}
    assert protsvm.spectrum(3).gram(["AKQDYYYYEI"], ["AKQIAKQYEI"], normalize=False) == 3


def test_long_homopolymer_is_exact():
    gram = protsvm.mismatch(5, 1).gram(["A" * 35_000, "A" * 9 + "C"], normalize=False)
    assert gram[0].tolist() == [96 * 34_996**2, 34_996 * (5 * 96 + 20)]


def test_more_sequences_than_sixteen_bits_can_number():
    reference = random_proteins(5, 70_000, 8, "ACDE", shortest=3)
    query = Counter(windows("ACDEACDA", 3))
    expected = [sum(query[word] for word in windows(x, 3)) for x in reference]
    assert protsvm.spectrum(3).gram(["ACDEACDA"], reference, normalize=False).tolist() == [expected]


@pytest.mark.parametrize("spec", ["spectrum(7)", "mismatch(5,1)", "mismatch(6,2)", "gapped(7,3)"])
def test_same_for_any_threads_and_batches(spec, monkeypatch):
    proteins = random_proteins(6, 300, 120, "ACDEFG")
    kernel = protsvm.parse_kernel(spec)
    with protsvm.use_threads(1):
        expected = kernel.gram(proteins)
    assert np.array_equal(expected, expected.T)
    assert np.linalg.eigvalsh(expected)[0] > -1e-9
    monkeypatch.setattr(kmers, "_BATCH_BYTES", 1)
    for threads in (2, 7):
        with protsvm.use_threads(threads):
            np.testing.assert_array_equal(kernel.gram(proteins), expected)
            np.testing.assert_array_equal(kernel.gram(proteins[:50], proteins), expected[:50])


def test_any_kind_of_input():
    texts = ["MKVLATG", "mkv-latw*"]
    expected = protsvm.spectrum(2).gram(["MKVLATG", "MKVLATW"])
    records = [SeqRecord(Seq(text)) for text in texts]
    for given in (texts, iter(texts), np.array(texts), records, [Seq(text) for text in texts]):
        np.testing.assert_array_equal(protsvm.spectrum(2).gram(given), expected)
    assert protsvm.spectrum(2).gram([], texts).shape == (0, 2)
    assert protsvm.spectrum(2).gram([""]).tolist() == [[0]]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("MKV", "not one sequence"),
        ([None], "NoneType"),
        (["MK?"], "'?'"),
        (["A" * 100_001], "limit"),
    ],
)
def test_bad_input(given, message):
    with pytest.raises(protsvm.ProtsvmError, match=message.replace("?", r"\?")):
        protsvm.spectrum(2).gram(given)


@pytest.mark.parametrize(("memory", "kept"), [(16e9, True), (1e9, False)])
def test_a_large_trie_is_built_once_if_memory_allows(monkeypatch, memory, kept):
    """Its size is reckoned for 30 million residues, and a few stand in for them."""
    few, kernel, builds = encode(["MKVLATGGHW"] * 1000), protsvm.mismatch(5, 1), []
    many = Sequences(np.zeros(30_000_000, np.uint8), np.arange(1001) * 30_000)
    index = kernel.index(many, iter([{"diagonal": np.ones(1000)}]))
    build = index._build
    monkeypatch.setattr(index, "_build", lambda shapes, _: builds.append(1) or build(shapes, few))
    monkeypatch.setattr("protsvm.kernels.kmer.kernel.available_memory", lambda: memory)
    rows = [index.rows(few.take([0]), np.float64).values for _ in range(3)]
    assert (len(builds) == 1) == kept
    assert (np.array(rows) == kernel.gram(few.take([0]), normalize=False)).all()
