"""Tables of calls, as protsvm writes them and as people save them again."""

import gzip

import pandas as pd
import pytest

from protsvm import ProtsvmError
from protsvm.io.calls import read_calls
from protsvm.reports.tables import write_table

COLUMNS = ["id", "status", "family", "best_family", "source", "families", "gene"]
ROWS = [
    ["#1", "assigned", "007", "007", "a.faa", '007;NA, "x"', "g1"],
    ["p2", "unassigned", None, "007", "b.faa", None, None],
    ["=p3", "assigned", "=1+2", "=1+2", "a.faa", "=1+2", None],
]
TSV = "".join("\t".join(cell or "" for cell in row) + "\n" for row in [COLUMNS, *ROWS])
RIGHT = {"a.faa": [("#1", "g1", ["007", 'NA, "x"']), ("=p3", "", ["=1+2"])], "b.faa": []}


def content(*paths):
    genomes, labels, _ = read_calls(paths)
    return {
        each.source: [
            (name, gene, labels[call])
            for name, gene, call in zip(*[*each.evidence().values()][:2], each.calls, strict=True)
        ]
        for each in genomes
    }


@pytest.mark.parametrize("name", ["c.tsv", "c.csv", "c.xlsx", "c.csv.xz"])
@pytest.mark.filterwarnings("ignore:a spreadsheet")
def test_each_format_that_protsvm_writes(tmp_path, name):
    write_table(tmp_path / name, COLUMNS, ROWS)
    assert content(tmp_path / name) == RIGHT


def test_tables_as_people_save_them(write):
    frame = pd.DataFrame(ROWS, columns=COLUMNS)
    escaped = frame.replace("^=", "'=", regex=True)
    lines = TSV.splitlines(keepends=True)
    for text in (
        "\ufeff" + TSV.replace("\n", "\r\n"),
        "My run\n\n" + TSV.replace("status", " Status") + "\t\t\n# done\n",
        TSV.replace("\t\n", "\n").replace("\t\n", "\n"),
        TSV.removesuffix("\n"),
        "".join(lines[:2]) + frame[1:][COLUMNS[::-1]].to_csv(sep="\t", index=False),
        escaped.to_csv(),
        escaped.to_csv(sep=";", quoting=1, index=False),
        gzip.compress(TSV.encode()),
    ):
        assert content(write("calls", text)) == RIGHT


@pytest.mark.parametrize(
    ("joined", "labels"),
    [
        ("a|b|c;d", ["a", "b", "c;d"]),
        ("a, 1,2-x", ["a", "1,2-x"]),
        ("a and b", ["a", "b"]),
        ("a;(S)-x", ["a", "(S)-x"]),
        ("a;x;y;b", ["a", "x;y", "b"]),
    ],
)
def test_the_separator_is_what_follows_the_first_label(write, joined, labels):
    rows = [("a", joined), ("b", "b"), ("x;y", "x;y")]
    text = "".join(f"p\tassigned\t{first}\t{first}\ts\t{cell}\t\n" for first, cell in rows)
    tables = write("1.tsv", TSV), write("2.tsv", "\t".join(COLUMNS) + "\n" + text)
    assert [call for _, _, call in content(*tables)["s"]] == [labels, ["b"], ["x;y"]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header with the columns id, status, family, source"),
        ("##gff-version 3\n", "classify or scan wrote, as TSV"),
        (TSV[:-4], "line 4: the row is cut short"),
        (TSV.replace("p2", "p\t2"), 'line 3: "2" is not a status'),
        (TSV.replace("g1", "g\t1"), "line 2: more cells"),
        (TSV.encode("utf-16"), "UTF-16"),
        (TSV + "# protsvm part 1/2 settings 0 input 0 rows 0\n", "line 5: .* protsvm merge"),
    ],
)
def test_a_damaged_table_is_refused_with_the_cause(write, text, cause):
    with pytest.raises(ProtsvmError, match=cause):
        read_calls([write("calls.tsv", text)])
