import csv
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from protsvm import ProtsvmError, ProtsvmWarning, Record
from protsvm.io.labelled import LabelSource
from protsvm.io.scop import read_descriptions
from protsvm.io.tables import GROUP_TITLES, read_column, read_membership

IDS = ["sp|P12345|A_HUMAN", "b", "c", "007"]
LABELS = ["NA", "None", "007", "1.10"]
ROWS = "sp|P12345|A_HUMAN,NA\nb,None\nc,007\n007,1.10\n"
SAME = {
    "comma": ROWS,
    "semicolon": ROWS.replace(",", ";"),
    "tab": ROWS.replace(",", "\t"),
    "spaces": ROWS.replace(",", "   "),
    "header": "id,family\n" + ROWS,
    "unusual header": "Protein name,My groups\n" + ROWS,
    "title and empty rows": "Table S1\n\n,\nid,label\n" + ROWS.replace("\n", "\n,\n"),
    "bom and crlf": "\ufeffid,label\r\n" + ROWS.replace("\n", "\r\n"),
    "extra columns": "n,id,label,note\n" + "".join(f"1,{row},x\n" for row in ROWS.split()),
    "label first": "".join(",".join(row.split(",")[::-1]) + "\n" for row in ROWS.split()),
    "quoted and padded": "".join('"{}", "{}"\n'.format(*row.split(",")) for row in ROWS.split()),
    "a row twice": ROWS + "b,None\n",
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", SAME)
def test_forms_that_read_as_the_clean_table(write, form):
    assert read_column(write("t.csv", SAME[form]), IDS) == LABELS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (ROWS + "b,other\n", 'line 5: "b" is both'),
        ("x,1\ny,2\n", "no row names one of the sequences"),
        ("id,ec,fold\nb,1,2\n", "--label-column"),
        ('b,"open\nc,x\n', "quotation mark"),
        ("id,label\nb,kinase, putative\nc,x\n", "more cells"),
        (b"b,Schr\xf6der\n", "not UTF-8"),
        (ROWS.encode("utf-16"), "UTF-16"),
    ],
)
def test_an_ambiguous_table_gets_its_cause(write, content, cause):
    with pytest.raises(ProtsvmError, match=cause):
        read_column(write("t.csv", content), IDS)


def test_a_column_can_be_picked(write):
    assert read_column(write("t.csv", "id,ec,fold\nb,1,2\n"), IDS, "Fold") == [
        None,
        "2",
        None,
        None,
    ]


def test_unmatched_ids_are_named_in_both_directions(write):
    source, records = (
        LabelSource(write("t.csv", "b,x\nghost,x\n")),
        [Record(i, "MKV") for i in "bc"],
    )
    with pytest.warns(ProtsvmWarning, match='1 ids match no sequence: "ghost"'):
        labels = source.labels(records)
    with pytest.warns(ProtsvmWarning, match='1 sequences have no label.*"c"'):
        assert source.attach(records, labels, 1)[0].ids == ["b"]


@pytest.mark.filterwarnings("ignore:.*were matched", "error:.*no header")
@pytest.mark.parametrize("end", ["\n", "\tchecked\n"])
def test_mmseqs_clusters(write, end):
    table = write("cluster.tsv", "b\tb\nb\tc\nb\t007\nP12345\tP12345\n".replace("\n", end))
    assert read_column(table, IDS, None, GROUP_TITLES) == ["P12345", "b", "b", "b"]


@pytest.mark.filterwarnings("ignore:.*were matched")
@pytest.mark.parametrize("separator", "\t,;")
@pytest.mark.parametrize("corner", ["example", ""])
def test_membership(write, separator, corner):
    text = f"{corner},1.27.1.1,1.10\nb,1,4\nc,2,0\n007,3,2\nP12345,4,1\n".replace(",", separator)
    families, roles = read_membership(write("t.txt", text), IDS)
    assert families == ["1.27.1.1", "1.10"]
    assert roles.tolist() == [[4, 1], [1, 4], [2, 0], [3, 2]]
    with pytest.raises(ProtsvmError, match=r"line 2.*not a membership code"):
        read_membership(write("t.txt", text.replace("4", "5")), IDS)


