"""scan against phmmer's domain hits: joined domains, a proteome, and one huge protein."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyhmmer

import protsvm
from benchmarks.common import THREADS, Cost, data, timed, write_fasta
from benchmarks.simulate import relatives, shuffled
from benchmarks.tasks import PROTEOME, calls_of, task

COLUMNS = ["id", "family", "start", "end", "evalue"]


def join(domains: pd.DataFrame, random: np.random.Generator) -> tuple[list[str], pd.DataFrame]:
    """500 proteins of two to four domains, with shuffled linkers, and where the domains lie."""
    pool = np.array(list("".join(domains.sequence)))
    proteins, places = [], []
    for number in range(500):
        text = ""
        for row in domains.sample(random.integers(2, 5), random_state=random).itertuples():
            text += "".join(random.choice(pool, random.integers(61))) if text else ""
            places.append((number, row.label, len(text) + 1, len(text) + len(row.sequence)))
            text += row.sequence
        proteins.append(text)
    return proteins, pd.DataFrame(places, columns=COLUMNS[:4])


def scan(path: Path) -> tuple[Cost, pd.DataFrame]:
    cost, calls = calls_of("scan", task("superfamily").model(), path)
    return cost, calls.astype({"id": int}).query("status == 'assigned'")


def phmmer(queries: Path, targets: Path, labels: dict[str, str]) -> tuple[float, pd.DataFrame]:
    """Its time, and its domain hits: the best first, without those that a better one covers."""

    def search() -> list[pyhmmer.plan7.TopHits]:
        amino = pyhmmer.easel.Alphabet.amino()
        files = (
            pyhmmer.easel.SequenceFile(p, digital=True, alphabet=amino) for p in (queries, targets)
        )
        return list(pyhmmer.phmmer(*(file.read_block() for file in files), cpus=THREADS))

    seconds, results = timed(search)
    rows = []
    for hits in results:
        taken = np.zeros(len(hits.query) + 1, bool)
        for domain in sorted((d for hit in hits for d in hit.domains), key=lambda d: d.i_evalue):
            start, end = domain.alignment.hmm_from, domain.alignment.hmm_to
            if taken[start : end + 1].mean() <= 0.3:
                taken[start : end + 1] = True
                rows.append(
                    (int(hits.query.name), labels[domain.hit.name], start, end, domain.i_evalue)
                )
    return seconds, pd.DataFrame(rows, columns=COLUMNS).sort_values("evalue", ignore_index=True)


def right(calls: pd.DataFrame, truth: pd.DataFrame) -> np.ndarray:
    """Whether each call is the first to overlap a domain of its family by half of each."""
    numbered = calls.assign(call=range(len(calls)))
    pairs = numbered.merge(truth.reset_index(), on=["id", "family"], suffixes=("", "_true"))
    shared = np.minimum(pairs.end, pairs.end_true) - np.maximum(pairs.start, pairs.start_true) + 1
    longer = np.maximum(pairs.end - pairs.start, pairs.end_true - pairs.start_true) + 1
    matched = pairs[2 * shared >= longer].sort_values("call").drop_duplicates("index")
    return np.isin(numbered.call, matched.call)


def run() -> Iterator[str]:
    own, random = task("superfamily"), np.random.default_rng(0)
    targets, tests = own.training_words()[0], own.queries[own.known]
    labels = dict(zip(own.train.id, own.train.label, strict=True))
    proteins, truth = join(tests, random)
    path = write_fasta("joined.fa", proteins)
    (cost, calls), (seconds, hits) = scan(path), phmmer(path, targets, labels)
    ours, theirs = right(calls, truth), np.cumsum(right(hits, truth))
    precision = theirs / np.arange(1, len(theirs) + 1)
    yield f"joined, scan: {cost}; found {ours.sum() / len(truth):.3f}, precision {ours.mean():.3f}"
    for level in (ours.mean(), 0.95):
        found = theirs[precision >= level].max(initial=0) / len(truth)
        yield f"joined, phmmer: {seconds:.1f} s; found {found:.3f} at precision {level:.3f}"

    proteome = [r.sequence for r in protsvm.read_fasta(data(PROTEOME))]
    path = write_fasta("ecoli.fa", proteome)
    (cost, calls), (seconds, hits) = scan(path), phmmer(path, targets, labels)
    yield f"E. coli, scan: {cost}; annotated {calls.id.nunique() / len(proteome):.3f}"
    shares = (
        f"{hits[hits.evalue <= e].id.nunique() / len(proteome):.3f} at E {e}" for e in (1e-2, 1e-3)
    )
    ratio = seconds / cost.seconds
    yield f"E. coli, phmmer: {seconds:.1f} s, {ratio:.1f} times as long; {', '.join(shares)}"
    calls = scan(write_fasta("shuffled.fa", (shuffled(each, random) for each in proteome)))[1]
    yield f"E. coli shuffled, scan: annotated {calls.id.nunique() / len(proteome):.4f}"

    units = tests.sequence[tests.label.isin(["b.1.1", "b.1.2"])].tolist()
    repeats = random.choice(units, 500).tolist()
    count = np.searchsorted(np.cumsum([len(each) for each in repeats]), 35_000) + 1
    for name, parts in (("real", repeats[:count]), ("mutated", relatives(repeats[:count], random))):
        protein = "".join(parts)
        cost, calls = scan(write_fasta("giant.fa", [protein]))
        yield f"{len(protein):,} residues, {count} {name} repeats: {cost}; {len(calls)} calls"
