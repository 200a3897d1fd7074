"""--sensitive: its accuracy beside that of alignment alone, and its speed beside phmmer's."""

import os
import tempfile
import time
import timeit
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.common import RESULTS, cli, measure, write_fasta
from benchmarks.peers import hmmer_words
from benchmarks.simulate import shuffled
from benchmarks.tasks import Task, calls_of, task
from protsvm.io.encoded import encode
from protsvm.kernels.embedding import inference
from protsvm.kernels.embedding.network import Network

SAMPLED = 40  # domains, for the vectors
SHUFFLED = 300


def accuracy(case: str) -> Iterator[str]:
    """Whole processes, with the weights at hand and an empty cache."""
    own, model = task(case), RESULTS / "sensitive.protsvm"
    inference.weights()
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, PROTSVM_CACHE=cache):
        cost = cli("train", *own.training_words(), "--sensitive", "-o", model)
    yield f"{case}: train {cost}; the model has {model.stat().st_size / 1e6:.0f} MB"
    yield from _queries("alignment alone", own, own.model())
    yield from _queries("--sensitive", own, model)
    calls = calls_of("classify", model, own.query_file(), "--unknown-prior", "auto")[1]
    yield f"    --unknown-prior auto: {own.called(calls)}"
    if case != "superfamily":
        return
    words = hmmer_words("phmmer", own.training_words()[0], own.query_file(), RESULTS / "hits.tsv")
    yield f"  phmmer: {measure(*words)}"
    random = np.random.default_rng(0)
    texts = (shuffled(each, random) for each in own.queries.sequence[:SHUFFLED])
    calls = calls_of("classify", model, write_fasta("own.fa", texts))[1]
    yield f"  of {SHUFFLED} shuffled queries, {np.sum(calls.status == 'assigned')} are assigned"


def _queries(title: str, own: Task, model: Path) -> Iterator[str]:
    cost, calls = calls_of("classify", model, own.query_file())
    yield f"  {title}: classify {cost}; {own.ranked(calls.best_family, calls.confidence)}"
    yield f"    {own.called(calls)}"
    if "stage" in calls:
        share = np.average(calls.stage == "language", weights=own.queries.sequence.str.len())
        yield f"    {share:.0%} of the residues are embedded"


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


CASES = {
    **{case: partial(accuracy, case) for case in ("superfamily", "family", "gpcr", "fold")},
    "vectors": vectors,
}


def run(cases: Iterable[str] = CASES) -> Iterator[str]:
    for case in cases:
        yield from CASES[case]()
