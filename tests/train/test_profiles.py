"""Profiles, against HMMER."""

from dataclasses import replace

import numpy as np
import pyhmmer
import pytest
from simulated import NATURAL, Evolution

import protsvm
from protsvm.annotate.engine import Annotator
from protsvm.hits.null import background_of
from protsvm.hits.profiles import FamilyProfiles
from protsvm.io.encoded import encode
from protsvm.model.storage import read_model, save_model
from protsvm.train.profiles import Group, hmm_of, scores_of

AMINO = pyhmmer.easel.Alphabet.amino()


def motif(seed, count, length=90):
    """Every fourth residue is fixed and the next has two choices. The others are anything."""
    evolution, roots = Evolution(seed), Evolution(1000 + seed).relatives("A" * length, 1, 2)
    pick = evolution.random.choice
    choices = [
        [[a], [a, b], NATURAL, NATURAL][i % 4] for i, (a, b) in enumerate(zip(*roots, strict=True))
    ]
    return ["".join(map(pick, choices)) for _ in range(count)]


def hmmsearch(hmms, texts):
    named = (pyhmmer.easel.TextSequence(name=str(i), sequence=t) for i, t in enumerate(texts))
    targets = [each.digitize(AMINO) for each in named]
    return list(pyhmmer.hmmsearch(hmms, targets, cpus=1, E=1e9, F1=1, F2=1, F3=1))


def test_a_profile_scores_and_places_a_hit_about_as_hmmer_does():
    evolution, members = Evolution(0), motif(0, 60)
    rows = members[:30]
    table = scores_of(Group(0, np.arange(30), rows), np.ones(30, bool))
    profiles = FamilyProfiles.of([(0, table)], background_of(np.full(20, 0.05)))
    texts = [
        evolution.protein(50) + evolution.relative(text, i / 60) + evolution.protein(20)
        for i, text in enumerate(members[30:])
    ]
    found, nats = profiles.locate(encode(texts), np.arange(30), np.zeros(30, int))
    hits = sorted(hmmsearch([hmm_of(rows, calibrated=True)], texts)[0], key=lambda h: int(h.name))
    theirs = -np.log([hit.pvalue for hit in hits])
    assert np.corrcoef(nats, theirs)[0, 1] > 0.95
    assert 0.7 < np.median(nats / theirs) < 1.4
    ends = [hit.best_domain.alignment.target_to for hit in hits]
    assert np.median(np.abs(found.stop - ends)) <= 2


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """The first label has two kinds of member, which do not align with each other."""
    texts = [text for seed in range(5) for text in motif(seed, 40)[:20]]
    labels = [name for name in ("two kinds", "two kinds", "b", "c", "d") for _ in range(20)]
    path = tmp_path_factory.mktemp("profiles") / "m"
    protsvm.ProteinClassifier().fit([*texts, "MKWVTFISLLLLFSSAYS"], [*labels, "lone"]).save(path)
    return path


def test_profiles_find_what_single_members_do_not(trained, tmp_path):
    evolution, model = Evolution(7), read_model(trained)
    assert np.bincount(model.targets.profiles.families).tolist() == [1, 1, 1, 0, 2]
    queries = [evolution.relative(text, 0.55) for text in motif(2, 60)[20:]]
    with_them = protsvm.load_model(trained).classify(queries)
    plain = replace(model, targets=replace(model.targets, profiles=None))
    save_model(plain, tmp_path / "plain")
    without = protsvm.load_model(tmp_path / "plain").classify(queries)
    assert (with_them.family == "b").mean() > (without.family == "b").mean() + 0.15
    chance = Annotator(model).evidence(encode([evolution.protein(200) for _ in range(200)]))
    assert (chance["significance"] > 8).sum() <= 1


def test_exported_profiles_are_read_and_searched_by_hmmer(trained, cli):
    assert not cli("export", trained, "-o", "out", "--hmm").status
    with pyhmmer.plan7.HMMFile("out/profiles.hmm") as file:
        hmms = list(file)
    assert [hmm.name for hmm in hmms] == ["b", "c", "d", "lone", "two_kinds", "two_kinds.2"]
    texts = [motif(seed, 40)[-1] for seed in (2, 3, 4)] + ["MKWVTFISLLLLFSSAYS"]
    for number, hits in enumerate(hmmsearch(hmms[:4], texts)):
        assert [int(hit.name) for hit in hits if hit.evalue < 1e-4] == [number]


def test_a_given_alignment_is_used_as_it_is(cli, write):
    """No aligner would put these gaps in, and with them no column is shared by more than half."""
    texts = motif(0, 6, 40)
    rows = [text + "-" * 40 if i % 2 else "-" * 40 + text for i, text in enumerate(texts)]
    write("shifted.afa", {f"s{i}": row for i, row in enumerate(rows)})
    write("plain.fa", {f"p{i}": text for i, text in enumerate(motif(1, 6, 40))})
    assert not cli("train", "shifted.afa", "plain.fa", "--labels-from-files", "-o", "m").status
    assert not cli("export", "m", "-o", "out", "--hmm").status
    with pyhmmer.plan7.HMMFile("out/profiles.hmm") as file:
        assert {hmm.name: hmm.M for hmm in file} == {"plain": 40, "shifted": 80}
