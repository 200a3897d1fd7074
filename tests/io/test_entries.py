"""The formats that stand in for FASTA, and text that is not residues."""

import gzip
import warnings
from contextlib import suppress

import pandas as pd
import pytest
from Bio import AlignIO, SeqIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from hypothesis import given
from hypothesis import strategies as st

from protsvm import ProtsvmError, ProtsvmWarning, read_fasta
from protsvm.io.fasta import as_records, stream_fasta
from protsvm.io.labelled import LabelSource

ONE, TWO = "MKVLATGGHHWEPPQRSTNDIYCFMKVLAT", "WWHHCCMMPPQRSTNDIYCFMKVLA"
BOTH = [("a", ONE), ("b", TWO)]
STOCKHOLM = """# STOCKHOLM 1.0
#=GF ID   Kinase
#=GF AC   PF00069.1
#=GS a/1-8 DE a protein
a/1-8        MKv.L-
#=GR a/1-8 SS CCHHHH
b/3-9        M-.aLW
#=GC SS_cons CCHHHH

a/1-8        ATGG
#=GR a/1-8 SS CCHH
b/3-9        AT-G
#=GC SS_cons CCHH
//
# STOCKHOLM 1.0
#=GF AC   PF00070.2
c            WWHH
//
"""


def pairs(path):
    return [(record.id, record.sequence) for record in read_fasta(path)]


@pytest.mark.parametrize(
    "text",
    [
        "Sequence unavailable",
        "Sequenceunavailable",
        "SEQUENCE UNAVAILABLE",
        "No peptide sequence available",
        "404 Not Found",
        "Access denied",
        "Connection refused",
        "timed out",
        "Forbidden",
        "None",
        "nan",
        "Met Lys Val Leu",
        f"{ONE}\nInternal Server Error",
        f"{ONE}\nError",
    ],
)
def test_words_are_not_residues(write, text):
    first, second = stream_fasta(write("q.fa", {"a": ONE, "b": text}))
    assert first.fault is None
    assert f"{text.splitlines()[-1]!r} is text" in second.fault
    assert next(as_records([text])).fault


@pytest.mark.parametrize(
    "text",
    [
        "1 mkvlatgghh weppqrstnd\n21 iy",
        "MKVLATGGUH WE *",
        "M K U",
        "MKV LATGG H",
        "mkv\nnan",
        "NAN",
    ],
)
def test_spaced_residues_are_not_words(write, text):
    assert pairs(write("q.fa", {"a": text})) == [("a", "".join(filter(str.isalpha, text)).upper())]


def test_pir_as_biopython_reads_it(write):
    path = write("q.pir", f">P1;a\nCRAB\n{ONE[:10]} {ONE[10:20]}\n{ONE[20:]}*\n>F1;b\n\n{TWO}*\n")
    with pytest.warns(ProtsvmWarning, match="PIR"):
        assert pairs(path) == [(r.id, str(r.seq)) for r in SeqIO.parse(path, "pir")] == BOTH


@pytest.mark.filterwarnings("error")
def test_fasta_with_an_id_like_pirs_loses_no_line(write):
    assert pairs(write("q.fa", f">P1;size=3\n{ONE}\n{TWO}\n")) == [("P1;size=3", ONE + TWO)]


def test_a3m_with_zero_bytes_between_its_alignments(write):
    text = f"#30\t1\n>ss_dssp DSSP\nCCHH\n>a\n{ONE}\n\0>b\n--{TWO.lower()}\n\0"
    with pytest.warns(ProtsvmWarning, match='skipped: "ss_dssp"'):
        assert pairs(write("q.a3m", text)) == BOTH


def test_mmseqs_all_seqs_is_labelled_by_its_clusters(write):
    path = write("all_seqs.fasta", f">a\n>a one\n{ONE}\n>b\n{TWO}\n>P1\n>sp|P1|C\nMKV\n")
    with pytest.warns(ProtsvmWarning, match="2 empty records.*MMseqs2"):
        records = read_fasta(path)
    assert LabelSource().labels(records) == ["a", "a", "P1"]
    assert LabelSource(write("t.tsv", "a\tx\nb\ty\n")).labels(records) == ["x", "y", None]


