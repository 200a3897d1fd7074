"""What a training set keeps beside its sequences and labels: fragments, gaps and parents."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from protsvm import ProtsvmError, read_fasta
from protsvm.io import gaps
from protsvm.io.fasta import as_records
from protsvm.io.labelled import LabelSource
from protsvm.io.marks import fragments_and_gaps

pytestmark = pytest.mark.filterwarnings("error")


def rows_of(*paths):
    data = LabelSource(from_files=True).read(paths, 1, False)
    return data.gaps and data.gaps.rows(data.sequences.strings())


@given(st.lists(st.text("MK-", max_size=9)), st.integers(1, 4))
def test_any_rows_come_back_from_their_gaps(rows, batch):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(gaps, "_BATCH", batch)
        assert gaps.Gaps.of(rows).rows(row.replace("-", "") for row in rows) == rows


def test_each_kind_of_alignment_keeps_its_gaps_but_a3m(write):
    long = "MKVLATGGHHWEPPQRSTNDIY"
    paths = (
        write("a.sto", f"# STOCKHOLM 1.0\na {long}.k~\nb --{long}C\n//\nc W_H\nd WWH\n//\n"),
        write("b.aln", "CLUSTAL W\n\na M-K\nb MVK\n"),
        write("c.afa", {"a": "1 p.q\n4 r.", "b": "PQ*--", "c": "PQRS*", "d": "PQRST"}),
        write("d.fa", {"a": "CC-D", "b": "CCDDEE"}),
        write("e.a3m", {"a": "HHY", "b": "H-y"}),
    )
    assert rows_of(*paths) == [
        *(f"{long}-K-", f"--{long}C", "W-H", "WWH", "M-K", "MVK"),
        *("P-QR-", "PQ---", "PQRS", "PQRST", "CC-D", "CCDDEE", "HHY", "HY"),
    ]
    assert rows_of(*paths[4:], write("f.fa", {"a": "MKV.", "b": "WWH."})) is None


def test_marks_follow_the_sequences_that_are_kept(write):
    path = write("s.fa", {"a": "M-KV", "b X (Fragment) OS=Y": "-WWH", "c (Fragments)": "C--D"})
    with pytest.warns(UserWarning, match="no label"):
        data = LabelSource(write("l.tsv", "b\tx\nc\ty\n")).read([path], 1, False)
    assert data.gaps.rows(data.sequences.strings()) == ["-WWH", "C--D"]
    assert data.fragments.tolist() == [True, True]
    fragments, found = fragments_and_gaps(list(as_records(read_fasta(path))))
    assert (fragments.tolist(), found.totals.tolist()) == ([False, True, True], [1, 1, 2])
    assert fragments_and_gaps(list(as_records(["MKV", "WWH"]))) == (None, None)


@pytest.fixture
def tree(write):
    paths = [write("a.fa", {"1": "MKV"}), write("b.fa", {"2": "WWH"})]

    def read(table, **options):
        source = LabelSource(from_files=True, parents=write("p.txt", table), **options)
        return source.read(paths, 1, False).labels

    return read


@pytest.mark.parametrize(
    "table",
    [
        "label\tparent\na\tclan one\nclan one\ttop\ntop\ttop\nb\t\n",
        '\ufeffTable S1\r\nParent;note;Label\r\n"clan one";x;a\r\n;;\r\ntop;;clan one\r\n-;;b\r\n',
    ],
)
def test_a_table_of_parents_makes_a_tree(tree, table):
    labels = tree(table)
    assert [labels.path(name) for name in "ab"] == [("top", "clan one", "a"), ("b",)]


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        ("a\tx\n", {}, 'titles "label" and "parent"'),
        ("label,parent\na,x\na,y\n", {}, 'line 3: "a" lies under "x" and "y"'),
        ("label parent\na clan one\n", {}, "more cells"),
        ("label,parent\na,x\nx,a\n", {}, "circle"),
        ("label,parent\nz,x\n", {}, 'no parent for "a", "b"'),
        ("label,parent\na,x\n", {"hierarchy": "."}, "choose one"),
    ],
)
def test_parents_that_make_no_tree(tree, table, options, cause):
    with pytest.raises(ProtsvmError, match=cause):
        tree(table, **options)
