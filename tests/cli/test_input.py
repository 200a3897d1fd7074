"""Input as it really comes, through each command that reads it."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest

FAST = ("--kernel", "spectrum(3)")


@pytest.fixture(
    params=["train", "classify", "scan", "explain", "evaluate", "gram", "tile", "background"]
)
def reading(request, cli, models, small_fasta):
    """Run one command on a FASTA file. It gives the result, and what was written."""
    command, written = {
        "train": (["train", *FAST], "out"),
        "classify": (["classify", models["mismatch"]], "out"),
        "scan": (["scan", models["mismatch"]], "out"),
        "explain": (["explain", models["mismatch"], "--pictures", 0], "out/contributions.tsv"),
        "evaluate": (["evaluate", *FAST, "--folds", 2], "out/scores.tsv"),
        "gram": (["gram", *FAST], "out"),
        "tile": (["tile", *FAST], "out"),
        "background": (["train", small_fasta, *FAST, "--background"], "out"),
    }[request.param]

    def run(path):
        result = cli(*command, path, "-o", "out")
        return result, Path(written).read_bytes() if Path(written).exists() else None

    return run


def test_a_messy_file_gives_the_result_of_a_clean_one(reading, small, small_fasta, write, request):
    expected = reading(write("in.fa", small_fasta.read_bytes()))[1]
    gaps = "--" * (request.node.callspec.id != "train")  # a model keeps them, as an alignment
    messy = b"\xef\xbb\xbf; comment\r\n" + b"".join(
        f"> {r.id}\t{r.description} ".encode()
        + b"\xf6\r\n\r\n"
        + f"1 {r.sequence[:10].lower()} {gaps}{r.sequence[10:]}*\r\n".encode()
        for r in small[0]
    )
    result, written = reading(write("in.fa", gzip.compress(messy)))
    assert (result.status, written) == (0, expected)
    is_query = request.node.callspec.id in ("classify", "scan", "explain")
    assert result.err.count("gaps were removed") == is_query


def test_what_is_not_protein_fasta_is_refused_with_its_cause(reading, small_fasta, write):
    clean = small_fasta.read_bytes()
    for cause, content in {
        "joined without a final newline": clean.rstrip() + clean,
        "text before": b"Results\n" + clean,
        "FASTQ": b"@r\nACGT\n+\nIIII\n",
        "UTF-16": clean.decode().encode("utf-16"),
        "truncated": gzip.compress(clean)[:-50],
        "--allow-nucleotides": b"# STOCKHOLM 1.0\ng " + b"ATGCCGTA" * 100 + b"\n//\n",
    }.items():
        result, written = reading(write("in.fa", content))
        assert result.refused(cause)
        assert written is None
    assert reading("missing.fa")[0].refused("cannot read missing.fa")


def test_classify_gives_every_record_one_row_in_order(cli, model, small, write):
    good = small[0][0].sequence
    odd = f"{good[:60]}*BZJ{good[60:]}"
    text = f">sp|P1|A\n{good}\n>none\n>x\nXXXXXXXX\n>page\n<html>\n>sp|P1|A\n{odd}\n"
    result = cli("classify", model, write("q.fa", text), write("empty.fa", ""))
    table = result.table
    assert (
        " ".join(table.columns[:8])
        == "id status family confidence best_family score runner_up source"
    )
    assert table.id.tolist() == ["sp|P1|A", "none", "x", "page", "sp|P1|A"]
    assert table.status.tolist() == ["assigned", "too_short", "too_short", "invalid", "assigned"]
    assert "nan" not in result.out.lower()
    for warning in (
        "q.fa, record \"page\": '<'",
        'repeated, such as "sp|P1|A"',
        "empty.fa is empty",
    ):
        assert warning in result.err


def test_an_empty_file_gives_a_header_to_classify_and_an_error_to_train(cli, models, write):
    assert cli("classify", models["alignment"], write("empty.fa", "")).table.empty
    assert cli("train", "empty.fa", "-o", "m").refused("empty.fa is empty")


def test_train_names_what_it_leaves_out_or_doubts(cli, small, small_fasta, write):
    twin = small[0][0]
    odd = {
        "tiny a.1.1.2": "MK",
        "twin b.1.2.1": twin.sequence,
        "loose b.1.2.0": "MKVLAT",
        "only z.1.1.1": "WWHHCCMM",
    }
    result = cli("train", small_fasta, write("odd.fa", odd), *FAST, "-o", "m")
    for words in (
        'left out: "tiny"',
        'left out: "loose"',
        f"{twin.id} = twin",
        "1 families have one distinct member",
    ):
        assert words in result.err
    assert "z.1.1.1" in [
        each["family"] for each in json.loads(cli("info", "m", "--json").out)["families"]
    ]
    assert cli("train", small_fasta, write("bad.fa", {"p a.1.1.2": "MK?V"}), "-o", "m").refused(
        "bad.fa, record \"p\": '?'"
    )


def test_a_repeated_id_with_another_sequence_cannot_be_labelled_by_table(cli, write):
    path, table = (
        write("in.fa", ">a\nMKVLAT\n>b\nWWHHCC\n>a\nPPQRST\n"),
        write("t.csv", "a,x\nb,y\n"),
    )
    assert cli("train", path, "--labels", table, "-o", "m").refused('"a" is repeated')


@pytest.mark.filterwarnings("ignore::protsvm.ProtsvmWarning")
def test_a_giant_homopolymer_is_exact(cli, model, write):
    path = write("giant.fa", {"a": "A" * 35_000})
    assert cli("gram", path, "--kernel", "mismatch(5,1)", "--raw", "-o", "k.npy").status == 0
    assert np.load("k.npy").tolist() == [[96 * 34_996**2]]
    assert cli("classify", model, path).table.status.tolist() == ["unassigned"]
