"""Labels from other tools' tables. pyhmmer writes HMMER's here."""

import warnings

import pyhmmer
import pytest

from protsvm import ProtsvmError
from protsvm.io.tables import GROUP_TITLES, read_column

KOFAM = (
    '#\tgene name\tKO\tthrshld\tscore\tE-value\t"KO definition"\n'
    "#\t---------\t------\t-------\t------\t---------\t-------------\n"
    '*\ta\tK00001\t100.00\t200.0\t1e-60\t"one, ""the"" first"\n'
    '\ta\tK00002\t300.00\t20.0\t0.01\t"two"\n'
    '\tb\tK00003\t\t90.0\t1e-20\t"with no threshold"\n'
    "\tc\t\t\t\t\t\n"
)
DBCAN = (
    "Gene ID\tEC#\tHMMER\tdbCAN_sub\tDIAMOND\t#ofTools\n"
    "a\t3.2.1.4:2|-\tGH5_4(1-95)+CBM6(100-140)+CBM6(150-190)\t-\tGH5\t2\n"
    "b\t-\tGT2(3-54)\t-\t-\t1\n"
)
INTERPROSCAN = (
    "a\tmd5\t90\tPfam\tPF1\tone, first\t3\t20\t1.0E-20\tT\t01-01-2026\tIPR1\tone\n"
    "a\tmd5\t90\tSignalP_EUK\tSignalP-noTM\t-\t1\t20\t-\tT\t01-01-2026\t-\t-\n"
    "b\tmd5\t90\tPhobius\tTRANSMEMBRANE\t-\t3\t20\t-\tT\t01-01-2026\t-\t-\n"
)
CD_HIT = ">Cluster 0\n0\t30aa, >sp|P12345|A_VERY_LO... *\n1\t29aa, >b... at 100.00%\n"


@pytest.fixture
def read(write):
    def run(content, ids=("a", "b", "c"), **options):
        with warnings.catch_warnings(action="ignore"):
            return read_column(write("t.txt", content), ids, **options)

    return run


@pytest.mark.parametrize(
    ("table", "column", "labels"),
    [
        (KOFAM, None, "K00001"),
        (KOFAM.split("\n", 2)[2], None, "K00001"),
        (DBCAN, None, "GH5_4;CBM6"),
        (DBCAN.replace("#ofTools", "# Of Tools"), None, "GH5_4;CBM6"),
        (DBCAN, "EC#", "3.2.1.4"),
        (DBCAN, "5", "GH5"),
        (INTERPROSCAN, None, "PF1"),
        (INTERPROSCAN.replace("\t20\t", "\t20.0\t"), None, "PF1"),
        (INTERPROSCAN, "12", "IPR1"),
    ],
)
@pytest.mark.parametrize("delimiter", "\t;")
def test_only_the_rows_that_the_tool_accepts_count(read, table, column, labels, delimiter):
    text = "Table S1\n" + table.replace("\t", delimiter)
    assert read(text, column=column, separator=";") == [labels, None, None]


def test_a_table_whose_rows_are_all_rejected_is_refused(read):
    with pytest.raises(ProtsvmError, match="no row that counts"):
        read(KOFAM, ["b", "c"])


def test_dbcan_with_one_tool_and_with_two_domains(read):
    assert read(DBCAN.replace("GH5\t2", "-\t1"), separator=";")[1] == "GT2"
    with pytest.raises(ProtsvmError, match="--label-separator"):
        read(DBCAN)


@pytest.mark.parametrize("form", ["targets", "domains"])
@pytest.mark.parametrize("header", [True, False])
def test_hmmer_as_it_judges_its_own_hits(read, sample, tmp_path, form, header):
    alphabet = pyhmmer.easel.Alphabet.amino()
    texts = (
        pyhmmer.easel.TextSequence(name=r.id, description="a, b; c", sequence=r.sequence)
        for r in sample[0]
    )
    targets = [text.digitize(alphabet) for text in texts]
    query = targets[0].copy()
    query.name = "family"
    (hits,) = pyhmmer.phmmer([query], targets, F1=1, F2=1, F3=1)
    with open(tmp_path / "hits", "wb") as file:
        hits.write(file, format=form, header=header)
    ids = [record.id for record in sample[0]]
    labels = read((tmp_path / "hits").read_text(), ids)
    included = {hit.name for hit in hits.included if list(hit.domains.included)}
    assert 0 < len(included) < len(hits.reported)
    assert labels == ["family" if name in included else None for name in ids]


def test_hmmscan_has_the_sequences_as_its_queries(read):
    row = "Kinase PF1.2 a - 1e-30 101.3 0.1 1e-30 101.3 0.1 1.0 1 0 0 1 1 1 1 A kinase, putative\n"
    assert [read(row, column=column)[0] for column in (None, "1", "2")] == ["Kinase"] * 2 + [
        "PF1.2"
    ]


def test_cd_hit_cuts_long_ids_short(read):
    ids = ["sp|P12345|A_VERY_LONG_NAME", "b", "c"]
    assert read(CD_HIT, ids, titles=GROUP_TITLES) == ["Cluster_0", "Cluster_0", None]
    with pytest.raises(ProtsvmError, match=r"line 2: several ids start with.*-d 0"):
        read(CD_HIT, [*ids, "sp|P12345|A_VERY_LOW"])


@pytest.mark.parametrize(
    "table", [f"{KOFAM}*\tc\tK000", f"{DBCAN}c\t-\tGT", f"{INTERPROSCAN}c\tmd5\t9", f"{CD_HIT}2\t2"]
)
def test_a_row_that_is_cut_is_refused(read, table):
    with pytest.raises(ProtsvmError, match=rf"line {table.count(chr(10)) + 1}: "):
        read(table, separator=";")
