"""Make protsvm/kernels/embedding/projection.npz: python data/build_projection.py FASTA...

The shipped file came from the enzyme task's train.fa.xz and background.fa, in that order
(Swiss-Prot, by the UniProt Consortium, CC BY 4.0). Each file gives the same number of pieces, of a
domain's length. No label is read. A new file makes the models trained with --sensitive unusable.
"""

import sys

import numpy as np

import protsvm
from protsvm.io.alphabet import UNKNOWN
from protsvm.io.encoded import encode
from protsvm.kernels.embedding import _steps, inference, summary

PIECES = 1200


def whitening(rows: np.ndarray, components: int, power: float) -> np.ndarray:
    """The top principal components of the standardised rows, over their deviation ** power."""
    spread = rows.std(axis=0)
    variances, axes = np.linalg.eigh(np.cov(rows / spread, rowvar=False))
    top = slice(-1, -components - 1, -1)
    return axes[:, top] / variances[top] ** (power / 2) / spread[:, None]


def main(paths: list[str]) -> None:
    random, pieces = np.random.default_rng(0), []
    for path in paths:
        records = protsvm.read_fasta(path)
        for i in random.choice(len(records), PIECES, replace=False):
            text, length = records[i].sequence, random.integers(60, 220)
            start = random.integers(max(1, len(text) - length))
            pieces.append(text[start : start + length])
    sequences = encode(pieces)
    states = list(inference.states(sequences))
    means = np.array([rows.mean(axis=0) for rows in states])

    sums = np.zeros((UNKNOWN + 1, inference.WIDTH))
    for i, rows in enumerate(states):
        sums += np.eye(UNKNOWN + 1)[sequences[i]].T @ rows
    counts = np.bincount(sequences.codes, minlength=UNKNOWN + 1)
    sums[UNKNOWN], counts[UNKNOWN] = sums.sum(axis=0), counts.sum()
    usual = sums / counts[:, None]
    local = [summary.detrended(rows - usual[sequences[i]])[::3] for i, rows in enumerate(states)]
    to_vector = whitening(np.vstack(local), _steps.RESIDUE_BYTES, 1).astype(np.float16)
    np.savez(
        summary.PROJECTION,
        centre=means.mean(axis=0),
        to_point=whitening(means, summary.POINT_SIZE, 0.5).astype(np.float16),
        to_vector=to_vector,
        usual=(usual @ to_vector).astype(np.float32),
    )


if __name__ == "__main__":
    main(sys.argv[1:])
