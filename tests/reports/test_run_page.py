"""The page of a run of classify or scan, in a real browser."""

import pytest

import protsvm
from protsvm.io.labels import Labels
from protsvm.reports import run_page
from protsvm.reports.run_page import Run, RunPage

EVIL = "</script><img/src=//x/onerror=alert(1)>{{7*7}}"
CLASSIFY = "id status family confidence best_family source nearest evalue bits identity coverage"
CLASSIFY += " nearest_coverage families deepest deepest_confidence"
SCAN = "id status family confidence start end source"


@pytest.fixture
def show(visit, tmp_path):
    """Open the page of some proteins, each an id, a length and its rows without the id."""

    def write_and_visit(columns, proteins, run, width=1100):
        page = RunPage(columns.split())
        records = [protsvm.Record(name, "A" * size, f"about {name}") for name, size, _ in proteins]

        def stream(seen):
            for record, (_, _, rows) in zip(seen, proteins, strict=True):
                yield [[record.id, *row] for row in rows]

        assert len(list(page.watch(stream, records))) == len(proteins)
        page.write(tmp_path / "page.html", run)
        return visit(tmp_path / "page.html", width)

    return write_and_visit


def call(confidence, best, families=None, deepest=None, evalue=1e-30, source="a.fa"):
    status = "assigned" if families else "unassigned"
    evidence = ["ref", evalue, 120.0, 0.41, 0.8, 0.5]
    tree = [families, deepest, deepest and 0.97]
    return [[status, families and best, confidence, best, source, *evidence, *tree]]


PROTEOME = [
    ("two", 300, call(0.99, "1.1.1", "1.1.1;1.2.1", "1.1.1")),
    ("one", 200, call(0.91, "1.1.1", "1.1.1", "1.1.1")),
    ("upper", 100, call(0.4, "1.1.2", deepest="1.1")),
    (EVIL, 50, call(1.0, EVIL, EVIL, EVIL, source="b.fa")),
    ("=cmd|x\x01\udcff", 70, call(0.8999, "1.1.2", source="b.fa")),
    ("alike", 80, call(0.1, "1.1.2")),
    ("orphan", 90, call(0.01, "1.1.2", evalue=3.0)),
    ("tiny", 1, [["too_short", None, None, None, "a.fa", *[None] * 9]]),
]
NAMES = {"1.-.-": "Oxidoreductases", "1.1.1": f"{EVIL}ase"}
TREE = Run(0.9, NAMES, Labels.of([], ";", "."), [("Model", "<img src=x onerror=alert(1)>")])
FLAT = Run(0.9, {}, Labels.of([]))


def test_the_summary_and_the_tree(show):
    tab = show(CLASSIFY, PROTEOME, TREE)
    assert "3 of 8 proteins (38%) were assigned, to 3 families." in tab.text("#verdict")
    assert "Another 1 could be placed only higher in the tree." in tab.text("#verdict")
    assert "That leaves 4 with no call." in tab.text("#verdict")
    assert [row[1:] for row in tab.rows("#outcomes-table")] == [["3", "38%", "200"]] + [
        ["1", "12%", length] for length in ("100", "70", "80", "90", "1")
    ]
    assert [row[:3] for row in tab.rows("#sources")] == [
        ["a.fa", "6", "2 (33%)"],
        ["b.fa", "2", "1 (50%)"],
    ]
    tree = tab.page.locator("#tree")
    for name in ("1 Oxidoreductases", "1.1"):
        tree.get_by_role("button", name=name, exact=True).press("Enter")
    counts = [["1 Oxidoreductases", "3"], ["1.1", "3"], [f"1.1.1 {EVIL}ase", "2"], ["1.2", "1"]]
    assert [row[:2] for row in tab.rows("#tree")] == [*counts, [EVIL, "1"]]
    assert tab.table("#tree").proteins.tolist() == [*"332111"]
    tree.get_by_role("button", name="List 3: 1.1").press("Enter")
    assert [row[:1] + row[2:4] for row in tab.rows("#protein-list")] == [
        ["two", "1.1.1, 1.2.1", "0.990"],
        ["one", "1.1.1", "0.910"],
        ["upper", "1.1", "0.970"],
    ]
    tree.get_by_role("button", name="1 Oxidoreductases").press("Enter")
    assert len(tab.rows("#tree")) == 2
    tab.page.get_by_role("button", name="List 1: Likely").press("Enter")
    assert [row[3] for row in tab.rows("#protein-list")] == ["0.899"]


