"""Each rule of the algebra against the dot product of its explicit feature map."""

import math
from functools import reduce

import numpy as np
import pytest
import reference
from Bio.Align import substitution_matrices
from hypothesis import given
from hypothesis import strategies as st

import protsvm
from protsvm import ProtsvmError, parse_kernel

X = reference.random_proteins(0, 6, 14, "ACD", shortest=5)
RAW_A = reference.feature_matrix([reference.mismatch_features(x, 1, 0) for x in X])
RAW_B = reference.feature_matrix([reference.gapped_features(x, 3, 2) for x in X])


def unit(features):
    return features / np.linalg.norm(features, axis=1, keepdims=True)


def tensor(*maps):
    return reduce(lambda a, b: np.einsum("ni,nj->nij", a, b).reshape(len(a), -1), maps)


def gaussian(features, gamma):
    """The Taylor series of exp(2 gamma x.y), as far as matters."""
    terms = [np.ones((len(features), 1))]
    for degree in range(1, 11):
        terms.append(tensor(terms[-1], features) * math.sqrt(2 * gamma / degree))
    return np.hstack(terms) * np.exp(-gamma * (features**2).sum(axis=1, keepdims=True))


A, B = unit(RAW_A), unit(RAW_B)
FEATURES = {
    "spectrum(1) + gapped(3,2)": np.hstack([A, B]),
    "0.3*spectrum(1)": math.sqrt(0.3) * A,
    "spectrum(1) * gapped(3,2)": tensor(A, B),
    "raw(spectrum(1)) + gapped(3,2) * 2": np.hstack([RAW_A, math.sqrt(2) * B]),
    "poly(spectrum(1), 3, 0.5)": tensor(*[np.hstack([A, np.full((6, 1), math.sqrt(0.5))])] * 3),
    "rbf(spectrum(1), gamma=0.25)": gaussian(A, 0.25),
    "(spectrum(1) + gapped(3,2)) * spectrum(1)": tensor(np.hstack([A, B]), A),
}


@pytest.mark.parametrize("spec", FEATURES)
def test_rule_equals_its_feature_map(spec):
    features, kernel = FEATURES[spec], parse_kernel(spec)
    np.testing.assert_allclose(kernel.gram(X, normalize=False), features @ features.T, atol=1e-9)
    np.testing.assert_allclose(
        kernel.gram(X[:2], X), unit(features[:2]) @ unit(features).T, atol=1e-9
    )
    np.testing.assert_array_equal(parse_kernel(str(kernel)).gram(X), kernel.gram(X))


def test_operators_are_the_spec():
    kernel = np.float64(0.3) * protsvm.spectrum(1) + protsvm.gapped(3, 2) * protsvm.spectrum(2)
    assert str(kernel) == str(parse_kernel("0.3*spectrum(1) + gapped(3,2)*spectrum(2)"))


def test_sigmoid_is_never_normalised_and_can_fail_mercers_condition():
    gram = parse_kernel("sigmoid(spectrum(1), 2, -1.5)").gram(X)
    np.testing.assert_allclose(gram, np.tanh(2 * A @ A.T - 1.5), atol=1e-12)
    check = protsvm.check_mercer(gram)
    assert check.smallest_eigenvalue == pytest.approx(np.linalg.eigvalsh(gram)[0])
    assert not check.positive_semidefinite
    assert protsvm.check_mercer(A @ A.T).positive_semidefinite


def test_a_users_kernel_and_weights_join_in():
    lengths = np.array([[len(x)] for x in X], float)
    kernel = protsvm.raw(protsvm.custom(lambda x, y: len(x) * len(y)))
    kernel += protsvm.weighted(protsvm.spectrum(1), lambda x: 1 / len(x))
    features = np.hstack([lengths, A / lengths])
    np.testing.assert_allclose(kernel.gram(X, normalize=False), features @ features.T)


def test_substitution_weights_equal_their_feature_map():
    blosum = substitution_matrices.load("BLOSUM62")
    odds = np.array([[2 ** (blosum[a, b] / 2) for b in "ACD"] for a in "ACD"])
    letters = dict(zip("ACD", unit(np.linalg.cholesky(odds)), strict=True))
    features = np.array(
        [sum(np.kron(letters[a], letters[b]) for a, b in reference.windows(x, 2)) for x in X]
    )
    found = parse_kernel('spectrum(2, matrix="BLOSUM62")').gram(X, normalize=False)
    np.testing.assert_allclose(found, features @ features.T)


@pytest.mark.parametrize(
    ("spec", "message", "marked"),
    [
        ("spectrum(3) + mismach(5,1)", "Did you mean mismatch", "mismach"),
        ("2 * mismatch(5)", "The form is mismatch", "mismatch(5)"),
        ("-1 * spectrum(3)", "above 0", "-1 * spectrum(3)"),
        ("rbf(spectrum(2.5))", "whole number", "spectrum(2.5)"),
        ("alignment", "needs brackets", "alignment"),
        ("__import__('os').getcwd()", "only kernels", "__import__('os').getcwd()"),
        ("gapped(30,10)", "would not finish", "gapped(30,10)"),
    ],
)
def test_a_bad_spec_is_pointed_at(spec, message, marked):
    with pytest.raises(ProtsvmError, match=message) as caught:
        parse_kernel(spec)
    _, text, marks = str(caught.value).splitlines()
    assert text[marks.index("^") : len(marks)] == marked


@pytest.mark.parametrize("spec", ["rbf(" * n + "spectrum(3)" + ")" * n for n in (70, 500, 5000)])
def test_deep_specs_are_refused(spec):
    with pytest.raises(ProtsvmError, match=r"nested|limit"):
        parse_kernel(spec)


def test_overflow_is_an_error_and_not_nan():
    with pytest.raises(ProtsvmError, match="overflow"):
        parse_kernel("poly(raw(spectrum(1)), 100)").gram(["A" * 1000])


_WORDS = [
    "spectrum(",
    "mismatch(",
    "gapped(",
    "poly(",
    "rbf(",
    "raw(",
    "sigmoid(",
    "alignment(",
    "spectrum(2)",
]
_WORDS += [*"()+*,-12=", ")", ")", "1e400", "0.5", "k=", "'x'", "True", "alphabet=", "beta=", "**"]


@given(st.lists(st.sampled_from(_WORDS) | st.text(max_size=2), max_size=10).map("".join))
def test_any_text_is_a_kernel_that_survives_printing_or_a_clear_error(spec):
    try:
        kernel = parse_kernel(spec)
    except ProtsvmError:
        return
    assert str(parse_kernel(str(kernel))) == str(kernel)
