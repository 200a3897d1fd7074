"""Models that search representatives first."""

import json

import numpy as np
import pandas as pd
import pytest
from simulated import Evolution, enzymes

import protsvm

SEQUENCES, CELLS, QUERIES = enzymes()


@pytest.fixture(params=["ungapped", "seeded"])
def local(request, enzyme_models):
    return protsvm.load_model(enzyme_models[request.param])


def test_a_close_query_meets_its_true_nearest_member(cli, local):
    local.save("m")
    facts = json.loads(cli("info", "m", "--json").out)
    assert facts["method"] == "local"
    assert facts["representatives"] < len(SEQUENCES) / 2
    evolution, names = Evolution(0), [n for n, cell in CELLS.items() if cell != "2.7.11.-"][::2]
    table = local.classify([evolution.relative(SEQUENCES[name], 0.01) for name in names])
    assert table.nearest.tolist() == names
    assert (table.identity > 0.98).all()


def test_a_row_depends_on_its_own_record_alone(local):
    giant = Evolution(1).protein(3000) + QUERIES["1.1.1.3"]
    queries = QUERIES | {"giant": giant, "short": "MKV", "blank": "X" * 30 + "A"}
    together = local.classify(queries, top=2)
    with protsvm.use_threads(1):
        alone = pd.concat([local.classify({name: queries[name]}, top=2) for name in queries])
    pd.testing.assert_frame_equal(alone.reset_index(drop=True), together)
    assert together.set_index("id").best_family["giant"] == "1.1.1.3"


def test_scan_finds_a_domain_at_the_end_of_a_giant_protein(enzyme_models):
    text = Evolution(2).protein(35_000) + QUERIES["2.7.11.2"]
    table = protsvm.load_model(enzyme_models["seeded"]).scan([text])
    assert table.family.tolist() == ["2.7.11.2"]
    np.testing.assert_allclose([table.start[0], table.end[0]], [35_001, 35_100], atol=3)


def test_an_explanation_adds_up_to_the_score(local):
    query = QUERIES["1.1.1.1"]
    for family, score in zip(local.classes_, local.decision_function([query])[0], strict=True):
        table = local.explain(query, family)
        assert table.contribution.sum() + table.attrs["bias"] == pytest.approx(score, abs=1e-5)


def test_a_query_that_no_seed_finds_gets_a_row_and_no_call(cli, enzyme_models, write, tsv):
    model, path = enzyme_models["seeded"], write("q.fa", {"q": "WCWCHHWCWCMM"})
    row = cli("classify", model, path, "--alignments", "a.txt").table.iloc[0]
    assert (row.status, row.deepest, float(row.evalue) > 1) == ("unassigned", "", True)
    assert cli("scan", model, path).table.status.tolist() == ["unassigned"]
    assert cli("explain", model, path, "--pictures", 0, "-o", "why").status == 0
    assert tsv("why/summary.tsv").status.tolist() == ["unassigned"]