def test_users_text_stays_text_in_a_narrow_window(show):
    tab = show(CLASSIFY, PROTEOME, TREE, 360)
    for opener in tab.page.locator("#protein-list [aria-expanded]").all():
        opener.press("Enter")
    assert [row[0] for row in tab.rows("#protein-list")][3] == EVIL
    assert "41% identity; E-value 1e-30; 120 bits" in tab.text("tr.detail >> nth=3")
    assert TREE.facts[0][1] in tab.text("#run")
    assert tab.page.locator("main img, main script").count() == 0
    assert tab.fits()
    saved = ["".join(root.itertext()) for root in tab.figures("main")]
    assert len(saved) == 9
    assert EVIL in saved[0]
    assert tab.table("#protein-list").id[3:5].tolist() == [EVIL, "'=cmd|x\x01\ufffd"]


def domains(*spans):
    rows = [["assigned", family, 0.95, start, end, "a.fa"] for family, start, end in spans]
    return rows or [["unassigned", None, None, None, None, "a.fa"]]


def test_domains_are_drawn_to_scale_and_repeated_ids_stay_apart(show):
    proteins = [
        ("p", 400, domains(("A", 1, 100), ("B", 201, 400))),
        ("p", 100, domains(("A", 11, 60))),
        ("p", 500, domains(("B", 301, 400))),
        ("p", 30, domains()),
        ("q", 300, domains(("A", 1, 90), ("A", 101, 190))),
    ]
    tab = show(SCAN, proteins, FLAT)
    assert "6 domains of 2 families were found, in 4 of 5 proteins" in tab.text("#verdict")
    architectures = ["A + B", "A", "B", "No domain found", "A + A"]
    assert [row[2] for row in tab.rows("#protein-list")] == architectures
    assert [row[:2] for row in tab.rows("#tree")] == [["A", "3"], ["B", "2"]]
    assert len(tab.rows("#architectures")) == 4
    tab.page.locator("#protein-list [aria-expanded]").first.press("Enter")
    [picture] = tab.figures("tr.detail >> nth=0")
    (left, length), *boxes = [
        (float(box.get("x")), float(box.get("width"))) for box in picture.findall("{*}rect")[:3]
    ]
    drawn = [400 * (edge - left) / length for x, width in boxes for edge in (x, x + width)]
    assert drawn == pytest.approx([0, 100, 200, 400])


def test_a_guest_lies_between_the_pieces_of_its_host(show):
    host = [
        "assigned",
        "Host",
        0.95,
        1,
        210,
        "a.fa",
        "1-40,130-210",
        0.98,
        "E35A",
        "c1",
        7,
        700,
        "-",
    ]
    guest = ["assigned", "Guest", 0.95, 41, 129, "a.fa", None, 0.5, None, *host[-4:]]
    columns = f"{SCAN} pieces complete changed contig gene_start gene_end strand"
    tab = show(columns, [("p", 210, [host, guest]), ("p", 210, [guest])], FLAT)
    assert [row[2] for row in tab.rows("#protein-list")] == ["Host + Guest", "Guest"]
    tab.page.locator("#protein-list [aria-expanded]").first.press("Enter")
    assert tab.rows("tr.detail .listing") == [
        ["Host", "1 to 40, 130 to 210", "0.950", "98%", "E35A"],
        ["Guest", "41 to 129", "0.950", "50%", "\N{EN DASH}"],
    ]
    assert "Gene c1:7-700 (-) File" in tab.text("tr.detail >> nth=0")
    [picture] = tab.figures("tr.detail >> nth=0")
    whole, *widths = (float(box.get("width")) for box in picture.findall("{*}rect")[:4])
    assert [210 * width / whole for width in widths] == pytest.approx([40, 81, 89])


