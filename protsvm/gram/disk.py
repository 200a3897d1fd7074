"""Matrices that are too large for memory, mapped from a file."""

import tempfile

import numpy as np

from protsvm.base.arrays import Floats
from protsvm.base.runtime import for_blocks
from protsvm.kernels.index import COMPARING, Index

_BLOCK_CELLS = 4_000_000


def disk_matrix(rows: int, columns: int) -> Floats:
    """A float32 matrix in a nameless file under ``TMPDIR``, which goes when the matrix does."""
    with tempfile.TemporaryFile() as file:
        # Writing to a mapping ends the process if the disk is full, so the room is claimed first.
        for _ in range(rows):
            file.write(bytes(4 * columns))
        file.flush()
        return np.memmap(file, np.float32, "r+", shape=(rows, columns))


def on_disk(index: Index, normalize: bool) -> Floats:
    """The reference against itself, memory-mapped."""
    size = len(index.reference)
    matrix = disk_matrix(size, size)

    def fill(start: int, stop: int) -> None:
        block = index.reference.take(range(start, stop))
        matrix[start:stop] = index.compare(block, np.float32, normalize).values

    for_blocks(fill, size, max(16, _BLOCK_CELLS // size), COMPARING)
    return matrix
