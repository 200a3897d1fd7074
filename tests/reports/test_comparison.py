"""``compare``: its counts, and its page in a real browser."""

from pathlib import Path

import numpy as np
import pytest

from protsvm.estimators.comparison import compare
from protsvm.reports import clustering
from protsvm.reports.tables import write_table

EVIL = "</script><img src=x onerror=alert(1)>"
COLUMNS = "id status family confidence best_family source best_family_name families gene match"
COLUMNS += " contig gene_start gene_end strand"


def row(name, source, families="", gene=None):
    first = families.split(";")[0]
    call = ["assigned" if first else "unassigned", first, 0.98765, first or "A", source]
    return [name, *call, f"name of {first}", families, gene, "exact", "c1", 10, 99, "-"]


def table(path, rows, columns=COLUMNS):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    write_table(Path(path), columns.split(), rows)
    return path


def test_genes_count_once_and_every_genome_has_a_column(cli, tsv, unpacked):
    one, two = "/home/secret/x/protein.faa", "/home/secret/y/protein.faa"
    isoforms = [row("p1", one, "A;B", "g"), row("p2", two, "A", "g"), row("p3", one, "A", "g")]
    classified = [*isoforms, row("g", one, "A"), row("g", one, "A"), row("p", "none.fna.gz")]
    domains = [[name, "assigned", "C", two] for name in "ppq"]
    tables = [
        table("all.csv", classified),
        table("scanned.xlsx", domains, "id status family source"),
        table("piped.tsv", [row("p", "-", "B")]),
        table("family.tsv", []),
    ]
    done = cli("compare", *tables, "-o", "out")
    assert "3 families in 6 genomes; 0 in all." in done.err
    counts = tsv("out/counts.tsv")
    assert counts.columns.tolist() == ["family", "x", "y", "none", "scanned", "piped", "family.tsv"]
    assert ["".join(each) for each in counts.to_numpy()] == ["A310000", "B100010", "C000200"]
    assert "secret" not in unpacked(Path("out/report.html"))
    assert compare(iter(tables), "python").astype(str).equals(counts.set_index("family"))


@pytest.mark.parametrize("command", ["classify", "scan"])
def test_the_tables_of_a_real_run(cli, models, queries, write, tsv, command):
    files = [write(f"{i}.fa", {r.id: r.sequence for r in queries[0][i::9]}) for i in range(2)]
    assert cli(command, models["alignment"], *files, "-o", "calls.tsv.gz").status == 0
    calls = tsv("calls.tsv.gz").query("family != ''")
    expected = calls.groupby(["family", "source"]).id.nunique().unstack(fill_value=0)
    counts = compare("calls.tsv.gz", "out")
    assert counts.index.tolist() == expected.index.tolist() != []
    assert counts[["0", "1"]].to_numpy().tolist() == expected.to_numpy().tolist()


def test_refusals_write_nothing(cli, monkeypatch):
    table("a.tsv", [row("p", "a", "A"), row("p", "b", "B")])
    Path("b.tsv").symlink_to("a.tsv")
    assert cli("compare", "a.tsv", "b.tsv", "-o", "out").refused("the same table", 2)
    assert cli("compare", "a.tsv", "c.tsv", "-o", "out").refused("cannot read c.tsv")
    monkeypatch.setattr("protsvm.reports.comparison.MAX_CELLS", 3)
    assert cli("compare", "a.tsv", "-o", "out").refused("2 genomes by 2 families are past")
    monkeypatch.setattr("protsvm.io.calls.MAX_CALLS", 1)
    assert cli("compare", "a.tsv", "-o", "out").refused("limit of 1 calls")
    assert list(Path("out").iterdir()) == []


@pytest.mark.parametrize("most", [100, 20])
def test_like_rows_lie_together_and_the_fullest_first(monkeypatch, most):
    monkeypatch.setattr(clustering, "MAX_LEAVES", most)
    random = np.random.default_rng(0)
    kinds = random.integers(4, size=60)
    patterns = random.random((4, 200)) < [[1], [0.5], [0.5], [0.2]]
    ordered = kinds[clustering.cluster(patterns[kinds] ^ (random.random((60, 200)) < 0.03)).order]
    assert sorted(ordered) == sorted(kinds)
    assert (ordered[0], np.count_nonzero(np.diff(ordered))) == (0, 3)


