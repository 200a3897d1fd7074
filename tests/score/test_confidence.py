import numpy as np
import pandas as pd
import pytest

import protsvm
from protsvm import ProteinClassifier

# Real low-complexity and coiled-coil sequences, and repeats that are unlike our decoys.
BIASED = [
    "MDAIKKKMQMLKLDKENALDRAEQAEADKKAAEDRSKQLEDELVSLQKKLKGTEDELDKYSEALKDAQEKLELAEKKATDAEADVASLNRRIQLVEEELDRAQERLATALQKLEEAEKAADESERGMKVIESRAQKDEEKMEIQEIQLKEAKHIAEDADRKYEEVARKLVIIESDLERAEERAELSEGKCAELEEELKTVTNNLKSLEAQAEKYSQKEDRYEEEIKVLSDKLKEAETRAEFAERSVTKLEKSIDDLEDELYAQKLKYKAISEELDHALNDMTSI",
    "RMKQLEDKVEELLSKNYHLENEVARLKKLVGER" * 8,
    "LEELERELEKLKEE" * 40,
    "GPPGAPGPQGFQGPPGEPGEPGASGPMGPRGPPGPPGKNGDDGEAGKPGRPGERGPPGPQG" * 4,
    "Q" * 200,
    "LLAVLLGILFALVLIAGLLV" * 15,
    "YSPTSPS" * 30,
]


def test_members_are_assigned_and_outsiders_are_not(models, queries):
    table, labels = (
        protsvm.load_model(models["alignment"]).classify(queries[0]),
        np.array(queries[1]),
    )
    assert (table.family == labels)[labels != ""].mean() > 0.9
    assert (table.status[labels == ""] == "unassigned").all()


def test_composition_alone_draws_no_call(model, queries):
    random = np.random.default_rng(5)
    shuffled = ["".join(random.permutation(list(record.sequence))) for record in queries[0] * 10]
    classifier = protsvm.load_model(model)
    assert (classifier.classify(BIASED).status == "unassigned").all()
    assert (classifier.classify(shuffled).status == "assigned").mean() <= 0.01


def test_a_result_does_not_depend_on_the_other_queries_or_on_threads(model, queries):
    classifier = protsvm.load_model(model)
    together = classifier.classify(queries[0])
    with protsvm.use_threads(1):
        alone = pd.concat(classifier.classify([record]) for record in queries[0][::-7])
    pd.testing.assert_frame_equal(
        alone.reset_index(drop=True), together[::-7].reset_index(drop=True)
    )


def test_the_prior_moves_the_odds_by_bayes_rule(models, queries):
    classifier = protsvm.load_model(models["mismatch"])
    share, few, more = (
        classifier.set_params(unknown_prior=prior).classify(queries[0]).confidence
        for prior in (0, 0.01, 0.02)
    )
    between = (few / share).between(0.05, 0.995)
    assert between.sum() >= 5
    np.testing.assert_allclose(((share / more - 1) / (share / few - 1))[between], 2.02, rtol=0.02)


def test_a_background_teaches_rejection(sample):
    """The non-members are fragments of members, which a model would otherwise accept."""
    pairs = [pair for pair in zip(*sample, strict=True) if pair[1] in ("a.1.1.2", "d.58.7.1")]
    records, labels = zip(*pairs, strict=True)
    pieces = [record.sequence[: len(record.sequence) // 3] for record in records]
    plain, taught = (
        ProteinClassifier().fit(records, labels, background=background).classify(pieces[1::2])
        for background in (None, pieces[::2])
    )
    assert (taught.status == "assigned").sum() < (plain.status == "assigned").sum() / 2


def test_too_little_data_falls_back_and_says_so(small):
    with pytest.warns(protsvm.ProtsvmWarning, match="fixed, conservative weights"):
        classifier = ProteinClassifier().fit(small[0][::12], small[1][::12])
    table = classifier.classify([small[0][0], *BIASED])
    assert table.family.tolist() == ["a.1.1.2"] + [""] * len(BIASED)


def test_a_receptor_model_is_accurate_and_leaves_e_coli_alone(data):
    split = pd.read_csv(data / "gpcr/split.tsv", sep="\t")
    split["sequence"] = split.id.map(
        {r.id: r.sequence for r in protsvm.read_fasta(data / "gpcr/gpcr.fa")}
    )
    train, test = split[split.role == "train"], split[split.role == "test"]
    classifier = ProteinClassifier().fit(train.sequence, train.subfamily)
    assert classifier.score(test.sequence, test.subfamily) >= 0.821 - 0.005  # phmmer's best hit
    proteome = protsvm.read_fasta(data / "ecoli/UP000000625_83333.fasta")[::4]
    assert (classifier.classify(proteome).status == "assigned").mean() <= 0.002
