"""How to train, chosen from estimates of memory and time."""

import shutil
import tempfile
from typing import NamedTuple

import numpy as np

from protsvm.align.aligner import relative_speed
from protsvm.base.errors import ProtsvmError, UsageError
from protsvm.base.machine import available_memory
from protsvm.base.runtime import thread_count
from protsvm.hits.clusters import find_clusters
from protsvm.hits.library import CHANCE_NEIGHBOURS
from protsvm.kernels.base import Kernel
from protsvm.train.folds import FOLDS, fold_count
from protsvm.train.training_set import TrainingSet

METHODS = ("dense", "local", "disk")

# In residues. They do not depend on the machine, so that every machine makes the same model.
_UNGAPPED_UP_TO = 8_000_000  # of representatives; beyond it only seeds are fast enough
_SEEDED_FROM = 500_000  # of representatives, for a redundant set
_REDUNDANT = 0.8  # the most representatives for each sequence

# The sequences that are held out to calibrate on, by what each costs.
_HELD_OUT = {"whole": 16_000, "ungapped": 2400, "seeded": 8000}

_OVERHEAD = 150e6  # the interpreter and its libraries
_SUPPORT_SHARE = 0.15  # of the sequences, for each SVM on a whole matrix
_EXAMPLE_BYTES = 12_000


class Plan(NamedTuple):
    """A way to train, and roughly what it takes."""

    method: str
    seeded: bool
    held_out: int
    memory: float
    seconds: float

    def __str__(self) -> str:
        how = f"{self.method} Gram matrix"
        if self.method == "local":
            how = f"local SVMs and {'a seeded' if self.seeded else 'an ungapped'} search"
        minutes = self.seconds / 60
        time = f"{minutes / 60:.0f} hours" if minutes > 120 else f"{minutes:.0f} minutes"
        time = time if minutes >= 2 else f"{max(self.seconds, 2):.0f} seconds"
        return f"{how}, about {self.memory / 1e9:.1f} GB and {time}"


class Size(NamedTuple):
    """What the cost of a training depends on."""

    sequences: int
    residues: int
    representatives: int
    representative_residues: int
    families: int
    near_copies: bool = False
    """Whether many representatives are alike, as alleles are that each have their own label."""

    @classmethod
    def of(cls, training_set: TrainingSet) -> "Size":
        """Measure a training set."""
        data, chosen = training_set.data, training_set.clusters.representatives
        lengths = data.sequences.lengths
        residues, kept = int(lengths.sum()), int(lengths[chosen].sum())
        size = cls(len(data), residues, len(chosen), kept, len(data.families))
        if size.seeded or kept <= _SEEDED_FROM:
            return size
        alike = find_clusters(data.sequences.take(chosen), np.zeros(len(chosen), np.int32))
        return size._replace(near_copies=len(alike.representatives) <= _REDUNDANT * len(data))

    @property
    def seeded(self) -> bool:
        """Seeds are much faster, and miss some of the remotest relatives that diverse sets need."""
        redundant = self.near_copies or self.representatives <= _REDUNDANT * self.sequences
        return self.representative_residues > (_SEEDED_FROM if redundant else _UNGAPPED_UP_TO)


def estimate(method: str, kernel: Kernel, size: Size) -> Plan:
    """What one method takes."""
    seeded = method == "local" and size.seeded
    held_out = _HELD_OUT["seeded" if seeded else "ungapped" if method == "local" else "whole"]
    rounds = 1 + fold_count(held_out, size.representatives)
    queries = 1.6 * min(held_out, size.sequences) + 400
    # The sequences as read and as sorted, their ids, the folds' masks, and the examples.
    memory = _OVERHEAD + 6 * size.residues + (500 + 9 * FOLDS) * size.sequences
    memory += _EXAMPLE_BYTES * queries + max(base.overhead for base in kernel.bases())
    if method == "local":
        more, seconds = _local(size, rounds, queries)
    else:
        more, seconds = _whole(method, kernel, size, rounds, queries)
    return Plan(method, seeded, held_out, memory + more, 1 + seconds / thread_count())


def _whole(
    method: str, kernel: Kernel, size: Size, rounds: int, queries: float
) -> tuple[float, float]:
    count, bases = size.sequences, list(kernel.bases())
    exact = sum(base.seconds(size.residues, count) for base in bases if not base.memo)
    memory = 40 * size.residues + 12 * (rounds + 2) * size.families * _SUPPORT_SHARE * count
    matrices = min(len(bases), 3) * (method == "dense") + (size.families == 1)
    solving = 2e-6 * rounds * size.families * count * (1 + count / 2e4)
    # Made-up queries are not in the matrix.
    exact *= (
        1 + (method == "disk") + min(2, 2 * (0.2 * queries + 400) * min(1, 500 / count) / count)
    )
    return memory + 4 * count**2 * matrices, exact + solving


def _local(size: Size, rounds: int, queries: float) -> tuple[float, float]:
    count, residues = size.representatives, size.representative_residues
    length = residues / count
    if size.seeded:
        edges = 45.0 * count
        per_residue = 64 * length * 1e-10 / relative_speed() + 2e-6 + 1.5e-14 * residues
        seconds = (residues + queries * length) * per_residue + 4e-7 * size.residues
    else:
        edges = count * min(count, 1.2 * CHANCE_NEIGHBOURS) / 2
        screened = residues * (residues / 2 + queries * length)
        aligned = length**2 * (edges + queries * min(count, 400) + 50 * size.sequences)
        seconds = (1e-11 * screened + 2.2e-10 * aligned) / relative_speed() + 8e-3 * queries
    seconds += rounds * (1e-3 * size.families + 5e-7 * edges)
    seconds += 3e-3 * count  # cores and profiles
    return 70 * edges + (8 + 6 * size.seeded) * residues, seconds


def choose_plan(kernel: Kernel, size: Size, method: str, max_memory: float | None) -> Plan:
    """The first method that suits the set and fits, or ``method`` unless that is ``"auto"``."""
    if method not in ("auto", *METHODS):
        raise UsageError(f"the method must be auto, {', '.join(METHODS)}")
    if method == "local" and not kernel.centred:
        raise UsageError("the local method needs the kernel alignment(), with nothing added")
    tried = [method]
    if method == "auto":
        may_be_local = kernel.centred and not any(base.memo for base in kernel.bases())
        tried = ["local"] if may_be_local else ["dense", "disk"]
    limit = max_memory or available_memory()
    plans = [estimate(each, kernel, size) for each in tried]
    matrix, folder = 4 * size.sequences**2, tempfile.gettempdir()
    for plan in plans:
        if plan.memory <= limit and (
            plan.method != "disk" or matrix < shutil.disk_usage(folder).free
        ):
            return plan
    needs = "; ".join(
        f"{plan.method} needs {plan.memory / 1e9:.2f} GB"
        + (f" and {matrix / 1e9:.1f} GB free in {folder}" if plan.method == "disk" else "")
        for plan in plans
    )
    raise ProtsvmError(
        f"training on {size.sequences:,} sequences does not fit in {limit / 1e9:.2f} GB of memory "
        f"({needs}). Raise --max-memory, point TMPDIR at a larger disk, or keep fewer "
        "near-identical sequences in each family."
    )
