"""Where each family lies: tags, passengers, fusions, inserts, repeats and fragments."""

from pathlib import Path

import numpy as np
import pytest
from simulated import Evolution, enzymes

import protsvm
from protsvm.annotate.located import with_repeats
from protsvm.regions.placing import windows
from protsvm.score.evidence import blank

INPUTS = Path(__file__).parent.parent / "fixtures" / "inputs"
QUERIES = enzymes().queries
OXIDASE, KINASE = QUERIES["1.1.1.1"], QUERIES["2.7.11.2"]


@pytest.fixture
def case(cli):
    def run(name, command="classify", *flags, queries="q.fa"):
        files = INPUTS / name / "seqs.fa", "--labels", INPUTS / name / "labels.tsv"
        assert not cli("train", *files, *flags, "-o", "m").status
        return cli(command, "m", INPUTS / name / queries).table

    return run


def test_a_tag_is_no_family(case):
    assert case("his-tag").family.tolist() == [""] * 10 + ["GuanylateKinase"] * 2


def test_a_passenger_is_no_part_of_its_carriers_family(case):
    assert case("passenger").status.tolist() == ["unassigned"] * 2


def test_a_fusion_has_both_of_its_families(case):
    assert {frozenset(each.split(";")) for each in case("fusion").families} == {
        frozenset(["GuanylateKinase", "IGPS"])
    }


def test_half_of_an_enzyme_with_two_functions_has_one(case):
    table = case("half-of-fusion", "classify", "--label-separator", ";")
    assert table.families.tolist() == [
        {"a": "GuanylateKinase", "b": "IGPS"}[name[0]] for name in table.id
    ]


def test_a_domain_inside_another_is_found_with_its_host(case):
    table = case("nested", "scan")
    assert len(protsvm.read_fasta(INPUTS / "nested/q.fa")) == table.id.nunique()
    assert set(table.groupby("id").family.agg(tuple)) == {("IGPS", "ColdShock")}
    assert (table.pieces.str.contains(",") == (table.family == "IGPS")).all()


def test_whole_copies_support_each_other_and_scraps_hardly_do():
    proteins, tails = np.array([0, 0, 1, 1, 1, 2]), np.array([0, 0, 0.7, 0.7, 0.7, 0])
    evidence = blank(6, protein=proteins, tail=tails, significance=6)
    whole, _, scrap, _, _, lone = with_repeats(evidence, 1)["significance"]
    assert (whole, lone) == (12, 6)
    assert scrap < 7.5


@pytest.mark.parametrize("name", ["alleles", "short-peptides", "repeats"])
def test_a_copy_of_a_training_sequence_has_its_label(case, name):
    table = case(name, queries="seqs.fa")
    labels = dict(
        line.split("\t") for line in (INPUTS / name / "labels.tsv").read_text().splitlines()
    )
    assert table.family.tolist() == [labels[each] for each in table.id]
    assert set(table.match) == {"exact"}


def test_every_training_sequence_has_all_its_labels(enzyme_model):
    sequences, cells, _ = enzymes()
    table = protsvm.load_model(enzyme_model).classify(sequences, min_confidence=0.999)
    assert [sorted(each.split(";")) for each in table.families] == [
        cell.split(";") for cell in cells.values()
    ]


def test_classify_sums_up_the_regions_that_scan_lists(enzyme_model):
    evolution, model = Evolution(0), protsvm.load_model(enzyme_model)
    proteins = [
        evolution.protein(60) + OXIDASE + evolution.protein(200),
        KINASE + evolution.protein(30) + OXIDASE,
        OXIDASE[:55] + KINASE + OXIDASE[55:],
        KINASE * 3,
        evolution.protein(6000) + KINASE,
    ]
    expected = [
        (0, "1.1.1.1", 61, 170),
        *((1, "2.7.11.2", 1, 100), (1, "1.1.1.1", 131, 240)),
        *((2, "1.1.1.1", 1, 210), (2, "2.7.11.2", 56, 155)),
        *((3, "2.7.11.2", start + 1, start + 100) for start in (0, 100, 200)),
        (4, "2.7.11.2", 6001, 6100),
    ]
    found, table = model.scan(proteins), model.classify(proteins)
    assert list(zip(found.id.astype(int), found.family, strict=True)) == [e[:2] for e in expected]
    np.testing.assert_allclose(
        found[["start", "end"]].astype(int), [e[2:] for e in expected], atol=5
    )
    assert (found.complete > 0.9).all()
    for row in table.itertuples():
        own = found[found.id == row.id]
        assert set(row.families.split(";")) == set(own.family)
        assert row.confidence == own.confidence.max()
        assert (row.family, row.start, row.end) in own[["family", "start", "end"]].itertuples(False)


def test_a_part_is_a_fragment_if_the_protein_ends_there_and_else_another_protein():
    evolution = Evolution(1)
    roots = [evolution.protein(400) for _ in range(3)]
    texts = [text for root in roots for text in evolution.relatives(root, 0.15, 10)]
    model, part = protsvm.ProteinClassifier().fit(texts, sorted("abc" * 10)), roots[0][100:170]
    table = model.classify([part, evolution.relative(part, 0.3) + evolution.protein(150)])
    assert (table.evalue < 1e-10).all()
    assert table.family.tolist() == ["a", ""]
    assert table.match.tolist() == ["partial", ""]
    assert table.complete[0] == pytest.approx(70 / 400, abs=0.02)


def test_what_a_query_would_earn_backwards_does_not_count():
    evolution = Evolution(1)
    roots = evolution.protein(80), evolution.protein(25) + "QP" * 25 + evolution.protein(5)
    texts = [text for root in roots for text in evolution.relatives(root, 0.1, 12)]
    model = protsvm.ProteinClassifier().fit(texts, list("a" * 12 + "b" * 12))
    table = model.classify([roots[0][25:75], "QP" * 25])
    assert (table.identity > 0.8).all()
    assert table.family.tolist() == ["a", ""]


def test_every_stretch_of_a_training_length_has_a_window_like_it():
    owners, *bounds = windows(np.arange(60, 200), np.array([500, 30]))
    starts, stops = (each[owners == 0] for each in bounds)
    for size in (70, 100, 140, 190):
        for start in range(0, 501 - size, 10):
            shared = np.minimum(stops, start + size) - np.maximum(starts, start)
            assert (shared / np.maximum(stops - starts, size)).max() > 0.75
    assert [each[owners == 1].tolist() for each in bounds] == [[0], [30]]
    assert (starts.min(), stops.max()) == (0, 500)