@pytest.fixture
def page(tmp_path):
    """60 genomes in two alternating clades, with 3 families in all, 40 in each clade, and EVIL."""
    rows = [row(EVIL, f"g00 {EVIL[9:]}", f"core0;{EVIL}", "gene7")]
    for i in range(60):
        source = f"g{i:02}" if i else f"g00 {EVIL[9:]}"
        families = [f"core{k}" for k in range(3)] + [f"f{k:02}" for k in range(i % 2, 80, 2)]
        rows += [row(f"{family}@{i}", source, family) for family in families]
    compare(table(tmp_path / "calls.tsv", rows), tmp_path)
    return tmp_path / "report.html"


def chosen(tab, heading):
    """The proteins that are listed once this cell is."""
    tab.page.locator("#cell", has_text=heading).wait_for()
    return tab.rows("#protein-list") if "no gene" not in tab.text("#cell") else None


def test_from_any_cell_to_its_proteins_by_keyboard(page, visit):
    tab = visit(page, 380)
    verdict = "84 families were found in 60 genomes. All the genomes share 3 (3.6%)."
    assert verdict in tab.text("#verdict")
    assert "other 81, of which 1 is in a single genome" in tab.text("#verdict")
    assert chosen(tab, f"core0 name of core0 in g00 {EVIL[9:]}: 2 genes") == [
        [EVIL, "gene7", "c1:10-99 (-)", "0.987", "exact", f"core0; {EVIL}"],
        ["core0@0", "\N{EN DASH}", "c1:10-99 (-)", "0.987", "exact", "core0"],
    ]
    grid = tab.page.locator("#map")
    for keys, heading, protein in (
        ("ArrowDown ArrowRight", "core1 name of core1 in g02", "core1@2"),
        ("End ArrowLeft ArrowUp", "core0 name of core0 in g57", "core0@57"),
        ("Control+End", f"{EVIL} in g59: no gene", None),
        ("Home", f"{EVIL} in g00", EVIL),
    ):
        for key in keys.split():
            grid.press(key)
        listed = chosen(tab, heading)
        assert (listed and listed[0][0]) == protein
        assert tab.page.locator("#map .cursor").count() == 1
    assert tab.table("#protein-list").confidence.tolist() == [""]  # it is the first family's
    assert tab.page.locator("#map rect").count() < 500
    assert tab.page.locator("main img, main script").count() == 0
    assert tab.fits()


def test_the_lists_the_filters_and_the_mouse(page, visit):
    tab = visit(page)
    assert tab.rows("#shared") == [["core0", "61"], ["core1", "60"], ["core2", "60"]]
    assert tab.rows("#some")[1] == ["f01", "30", "30", "g01, g03, g05 and 27 more"]
    assert tab.table("#some").genomes.tolist() == ["30"] * 80 + ["1"]
    assert tab.rows("#genomes")[0][1:] == ["44", "45", "1"]
    tab.page.locator("#genomes").get_by_role("button", name="Show 1: only in g00").press("Enter")
    assert chosen(tab, f"{EVIL} in g00")
    assert tab.text("#shown").startswith("1 of 84 families")
    tab.page.locator("#some").get_by_role("button", name="f03").press("Enter")
    assert chosen(tab, "f03 name of f03 in g01")[0][0] == "f03@1"
    box = tab.page.locator("#map .cursor").bounding_box()
    tab.page.mouse.click(box["x"] + 1.5 * box["width"] - 2, box["y"] + 1.5 * box["height"] - 2)
    assert chosen(tab, "f05 name of f05 in g03")[0][0] == "f05@3"

    tab.page.get_by_label("Search families").fill("NAME 1")
    tab.page.get_by_label("Show", exact=False).first.select_option("some")
    assert tab.text("#shown") == "17 of 84 families"
    whole, _ = tab.figures("#heat")
    assert len(whole.findall("{*}rect")) == 17 * 60
    clades = [int(each.text[1:3]) % 2 for each in whole.findall("{*}text")[:60]]
    assert clades == [0] * 30 + [1] * 30
    tab.page.get_by_label("Search families").fill("nothing")
    tab.page.locator("#map").press("ArrowDown")
    tab.page.locator("#cell", has_text="No family matches.").wait_for()


def test_very_few_calls_and_very_many(tmp_path, visit, monkeypatch):
    compare(table(tmp_path / "a.tsv", [row("p", "a")]), tmp_path)
    assert visit(tmp_path / "report.html").text("#verdict") == "0 families were found in 1 genome."
    monkeypatch.setattr("protsvm.reports.comparison.MAX_DETAILED", 0)
    compare(table(tmp_path / "a.tsv", [row("p", "a", "A"), row("p", "b")]), tmp_path)
    tab = visit(tmp_path / "report.html")
    assert "1 genome had no call: b." in tab.text("#verdict")
    assert chosen(tab, "A name of A in a: 1 gene") == [["p", "A"]]
    assert "only names the proteins" in tab.text("#heat")
