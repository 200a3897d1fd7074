"""Kernel values that are computed once and looked up after, in memory or through tile files.

A base kernel's *table* holds what does not depend on its fitted state, for a pool of distinct
sequences. So one table serves every fold, every C and every expression with that base in it. A
tile is a band of rows of each table.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from protsvm.base.archive import prefixed, read_archive, section, stored, write_archive
from protsvm.base.arrays import Floats
from protsvm.base.errors import ProtsvmError
from protsvm.base.files import PathLike
from protsvm.gram.disk import disk_matrix
from protsvm.io.encoded import Sequences
from protsvm.kernels.base import BaseKernel, Kernel
from protsvm.kernels.index import mirror
from protsvm.kernels.memo import Memo

PART_VERSION = 3


def _tables(kernels: Iterable[Kernel]) -> dict[str, list[BaseKernel]]:
    """The base kernels that have no memo yet, by the table that they share."""
    found: dict[str, list[BaseKernel]] = {}
    for base in (base for kernel in kernels for base in kernel.bases() if not base.memo):
        found.setdefault(base.table_name(), []).append(base)
    return found


def _attach(bases: list[BaseKernel], pool: Sequences, table: Floats) -> None:
    if bases[0].pairwise_table:
        mirror(table, np.ones(len(table)))
    memo = Memo(pool, table)
    for base in bases:
        base.memo = memo


def memoise(kernels: Iterable[Kernel], sequences: Sequences) -> None:
    """Compute each table that the kernels need for these sequences, and give it to them."""
    pool = sequences.distinct()
    for bases in _tables(kernels).values():
        _attach(bases, pool, bases[0].table_rows(pool, 0, len(pool)))


def write_tile(path: PathLike, kernel: Kernel, sequences: Sequences, part: int, parts: int) -> None:
    """Compute band ``part`` (from 0) of ``parts``. The bands take about the same time each."""
    pool = sequences.distinct()
    tables = _tables([kernel])
    arrays, bands = {}, []
    for number, bases in enumerate(tables.values()):
        # Only the lower triangle is computed, so equal areas end at square roots.
        share = math.sqrt if bases[0].pairwise_table else float
        ends = [pool.offsets[-1] * share(each / parts) for each in (part, part + 1)]
        start, stop = np.searchsorted(pool.offsets, ends).tolist()
        stop = len(pool) if part + 1 == parts else stop
        bands.append([start, stop])
        if start < stop:
            arrays[f"table/{number}"] = bases[0].table_rows(pool, start, stop).astype(np.float32)
    facts: dict[str, Any] = {
        "method": "dense",
        "pool": pool.digest(),
        "tables": list(tables),
        "bands": bands,
    }
    facts["part"] = [part, parts]
    first = prefixed(pool.arrays(), "pool") if part == 0 else {}
    write_archive(path, "tile", PART_VERSION, facts, arrays | first)


def read_tiles(paths: Sequence[PathLike], kernels: Sequence[Kernel], sequences: Sequences) -> None:
    """Give the kernels their tables from tiles, which must cover ``sequences``."""
    wanted = _tables(kernels)
    tables: dict[str, Floats] = {}
    parts: dict[str, list[list[int]]] = {name: [] for name in wanted}
    pool = _read_pool(paths)
    for path in paths:
        with read_archive(path, "tile", PART_VERSION) as (facts, arrays):
            for number, (name, band) in enumerate(
                zip(facts["tables"], facts["bands"], strict=True)
            ):
                if name not in wanted or facts["pool"] != pool.digest():
                    continue
                parts[name].append(facts["part"])
                start, stop = band
                if start < stop:
                    rows = stored(arrays, f"table/{number}", np.float32, stop - start, None)
                    if name not in tables:
                        width = len(pool) if wanted[name][0].pairwise_table else rows.shape[1]
                        tables[name] = disk_matrix(len(pool), width)
                    tables[name][start:stop, : rows.shape[1]] = rows
    if not set(sequences.parts) <= set(pool.parts):
        raise ProtsvmError("the tiles were computed for other sequences. Compute them again.")
    for name, bases in wanted.items():
        require_all(parts[name], f"the tiles of {name}")
        _attach(bases, pool, tables[name])


def _read_pool(paths: Sequence[PathLike]) -> Sequences:
    for path in paths:
        with read_archive(path, "tile", PART_VERSION) as (facts, arrays):
            if facts["method"] != "dense":
                break
            if own := section(arrays, "pool"):
                return Sequences.from_arrays(own)
    raise ProtsvmError(
        "the first tile is missing, or the tiles are sparse where they must be dense"
    )


def require_all(parts: Sequence[Any], what: str) -> None:
    """Refuse pairs of a part's number and their total, unless they are those of one whole run."""
    if not parts or sorted(parts) != [[number, len(parts)] for number in range(len(parts))]:
        raise ProtsvmError(
            f"{what} are incomplete: a part is missing, repeated, of another number of parts, "
            "or made from other input or with other options"
        )
