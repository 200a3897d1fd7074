from itertools import pairwise

import numpy as np
import pytest

import protsvm

FAMILIES = ["a.1.1.2", "d.144.1.7", "d.58.7.1", "a.1.1.2"]


@pytest.fixture(scope="module")
def joined(queries):
    """A protein of four held-out domains, and their first and last positions."""
    random, text, spans = np.random.default_rng(0), "", []
    for family in FAMILIES:
        domain = queries[0][queries[1].index(family)].sequence
        text += "".join(random.permutation(list(domain))[:40])
        spans.append((len(text) + 1, len(text) + len(domain)))
        text += domain
    return text, spans


def test_scan_finds_each_domain_in_place(models, joined):
    table = protsvm.load_model(models["alignment"]).scan([joined[0]])
    assert table.family.tolist() == FAMILIES
    np.testing.assert_allclose(table[["start", "end"]].to_numpy(int), joined[1], atol=15)


def test_a_kmer_model_scans_with_windows(models, joined):
    table = protsvm.load_model(models["mismatch"]).scan([joined[0]])
    assert len(table) >= 2
    for row in table.itertuples():
        middle = (row.start + row.end) / 2
        assert [f for f, (a, b) in zip(FAMILIES, joined[1], strict=True) if a < middle < b] == [
            row.family
        ]


def test_repeats_are_found_across_chunks_without_overlap(models, queries):
    units = [record.sequence for record, label in zip(*queries, strict=True) if label == "d.58.7.1"]
    table = protsvm.load_model(models["alignment"]).scan(["GSGS".join(units * 8)])
    assert set(table.family) == {"d.58.7.1"}
    assert 0.85 * 8 * len(units) <= len(table) <= 8 * len(units)
    assert all(a.end < b.start for a, b in pairwise(table.itertuples()))


def test_a_longer_search_lowers_the_confidence(models, queries):
    domain, classifier = (
        queries[0][queries[1].index("b.1.2.1")].sequence,
        protsvm.load_model(models["alignment"]),
    )
    alone, buried = (
        classifier.scan([text], 0).confidence.max() for text in (domain, domain + "X" * 5000)
    )
    assert buried < alone


def test_the_command_gives_every_protein_a_row_and_writes_gff3(
    cli, models, joined, write, tmp_path
):
    path = write("p.fa", {"a;b": joined[0], "none": "GSPQ" * 30, "empty": "", "bad": "MK!V"})
    table = cli("scan", models["alignment"], path).table
    assert table.columns.tolist()[:7] == [
        "id",
        "status",
        "family",
        "confidence",
        "start",
        "end",
        "source",
    ]
    assert table.status.tolist() == ["assigned"] * 4 + ["unassigned", "too_short", "invalid"]
    assert cli("scan", models["alignment"], path, "-o", "out.gff3").status == 0
    header, *lines = (tmp_path / "out.gff3").read_text().splitlines()
    assert header == "##gff-version 3"
    assert [line.split("\t") for line in lines] == [
        [
            "a%3Bb",
            "protsvm",
            "polypeptide_domain",
            r.start,
            r.end,
            r.confidence,
            ".",
            ".",
            f"Name={r.family}",
        ]
        for r in table[:4].itertuples()
    ]


def test_a_kmer_model_points_long_queries_to_scan(cli, models, joined, write):
    assert (
        "protsvm scan"
        in cli("classify", models["mismatch"], write("p.fa", {"a": joined[0] * 2})).err
    )


@pytest.mark.parametrize(
    "spec",
    [
        "mismatch(5,1)",
        "gapped(6,3,presence=True)",
        'spectrum(3) + 2*spectrum(2,matrix="BLOSUM62")',
        "alignment()",
        "rbf(spectrum(3))",
    ],
)
def test_contributions_and_bias_add_up_to_the_decision_value(small, queries, spec):
    classifier, query = protsvm.ProteinClassifier(spec).fit(*small), queries[0][0].sequence + "XKLM"
    for family, score in zip(
        classifier.classes_, classifier.decision_function([query])[0], strict=True
    ):
        table = classifier.explain(query, family)
        assert table.contribution.sum() + table.attrs["bias"] == pytest.approx(score, abs=1e-5)
        assert table.contribution.sum() + table.attrs["bias"] == pytest.approx(
            table.attrs["score"], abs=1e-6
        )


def test_the_walker_a_motif_stands_out(cli, models, queries, write, tsv, tmp_path):
    record = queries[0][queries[1].index("c.37.1.12")]
    path = write("q.fa", {"../odd/$x^$": record.sequence[:160], "short": "MK"})
    assert (
        cli("explain", models["mismatch"], path, "--family", "c.37.1.12", "-o", "why").status == 0
    )
    summary, residues = tsv("why/summary.tsv"), tsv("why/contributions.tsv")
    assert summary.status[1] == "too_short"
    assert (tmp_path / "why" / summary.picture[0]).read_bytes().startswith(b"\x89PNG")
    assert abs(residues.contribution.astype(float).idxmax() - record.sequence.index("GK")) <= 6
    assert tsv("why/kmers.tsv").query("family == 'c.37.1.12'").kmer[:5].str.contains("G.GK").any()


def test_an_alignment_model_shows_its_supporters(cli, models, joined, write, tsv):
    path = write("q.fa", {"q": joined[0][:400]})
    assert cli("explain", models["alignment"], path, "--family", "a.1.1.2", "-o", "why").status == 0
    best = tsv("why/supporters.tsv").iloc[0]
    assert best.training_family == "a.1.1.2"
    np.testing.assert_allclose([int(best.start), int(best.end)], joined[1][0], atol=10)
