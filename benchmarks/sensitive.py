"""--sensitive: its accuracy beside that of alignment alone, and its speed beside phmmer's."""

import copy
import hashlib
import os
import sys
import tempfile
import time
import timeit
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from unittest import mock

import numpy as np
import pandas as pd

import protsvm
from benchmarks import confidence
from benchmarks.common import RESULTS, ROOT, THREADS, cli, data, measure, public, write_fasta
from benchmarks.confidence import Task, task
from benchmarks.simulate import shuffled
from protsvm.annotate.scorer import Scorer
from protsvm.base.arrays import Array
from protsvm.base.defaults import MIN_CONFIDENCE
from protsvm.evaluation.metrics import calibration
from protsvm.io.encoded import encode
from protsvm.io.scop import at_level, scop_codes
from protsvm.kernels.embedding import inference, summary
from protsvm.kernels.embedding.network import Network
from protsvm.score.prior import estimate_prior

SAMPLED = 40  # domains, for the vectors
PIECES, CHIMERAS = 300, 60

Models = dict[str, protsvm.ProteinClassifier]


def fold_task() -> Task:
    """Folds of four or more superfamilies, of which every fourth is tested.

    A superfamily gives up to six domains. Each fold of one superfamily gives an unknown, up to 300.
    Everything is in the order of the SHA-256 of its name.
    """

    def hashed(names: pd.Series) -> pd.Series:
        return names.map(lambda name: hashlib.sha256(name.encode()).hexdigest())

    records = protsvm.read_fasta(public("scope-2.06")[0])
    table = pd.DataFrame([(r.id, r.sequence) for r in records], columns=["id", "sequence"])
    for column, level in (("label", "fold"), ("group", "superfamily")):
        table[column] = [at_level(code, level) for code in scop_codes(records)]
    table = table.sort_values(["group", "id"], key=hashed).groupby("group").head(6)
    groups = table.groupby("label").group
    count, place = groups.transform("nunique"), groups.transform(lambda own: own.factorize()[0])
    known = table.assign(role=np.where(place % 4 == 3, "test", "train"))[count >= 4]
    unknown = table[count == 1].groupby("label").head(1)[:300].assign(role="unknown")
    queries = pd.concat([known[known.role == "test"], unknown], ignore_index=True)
    return Task(known[known.role == "train"], queries)


def cached_queries() -> AbstractContextManager[object]:
    """Keep the queries' embeddings too, for they are met several times."""
    summarise = summary.summarise
    return mock.patch.object(summary, "summarise", lambda each, keep: summarise(each, keep=True))


def both(sequences: Iterable[str], labels: Iterable[str], groups: object = None) -> Models:
    """A sensitive model, after its first stage alone: what training gives without the option."""
    model = protsvm.ProteinClassifier(sensitive=True)
    plain = copy.copy(model.fit(list(sequences), list(labels), groups=groups))
    plain._adopt(replace(model._model, stages=model._model.stages[:1]))
    return {"alignment": plain, "sensitive": model}


def scored(queries: pd.DataFrame, best: Array, sureness: Array, asked: Array) -> str:
    line, right = confidence.accuracy(queries, pd.Series(best), pd.Series(sureness))
    called = right[sureness >= MIN_CONFIDENCE]
    share = np.average(asked, weights=queries.sequence.str.len())
    return (
        f"{line}; {called.sum()} right calls and {(~called).sum()} wrong; "
        f"{share:.0%} of the residues embedded"
    )


def compared(title: str, models: Models, queries: pd.DataFrame) -> Iterator[str]:
    """One search serves the model's own prior and the estimated one."""
    for name, fitted in models.items():
        model = fitted._model
        ranking = Scorer(model).score_all(encode(queries.sequence.tolist())).ranking
        estimated = estimate_prior(ranking.unrelated, ranking.novel, model.prior)
        usual, auto = (ranking.confidence(prior)[:, 0] for prior in (model.prior, estimated))
        best = np.array(model.data.families)[ranking.evidence.families[:, 0]]
        right = best == queries.label.to_numpy()
        error = calibration(right, auto, np.ones(len(right)))[0]
        line = scored(queries, best, usual, ranking.evidence.asked)
        yield f"{title}, {name}: {line}; calibration error {error:.3f} with auto"


