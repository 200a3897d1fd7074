"""Normalised Gram matrices that are too large to hold densely in memory."""

import tempfile
from collections.abc import Sequence
from typing import Any

import numpy as np

from protsvm.arrays import Floats
from protsvm.kernels.index import COMPARING, Index
from protsvm.runtime import for_blocks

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


def sparse_rows(index: Index, rows: range) -> Any:
    """Some rows of the reference against itself, as far as the prefilter passes them, as CSR."""
    from scipy.sparse import csr_array, vstack

    blocks = {}

    def fill(start: int, stop: int) -> None:
        values = index.compare(index.reference.take(rows[start:stop]), np.float32, True).values
        values[np.arange(stop - start), rows[start:stop]] = 1
        blocks[start] = csr_array(values)

    for_blocks(
        fill, len(rows), int(np.clip(_BLOCK_CELLS // len(index.reference), 24, 64)), COMPARING
    )
    empty = csr_array((0, len(index.reference)), dtype=np.float32)
    return vstack([empty, *(blocks[start] for start in sorted(blocks))], format="csr")


def symmetric(parts: Sequence[Any]) -> Any:
    """Join sparse rows, and keep each pair that either of its sequences chose."""
    from scipy.sparse import vstack

    rows = parts[0] if len(parts) == 1 else vstack(parts, format="csr")
    columns = rows.T.tocsr()
    # Where both chose, the two values differ only by rounding. Any one of them will do.
    return rows + (columns - columns.multiply(rows.astype(bool)))
