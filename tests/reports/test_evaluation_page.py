"""The page of an evaluation, in a real browser, against the tables beside it."""

import json
import re
from xml.etree import ElementTree

import pandas as pd
import pytest
from scipy import stats

from protsvm import plots
from protsvm.cli.app import main
from protsvm.reports.plots import new_axes, render

NAMES = ["</script><script>alert(1)</script>", "$x^$", "_hidden", "=1+2 & <img src=//x>"]
TWIN = "<b>twin</b>"


def read(path):
    return pd.read_csv(path, sep="\t", dtype={"family": str})


@pytest.fixture(scope="module")
def hostile(small, tmp_path_factory):
    """Awkward labels, and a near-copy of a member of the first family labelled as the second."""
    folder = tmp_path_factory.mktemp("report")
    entries = [(r.id, r.sequence, NAMES[i // 12]) for i, r in enumerate(small[0])]
    entries += [(TWIN, entries[0][1] + "W", NAMES[1]), ("another", entries[0][1] + "C", NAMES[0])]
    (folder / "all.fa").write_text("".join(f">{name}\n{text}\n" for name, text, _ in entries))
    (folder / "labels.tsv").write_text("".join(f"{name}\t{label}\n" for name, _, label in entries))
    words = ["evaluate", folder / "all.fa", "--labels", folder / "labels.tsv", "-q", "-o", folder]
    words += ["--cluster", 1]  # so that the twins may part
    assert main([*map(str, words), "--kernel", "spectrum(4)", "--kernel", "mismatch(4,1)"]) == 0
    return folder


def check_against_the_tables(tab, folder):
    """What any page says of its methods and families. Return the best method."""
    families, baseline = read(folder / "families.tsv"), read(folder / "baseline.tsv")
    metrics = ["roc50", "roc", "average_precision"]
    means = families.groupby("kernel", sort=False)[metrics].mean()
    nearest = baseline.groupby("kernel", sort=False)[metrics].mean()
    shown = [[float(cell) for cell in row[1:]] for row in tab.rows("#methods-table")]
    for rows, expected in ((shown[::2], means), (shown[1::2], nearest)):
        assert rows == [pytest.approx(row, abs=6e-4) for row in expected.to_numpy().tolist()]
    saved = tab.table("#methods > .tools >> nth=0")
    assert saved.mean_roc50[::2].astype(float).tolist() == pytest.approx(means.roc50, abs=1e-6)

    best, other = means.roc50.sort_values(ascending=False, kind="stable").index
    ours = families[families.kernel == best].reset_index()
    lead = ours.roc50 - families[families.kernel == other].roc50.to_numpy()
    verdict, p = tab.text("#verdict"), stats.wilcoxon(lead[lead != 0].round(6)).pvalue
    assert f"{best} has a mean ROC50 of {means.roc50[best]:.3f}" in verdict
    size = f"{lead.mean():.3f}" if lead.mean() >= 0.0005 else "less than 0.001"
    assert f"a lead of {size}" in verdict
    assert f"better in {sum(lead > 0)} of the {len(lead)} families" in verdict
    assert f"worse in {sum(lead < 0)} (p = {p:.2g})" in verdict
    assert verdict.startswith(f"Use {best}." if p < 0.05 else "No method is clearly best.")

    for name in (other, best):
        tab.page.locator("#families select").select_option(label=name)
        own = families[families.kernel == name].sort_values(["roc50", "average_precision"])
        listed = tab.rows("#family-list")
        assert [row[0] for row in listed] == own.family[:25].tolist()
        assert [float(row[2]) for row in listed] == pytest.approx(own.roc50[:25].tolist(), abs=6e-4)
        assert tab.table("#family-list").roc50.astype(float).tolist() == own.roc50.tolist()
    return best


def test_the_demo(cli, visit, tmp_path):
    assert cli("demo", "-q", "-o", "demo").status == 0
    folder = tmp_path / "demo" / "evaluation"
    tab = visit(folder / "report.html")
    check_against_the_tables(tab, folder)
    verdicts = set()
    for name, calls in read(folder / "calls.tsv").groupby("kernel"):
        tab.page.locator("#threshold select.method").select_option(label=name)
        for error in ("0.1%", "5%"):
            tab.page.get_by_label("I can accept").select_option(label=error)
            text = tab.text("#advice")
            if found := re.search(r"--min-confidence (\S+) .* for ([\d.]+)% ", text):
                called = calls[calls.confidence >= float(found[1])]
                assert called.weight[called.right == 0].sum() < 0.05 * called.weight.sum()
                recall = called.right.sum() / calls.known.sum()
                assert float(found[2]) == pytest.approx(100 * recall, abs=0.5)
            verdicts.add((error, "advised" if found else text[:28]))
        bins = calls.assign(gap=calls.weight * (calls.confidence - calls.right)).groupby(
            (10 * calls.confidence).astype(int).clip(upper=9)
        )
        gap = bins.gap.sum().abs().sum() / calls.weight.sum()
        assert f"{gap:.3f} on average" in tab.text(f".calibration:has-text('{name}')")
    assert verdicts >= {("0.1%", "The data are too few to tell"), ("5%", "advised")}
    assert ("0.1%", "advised") not in verdicts


def test_scop_1_53(cli, data, visit, tmp_path):
    fasta, table = (
        data / "scop-1.53" / name
        for name in ("scop.1.53.1e-25.fasta", "all_seq_fam_membership.txt")
    )
    kernels = "--kernel", "spectrum(3)", "--kernel", "mismatch(5,1)"
    assert cli("evaluate", fasta, "--splits", table, *kernels, "-o", "out").status == 0
    folder = tmp_path / "out"
    summary = json.loads((folder / "summary.json").read_text())
    assert summary["families_evaluated"] == 54
    assert summary["kernels"]["mismatch(5,1)"]["mean_roc"] == pytest.approx(0.873, abs=0.005)
    assert summary["kernels"]["mismatch(5,1)"]["mean_roc50"] == pytest.approx(0.408, abs=0.015)

    tab = visit(folder / "report.html")
    best = check_against_the_tables(tab, folder)
    assert best == "mismatch(5,1)"
    assert "This protocol cannot tell" in tab.text("#threshold")
    weakest, scores = tab.rows("#family-list")[0][0], read(folder / "scores.tsv")
    assert f"The weakest is {weakest}," in tab.text("#verdict")
    ranked = scores[(scores.kernel == best) & (scores.family == weakest)]
    ranked = ranked.sort_values(["score", "positive"], ascending=[False, True])
    top, rest = ranked[: ranked.positive.sum()], ranked[ranked.positive.sum() :]
    assert set(tab.table(".members").id) == set(rest.id[rest.positive == 1])
    assert sorted(tab.table(".others").score.astype(float)) == sorted(top.score[top.positive == 0])

    tab.page.locator("#family-list > div > .tools").get_by_role("button", name="Next").click()
    assert tab.text("#family-list > div > .tools [role=status]") == "26 to 50 of 54"


def test_from_a_bad_figure_to_the_record_by_keyboard_in_a_narrow_window(hostile, visit, small):
    tab = visit(hostile / "report.html", 360)
    page = tab.page
    assert sorted(row[0] for row in tab.rows("#family-list")) == sorted(NAMES)
    assert "5-fold" in tab.text(".protocol")
    page.locator("#family-list").get_by_role("button", name="ROC50").first.press("Enter")
    values = [float(row[2]) for row in tab.rows("#family-list")]
    assert values == sorted(values, reverse=True) != sorted(values)

    page.get_by_label("Search families").press_sequentially("X^ twin")
    assert [row[0] for row in tab.rows("#family-list")] == [NAMES[1]]
    opener = page.locator("#family-list [aria-expanded]")
    if opener.get_attribute("aria-expanded") == "true":
        opener.press("Enter")
    assert not page.locator("tr.detail").is_visible()
    opener.press("Space")
    assert f'check those labels first: "{TWIN}"' in tab.text("tr.detail")
    twin = tab.table(".members").set_index("id").loc[TWIN]
    assert twin.nearest in (small[0][0].id, "another")
    assert (twin.nearest_label, twin.source) == (NAMES[0], "all.fa")
    assert float(twin.similarity) > 0.95
    assert NAMES[0] in [row[0] for row in tab.rows("tr.detail .listing >> nth=1")]
    assert tab.fits()
    assert page.locator("main img, main b, main script").count() == 0


def test_everything_can_be_saved_and_printed(hostile, visit):
    tab = visit(hostile / "report.html")
    figures = tab.figures("main")
    assert len(figures) == tab.page.locator("figure").count() == 9
    assert {root.tag for root in figures} == {"{http://www.w3.org/2000/svg}svg"}
    assert all("spectrum(4)" in "".join(root.itertext()) for root in figures)
    assert tab.page.locator("table").count() == tab.page.locator(".save:text('TSV')").count()
    assert set(tab.table("#family-list").family) == {*NAMES[:3], "'" + NAMES[3]}
    tab.page.emulate_media(media="print")
    tab.page.set_viewport_size({"width": 690, "height": 800})  # A4, inside its margins
    assert tab.fits()
    assert tab.page.locator(".save:visible, input:visible").count() == 0
    assert tab.page.locator("tr.detail svg:visible").count() == 3


def texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).iter() if each.tag.endswith("text")]


def test_names_are_text_in_the_plots(hostile):
    scores = read(hostile / "scores.tsv")
    for name in NAMES:
        assert name in texts(render(plots.roc_curves(scores, name, ax=new_axes()), "svg"))
    points = [[i, i] for i in range(4)]
    assert set(NAMES) <= set(texts(render(plots.kernel_map(points, NAMES, ax=new_axes()), "svg")))
    table = pd.DataFrame({"kernel": [*"aabb"], "family": NAMES[:2] * 2, "roc50": [0, 1, 1, 0]})
    scatter = plots.family_scatter(table, "a", "b", ax=new_axes())
    assert set(NAMES[:2]) <= set(texts(render(scatter, "svg")))