@pytest.mark.filterwarnings("error")
def test_stockholm_as_biopython_reads_it(write):
    alignments = AlignIO.parse(write("plain.sto", STOCKHOLM), "stockholm")
    expected = [(r.id, str(r.seq).replace("-", "").upper()) for each in alignments for r in each]
    path = write("seed", gzip.compress(STOCKHOLM.replace("\n", "\r\n").encode()))
    assert pairs(path) == expected
    records = read_fasta(path)
    assert LabelSource().labels(records) == ["Kinase", "Kinase", "PF00070.2"]
    assert LabelSource(column="AC").labels(records) == ["PF00069.1", "PF00069.1", "PF00070.2"]
    nameless = read_fasta(write("HTH.sto", "# STOCKHOLM 1.0\na MKV\n//\n"))
    assert LabelSource().labels(nameless) == ["HTH"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (STOCKHOLM.removesuffix("//\n"), "cut short"),
        (STOCKHOLM.replace("//\n", "", 1), "ends alignment 1"),
        (STOCKHOLM.replace("ATGG", ""), "line 10: not a name and an aligned sequence"),
        (f"PileUp\n\na {ONE}\nb {ONE}\n", "Is this FASTA"),
        (f"CLUSTAL W\n\na {ONE}\nb {TWO}\n", "differ in width"),
        (f"CLUSTAL W\n\na {ONE}\n\nCLUSTAL W\n\nb {ONE}\n", "line 5: a second alignment"),
        (f"first\tmkvlat\nsecond\t{ONE}\nthird\t{TWO}\n", 'line 1: "mkvlat" could be a title'),
        (f"p1 MKVLATGGHH WEPP\np2 {ONE}\np3 {TWO}\n", "line 1: more cells"),
        ("id,label\na,kinase\n", 'a column "sequence"'),
        (f"heavy,light\n{ONE},{TWO}\n", "all look like sequences"),
        (f"id,label,sequence\na,x,{ONE}\nb,x,{TWO}\nc,x, y,{ONE}\n", "line 4: more cells"),
    ],
)
def test_errors_name_the_cause(write, content, cause):
    with pytest.raises(ProtsvmError, match=cause):
        read_fasta(write("in.txt", content))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "table",
    [
        f"id,family,sequence\na,x,{ONE}\nb,y,{TWO}\n",
        f",Sequence,ec,Entry\n0,{ONE},x,a\n1,{TWO.lower()},y,b\n",
        f'"name" "seq" "label"\n"1" "a" "{ONE}" "x"\n"2" "b" "{TWO}" "y"\n',
        f'Table S1\n\nid;class;AA sequence\na;x;"{ONE[:9]}\n{ONE[9:]}"\n;;\nb;y;{TWO}*\n',
        f'## a run\n#query\tfamily\tnote\tsequence\na\tx\t"open\t{ONE}\nb\ty\t\t{TWO}\n',
        f"Entry\tdomain\tfamily\na\t{ONE}\tx\nb\t{TWO}\ty\n",
        f"a\t{ONE}\tx\nb\t{TWO}\ty\n",
    ],
)
def test_tables_of_sequences(write, table):
    path = write("t.txt", table)
    assert pairs(path) == BOTH
    assert LabelSource().labels(read_fasta(path)) == ["x", "y"]


@pytest.mark.parametrize("names", [("p1", "p2", "p3", "p4"), ("one", "two", "three", "four")])
@pytest.mark.parametrize(
    "title", ["", "Table S1\t\n", "# a note\n", "```tsv\n", "Locus\tPeptide\n"]
)
@pytest.mark.parametrize("first", [ONE.lower(), f"{ONE[:10]} {ONE[10:20]} {ONE[20:]}", "", "MKV"])
def test_a_table_without_a_header_keeps_its_first_rows(write, names, title, first):
    texts = first, first, ONE, TWO
    path = write(
        "q.tsv", title + "".join(map("{}\t{}\n".format, names, texts)) + f"x\t{ONE}\ny\t{TWO}\n"
    )
    cleaned = [text.upper().replace(" ", "") for text in texts]
    assert pairs(path)[:-2] == list(zip(names, cleaned, strict=True))


def test_clustal_as_biopython_reads_it(write):
    blocks = "a  MK-LV 4\nb  MKALV 5\n   ** **\n\na  W- 5\nb  -H 6\n     \n"
    path = write("f.aln", f"CLUSTAL O(1.2.4) multiple sequence alignment\n\n\n{blocks}")
    expected = [(r.id, str(r.seq).replace("-", "")) for r in AlignIO.read(path, "clustal")]
    assert pairs(path) == expected == [("a", "MKLVW"), ("b", "MKALVH")]
    twins = write("g.aln", path.read_text().replace("\nb ", "\na "))
    assert pairs(twins) == [("a", "MKLVW"), ("a", "MKALVH")]


def test_an_id_in_a_table_may_hold_spaces(write):
    assert pairs(write("t.csv", f"name,sequence\nmy protein,{ONE}\n")) == [("my protein", ONE)]


def test_a_table_without_ids_or_with_a_row_without_a_sequence(write):
    with pytest.warns(ProtsvmWarning, match="named by its line"):
        records = read_fasta(write("t.csv", f"sequence,label\n{ONE},0\n,1\n{TWO},1\n"))
    assert [(r.id, r.sequence) for r in records] == [("2", ONE), ("3", ""), ("4", TWO)]
    assert LabelSource(column="2").labels(records) == ["0", "1", "1"]


def test_the_keys_of_a_container_are_the_ids():
    named = [SeqRecord(Seq(text), id=name) for name, text in BOTH]
    series = pd.Series(dict(BOTH))
    for container in (dict(BOTH), series, series.to_frame(), named, dict(enumerate(named))):
        assert [(record.id, record.sequence) for record in as_records(container)] == BOTH
    assert [record.id for record in as_records(pd.Series([ONE, TWO], [7, 3]))] == ["7", "3"]


@given(
    st.lists(
        st.sampled_from(
            [
                ONE,
                "sequence",
                "id",
                "label",
                "a",
                "1",
                "# STOCKHOLM 1.0",
                "//",
                "#=GF",
                ">",
                "P1;",
                *'\t,;"\n\n\n #-',
            ]
        ),
        max_size=30,
    )
)
def test_any_text_gives_labelled_records_or_a_clear_error(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "noise.txt"
    path.write_text("".join(pieces))
    with suppress(ProtsvmError), warnings.catch_warnings(action="ignore", category=ProtsvmWarning):
        data = LabelSource(separator=";").read([path], 1, False)
        assert len(data.labels) == len(data.sequences) == len(data.ids)
        assert all(family.strip() for family in data.families)
