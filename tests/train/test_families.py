"""Training sets of the kinds that people have: one family, near-copies, groups and overlaps."""

import json

import numpy as np
import pytest
from simulated import Evolution

import protsvm
from protsvm import ProteinClassifier

RRM = "d.58.7.1"


def of_family(pairs, family):
    return {r.id: r.sequence for r, label in zip(*pairs, strict=True) if label == family}


def test_one_family_needs_no_option(cli, small, queries, write, tsv, tmp_path):
    path = write("RRM.fa", of_family(small, RRM))
    assert cli("train", path, "--labels-from-files", "-o", "named").status == 0
    assert 'is one family, "RRM"' in cli("train", path, "-o", "m").err
    assert (tmp_path / "m").read_bytes() == (tmp_path / "named").read_bytes()

    members = of_family(queries, RRM)
    others = {r.id: r.sequence[:300] for r in queries[0] if r.id not in members}
    table = cli("classify", "m", write("q.fa", members | others), "--top", 2).table.set_index("id")
    assert (table.family[list(members)] == "RRM").mean() >= 0.7
    assert set(table.status[list(others)]) == {"unassigned"}
    assert set(table.runner_up) == {""}

    best = members[table.confidence.astype(float).idxmax()]
    flank = next(iter(others.values()))
    protein = write("p.fa", {"p": flank + best + flank})
    (domain,) = cli("scan", "m", protein).table.itertuples()
    expected = len(flank) + 1, len(flank) + len(best)
    np.testing.assert_allclose([int(domain.start), int(domain.end)], expected, atol=10)
    assert cli("explain", "m", protein, "--pictures", 0, "-o", "why").status == 0
    top = tsv("why/contributions.tsv").contribution.astype(float).idxmax()
    assert expected[0] <= top + 1 <= expected[1]


def test_one_family_with_a_kmer_kernel(sample, queries):
    globins = of_family(sample, "a.1.1.2")
    classifier = ProteinClassifier("mismatch(5,1)").fit(globins, ["globin"] * len(globins))
    called = classifier.classify([r.sequence[:200] for r in queries[0]]).family == "globin"
    truth = np.array(queries[1]) == "a.1.1.2"
    assert called[truth].mean() >= 0.7
    assert not called[~truth].any()


def test_near_copies_take_no_calls_away(small, queries):
    evolution, chosen = Evolution(0), [i for i in range(12, 48) if i % 12 < 8]
    texts, labels = [small[0][i].sequence[:100] for i in chosen], [small[1][i] for i in chosen]
    copies = [evolution.relative(text, share) for share in (0.02, 0.05, 0.15) for text in texts]
    members = {r.sequence: y for r, y in zip(*queries, strict=True) if y in labels}
    plain, redundant = (
        (ProteinClassifier().fit(X, y).classify(list(members), 0.5).family == [*members.values()])
        for X, y in ((texts, labels), (texts + copies, labels * 4))
    )
    assert redundant.sum() >= plain.sum() - 1 >= 10


def test_a_lone_member_with_a_close_rival_is_called_for_its_near_copy():
    evolution = Evolution(4)
    root = evolution.protein(150)
    lone, *founders = evolution.relatives(root, 0.3, 4)
    texts = [text for each in founders for text in evolution.relatives(each, 0.1, 12)]
    classifier = ProteinClassifier().fit([lone, *texts], ["lone", *sorted("abc" * 12)])
    calls = classifier.classify([evolution.relative(lone, share) for share in (0.02, 0.2)])
    assert calls.best_family.tolist() == ["lone", "lone"]
    assert calls.confidence[0] > 0.99 > calls.confidence[1]


def test_a_family_knows_how_close_its_members_are():
    evolution, labels = Evolution(5), np.repeat(["a", "b"], 12)
    roots = evolution.relatives(evolution.protein(80), 0.3, 2)
    texts = [text for root in roots for text in evolution.relatives(root, 0.45, 12)]
    model = ProteinClassifier().fit(texts, labels)._model
    (inside, outside), cores = model.targets.closeness, model.targets.library.sequences.strings()
    gram = protsvm.alignment().fit(texts).gram(cores)
    same = model.target_labels.first[:, None] == model.target_labels.first
    within = np.where(same & ~np.eye(24, dtype=bool), gram, 0).max(axis=1)
    expected = np.bincount(model.target_labels.first, within) / 12
    np.testing.assert_allclose(inside, expected, atol=0.02)
    np.testing.assert_allclose(outside, np.where(same, 0, gram).max(axis=1), atol=0.04)


