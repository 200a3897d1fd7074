"""Substitution matrices, by name or from a file."""

import io
import os
from functools import cache

import numpy as np

from protsvm.base.arrays import Floats
from protsvm.base.errors import UsageError
from protsvm.base.files import read_lines
from protsvm.io.alphabet import RESIDUES

# Henikoff and Henikoff (1992), in the order of RESIDUES. Loading Biopython would slow each start.
_BLOSUM62 = """
 4
 0  9
-2 -3  6
-1 -4  2  5
-2 -2 -3 -3  6
 0 -3 -1 -2 -3  6
-2 -3 -1  0 -1 -2  8
-1 -1 -3 -3  0 -4 -3  4
-1 -3 -1  1 -3 -2 -1 -3  5
-1 -1 -4 -3  0 -4 -3  2 -2  4
-1 -1 -3 -2  0 -3 -2  1 -1  2  5
-2 -3  1  0 -3  0  1 -3  0 -3 -2  6
-1 -3 -1 -1 -4 -2 -2 -3 -1 -3 -2 -2  7
-1 -3  0  2 -3 -2  0 -3  1 -2  0  0 -1  5
-1 -3 -2  0 -3 -2  0 -3  2 -2 -1  0 -2  1  5
 1 -1  0  0 -2  0 -1 -2  0 -2 -1  1 -1  0 -1  4
 0 -1 -1 -1 -2 -2 -2 -1 -1 -1 -1  0 -1 -1 -1  1  5
 0 -1 -3 -2 -1 -3 -3  3 -2  1  1 -3 -2 -2 -3 -2  0  4
-3 -2 -4 -3  1 -2 -2 -3 -3 -2 -1 -4 -4 -2 -3 -3 -2 -3 11
-2 -2 -3 -2  3 -3  2 -1 -2 -1 -1 -2 -3 -1 -2 -2 -2 -1  2  7
"""


def check_name(matrix: object) -> str:
    """Check a kernel's ``matrix`` parameter. The matrix is read only when it is needed."""
    if not isinstance(matrix, str | os.PathLike):
        raise UsageError('matrix must be a name such as "BLOSUM62", or a file, in quotation marks')
    return os.fsdecode(matrix)


@cache
def blosum62() -> Floats:
    """The matrix of seeds and of E-values, whatever the kernel's."""
    scores = np.zeros((len(RESIDUES), len(RESIDUES)))
    scores[np.tril_indices(len(RESIDUES))] = list(map(int, _BLOSUM62.split()))
    return scores + np.tril(scores, -1).T


def load_scores(matrix: str) -> Floats:
    """The 20 x 20 scores of one of Biopython's matrices, or of a file in NCBI's format."""
    from Bio.Align import substitution_matrices

    names = [name for name in substitution_matrices.load() if name.upper() == matrix.upper()]
    if not names and not os.path.isfile(matrix):
        raise UsageError(f'matrix "{matrix}" is neither a file nor a name such as "BLOSUM62"')
    text = "" if names else "".join(line for line in read_lines(matrix) if line.strip())
    try:
        if names:
            table = substitution_matrices.load(names[0])
        else:
            table = substitution_matrices.read(io.StringIO(text))
        scores = np.array([[table[a, b] for b in RESIDUES] for a in RESIDUES], np.float64)
    except (AssertionError, LookupError, UnboundLocalError, ValueError) as error:
        raise UsageError(f'matrix "{matrix}" does not score all 20 residues') from error
    if not np.isfinite(scores).all() or not np.array_equal(scores, scores.T):
        raise UsageError(f'matrix "{matrix}" must be finite and symmetric')
    return scores