def accuracy(case: str) -> Iterator[str]:
    train, queries = fold_task() if case == "fold" else task(case)
    yield f"{case}: {len(train):,} to train on, in {train.label.nunique()} families"
    with cached_queries():
        models = both(train.sequence, train.label, train.get("group"))
        yield from compared(f"  {len(queries):,} queries", models, queries)
        if case == "gpcr":
            yield from compared("  middle thirds", models, task("thirds").queries)
        if case == "superfamily":
            yield from pieces(models, queries)
            yield from chimeras(models, queries)


def pieces(models: Models, queries: pd.DataFrame) -> Iterator[str]:
    """Some of the queries again: their middle halves, and their residues shuffled."""
    some, random = queries.sample(PIECES, random_state=0), np.random.default_rng(0)
    halves = [text[len(text) // 4 : 3 * len(text) // 4] for text in some.sequence]
    yield from compared(f"  {PIECES} middle halves", models, some.assign(sequence=halves))
    texts = [shuffled(text, random) for text in some.sequence]
    for name, model in models.items():
        yield f"  {PIECES} shuffled, {name}: {model.classify(texts).family.count()} calls"


def chimeras(models: Models, queries: pd.DataFrame) -> Iterator[str]:
    """Scan three queries joined. A call is right if its middle is in a domain of that label."""
    domains = queries.sample(3 * CHIMERAS, random_state=1, ignore_index=True)
    proteins = domains.groupby(domains.index // 3)
    texts = proteins.sequence.sum()
    owners = proteins.apply(lambda own: own.index.repeat(own.sequence.str.len()))
    for name, model in models.items():
        calls = model.scan(texts).query("status == 'assigned'")
        met = np.array([owners[int(r.id)][(r.start + r.end) // 2 - 1] for r in calls.itertuples()])
        right = domains.label.to_numpy()[met] == calls.family.to_numpy()
        yield (
            f"  scan of {CHIMERAS} chimeras, {name}: finds {len(set(met[right]))} of "
            f"{(domains.role == 'test').sum()} domains, with {(~right).sum()} wrong calls"
        )


def genome() -> Iterator[str]:
    """False calls, where nearly every query goes on to the language model."""
    proteins = protsvm.read_fasta(data(confidence.PROTEOME))
    for names in (confidence.THREE[2:], confidence.THREE):
        pairs = [(text, name) for name in names for text in confidence.family_sequences(name)]
        best = pd.concat(map(confidence.hmmsearch, names), axis=1).min(axis=1)
        sure = set(best.index[best < 1e-8])
        with cached_queries():
            for name, model in both(*zip(*pairs, strict=True)).items():
                called = set(model.classify(proteins).query("status == 'assigned'").id)
                yield (
                    f"{' '.join(names)}, {name}: calls {len(called & sure)} of hmmsearch's "
                    f"{len(sure)} at E < 1e-8, and {len(called - set(best.index))} at E > 10"
                )


def vectors() -> Iterator[str]:
    """On one core: the speed of each arithmetic, and its cosine to Transformers in float32."""
    import torch
    import transformers

    torch.set_num_threads(1)
    texts = task("superfamily").train.sequence.sample(SAMPLED, random_state=0)
    sequences, folder = encode(list(texts)), inference.weights()
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    network = transformers.AutoModel.from_pretrained(folder).eval()
    started = time.process_time()
    with torch.inference_mode():
        runs = (
            network(**tokenizer(t, return_tensors="pt"), output_hidden_states=True) for t in texts
        )
        expected = [run.hidden_states[inference.LAYER][0, 1:-1].numpy() for run in runs]
    rate = len(sequences.codes) / (time.process_time() - started)
    yield f"Transformers, all layers: {rate:,.0f} residues a second"
    lengths, width = sequences.lengths + 2, inference.WIDTH
    dense = 2 * (12 * inference.LAYER - 3) * width**2 * lengths.sum()
    attention = 4 * inference.LAYER * width * (lengths @ lengths)
    for name in dict.fromkeys([inference.arithmetic(), "float32"]):
        with mock.patch.dict(os.environ, PROTSVM_ESM=name), inference.one_blas_thread():
            next(inference.states(sequences))
            started = time.process_time()
            found = list(inference.states(sequences))
            seconds, limit = time.process_time() - started, product_rate()
        means = cosines(
            *(np.array([rows.mean(axis=0) for rows in each]) for each in (found, expected))
        )
        each = cosines(np.vstack(found), np.vstack(expected))
        yield (
            f"{name}: {len(sequences.codes) / seconds:,.0f} residues a second, "
            f"{(dense + attention) / seconds / 1e9:.0f} G operations a second, against "
            f"{limit / 1e9:.0f} for one product in the cache; cosine of the means "
            f"at least {means.min():.5f}; of residues {each.mean():.5f} on average, "
            f"{each.min():.5f} at least, and under 0.999 for {(each < 0.999).mean():.2%}"
        )


def product_rate() -> float:
    """Operations a second in the widest matrix product, at its best."""
    widen = Network(inference.weights(), 1, inference.steps())._layers[0].widen
    rows, out = (np.ones((192, times * inference.WIDTH), np.float32) for times in (1, 4))
    seconds = timeit.repeat(partial(widen, rows, out), timer=time.process_time, repeat=50, number=2)
    return 4 * rows.size * out.shape[1] / min(seconds)


def cosines(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (
        np.einsum("ij,ij->i", a, b, dtype=float)
        / np.linalg.norm(a, axis=1)
        / np.linalg.norm(b, axis=1)
    )


def speed() -> Iterator[str]:
    """Whole processes on the superfamily task, with the weights at hand and an empty cache."""
    inference.weights()
    train, queries = task("superfamily")
    fasta = write_fasta("sensitive-train.fa", train.sequence, train.id)
    asked = write_fasta("sensitive-queries.fa", queries.sequence, queries.id)
    labels, model, out = (RESULTS / f"sensitive.{end}" for end in ("labels.tsv", "protsvm", "tsv"))
    train[["id", "label"]].to_csv(labels, sep="\t", index=False)
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, PROTSVM_CACHE=cache):
        cost = cli("train", fasta, "--labels", labels, "--sensitive", "-o", model)
    yield f"train --sensitive: {cost}; the model has {model.stat().st_size / 1e6:.0f} MB"
    peers, database = (
        (sys.executable, ROOT / "workflows/benchmark/scripts/peers.py"),
        RESULTS / "phmmer",
    )
    measure(*peers, "build", "phmmer", THREADS, database, fasta, labels)
    peer = measure(*peers, "search", "phmmer", THREADS, database, asked, out)
    yield f"phmmer: {peer}"
    for name in dict.fromkeys([inference.arithmetic(), "float32"]):
        with mock.patch.dict(os.environ, PROTSVM_ESM=name):
            cost = cli("classify", model, asked, "-o", out)
        yield f"classify in {name}: {cost}; {peer.seconds / cost.seconds:.2f} times phmmer's speed"
        calls = pd.read_csv(out, sep="\t")
        yield f"  {scored(queries, calls.best_family, calls.confidence, calls.stage == 'language')}"


CASES = {
    **{case: partial(accuracy, case) for case in ("superfamily", "family", "gpcr", "fold")},
    "genome": genome,
    "vectors": vectors,
    "speed": speed,
}


def run(cases: Iterable[str] = CASES) -> Iterator[str]:
    for case in cases:
        yield from CASES[case]()
