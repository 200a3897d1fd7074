"""Several labels for a protein, and labels in a tree, in each command."""

import json

import numpy as np
import pytest
from simulated import enzymes

import protsvm
from protsvm import ProteinClassifier

SEQUENCES, CELLS, QUERIES = enzymes()
BOTH = "3.1.1.1;4.2.1.1"
KNOWN = [name for name in QUERIES if name in CELLS.values()]
QUICK = "spectrum(3)"


@pytest.fixture
def train(cli, write):
    """Train a quick model from rows of id and label."""

    def run(rows, *flags):
        table = write("labels.tsv", "".join(f"{name}\t{cell}\n" for name, cell in rows))
        words = write("train.fa", SEQUENCES), "--labels", table, "--kernel", QUICK, *flags
        result = cli("train", *words, "-o", "m")
        assert result.status == 0, result.err
        return result

    return run


def as_sets(column):
    return [set(cell.split(";")) - {""} for cell in column]


def test_each_query_gets_all_its_labels_and_its_deepest_sure_node(enzyme_model):
    table = protsvm.load_model(enzyme_model).classify(QUERIES).set_index("id")
    assert as_sets(table.families[KNOWN]) == as_sets(KNOWN)
    assert table.family["5.3.1.1"] == "5.3.1.1"  # which has one member
    assert table.deepest["2.7.11.1"] == "2.7.11.1"  # although 2.7.11.- has as close members
    assert table.deepest["6.3.-.-"] == "6.3"
    assert table.deepest["new-oxidase"] in ("1.1", "1.1.1")
    table = protsvm.load_model(enzyme_model).classify(QUERIES, 0.8).set_index("id")
    others = table.loc[["new-oxidase", "unrelated"], ["status", "families", "deepest"]]
    assert others.to_numpy().tolist() == [["unassigned", "", "1.1.1"], ["unassigned", "", ""]]
    assert np.isnan(table.deepest_confidence["unrelated"])


def test_a_higher_threshold_gives_a_surer_node_on_the_same_path(enzyme_models):
    classifier = protsvm.load_model(enzyme_models["ungapped"])
    pieces = [text[:size] for text in QUERIES.values() for size in (16, 25, 60)]
    low, middle, high = (classifier.classify(pieces, least, top=11) for least in (0.6, 0.9, 0.999))
    for lower, higher in ((low, middle), (middle, high)):
        named = higher.deepest != ""
        pairs = zip(lower.deepest[named], higher.deepest[named], strict=True)
        assert all(deep.startswith(node) for deep, node in pairs)
        assert (higher.deepest_confidence >= lower.deepest_confidence)[named].all()
    assert (low.deepest != high.deepest).any()
    assert (low.deepest_confidence >= low.confidence)[low.deepest != ""].all()
    for row in middle.to_dict("records"):
        passed = [row[f"family_{i}"] for i in range(1, 12) if row[f"confidence_{i}"] >= 0.9]
        assert row["families"] == ";".join(passed)
    assert "2.7.11.-" not in middle.filter(like="family").to_numpy()


def test_a_member_is_never_a_negative_for_its_own_labels_or_those_below(enzyme_model):
    model = protsvm.load_model(enzyme_model)._model
    members = range(len(model.data)) if model.index else model.targets.cores.members
    cells, svms = np.array([CELLS[model.data.ids[i]] for i in members]), model.svms

    def weights(family):
        return svms.weights(model.data.families.index(family), len(cells))

    for family in ("3.1.1.1", "4.2.1.1"):
        assert weights(family)[cells == BOTH].min() >= 0 < weights(family)[cells == BOTH].max()
    assert not weights("2.7.11.1")[cells == "2.7.11.-"].any()
    assert not weights("2.7.11.-")[cells == "2.7.11.2"].any()
    assert weights("2.7.11.1")[np.isin(cells, ["2.7.11.2", "2.7.11.3"])].min() < 0


def test_order_spacing_repeated_rows_and_lists_all_give_one_model(train, tmp_path):
    def saved(rows):
        train(rows, "--label-separator", ";", "--hierarchy", ".")
        return (tmp_path / "m").read_bytes()

    expected, lists = saved(CELLS.items()), {name: cell.split(";") for name, cell in CELLS.items()}
    assert saved((name, " ; ".join(own[::-1] + own)) for name, own in lists.items()) == expected
    assert saved((name, each) for name, own in lists.items() for each in own[::-1]) == expected
    classifier = ProteinClassifier(QUICK, hierarchy=".").fit(SEQUENCES, list(lists.values()))
    classifier.save(tmp_path / "m")
    assert (tmp_path / "m").read_bytes() == expected
    assert as_sets(classifier.classify([QUERIES[BOTH], QUERIES["3.1.1.1"]], 0.5).families) == [
        {"3.1.1.1", "4.2.1.1"},
        {"3.1.1.1"},
    ]


