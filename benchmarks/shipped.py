"""Make protsvm/score/shipped.json: the weights that a model's confidence is drawn towards.

    python -m benchmarks.shipped alignment similarity language   # the last one after the first

They are fitted to the cross-validation of training sets of many kinds, in which no query of any
benchmark appears: SCOPe domains that neither of its tasks tests, every other family of pfam-59, and
training sequences of the enzyme, Pfam and resistance tasks. ``gpcr`` is not used.

Each feature is also tried by leaving out one source of sets at a time. As in training, the other
sources' weights are then moved by half of a set's examples. The figures that are printed are the
loss on the other halves without the feature, less the loss with it.
"""

import json
import random
import re
import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

import protsvm
from benchmarks.common import ROOT, data, public
from benchmarks.tasks import PROTEOME, task
from protsvm.annotate.engine import Annotator
from protsvm.io.encoded import encode
from protsvm.io.labelled import Labelled
from protsvm.io.labels import Labels
from protsvm.io.scop import at_level, scop_codes
from protsvm.score import fitting
from protsvm.score.calibration import ANOTHER_FAMILY, Beliefs, Weights, shipped
from protsvm.score.features import FEATURES
from protsvm.score.fitting import Examples, Problem, Sample
from protsvm.train.examples import leading
from protsvm.train.sensitive import unsure_examples
from protsvm.train.settings import Settings
from protsvm.train.training import Training
from protsvm.train.training_set import TrainingSet

NAMED_FAMILIES = ("PF00009", "PF00155", "PF00202", "PF01381")  # of python -m benchmarks profiles
MOST_WEIGHT = 800  # of one training set, so that the large ones do not drown the others
# How far one training set is expected to move a logit, by each feature's usual variation.
SPREADS = {"ranker": 0.7, "unrelated": 0.4, "novel": 0.7, "kinship": 0.7}
LEAST_VARIATION = 0.3  # a feature that seldom varies is not thereby free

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


def training_sets(kind: str) -> Iterator[tuple[str, Entries, str | None]]:
    """The source, the sequences and labels, and the hierarchy of each."""
    tested = {*task("superfamily").queries.id, *task("family").queries.id}
    records = [r for r in protsvm.read_fasta(public("scope-2.06")[0]) if r.id not in tested]
    coded = list(zip((r.sequence for r in records), scop_codes(records), strict=True))
    superfamilies = [(text, str(at_level(code, "superfamily"))) for text, code in coded]
    families = [(text, str(code)) for text, code in coded if at_level(code, "family")]
    yield "superfamilies", some_labels(superfamilies, 250, 3, 20, 0), None
    yield "families", some_labels(families, 500, 2, 12, 1), "."
    for seed, count in enumerate((5, 8, 30, 60)):
        yield "superfamilies", some_labels(superfamilies, count, 6, 25, seed), None
        yield "families", some_labels(families, count, 4, 25, seed), None
    pfam = [
        (record.sequence, name)
        for name in pfam_families(fitted=True)
        for record in protsvm.read_fasta(data(f"pfam-59/{name}.fa"))
    ]
    for seed, count in enumerate((1, 1, 1, 2, 3, 4, 6, 27)):
        yield "pfam", some_labels(pfam, count, 1, 100 if count < 10 else 40, seed), None
    seeds, genes, enzymes = (
        list(zip(own.sequence, own.label, strict=True))
        for own in (task(name).train for name in ("pfam", "amr", "enzyme"))
    )
    coli = {record.sequence for record in protsvm.read_fasta(data(PROTEOME))}
    enzymes = [entry for entry in enzymes if entry[0] not in coli]
    if kind == "alignment":  # the others would take long over them
        yield "enzymes", some_labels(enzymes, 1500, 1, 30, 0), "."
        yield "pfam", some_labels(seeds, 250, 1, 60, 0), None
        yield "resistance", some_labels(genes, 900, 1, 60, 0), None
    for seed, prefix in enumerate(("1.14.", "3.2.1.", "2.4.1.")):  # close families
        close = [entry for entry in enzymes if entry[1].startswith(prefix)]
        yield "enzymes", some_labels(close, 40, 3, 7, seed), None


def examples_of(kind: str, entries: Entries, hierarchy: str | None) -> Iterator[Examples]:
    texts, labels = zip(*entries, strict=True)
    labelled = Labelled([""] * len(texts), encode(texts), Labels.of(labels, ";", hierarchy))
    kernel = protsvm.mismatch(5, 1) if kind == "similarity" else protsvm.alignment()
    training = Training(TrainingSet.of(labelled), kernel, Settings(sensitive=kind == "language"))
    solutions = training.solve(10, range(len(labelled.families)))
    if kind == "language":
        first = training.first_stage(10, solutions)
        yield unsure_examples(training.cascade(first, solutions)[1].examples)
        return
    model, found = training.gathered(10, solutions, profiles=False)
    yield found.examples
    if training.may_gain_by_profiles(found.examples):
        yield training.gathered(10, solutions, profiles=True)[1].examples
    if len(texts) > 10_000:  # the enzymes, of which some proteins with no EC number are relatives
        others = encode(protsvm.read_fasta(data("enzyme-task/background.fa")))
        evidence = leading(Annotator(model).all_evidence(others))
        novel = Sample(evidence, np.ones(len(others)), np.zeros(len(evidence), int))
        samples = {"members": found.examples.samples["members"], "novel": novel}
        yield Examples(samples, 0 * found.examples.open_depths)


