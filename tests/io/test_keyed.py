"""Label tables as other programs write them. pandas and openpyxl write some of them here."""

import warnings

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from protsvm import ProtsvmError
from protsvm.io import keyed
from protsvm.io.tables import GROUP_TITLES, read_column

IDS = [f"WP_0000{i}" for i in range(1, 7)]
LABELS = ["kinase", "kinase", "kinase", "HTH", "HTH", "5'-nuclease"]
A, B, C, D, E, F = IDS


def rows(form, ids=IDS):
    pairs = enumerate(zip(ids, LABELS, strict=True), 1)
    return "".join(form.format(n=n, id=name, label=label) + "\n" for n, (name, label) in pairs)


@pytest.fixture
def read(write):
    """The labels that a table gives, and its warnings as one text."""

    def run(content, ids=IDS, **options):
        path = write("t.txt", content) if isinstance(content, str) else content
        with warnings.catch_warnings(record=True, action="always") as caught:
            return read_column(path, ids, **options), "\n".join(str(w.message) for w in caught)

    return run


SAME = {
    "write.table": '"id" "ec"\n' + rows('"{n}" "{id}" "{label}"'),
    "write.table, unquoted": "id family\n" + rows("{n} {id} {label}"),
    "write.table, tabs": "ec\tgene\n" + rows("{n}\t{label}\t{id}"),
    "write.table, named rows": '"origin"\t"family"\n' + rows('"{id}"\t"s{n}"\t"{label}"'),
    "write.table, padded": "family\tx\t\n" + rows("{id}\t{label}\ts{n}\t"),
    "write.table, a name": "id\tname\tfamily\n" + rows("{n}\t{id}\tg{n}\t{label}"),
    "write.table, a gene": '"gene" "family"\n' + rows('"{id}" "g{n}" "{label}"'),
    "write.table, ids twice": "id\tfamily\n" + rows("{id}\t{id}\t{label}"),
    "write.table, one column": "x\n" + rows("{id}\t{label}"),
    "write.table, escapes": '"id" "note" "label"\n' + rows(r'"{n}" "{id}" "5\" a b" "{label}"'),
    "write.csv": '"","id","ec"\n' + rows('"{n}","{id}","{label}"'),
    "write.csv2": '"";"id";"p";"label"\n' + rows('"{n}";"{id}";0,5;"{label}"'),
    "pandas, saved twice": ",Unnamed: 0,id,ec\n" + rows("{n},{n},{id},{label}"),
    "pandas, no titles": ",0,1\n" + rows("{n},{id},{label}"),
    "row numbers, no header": rows("{n}\t{id}\t{label}"),
    "trailing delimiters": "gene,ec\n" + rows("{id},{label},"),
    "decimal commas": "id;label;p\n" + rows("{id};{label};1,5"),
    "comments": f'# say "hi\n# Query: {A}\n' + rows("{id}\t{label}\n# more, of {id}") + "#end\n",
    "a comment for a header": "# id  p  family\n" + rows("  {id}  0.{n}  {label}"),
    "joined tables": ("id,label\n" + rows("{id},{label}")) * 2,
    "a dash first": rows("{id}\t-") + rows("{id}\t{label}"),
    "web page": "id\xa0\tlabel\n" + rows("\u200b{id}\xa0\t\xa0{label}\u2009"),
    "no-break spaces between": rows("{id}\xa0\xa0{label}"),
    "quotes that would pair up": "id\tlabel\tnote\n"
    + rows("{id}\t{label}\tx").replace("x", '"open', 1).replace("x", '5 prime"', 1),
    "quotes that would pair up, in CSV": "id,label,note\n"
    + rows("{id},{label},x").replace("x", '"open', 1).replace("x", '5 prime"', 1),
    "a literal quote first": "note\tid\tlabel\n" + rows('"a" b\t{id}\t{label}'),
    "a literal and a true quote": "id,a,b,label\n" + rows('{id},"x, y","z" z,{label}'),
    "line breaks in a cell": "id,note,label\n" + rows('{id},"one\ntwo",{label}'),
    "line breaks in the first cell": "note,id,label\n" + rows('"one\ntwo",{id},{label}'),
    "line breaks in TSV": "id\tlabel\tnote\n" + rows('{id}\t{label}\t"one\n\ntwo"'),
    "notes that name others": "id\tlabel\tnote\n" + rows(f"{{id}}\t{{label}}\tlike {A}, {B}"),
    "a best hit": "label\tquery\thit\n" + rows(f"{{label}}\t{{id}}\t{A}"),
    "Orthogroups.txt": f"kinase: {A} {B} {C}\nHTH: {D} {E}\n5'-nuclease: {F}\n",
    "Orthogroups.tsv": f"OG\tx\ty\nkinase\t{A}, {B}\t{C}\nHTH\t\t{D}, {E}\n5'-nuclease\t{F}\t\n",
    "the family between lists": f"{A},{B}\tkinase\t{C}\n\tHTH\t{D},{E}\n{F}\t5'-nuclease\n",
    "a member in each cell": f"kinase,{A},{B},{C}\nHTH,{D},{E}\n5'-nuclease,{F}\n",
    "members in one cell": f'OG,n,members\nkinase,3,"{A},{B},{C}"\n'
    + f"HTH,2,{D};{E}\n5'-nuclease,1,{F}",
    "members first": f"{A},{B},{C}\tkinase\n{D},{E}\tHTH\n{F}\t5'-nuclease\n",
    "members after a semicolon": f"kinase;{A},{B},{C}\nHTH;{D},{E}\n5'-nuclease;{F}\n",
    "members after a space": f"kinase {A},{B},{C}\nHTH {D},{E}\n5'-nuclease {F}\n",
    "members between pipes": f"kinase\t{A}|{B}|{C}\nHTH\t{D}|{E}\n5'-nuclease\t{F}\n",
    "Python's lists": f"kinase\t{[A, B, C]}\nHTH\t{[D, E]}\n5'-nuclease\t{[F]}\n",
}


