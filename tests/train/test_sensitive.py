import sys

import numpy as np
import pandas as pd
import pytest
from archives import rewritten

import protsvm
from protsvm.annotate.language import SURE
from protsvm.io.scop import at_level, scop_codes
from protsvm.kernels.embedding import inference
from protsvm.model.storage import read_model
from protsvm.score.fitting import gate_problems
from protsvm.train import training
from protsvm.train.background import background_proteins


@pytest.fixture(scope="module", autouse=True)
def few_decoys(language_model):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "MOST_UNRELATED", 2)
        few = background_proteins().take(range(20))
        patch.setattr("protsvm.train.examples.background_proteins", lambda: few)
        yield


@pytest.fixture
def embedded(monkeypatch):
    """The sequences that go through the network."""
    seen, states = [], inference.states
    monkeypatch.setattr(inference, "states", lambda s: seen.extend(s.strings()) or states(s))
    return seen


@pytest.fixture(scope="module")
def remote(data):
    """Short domains of some superfamilies. No query's own SCOPe family is in training."""
    records = protsvm.read_fasta(next((data / "scope-2.06").glob("*.fa")))
    table = pd.DataFrame({"text": [r.sequence for r in records], "code": scop_codes(records)})
    table = table[table.text.str.len().between(60, 110)]
    table["label"], table["family"] = (
        [at_level(code, level) for code in table.code] for level in ("superfamily", "family")
    )
    table = table.dropna().groupby("family").head(3)
    table = table[table.label.isin(table.label.value_counts().sort_index().nlargest(12).index)]
    held = table.groupby("label").family.transform(lambda own: own.factorize()[0] % 3 == 1)
    return table[~held].groupby("label").head(8), table[held].groupby("label").head(3)


@pytest.fixture(scope="module")
def pair(remote):
    """A plain and a sensitive model, and the tables that they give."""
    train, test = remote
    models = [
        protsvm.ProteinClassifier(sensitive=flag).fit(list(train.text), list(train.label))
        for flag in (False, True)
    ]
    queries = [*test.text, *train.text[:4]]
    return models, queries, [model.classify(queries) for model in models]


def test_it_places_remote_domains_that_alignment_cannot(remote, pair):
    truth = remote[1].label.to_numpy()
    plain, sensitive = ((table.best_family[: len(truth)] == truth).mean() for table in pair[2])
    assert sensitive >= plain + 0.15
    plain, sensitive = (table[: len(truth)].query("confidence >= 0.2") for table in pair[2])
    assert len(sensitive) > len(plain)
    assert (sensitive.best_family == truth[sensitive.index]).mean() >= 0.85
    wrong = [(t.family[: len(truth)] != truth) & (t.family[: len(truth)] != "") for t in pair[2]]
    assert wrong[1].sum() <= wrong[0].sum()


def test_sure_queries_keep_their_rows_and_are_not_embedded(pair, embedded):
    (_, model), queries, (plain, sensitive) = pair
    sure = plain.confidence >= SURE
    assert 0 < sure.sum() < len(sure)
    assert list(sensitive.stage) == list(np.where(sure, "alignment", "language"))
    pd.testing.assert_frame_equal(sensitive[sure].drop(columns="stage"), plain[sure])
    chosen = [0, 1, len(queries) - 1, len(queries) - 2]
    again = model.classify([queries[i] for i in chosen], min_confidence=0.1)
    assert sorted(embedded) == sorted(queries[i] for i in chosen if not sure[i])
    columns = ["confidence", "best_family", "score", "nearest", "stage"]
    assert again[columns].to_numpy().tolist() == sensitive.loc[chosen, columns].to_numpy().tolist()


def test_explain_adds_up_to_the_second_stages_score(pair):
    (_, model), queries, (_, table) = pair
    row = table.query("stage == 'language'").confidence.idxmax()
    found = model.explain(queries[row])
    assert found.attrs["score"] == pytest.approx(table.score[row], abs=1e-4)
    assert found.contribution.sum() + found.attrs["bias"] == pytest.approx(found.attrs["score"])
    column = list(model.classes_).index(table.best_family[row])
    assert model.decision_function([queries[row]])[0, column] == pytest.approx(
        table.score[row], abs=1e-5
    )


def test_scan_finds_a_remote_domain_beside_a_sure_one(remote, pair):
    (_, model), queries, (plain, table) = pair
    row = table[plain.confidence < 0.2].confidence.idxmax()
    first = remote[0][remote[0].label != table.best_family[row]].iloc[0]
    found = model.scan([first.text + queries[row]], min_confidence=0.3)
    assert list(found.family) == [first.label, table.best_family[row]]
    assert list(found.stage) == ["alignment", "language"]
    assert len(first.text) < found.start[1] < found.end[1] - len(queries[row]) / 2


