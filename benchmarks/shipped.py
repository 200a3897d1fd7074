"""Make the weights in protsvm/score/ that a model's confidence is drawn towards.

    python -m benchmarks.shipped            # shipped.json
    python -m benchmarks.shipped language   # language.json, for --sensitive; after the other

They are fitted to the cross-validation of training sets of many kinds, in which no query of any
benchmark appears: SCOPe domains that neither of its tasks tests, enzymes from the enzyme task's
training set that are not E. coli's, and every other family of pfam-59. ``gpcr`` is not used.
"""

import json
import random
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

import protsvm
from benchmarks.common import ROOT, data, public
from protsvm.io.encoded import encode
from protsvm.io.labelled import Labelled
from protsvm.io.labels import Labels
from protsvm.io.scop import at_level, scop_codes
from protsvm.score import fitting
from protsvm.score.features import FEATURE_SETS, Features
from protsvm.score.fitting import Examples, Problem
from protsvm.score.shipped import FILES, Belief, Beliefs
from protsvm.score.weights import ANOTHER_FAMILY, Calibration, Weights
from protsvm.train.examples import Allowance
from protsvm.train.sensitive import unsure_examples
from protsvm.train.training import Settings, Training
from protsvm.train.training_set import TrainingSet

NAMED_FAMILIES = ("PF00009", "PF00155", "PF00202", "PF01381")  # of python -m benchmarks confidence
MOST_WEIGHT = 600  # of one training set, so that the large ones do not drown the others
# How far one training set is expected to move a logit, by each feature's usual variation.
SPREADS = {"ranker": 0.5, "unrelated": 0.4, "novel": 0.35, "kinship": 0.7}
FREE = {
    *("constant", "clusters", "clusters_if_related", "lone_cluster", "typical", "member_score"),
    *("inside", "outside", "shorter", "longer", "contested", "score_if_related", "low_score"),
    ANOTHER_FAMILY,
}
"""The features whose weights may be negative."""
ANCHORS = {"insignificant": 0.3, "marginal": 0.5, "significant": 0.7, "certain": 3}
"""What significance counts for at least, against unrelated sequences."""
CHANCE = {"constant", *ANCHORS, "pull", "clusters", "plain_match", "plain_composition"}
"""The alignment features that tell a real hit from chance. How close it is does not."""

Entries = list[tuple[str, str]]  # sequence, label


def pfam_families(fitted: bool) -> list[str]:
    """The families of pfam-59 that the weights are fitted to, or else those that they are not."""
    names = sorted({path.stem for path in data("pfam-59").glob("*.fa")} - set(NAMED_FAMILIES))
    return names[not fitted :: 2]


def some_labels(entries: Entries, count: int, fewest: int, most: int, seed: int) -> Entries:
    """Up to ``most`` members each, of ``count`` labels that have at least ``fewest``."""
    chance, members = random.Random(seed), pd.DataFrame(entries).groupby(1)[0].apply(list)
    large = [label for label, own in members.items() if len(own) >= fewest]
    return [
        (sequence, str(label))
        for label in chance.sample(large, min(count, len(large)))
        for sequence in chance.sample(members[label], min(most, len(members[label])))
    ]


def training_sets(features: str) -> Iterator[tuple[Entries, str | None, str]]:
    """The sequences and labels, the hierarchy and the method of each."""
    splits = (pd.read_csv(data(f"{n}-task/split.tsv"), sep="\t") for n in ("superfamily", "family"))
    tested = {name for split in splits for name in split.id[split.role != "train"]}
    records = [r for r in protsvm.read_fasta(public("scope-2.06")[0]) if r.id not in tested]
    coded = list(zip((r.sequence for r in records), scop_codes(records), strict=True))
    superfamilies = [(text, str(at_level(code, "superfamily"))) for text, code in coded]
    families = [(text, str(code)) for text, code in coded if at_level(code, "family")]
    yield some_labels(superfamilies, 250, 3, 20, 0), None, "local"
    yield some_labels(families, 500, 2, 12, 1), ".", "local"
    for seed, count in enumerate((5, 8, 30, 60)):
        yield some_labels(superfamilies, count, 6, 25, seed), None, "dense"
        yield some_labels(families, count, 4, 25, seed), None, "dense"
    pfam = [
        (record.sequence, name)
        for name in pfam_families(fitted=True)
        for record in protsvm.read_fasta(data(f"pfam-59/{name}.fa"))
    ]
    for seed, count in enumerate((1, 1, 1, 2, 3, 4, 6, 27)):
        yield some_labels(pfam, count, 1, 100 if count < 10 else 40, seed), None, "dense"
    coli = {r.sequence for r in protsvm.read_fasta(data("ecoli/UP000000625_83333.fasta"))}
    numbers = pd.read_csv(data("enzyme-task/train.tsv.xz"), sep="\t", index_col=0).ec.to_dict()
    records = protsvm.read_fasta(data("enzyme-task/train.fa.xz"))
    enzymes = [(r.sequence, numbers[r.id]) for r in records if r.sequence not in coli]
    if features == "alignment":  # they would take long to embed
        yield some_labels(enzymes, 1500, 1, 30, 0), ".", "local"
    for seed, prefix in enumerate(("1.14.", "3.2.1.", "2.4.1.")):  # close families
        close = [entry for entry in enzymes if entry[1].startswith(prefix)]
        yield some_labels(close, 40, 3, 7, seed), None, "dense"