@pytest.mark.parametrize("form", SAME)
def test_forms_that_read_as_the_clean_table(read, form):
    assert read(SAME[form]) == (LABELS, "")


@given(st.permutations(range(6)), st.sampled_from([0, 1]), st.booleans(), st.sampled_from(",\t"))
def test_row_numbers_are_never_taken_for_numeric_ids(tmp_path_factory, order, base, titled, sep):
    table = pd.DataFrame({"protein_id" if titled else "p": range(1, 7), "label": LABELS})
    path = tmp_path_factory.getbasetemp() / "numbered.csv"
    table.iloc[list(order)].set_index(pd.RangeIndex(base, base + 6)).to_csv(path, sep=sep)
    with warnings.catch_warnings(action="ignore"):
        assert read_column(path, list("123456")) == LABELS


def test_numeric_ids_in_the_index_and_a_doubt_between_numbers(read):
    ids = list("123456")
    assert read(",label\n" + rows("{id},{n}", ids), ids) == (ids, "")
    labels, said = read(rows("{n} {id} {label}", ids[::-1]), ids)
    assert labels == LABELS[::-1]
    assert "2 columns match the ids; column 2 is used" in said


@pytest.mark.parametrize(
    ("own", "written", "how"),
    [
        ("{}.1", "{}", "without the version"),
        ("{}", "{}.12", "without the version"),
        ("{}.1", "{}.2", "without the version"),
        ("{}/3-90", "{}", "without the range"),
        ("{}", "{}:3-90", "without the range"),
        ("{}.1/3-90", "{}", "without the version and the range"),
        ("UniRef90_{}", "{}", "prefix"),
        ("9606.{}", "{}", "prefix"),
        ("{}", "AF-{}-F1-model_v4", "prefix"),
        ("lcl|{}", "UniProtKB:{}", "prefix"),
        ("{}", "eco:{}", "field"),
        ("sp|{}|A_HUMAN", "{}", "field"),
        ("{}", "tr|{}|A_HUMAN", "field"),
        ("gi|1|ref|{}.1|", "{}", "field"),
        ("Ecoli|{}.1", "{}.1", "field"),
        ("sp|{}|A_HUMAN/1-9", "sp|{}|A_HUMAN", "without the range"),
        ("{}", ">{} a kinase, putative", "first word"),
    ],
)
def test_ids_that_nearly_match(read, own, written, how):
    table = "id\tlabel\n" + rows("{id}\t{label}", [written.format(name) for name in IDS])
    labels, said = read(table, [own.format(name) for name in IDS])
    assert labels == LABELS
    assert how in said
    assert "no sequence" not in said


@pytest.mark.parametrize(
    ("ids", "name", "said"),
    [
        (["P1/1-50"], "P1/60-90", "match no sequence"),
        (["1.1.1.27"], "1.1.1", "match no sequence"),
        (["contig.1"], "contig.2", "match no sequence"),
        (["Ecoli|g1"], "Bsub|g1", "match no sequence"),
        (["sp|P1|A"], "sp|P2|B", "match no sequence"),
        (["contig|7"], "7", "match no sequence"),
        (["P1.1", "P1.2"], "P1", '"P1" could be "P1.1", "P1.2"'),
        (["P1/1-50", "P1/60-90"], "P1", "ambiguous"),
    ],
)
def test_ids_that_only_look_alike_are_named_and_not_matched(read, ids, name, said):
    labels, found = read(f"other\tx\n{name}\ty\n", ["other", *ids])
    assert labels == ["x", *[None] * len(ids)]
    assert said in found


def test_an_exact_match_comes_before_a_near_one(read):
    labels, said = read("P1.2\ty\nP1\tx\nP2\tx\n", ["P1", "P2.1"])
    assert labels == ["x", "x"]
    assert '1 ids match no sequence: "P1.2"' in said