def test_located_calls_in_a_tree_of_parents_whose_labels_hold_semicolons(show):
    columns = "id status family confidence best_family source families start end complete match"
    columns += " changed deciding contig gene_start gene_end strand gene_cut"
    evidence = [5, 90, 0.42, "partial", "E35A D52N", "K104 S238", "c1", 1, 300, "+", 1]
    proteins = [
        ("p", 100, [["assigned", "a;b", 0.99, "a;b", "a.fa", "a;b;c;d;a", *evidence]]),
        ("p", 100, [["assigned", "a", 0.99, "a", "a.fa", "a", 95, 99, *[None] * 9]]),
    ]
    labels = Labels.of(["a;b", "c;d", "a"], parents={"a;b": "top", "c;d": "top"})
    tab = show(columns, proteins, Run(0.9, {"top": "The top"}, labels))
    assert "2 of 2 proteins (100%) were assigned, to 3 families." in tab.text("#verdict")
    tab.page.get_by_role("button", name="top The top").press("Enter")
    counts = [["a", "2"], ["top The top", "1"], ["a;b", "1"], ["c;d", "1"]]
    assert [row[:2] for row in tab.rows("#tree")] == counts
    tab.page.get_by_label("Search proteins").fill("d52n")
    tab.page.locator("#protein-list [aria-expanded]").press("Enter")
    assert (
        "Residues 5 to 90, of 100 Complete 42% Match partial Changed E35A D52N Deciding K104 S238 "
        "Gene c1:1-300 (+), cut off File a.fa"
    ) in tab.text("tr.detail")


def test_a_large_run_is_listed_a_page_at_a_time(show):
    proteins = [(f"p{i}", 9, domains((f"F{i % 4278}", 1, 9))) for i in range(100_000)]
    tab = show(SCAN, proteins, FLAT)
    assert "in 100,000 of 100,000 proteins" in tab.text("#verdict")
    assert tab.page.locator("*").count() < 2000
    tab.page.get_by_label("Search proteins").fill("P99999")
    assert [row[:3] for row in tab.rows("#protein-list")] == [["p99999", "9", "F1605"]]


def test_past_the_limit_the_page_says_what_it_leaves_out(show, monkeypatch):
    monkeypatch.setattr(run_page, "MAX_ROWS", 3)
    with pytest.warns(protsvm.ProtsvmWarning, match="first 3 of 8"):
        tab = show(CLASSIFY, PROTEOME, TREE)
    assert "first 3 of 8" in tab.text("main > .warning")
    assert len(tab.rows("#protein-list")) == 3


@pytest.mark.parametrize("columns", [CLASSIFY, SCAN])
def test_an_empty_run(show, columns):
    assert show(columns, [], TREE).text("#verdict") == "The input held no proteins."


@pytest.mark.parametrize("command", ["classify", "scan"])
def test_the_command_and_python_show_the_table(
    cli, models, queries, write, visit, tmp_path, command
):
    first, second = queries[0][0], queries[0][20]
    entries = {f"{EVIL} <i>about</i>": first.sequence + second.sequence, "bad": "MK?"}
    fasta = write("q.fa", entries | {each.id: each.sequence for each in queries[0][::8]})
    table = cli(command, models["alignment"], fasta, "--report", "run.html").table
    tab = visit(tmp_path / "run.html")
    shown = tab.table("#protein-list")
    assert shown.columns.tolist() == [*table.columns, "length"]
    for column in ("id", "status", "family", "nearest"):
        assert shown[column].tolist() == table[column].tolist()
    assert shown.length[0] == str(len(first.sequence + second.sequence))
    called = table.assign(family=table.get("families", table.family).str.split(";"))
    counts = called.explode("family").query("family != ''").groupby("family").id.nunique()
    assert {row[0]: int(row[1]) for row in tab.rows("#tree")} == counts.to_dict() != {}
    assert f"protsvm {command} " in tab.text("#run")
    run = getattr(protsvm.load_model(models["alignment"]), command)
    run({EVIL: first.sequence + second.sequence}, report="python.html")
    again = visit(tmp_path / "python.html").table("#protein-list")
    assert again.equals(shown[shown.id == EVIL].assign(source=""))


def test_a_page_needs_a_name_of_its_own(cli, models, small_fasta):
    words = "classify", models["mismatch"], small_fasta
    assert cli(*words, "--report", "calls.tsv").refused("End its name in .html", 2)
    assert cli(*words, "--report", "out", "-o", "out").refused("different names", 2)
