"""k-mer Gram matrices, from strings, against SciPy's sparse products over the same masks."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations

import numpy as np
from scipy.sparse import csr_array

import protsvm
from benchmarks.common import (
    RESULTS,
    THREADS,
    cli,
    public,
    timed,
    write_fasta,
)
from benchmarks.simulate import relatives

CASES = ("scipy", "growth")
# For each kernel: its window, and the weight of the masks that read so many positions.
MASKS = {
    "mismatch(5,1)": (5, {5: 16, 4: 12, 3: 2}),
    "gapped(8,4)": (8, {4: 1}),
    "spectrum(3)": (3, {3: 1}),
    "spectrum(1)": (1, {1: 1}),
}


def baseline(strings: list[str], width: int, weights: dict[int, int]) -> np.ndarray:
    """The normalised matrix, on one thread."""
    table = np.full(256, 20)
    table[list(b"ACDEFGHIKLMNPQRSTVWYUO")] = [*range(20), 1, 8]
    codes = table[np.frombuffer("X".join(strings).encode(), np.uint8)]
    owners = np.repeat(np.arange(len(strings)), [len(text) + 1 for text in strings])
    windows = np.lib.stride_tricks.sliding_window_view(codes, width)
    starts = np.flatnonzero((windows < 20).all(axis=1))
    windows, owners = windows[starts], owners[starts]
    gram = np.zeros((len(strings), len(strings)))
    for kept, weight in weights.items():
        for mask in combinations(range(width), kept):
            words = windows[:, mask] @ 20 ** np.arange(kept)
            counts = csr_array((np.ones(len(words)), (owners, words)), (len(strings), 20**kept))
            gram += weight * (counts @ counts.T).toarray()
    lengths = np.sqrt(np.maximum(gram.diagonal(), 1))
    return gram / lengths / lengths[:, None]


def against_scipy() -> Iterator[str]:
    fasta = public("scop-1.53")[0]
    strings = [record.sequence for record in protsvm.read_fasta(fasta)]
    for spec, masks in MASKS.items():
        theirs, expected = timed(partial(baseline, strings, *masks))
        line = f"{spec} on SCOP 1.53: SciPy {theirs:.2f} s"
        for threads in (THREADS, 1):
            with protsvm.use_threads(threads):
                ours, found = timed(partial(protsvm.parse_kernel(spec).gram, strings), 5)
            np.testing.assert_allclose(found, expected, atol=1e-12)
            line += f"; {threads} threads {ours:.3f} s, {theirs / ours:.1f} times faster"
        cost = cli("gram", fasta, "--kernel", spec, "-o", RESULTS / "gram.npy")
        yield f"{line}; the command {cost}, for a matrix of {found.nbytes / 1e6:.0f} MB"


def growth() -> Iterator[str]:
    domains = [record.sequence for record in protsvm.read_fasta(public("scope-2.06")[0])]
    random = np.random.default_rng(0)
    pool = random.permutation(
        domains + relatives(domains[: 20_000 - len(domains)], random)
    ).tolist()
    for count in (2000, 6000, 20_000):
        with protsvm.use_threads(THREADS):
            seconds = timed(partial(protsvm.mismatch(5, 1).gram, pool[:count]), 3)[0]
        path = write_fasta("gram.fa", pool[:count])
        cost = cli("gram", path, "--kernel", "mismatch(5,1)", "-o", "/dev/null")
        yield (
            f"mismatch(5,1) on {count:,}: {seconds:.2f} s, {seconds / count**2 * 1e9:.1f} ns an "
            f"entry; peak {cost.megabytes:,.0f} MB, for a matrix of {8 * count**2 / 1e6:,.0f} MB"
        )


def run(cases: Sequence[str] = CASES) -> Iterator[str]:
    for case in cases:
        yield from {"scipy": against_scipy, "growth": growth}[case]()