@pytest.mark.parametrize(
    ("content", "column", "cause"),
    [
        (rows("{id}\tmd{n}\t{label}"), None, "pick it with --label-column"),
        (rows("{id}\t{label}\tnote"), None, "no header row to say which"),
        (rows("{id} probable {label}"), None, "Put a tab before a value"),
        (rows("{id} {label}") + f"{F} probable kinase\n", None, "Put a tab"),
        (rows("{id} probable {label}, putative"), None, "both spaces and ','"),
        ("id label\n" + rows("{id} probable {label}"), None, "more cells"),
        ("id label\n" + rows("{id} probable zinc {label}"), None, "more cells"),
        ("id,family\n" + rows("{id},{label}, putative"), None, "give each column a title"),
        (rows("{id} - {label} 1.0"), "query name", "Give its number"),
        (rows("{id},{label}"), "3", "numbered from 1 to 2"),
        (rows("{id},{label}"), "1", "holds the ids"),
        (rows("{id},{label}") + f"{A},other\n", None, "--label-separator"),
        (rows("{id}.1,{label}") + f"{A}.2,other\n", None, "is both"),
        ("id,note,label,n\n" + rows("{id},x,{label},1") + f"{A},x, y,z,1\n", None, "more cells"),
    ],
)
def test_an_ambiguous_table_gets_its_cause(read, content, column, cause):
    with pytest.raises(ProtsvmError, match=cause):
        read(content, column=column)


def test_a_column_that_is_asked_for_is_not_the_ids(read):
    assert read("a\tb\nb\ta\n", ["a", "b"], column="1") == (["b", "a"], "")


def test_a_short_header_that_starts_with_the_ids_needs_a_number(read):
    assert read("id,family\n" + rows("{id},{label},note"), column="2") == (LABELS, "")


def test_an_accent_is_the_same_however_it_is_composed(read):
    assert read("a,caf\xe9\nb,cafe\u0301\n", ["a", "b"]) == (["caf\xe9"] * 2, "")


def test_a_title_comes_before_a_number(read):
    assert read("id,x,2\n" + rows("{id},y,{label}"), column="2") == (LABELS, "")


def test_every_row_is_used_or_counted(read):
    table = f"WP_00009\tz\t1\n{A}\tx\t1\n\ty\t1\n{B}\t-\t1\n{C}, ghost\tx\t1\n"
    labels, said = read(table, column="2")
    assert labels == ["x", None, "x", None, None, None]
    assert '2 ids match no sequence: "WP_00009", "ghost"' in said
    assert '1 rows have no id: lines "3"' in said


def test_na_is_none_only_where_r_wrote_it_so(read):
    table = f'"id" "label"\n"1" "{A}" NA\n"2" "{B}" "NA"\n'
    assert read(table, [A, B]) == ([None, "NA"], "")


@pytest.mark.parametrize(
    "table",
    [
        "a\tx;y\nb\tz\n",
        "a x;y\nb z;z\n",
        "a,x; y;\nb,-;z\n",
        "a;x;y\nb;z\n",
        'id;label\na;"x;y"\nb;z\n',
        "id;label\na;x;y\nb;z\n",
        "a\ty\nb\tz\na\tx\na\t-\n",
        "x\ta\ny\ta\nz\tb\n",
    ],
)
def test_several_labels(read, table):
    labels, said = read(table, ["a", "b"], separator=";")
    assert ([set(cell.split(";")) for cell in labels], said) == ([{"x", "y"}, {"z"}], "")


def test_a_workbook_with_a_cover_sheet(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Table S1"])
    sheet = book.create_sheet("data")
    for row in [["Gene", "Class", "Note"], [A, 7, '"one\ntwo'], [], [B, 'a "b"']]:
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    labels, said = read(tmp_path / "t.xlsx", [A, B])
    assert labels == ["7", 'a "b"']
    assert 'sheet "data" is read' in said
    (tmp_path / "t.xlsx").write_text("id,label\n")
    with pytest.raises(ProtsvmError, match="as a workbook"):
        read(tmp_path / "t.xlsx")


def test_a_merged_cell_counts_for_each_row_that_it_spans(read, tmp_path):
    book = openpyxl.Workbook()
    for row in [["Table S1"], ["id", "family"], [A, "x"], [B], [C], [D, "y"], [E], [F]]:
        book.active.append(row)
    for cells in ("A1:B1", "B3:B4", "B6:C8"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "t.xlsx")
    assert read(tmp_path / "t.xlsx") == (["x", "x", None, "y", "y", "y"], "")


def test_what_lies_beyond_the_sample_still_counts(read):
    ids = [f"p{i}" for i in range(3000)]
    clusters = "".join(f"{name if i < 2000 else 'p0'}\t{name}\n" for i, name in enumerate(ids))
    assert read(clusters, ids, titles=GROUP_TITLES) == (ids[:2000] + ["p0"] * 1000, "")
    late = "id,ec,note\n" + "".join(f"{name},{'x' * (i > 999)},y\n" for i, name in enumerate(ids))
    with pytest.raises(ProtsvmError, match="--label-column"):
        read(late, ids)
    assert read(late, ["p2999.1"], column="ec")[0] == ["x"]


def test_a_table_over_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(keyed, "MAX_ROWS", 5)
    with pytest.raises(ProtsvmError, match="larger than the limit"):
        read(rows("{id},{label}"))