def capped(examples: Examples) -> Examples:
    def sample(each: Sample) -> Sample:
        share = min(1, MOST_WEIGHT / each.total)
        return each._replace(weights=each.weights * share, answered=each.answered * share)

    return examples._replace(samples={k: sample(each) for k, each in examples.samples.items()})


def halves(whole: Examples | Problem) -> list:
    """Every other example, and the rest."""
    if isinstance(whole, Problem):
        return [Problem(*(column[side::2] for column in whole)) for side in (0, 1)]
    members = whole.samples["members"]
    sides = (np.arange(len(members.weights)) % 2 == side for side in (0, 1))
    return [whole._replace(samples={"members": members.take(side)}) for side in sides]


def fitted(
    title: str,
    names: Sequence[str],
    sources: dict[str, list],
    fit: Callable[[list, Beliefs], Weights],
    loss: Callable[[list, Weights], float],
) -> Weights:
    """The weights for all the sources. It prints what each feature is worth on each."""

    def on(own: list, chosen: Sequence[str]) -> Weights:
        return fit(own, {name: (max(fitting.FLOORS.get(name, 0), 0), 10) for name in chosen})

    def left_out(chosen: Sequence[str]) -> np.ndarray:
        losses = []
        for source, sets in sources.items():
            start = on([each for s, own in sources.items() if s != source for each in own], chosen)
            beliefs = {name: (weight, 1) for name, weight in start.items()}
            losses.append(sum(loss([b], fit([a], beliefs)) for a, b in map(halves, sets)))
        return np.array(losses)

    sources = {source: own for source, own in sources.items() if own}
    whole = left_out(names) if len(sources) > 1 else None
    for name in names if whole is not None else ():
        if name not in ("constant", ANOTHER_FAMILY) and len(names) > 2:
            gains = left_out([other for other in names if other != name]) - whole
            print(title, name, dict(zip(sources, gains.round(1).tolist(), strict=True)), flush=True)
    return on([each for own in sources.values() for each in own], names)


def beliefs_of(kind: str, sources: dict[str, list[Examples]]) -> Iterator[tuple[str, Beliefs]]:
    """Those of each part, for the features that the file names now."""
    names = shipped()[kind] | {"kinship": shipped()["kinship"]}
    ranker = fitted(
        "ranker",
        list(names["ranker"]),
        sources,
        fitting.fit_ranker,
        lambda sets, w: fitting.ranker_loss(sets, list(w))(np.array([*w.values()]))[0],
    )
    parts: dict[str, dict[str, list]] = defaultdict(lambda: defaultdict(list))
    for source, sets in sources.items():
        for each in sets:
            for part, problem in fitting.gate_problems(each, ranker).items():
                parts[part][source].append(problem)
            parts["kinship"][source] += fitting.kinship_problems(each, ranker)
    evidence = np.concatenate([p.evidence for own in parts["novel"].values() for p in own])
    for part in ("ranker", "unrelated", "novel", *["kinship"] * (kind == "alignment")):
        weights = (
            ranker
            if part == "ranker"
            else fitted(
                part,
                list(names[part]),
                parts[part],
                fitting.fit_logistic,
                lambda problems, w: fitting.logistic_loss(problems, list(w))(
                    np.array([*w.values()])
                )[0],
            )
        )
        spreads = {
            name: SPREADS[part] / max(FEATURES[name](evidence).std(), LEAST_VARIATION)
            for name in weights.keys() & FEATURES
        }
        spreads = {name: max(each, weights[name] / 4) for name, each in spreads.items()}
        spreads |= {ANOTHER_FAMILY: 5, "significance": 0.3 if kind == "similarity" else 0.03}
        yield part, {name: (round(w, 3), round(spreads[name], 3)) for name, w in weights.items()}


def write(kind: str) -> None:
    sources: dict[str, list[Examples]] = defaultdict(list)
    for source, entries, hierarchy in training_sets(kind):
        found = examples_of(kind, entries, hierarchy)
        sources[source] += [capped(each) for each in found if "members" in each.samples]
    content = shipped()
    for part, beliefs in beliefs_of(kind, sources):
        (content if part == "kinship" else content[kind])[part] = beliefs
    text = json.dumps(content, indent=1)
    text = re.sub(r"\[\s+(\S+),\s+(\S+)\s+\]", r"[\1, \2]", text)
    (ROOT / "protsvm/score/shipped.json").write_text(text + "\n")


if __name__ == "__main__":
    warnings.simplefilter("ignore", protsvm.ProtsvmWarning)
    for word in sys.argv[1:]:
        write(word)