def examples_of(features: str, entries: Entries, hierarchy: str | None, method: str) -> Examples:
    texts, labels = zip(*entries, strict=True)
    labelled = Labelled([""] * len(texts), encode(texts), Labels.of(labels, ";", hierarchy))
    settings = Settings(method=method, sensitive=features == "language")
    training = Training(TrainingSet.of(labelled), protsvm.alignment(), settings)
    solutions = training.solve(10, range(len(labelled.families)))
    first = training.examples(solutions)
    if not training.second:
        return first.examples
    training.second.allowance = Allowance(decoys=40, real=600)
    calibration = fitting.calibrate(first.examples, "alignment")
    return unsure_examples(
        training.cascade_examples(10, solutions, calibration, first.prior)[1].examples
    )


def variation(tables: Iterable[Features]) -> dict[str, float]:
    """Each feature's standard deviation, or for a constant a generous stand-in."""
    joined = pd.concat(pd.DataFrame({n: v.ravel() for n, v in table.items()}) for table in tables)
    return {str(name): spread or 0.5 for name, spread in joined.std().items()}


def vague(scales: dict[str, float], anchors: dict[str, float]) -> Beliefs:
    floors = {name: None if name in FREE else anchors.get(name, 0) for name in scales}
    return {name: Belief(floors[name] or 0, 2 / scales[name], floors[name]) for name in scales}


def settled(part: str, weights: Weights, beliefs: Beliefs) -> Beliefs:
    return {
        name: Belief(round(weights[name], 3), round(SPREADS[part] * b.spread / 2, 3), b.floor)
        for name, b in beliefs.items()
    }


def capped(weights: np.ndarray) -> np.ndarray:
    return weights * min(1, MOST_WEIGHT / max(weights.sum(), 1))


def fit(features: str, sets: list[Examples]) -> dict[str, Beliefs]:
    sets = [each for each in sets if each.members and len(each.members.weights)]
    ranked = [
        (
            FEATURE_SETS[features].ranker(each.members.evidence, 1),
            each._replace(members=each.members._replace(weights=capped(each.members.weights))),
        )
        for each in sets
    ]
    beliefs = vague(variation(table for table, _ in ranked) | {ANOTHER_FAMILY: 0.25}, {})
    ranker = fitting.fit_ranker(ranked, beliefs)
    found = {"ranker": settled("ranker", ranker, beliefs)}
    calibration = Calibration(features, 1, ranker, [], [], [])
    problems: dict[str, list[Problem]] = {"unrelated": [], "novel": [], "kinship": []}
    for each in sets:
        for kind, problem in fitting.gate_problems(each, calibration).items():
            problems[kind].append(problem)
        deep = replace(calibration, kinship=[{}] * each.open_depth.max())
        problems["kinship"] += fitting.kinship_problems(each, deep)
    scales = variation(problem.features for problem in problems["novel"])
    for part, listed in problems.items():
        beliefs = vague(scales, ANCHORS if part == "unrelated" else {})
        if (features, part) == ("alignment", "unrelated"):
            beliefs = {name: belief for name, belief in beliefs.items() if name in CHANCE}
        listed = [problem._replace(weights=capped(problem.weights)) for problem in listed]
        found[part] = settled(part, fitting.fit_logistic(listed, beliefs), beliefs)
    return found


def write(features: str, parts: dict[str, Beliefs]) -> None:
    def lines(beliefs: Beliefs) -> str:
        return ",\n".join(f'  "{name}": {json.dumps(b._asdict())}' for name, b in beliefs.items())

    text = ",\n".join(f' "{part}": {{\n{lines(each)}\n }}' for part, each in parts.items())
    (ROOT / "protsvm/score" / FILES[features]).write_text(f"{{\n{text}\n}}\n")


if __name__ == "__main__":
    name = sys.argv[1] if sys.argv[1:] else "alignment"
    write(name, fit(name, [examples_of(name, *each) for each in training_sets(name)]))
