"""The residues of each domain, where a protein's alignments overlap or enclose each other."""

from typing import TypeAlias

import numpy as np

from protsvm.base.arrays import Array, Ints

Stretches: TypeAlias = list[tuple[int, int]]
"""Starts from 0, and stops."""

_HOSTING = 25  # residues by which a host's alignment is longer than the host
_SHORTEST_PIECE = 12


def placed(claims: Array, merits: Array, least_free: float = 0.7) -> list[Stretches]:
    """The pieces of each claim, or none if less than ``least_free`` of it is left.

    Claims are evidence, in order of protein. Hosts yield to guests, and otherwise the lower merit
    to the higher. Then each reaches out over the residues that are still free.
    """
    starts, stops = claims["start"] - claims["before"], claims["stop"] + claims["after"]
    found: list[Stretches] = [[pair] for pair in zip(starts.tolist(), stops.tolist(), strict=True)]
    _, firsts, counts = np.unique(claims["protein"], return_index=True, return_counts=True)
    hosts = claims["stop"] - claims["start"] - claims["size"] >= _HOSTING
    for first, count in zip(firsts[counts > 1].tolist(), counts[counts > 1].tolist(), strict=True):
        own = slice(first, first + count)
        order = (first + np.lexsort((-merits[own], hosts[own]))).tolist()
        taken = np.zeros(stops[own].max(), bool)
        for row in order:
            start, stop, size = claims[["start", "stop", "size"]][row].tolist()
            runs = np.flatnonzero(np.diff(~taken[start:stop], prepend=False, append=False))
            pieces = [(a, b) for a, b in (start + runs).reshape(-1, 2).tolist()]
            pieces = [p for p in pieces if len(runs) == 2 or p[1] - p[0] >= _SHORTEST_PIECE]
            enough = sum(b - a for a, b in pieces) >= least_free * min(size, stop - start)
            found[row] = pieces if enough and (hosts[row] or len(pieces) == 1) else []
            for a, b in found[row]:
                taken[a:b] = True
        for row in (row for row in order if found[row]):
            pieces = found[row]
            start = pieces[0][0] - _free_run(taken[starts[row] : pieces[0][0]][::-1])
            pieces[0] = start, pieces[0][1]
            pieces[-1] = pieces[-1][0], pieces[-1][1] + _free_run(taken[pieces[-1][1] : stops[row]])
            taken[start : pieces[0][1]] = taken[slice(*pieces[-1])] = True
    return found


def windows(training_lengths: Ints, lengths: Ints) -> tuple[Ints, Ints, Ints]:
    """The protein, start and stop of windows as long as the training set's, a fifth apart."""
    low, high = np.quantile(training_lengths, [0.05, 0.95])
    sizes = np.geomspace(low, high, 1 + int(np.ceil(np.log(high / low) / np.log(1.5))))
    found = set()
    for protein, length in enumerate(lengths.tolist()):
        for size in np.minimum(sizes.round().astype(int), length).tolist():
            starts = (*range(0, length - size, max(1, size // 5)), length - size)
            found |= {(protein, start, start + size) for start in starts}
    proteins, firsts, stops = np.array(sorted(found), np.int64).reshape(-1, 3).T
    return proteins, firsts, stops


def _free_run(taken: Array) -> int:
    return int(np.append(taken, True).argmax())