@pytest.mark.filterwarnings("ignore:.*were matched")
def test_membership_with_floats_and_a_column_of_remarks(write):
    text = "id,note,a.1\nb,checked,1.000e+00\nc,,2.0\n007,new,3\nP12345,,0E+00\n"
    with pytest.warns(ProtsvmWarning, match='no membership code are ignored: "2"'):
        families, roles = read_membership(write("t.csv", text), IDS)
    assert (families, roles.tolist()) == (["a.1"], [[0], [1], [2], [3]])
    with pytest.raises(ProtsvmError, match="no column holds membership codes"):
        read_membership(write("t.csv", "id,family\nb,kinase\n"), IDS)


@pytest.mark.parametrize(
    ("level", "expected"),
    [
        (None, ["a.1.1.1", "1.1.1.1", "e.53.1.1", None, None]),
        ("superfamily", ["a.1.1", "1.1.1", "e.53.1", "b.1.2", None]),
        ("class", ["a", "1", "e", "b", None]),
    ],
)
def test_scop_headers(level, expected):
    headers = [("d1dlwa_", "a.1.1.1 (A:)"), ("d3sdha_", "1.1.1.1.1"), ("d1vkya_/e.53.1.1", "")]
    headers += [("d2", "b.1.2.0"), ("plain", "kinase")]
    records = [Record(name, "MKV", description) for name, description in headers]
    assert LabelSource(level=level).labels(records) == expected


def test_dir_cla_and_dir_des(write):
    cla = write("cla", "# SCOP\r\nd1dlwa_\t1dlw\tA:\ta.1.1.1\t14982\tcl=46456,px=14982\r\n")
    des = write(
        "des", "# SCOP\n46458\tsf\ta.1.1\t-\tGlobin-like\n14982\tpx\ta.1.1.1\td1dlwa_\t1dlw A:\n"
    )
    records = [Record("d1dlwa_", "MKV"), Record("other", "MKV")]
    assert LabelSource(cla=cla, level="fold").labels(records) == ["a.1", None]
    assert read_descriptions(des) == {"a.1.1": "Globin-like"}
    with pytest.raises(ProtsvmError, match="line 2"):
        LabelSource(cla=des).labels(records)


def test_labels_from_file_names():
    records = [Record(name, "MKV", source=name) for name in ("x/PF1.2.fa.gz", "my family.faa")]
    assert LabelSource(from_files=True).labels(records) == ["PF1.2", "my family"]


@given(
    st.lists(
        st.text("xyz ,;'\"é=1.", min_size=1).map(str.strip).filter(bool), min_size=4, max_size=4
    ),
    st.sampled_from("\t,;"),
)
def test_any_labels_survive_a_spreadsheet_export(tmp_path_factory, labels, separator):
    path = tmp_path_factory.getbasetemp() / "export.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows(
            [("id", "label"), *zip(IDS, labels, strict=True)]
        )
    assert read_column(path, IDS) == labels


@pytest.mark.parametrize("reader", [read_column, read_membership])
@given(st.lists(st.sampled_from([*IDS, *'\t,;"\n\r 12#', "id", "label"]) | st.text(max_size=2)))
def test_any_text_gives_a_value_for_each_id_or_a_clear_error(tmp_path_factory, reader, pieces):
    path = tmp_path_factory.getbasetemp() / "noise.csv"
    path.write_bytes("".join(pieces).encode())
    try:
        with warnings.catch_warnings(action="ignore", category=ProtsvmWarning):
            found = reader(path, IDS)
    except ProtsvmError:
        return
    assert len(found[1] if reader is read_membership else found) == len(IDS)
