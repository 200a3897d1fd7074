import bz2
import gzip
import lzma
import warnings

import pytest
from Bio import SeqIO
from hypothesis import given
from hypothesis import strategies as st

from protsvm import ProtsvmError, ProtsvmWarning, read_fasta, read_proteins
from protsvm.io.sample import sample_path

CLEAN = b">sp|P1|A first\nMKVLATGG\nHHWE\n>b\nPPQRS\n"
EXPECTED = [("sp|P1|A", "MKVLATGGHHWE"), ("b", "PPQRS")]
SAME = {
    "clean": CLEAN,
    "bom": b"\xef\xbb\xbf" + CLEAN,
    "bom of a joined file": CLEAN.replace(b">b", b"\xef\xbb\xbf>b"),
    "crlf": CLEAN.replace(b"\n", b"\r\n"),
    "cr": CLEAN.replace(b"\n", b"\r"),
    "blank lines": b"\n" + CLEAN.replace(b"\n", b"\n \n"),
    "comments": b"; old\n# newer\n" + CLEAN.replace(b"HHWE", b";note\nHHWE"),
    "lower case": CLEAN.replace(b"MKVLAT", b"mkvlat"),
    "numbered": CLEAN.replace(b"MKVLATGG\nHHWE", b"  1 MKVL ATGG\n  9 HHWE 12"),
    "space after >": CLEAN.replace(b">", b"> "),
    "tab": CLEAN.replace(b" first", b"\tfirst\tsecond"),
    "latin-1": CLEAN.replace(b"first", b"Schr\xf6der"),
    "final stop": CLEAN.replace(b"HHWE", b"HHWE*").replace(b"RS", b"RS."),
    "no final newline": CLEAN.rstrip(),
    "gzip": gzip.compress(CLEAN),
    "bzip2": bz2.compress(CLEAN),
    "xz": lzma.compress(CLEAN),
}
REFUSED = {
    "joined without a final newline": CLEAN.rstrip() + CLEAN,
    "text before the first": b"my proteins\n" + CLEAN,
    "FASTQ": b"@read\nACGT\n+\nIIII\n",
    "UTF-16": CLEAN.decode().encode("utf-16"),
    "truncated": gzip.compress(CLEAN * 100)[:-20],
    "record \"b\": '<' is not a residue": CLEAN + b"<html><body>Not found</body></html>\n",
    "--allow-nucleotides": b">gene\n" + b"ATGGCGTTACCA" * 30,
    "limit of 100,000 residues": b">a\n" + b"MKVLA\n" * 20_001,
    "limit of 100,000 characters": b">" + b"a" * 100_001,
    "limit of 1,000,000 characters": b"a\t" + b"M" * 1_200_000,
    "is a zip file": b"PK\3\4\x14\0\0\0",
}


def pairs(path, **options):
    return [(record.id, record.sequence) for record in read_fasta(path, **options)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", SAME)
def test_forms_that_read_as_the_clean_file(write, form):
    assert pairs(write("in.fa", SAME[form])) == EXPECTED


@pytest.mark.parametrize("cause", REFUSED)
def test_errors_name_the_file_and_the_cause(write, cause):
    with pytest.raises(ProtsvmError, match=rf"in\.fa.*{cause}"):
        read_fasta(write("in.fa", REFUSED[cause]))


def test_gaps_are_removed_and_reported_once_among_queries(write):
    path = write("in.fa", CLEAN.replace(b"KV", b"K--V").replace(b"PQ", b"P.Q"))
    with warnings.catch_warnings(action="error"):
        assert pairs(path) == EXPECTED
    with pytest.warns(ProtsvmWarning, match="gaps") as caught:
        assert [(record.id, record.sequence) for record in read_proteins(path)] == EXPECTED
    assert len(caught) == 1


@pytest.mark.parametrize("size", range(1, 24))
@pytest.mark.parametrize("form", ["clean", "comments", "blank lines", "no final newline"])
def test_the_records_are_the_same_wherever_a_block_ends(write, monkeypatch, form, size):
    monkeypatch.setattr("protsvm.base.files._BLOCK", size)
    assert pairs(write("in.fa", SAME[form])) == EXPECTED


def test_unknown_residues_and_empty_records_are_kept(write):
    assert pairs(write("in.fa", ">a\nMK*XBZJ\n>b\n>c\nUO\n")) == [
        ("a", "MK*XBZJ"),
        ("b", ""),
        ("c", "UO"),
    ]


def test_nucleotides_are_not_judged_on_a_short_peptide_and_can_be_allowed(write):
    assert pairs(write("in.fa", ">a\nGTGG\n")) == [("a", "GTGG")]
    assert len(pairs(write("in.fa", ">a\n" + "A" * 35_000))) == 1
    assert len(pairs(write("in.fa", REFUSED["--allow-nucleotides"]), allow_nucleotides=True)) == 1


def test_agrees_with_biopython_on_a_clean_file():
    path = sample_path("train")
    assert pairs(path) == [(record.id, str(record.seq)) for record in SeqIO.parse(path, "fasta")]


@given(
    st.lists(st.tuples(st.from_regex(r"[!-~]+", fullmatch=True), st.text("DEFHIKLMWY"))),
    st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    st.integers(1, 80),
)
def test_any_layout_gives_the_records_back(tmp_path_factory, records, newline, width):
    lines = []
    for name, text in records:
        lines += [f">{name} x", *(text[i : i + width] for i in range(0, len(text), width))]
    path = tmp_path_factory.getbasetemp() / "layout.fa"
    path.write_bytes(newline.join(lines).encode())
    assert pairs(path) == records


@given(
    st.lists(
        st.sampled_from([b">", b"\n", b"\r", b"MKV", b"*", b"-", b" ", b"\x1f\x8b"])
        | st.binary(max_size=4)
    )
)
def test_any_bytes_give_clean_records_or_a_clear_error(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "noise.fa"
    path.write_bytes(b"".join(pieces))
    try:
        with warnings.catch_warnings(action="ignore", category=ProtsvmWarning):
            records = read_fasta(path)
    except ProtsvmError:
        return
    assert all(set(r.sequence) <= set("ABCDEFGHIJKLMNOPQRSTUVWXYZ*") for r in records)
    assert not any(set(r.id) & set(" \t\r\n") for r in records)