def test_the_weakest_families_are_not_those_that_come_with_another(cli, write):
    evolution = Evolution(6)
    roots = {cell: evolution.protein(70) for cell in ("a;z", "b", "c")}
    texts = {
        f"{cell[0]}{i}": evolution.relative(roots[cell], 0.3) for cell in roots for i in range(12)
    }
    labels = write("labels.tsv", "".join(f"{n}\t{n[0].replace('a', 'a;z')}\n" for n in texts))
    summary = cli(
        "train", write("t.fa", texts), "--labels", labels, "--label-separator", ";", "-o", "m"
    )
    assert "0.00" not in summary.err
    recalls = [each["recall"] for each in json.loads(cli("info", "m", "--json").out)["families"]]
    assert recalls == [1] * 4


def test_a_kmer_model_expects_a_genome(sample, data):
    model = ProteinClassifier("mismatch(5,1)").fit(*sample)
    table = model.classify(protsvm.read_fasta(data / "ecoli/UP000000625_83333.fasta"))
    assert table.attrs["unknown_prior"] > 0.9
    assert (table.status == "assigned").sum() <= 4


def test_groups_are_held_out_whole(cli, write):
    """A family is made of unrelated groups, so a sequence is known only by those of its group."""
    evolution = Evolution(1)
    roots = [evolution.protein(60) for _ in range(24)]
    texts = {f"s{i}": evolution.relative(roots[i // 3], 0.3) for i in range(72)}
    labels = write("labels.tsv", "".join(f"s{i}\tf{i // 18}\n" for i in range(72)))
    groups = write("groups.tsv", "".join(f"s{i}\tg{i // 3}\n" for i in range(72)))
    recalls = []
    for flags in ([], ["--groups", groups]):
        words = write("train.fa", texts), "--labels", labels, "--kernel", "spectrum(2)+spectrum(3)"
        assert cli("train", *words, *flags, "-o", "m").status == 0
        recalls.append(json.loads(cli("info", "m", "--json").out)["recall"])
    assert recalls[0] > 0.8 > 0.5 > recalls[1]
    by_python = ProteinClassifier("spectrum(2)+spectrum(3)").fit(
        texts, [f"f{i // 18}" for i in range(72)], groups=[i // 3 for i in range(72)]
    )
    assert by_python.classify(roots).equals(protsvm.load_model("m").classify(roots))


def test_families_that_overlap_are_named_and_harm_no_other(cli, write):
    evolution = Evolution(2)
    roots = {name: evolution.protein(70) for name in ("apart", "other", "twin")}
    roots["twain"] = roots["twin"]
    paths = [
        write(f"{name}.fa", {f"{name}{i}": evolution.relative(root, 0.3) for i in range(12)})
        for name, root in roots.items()
    ]
    summary = cli("train", *paths, "--labels-from-files", "-o", "m").err
    assert "of twin match twain about as well" in summary
    overlaps = json.loads(cli("info", "m", "--json").out)["overlaps"]
    assert {each[side] for each in overlaps for side in ("family", "other")} == {"twin", "twain"}
    queries = {name: evolution.relatives(roots[name], 0.3, 10) for name in ("apart", "twin")}
    classifier = protsvm.load_model("m")
    assert set(classifier.classify(queries["apart"]).family) == {"apart"}
    assert classifier.classify(queries["twin"]).confidence.median() < 0.9


@pytest.mark.parametrize("share", [0.2, 0.9])
def test_the_share_of_non_members_is_estimated(cli, enzyme_models, write, share):
    evolution, model = Evolution(3), protsvm.load_model(enzyme_models["seeded"])
    known = model._model.data.sequences.strings()[:32]
    texts = [evolution.protein(90) for _ in range(round(100 * share))]
    texts += [evolution.relative(known[i % 32], 0.1) for i in range(100 - len(texts))]
    table = model.set_params(unknown_prior="auto").classify(texts)
    assert table.attrs["unknown_prior"] == pytest.approx(share, abs=0.05)
    path = write("q.fa", dict(enumerate(texts)) | {"bad": "MK!V"})
    result = cli("classify", enzyme_models["seeded"], path, "--unknown-prior", "auto")
    assert (
        f"Estimated share of queries in no family: {table.attrs['unknown_prior']:.3f}" in result.err
    )
    assert result.table.status.tolist() == [*table.status, "invalid"]
    np.testing.assert_allclose(result.table.confidence[:100].astype(float), table.confidence)