def test_a_saved_model_gives_the_same_table_or_is_refused(pair, tmp_path, monkeypatch):
    (_, model), queries, (_, table) = pair
    model.save(path := tmp_path / "model")
    loaded = protsvm.load_model(path)
    assert loaded.sensitive
    pd.testing.assert_frame_equal(loaded.classify(queries[:3]), table[:3])
    name = "language/vectors"
    rewritten(path, tmp_path / "short", lambda _, arrays: arrays.update({name: arrays[name][:-1]}))
    with pytest.raises(protsvm.ProtsvmError, match='"vectors" has the wrong'):
        protsvm.load_model(tmp_path / "short")
    monkeypatch.setattr("protsvm.model.storage.identity", lambda: "another projection")
    with pytest.raises(protsvm.ProtsvmError, match="its language model is not"):
        protsvm.load_model(path)


def test_each_gate_is_fitted_at_even_odds_over_the_queries_of_both_stages(remote, monkeypatch):
    found, calibrate = {}, training.calibrate
    monkeypatch.setattr(
        training, "calibrate", lambda each, kind: calibrate(found.setdefault(kind, each), kind)
    )
    train = remote[0][::2]
    model = protsvm.ProteinClassifier(sensitive=True).fit(list(train.text), list(train.label))
    samples = found["language"].samples
    assert all(each.evidence["asked"].all() for each in samples.values())
    assert samples["members"].answered > 0
    ranker = model._model.language.calibration.ranker
    _, positive, weights = gate_problems(found["language"], ranker)["novel"]
    members, novel = (samples[k].weights.sum() / samples[k].total for k in ("members", "novel"))
    assert weights[positive].sum() / weights[~positive].sum() == pytest.approx(members / novel)


def test_tiles_give_the_same_model_and_only_representatives_are_embedded(
    cli, write, small, embedded
):
    texts = {f"s{i} {small[1][i]}": small[0][i].sequence[:70] for i in range(0, 48, 4)}
    copies = {f"c{header}": text[:-1] for header, text in texts.items()}
    fasta = write("train.fa", texts | copies)
    for part in ("1/2", "2/2"):
        assert not cli("tile", fasta, "--sensitive", "--part", part, "-o", f"{part[0]}.tile").status
    assert len(texts) / 2 < len(set(embedded)) == len(embedded)
    assert set(embedded) <= set(texts.values())
    train = "train", fasta, "--sensitive", "--method", "local"
    assert cli(*train, "--tiles", "1.tile", "-o", "bad").refused("incomplete")
    assert "Sensitive" in cli(*train, "--tiles", ".", "-o", "tiled").err
    assert not cli(*train, "-o", "whole").status
    queries = write("q.fa", {r.id: r.sequence for r in small[0][1::12]})
    tiled, whole = (cli("classify", name, queries).table for name in ("tiled", "whole"))
    pd.testing.assert_frame_equal(tiled, whole)
    assert "language" in set(whole.stage)


@pytest.mark.parametrize("options", [{}, {"hierarchy": ".", "label_separator": ";"}])
def test_one_family_and_trees_of_labels_work(small, options):
    texts = [record.sequence[:60] for record in small[0][: 24 if options else 3 : 2]]
    labels = ["a.1", "a.1;b.2", "a", "a.1", "a.1", "a.1", *["b.2"] * 6][: len(texts)]
    model = protsvm.ProteinClassifier(sensitive=True, **options)
    with pytest.warns(protsvm.ProtsvmWarning, match="too few"):
        model.fit(texts, labels if options else ["a.1"] * len(texts))
    table = model.classify([texts[0], small[0][40].sequence, "M", ""])
    assert list(table.status) == ["assigned", "unassigned", "unassigned", "too_short"]
    assert list(table.stage) == ["alignment", "language", "language", ""]


def test_what_is_missing_is_named_before_any_work(cli, small_fasta, monkeypatch):
    train = "train", small_fasta, "--sensitive", "-o", "model"
    assert cli(*train, "--kernel", "spectrum(3)").refused("needs alignment()", 2)
    monkeypatch.setitem(sys.modules, "safetensors", None)
    result = cli(*train)
    assert result.refused('pip install ".[sensitive]"')
    assert "Training on" not in result.err


def test_update_embeds_only_what_is_new_and_export_keeps_the_option(
    pair, cli, write, embedded, monkeypatch, tmp_path
):
    (_, model), queries, _ = pair
    model.save("model")
    monkeypatch.setenv("PROTSVM_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr("protsvm.train.examples._PIECE_SHARE", 0)
    added = write("new.fa", {"x": queries[0]})
    assert not cli("update", "model", added, "--labels-from-files", "-o", "new").status
    old, new = ({*read_model(m).targets.library.sequences.strings()} for m in ("model", "new"))
    assert set(embedded) & new == new - old != set()
    assert not cli("export", "new", "-o", "folder").status
    assert '"sensitive": true' in (tmp_path / "folder/settings.json").read_text()
