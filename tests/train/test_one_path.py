"""A model is calibrated for the search that it serves, and follows from its content alone."""

import numpy as np
import pytest
from simulated import Evolution

import protsvm
from protsvm import ProteinClassifier


def close_families(count):
    """Founders lie 15% from one root, and members 3% from a founder. One of six is a query."""
    evolution = Evolution(0)
    founders = evolution.relatives(evolution.protein(180), 0.15, count)
    members = np.array([evolution.relatives(founder, 0.03, 6) for founder in founders])
    return members[:, 1:].ravel(), np.arange(count).repeat(5), members[:, 0]


@pytest.fixture(scope="module")
def held_out(small, queries):
    """Members and non-members, whole and in part, so that many confidences are in between."""
    texts = [r.sequence[:200] for r, y in zip(*queries, strict=True) if y in (*small[1], "")]
    return texts[::2] + [text[20:55] for text in texts]


@pytest.fixture(scope="module")
def plain(small):
    return {spec: ProteinClassifier(spec).fit(*small) for spec in ("alignment()", "mismatch(5,1)")}


def test_close_families_are_told_apart():
    """Far more sequences are close to a query than there are candidates."""
    texts, labels, queries = close_families(150)
    assert ProteinClassifier().fit(texts, labels).score(queries, np.arange(150)) >= 0.99


@pytest.mark.parametrize("spec", ["alignment()", "mismatch(5,1)"])
def test_a_factor_of_one_changes_nothing(small, plain, held_out, spec):
    bare = plain[spec].classify(held_out)
    scaled = ProteinClassifier(f"1*{spec}").fit(*small).classify(held_out)
    assert bare.confidence.between(0.02, 0.98).sum() >= 3
    np.testing.assert_allclose(scaled.confidence, bare.confidence, atol=0.01)
    assert scaled.best_family.tolist() == bare.best_family.tolist()


@pytest.mark.parametrize("spec", ["alignment()", "mismatch(5,1)"])
def test_neither_the_order_of_the_records_nor_threads_matter(small, plain, held_out, spec):
    order = np.random.default_rng(0).permutation(48)
    with protsvm.use_threads(3):
        shuffled = ProteinClassifier(spec).fit(*([each[i] for i in order] for each in small))
    assert shuffled.classify(held_out).equals(plain[spec].classify(held_out))


def test_the_nearest_sequence_is_of_the_best_family(small, plain):
    evolution = Evolution(2)
    table = plain["alignment()"].classify([small[0][5], *map(evolution.protein, [80] * 100)])
    family_of = {record.id: label for record, label in zip(*small, strict=True)}
    assert table.nearest[0] == small[0][5].id
    assert table.nearest.map(family_of).tolist() == table.best_family.tolist()


@pytest.mark.parametrize(("spec", "beta"), [("alignment()", None), ("alignment(beta=0.5)", 0.5)])
def test_a_seeded_model_keeps_a_beta_that_was_given(small, monkeypatch, spec, beta):
    monkeypatch.setattr("protsvm.train.plan.Size.seeded", True)
    model = ProteinClassifier(spec).fit(small[0][::2], small[1][::2])
    assert model.info()["kernel"].endswith(f"beta={beta})")
    assert model.score(small[0][1::2], small[1][1::2]) > 0.8
