"""The evidence that a person can check, against Biopython's alignments."""

import re

import numpy as np
import pytest
from reference import smith_waterman
from simulated import Evolution

import protsvm
from protsvm.align.statistics import evalues

REFERENCE = smith_waterman()


@pytest.fixture(scope="module")
def training(sample):
    return {record.id: record.sequence for record in sample[0]}


@pytest.fixture(scope="module")
def short(queries):
    return {record.id: record.sequence for record in queries[0][::2] if len(record.sequence) < 1000}


def test_the_columns_describe_the_best_local_alignment(model, training, short):
    table = protsvm.load_model(model).classify(short, nearest=True).query("status == 'assigned'")
    residues, agreeing = sum(map(len, training.values())), []
    assert len(table) > 10
    for row in table.itertuples():
        x, y = short[row.id], training[row.nearest]
        best = REFERENCE.align(x, y)[0]
        spans = np.ptp(best.coordinates, axis=1) / [len(x), len(y)]
        expected = best.counts().identities / best.length, *spans
        found = row.identity, row.coverage, row.nearest_coverage
        agreeing.append(np.allclose(found, expected, atol=0.03))
        usual_bits = (0.243 * best.score - np.log(0.024)) / np.log(2)
        assert 0.75 * usual_bits < row.bits < usual_bits + 0.06
        (expected,) = evalues(np.array([row.bits]), np.array([len(x)]), residues, len(training))
        assert row.evalue == pytest.approx(expected, rel=0.1, abs=0)
    assert np.mean(agreeing) >= 0.9  # alignments of one score may differ


@pytest.mark.parametrize("command", ["classify", "scan"])
def test_the_alignments_file_shows_each_call(cli, models, training, short, write, command):
    flank = Evolution(0).protein(45)
    texts = {name: flank + short[name] for name in list(short)[::4]} | {"none": flank}
    path = write("q.fa", texts)
    table = cli(command, models["alignment"], path, "--alignments", "a.txt").table
    calls = table[table.status == "assigned"]
    blocks = (path.parent / "a.txt").read_text().split(">")[1:]
    assert 3 <= len(blocks) == len(calls) < len(table)
    for row, block in zip(calls.itertuples(), blocks, strict=True):
        assert block.startswith(f"{row.id} assigned {row.family}, nearest {row.nearest}\n")
        pieces = []
        for title, whole in (("query", texts[row.id]), ("nearest", training[row.nearest])):
            lines = re.findall(rf"^{title} +(\d+) (\S+) (\d+)$", block, re.MULTILINE)
            for first, letters, last in lines:
                assert letters.replace("-", "") == whole[int(first) - 1 : int(last)]
            pieces.append("".join(letters for _, letters, _ in lines))
        pairs = [pair for pair in zip(*pieces, strict=True) if "-" not in pair]
        gaps = re.findall("-+", " ".join(pieces))
        score = sum(REFERENCE.substitution_matrix[pair] for pair in pairs)
        searched = texts[row.id]
        searched = searched[int(row.start) - 1 : int(row.end)] if command == "scan" else searched
        best = REFERENCE.score(searched, training[row.nearest])
        assert score - sum(10 + len(gap) for gap in gaps) == best
        identity = sum(a == b for a, b in pairs) / len(pieces[0])
        assert float(row.identity) == pytest.approx(identity, abs=1e-3)


def test_shuffled_queries_seldom_get_a_small_e_value(models, short):
    evolution = Evolution(1)
    shuffled = [evolution.shuffled(text) for text in short.values() for _ in range(8)]
    evalues = protsvm.load_model(models["alignment"]).classify(shuffled).evalue
    assert (evalues < 0.01).mean() <= 0.02
    assert 0.2 < evalues.median() < 100