def test_labels_that_look_like_lists_draw_a_hint(train):
    assert "--label-separator ';'" in train(CELLS.items()).err
    assert "--label-separator" not in train((n, cell[:7]) for n, cell in CELLS.items()).err


@pytest.mark.parametrize("kernel", [QUICK, "alignment()"])
def test_with_one_label_each_and_no_tree_the_options_change_nothing(kernel):
    names = list(SEQUENCES)[:40]
    X, y = [SEQUENCES[name][:60] for name in names], [CELLS[n].replace(".", "") for n in names]
    queries = [text[:size] for text in QUERIES.values() for size in (20, 60)]
    plain, both = (
        ProteinClassifier(kernel, **options).fit(X, y).classify(queries, top=3)
        for options in ({}, {"label_separator": ";", "hierarchy": "."})
    )
    assert set(both) == {*plain, "deepest", "deepest_confidence"}
    assert both[plain.columns].equals(plain)
    assert both.families.tolist() == both.deepest.tolist() == plain.family.tolist()


def test_probabilities_of_several_labels(enzyme_models):
    classifier = protsvm.load_model(enzyme_models["dense"])
    shares = classifier.predict_proba([QUERIES[name] for name in KNOWN])
    assert [set(classifier.classes_[row > 0.5]) for row in shares] == as_sets(KNOWN)


def test_scan(enzyme_model):
    domains = [QUERIES[name] for name in ("1.1.1.2", BOTH, "new-oxidase")]
    table = protsvm.load_model(enzyme_model).scan(["GSGS".join(domains)])
    assert as_sets(table.families) == as_sets(["1.1.1.2", BOTH, ""])
    assert table.status.tolist() == ["assigned", "assigned", "unassigned"]
    assert table.deepest[[0, 2]].tolist() == ["1.1.1.2", "1.1.1"]
    spans = [[1, 110], [115, 204], [209, 318]]
    np.testing.assert_allclose(table[["start", "end"]].to_numpy(int), spans, atol=6)


def test_explain(cli, enzyme_models, write, tsv):
    queries = write("q.fa", {name: QUERIES[name] for name in (BOTH, "new-oxidase")})
    assert cli("explain", enzyme_models["dense"], queries, "--pictures", 0, "-o", "why").status == 0
    summary = tsv("why/summary.tsv")
    assert as_sets(summary.families) == as_sets([BOTH, ""])
    assert summary.deepest[1] == "1.1.1"
    assert tsv("why/supporters.tsv").training_family[0] == BOTH


def test_counts(cli, enzyme_models, write, tsv):
    path = write("q.fa", QUERIES)
    assert cli("classify", enzyme_models["dense"], path, "--counts", "counts.tsv").status == 0
    counts = tsv("counts.tsv").set_index("source").astype(int).iloc[0]
    expected = {"3.1.1.1": 2, "4.2.1.1": 1, "6.3.-.-": 1, "unassigned": 2}
    expected |= {"1": 5, "1.1.1": 5, "2.7.11": 3, "6.3": 1}
    assert counts[list(expected)].to_dict() == expected
    assert "2.7.11.-" not in counts


def test_a_protein_with_two_labels_counts_under_the_nodes_of_both(cli, enzyme_models, write, tsv):
    cli(
        "classify", enzyme_models["dense"], write("q.fa", {"q": QUERIES[BOTH]}), "--counts", "c.tsv"
    )
    counts = tsv("c.tsv").set_index("source").astype(int).iloc[0]
    above = {"3", "3.1", "3.1.1", "4", "4.2", "4.2.1"}
    assert counts[counts > 0].to_dict() == dict.fromkeys({"3.1.1.1", "4.2.1.1", *above}, 1)


def test_info(cli, enzyme_models):
    facts = json.loads(cli("info", enzyme_models["dense"], "--json").out)
    assert (facts["label_separator"], facts["hierarchy"]) == (";", ".")
    assert facts["nodes_by_level"] == [6, 6, 5, 10]
    sizes = {each["family"]: each["sequences"] for each in facts["families"]}
    assert (sizes["3.1.1.1"], sizes["4.2.1.1"], sizes["5.3.1.1"]) == (16, 8, 1)
    text = cli("info", enzyme_models["dense"]).out
    assert "8 sequences have several labels" in text
    assert "2 labels stop early" in text
