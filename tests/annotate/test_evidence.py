"""A region's evidence, against the same things worked out from whole kernel rows."""

import numpy as np
import pytest
from simulated import enzymes

import protsvm
from protsvm.annotate.engine import Annotator
from protsvm.io.encoded import encode
from protsvm.model.storage import read_model

SEQUENCES, CELLS, QUERIES = enzymes()


@pytest.fixture
def every_target(monkeypatch):
    """No query is settled by its seeds, and so each meets all of these few targets."""
    monkeypatch.setattr("protsvm.annotate.search.SETTLED", np.inf)
    monkeypatch.setattr("protsvm.annotate.search._FEWEST_SCREENED", 100)


@pytest.mark.parametrize("masked", [False, True])
def test_each_family_has_its_svms_value_and_its_best_hit(enzyme_models, every_target, masked):
    model = read_model(enzyme_models["dense"])
    labels, size, queries = model.data.labels, len(model.data), encode(list(QUERIES.values())[:9])
    seen = np.arange(size) % 3 > 0 if masked else np.ones(size, bool)
    evidence = Annotator(model, seen).evidence(queries)
    values, raw = (
        model.kernel.matrix(queries, model.data.sequences, np.float64, normalize) * seen
        for normalize in (True, False)
    )
    weights = np.array([model.svms.weights(i, size) for i in range(len(model.svms))])
    scores = values @ weights.T + model.svms.biases
    significant = evidence[evidence["significance"] > 8]
    assert len(significant) > 25
    for row in significant:
        members = [i for i in labels.members(row["family"]) if seen[i]]
        own = raw[row["protein"]]
        assert row["nearest"] in members
        assert own[row["nearest"]] == pytest.approx(own[members].max(), rel=0.03)
        assert row["score"] == pytest.approx(scores[row["protein"], row["family"]], abs=1e-3)


def test_a_local_score_is_the_sum_of_its_terms(enzyme_models, every_target):
    model = read_model(enzyme_models["ungapped"])
    queries, library = encode(list(QUERIES.values())[:9]), model.targets.library
    offsets, own = library.describe(queries)
    plain = library.aligner.against_all(queries, library.sequences)
    above = plain - offsets[:, None] - library.described.offsets
    values = above / np.sqrt(own[:, None] * library.described.own)
    weights = np.array([model.svms.weights(i, len(library)) for i in range(len(model.svms))])
    expected, found = values @ weights.T + model.svms.biases, Annotator(model).evidence(queries)
    np.testing.assert_allclose(
        found["score"], expected[found["protein"], found["family"]], atol=1e-3
    )


def test_identical_queries_are_searched_once(enzyme_models, monkeypatch):
    model, searched, evidence = protsvm.load_model(enzyme_models["seeded"]), [], Annotator.evidence
    texts = list(QUERIES.values())
    alone = model.classify(texts).drop(columns="id")
    monkeypatch.setattr(
        Annotator, "evidence", lambda self, q: searched.extend(q.strings()) or evidence(self, q)
    )
    table = model.classify(texts * 3)
    assert sorted(searched) == sorted(texts)
    assert table.id.nunique() == 3 * len(texts)
    assert table.drop(columns="id")[-len(texts) :].reset_index(drop=True).equals(alone)
