"""What a trained model is: plain data, all of which its file holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from protsvm.base.arrays import Array, Floats
from protsvm.hits.prefilter import SearchSetup
from protsvm.io.labelled import Labelled
from protsvm.kernels.base import Kernel
from protsvm.kernels.index import Index, Statistics
from protsvm.model.record import TrainingRecord
from protsvm.model.tree import Tree
from protsvm.score.evidence import FamilyStatistics
from protsvm.score.prior import Prior
from protsvm.score.weights import Calibration
from protsvm.svm.solver import SVMSet

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Stage:
    """A kernel, the SVMs on it, and the confidence of their calls."""

    kernel: Kernel
    statistics: list[Statistics]
    """For each base kernel."""
    svms: SVMSet
    families: FamilyStatistics
    calibration: Calibration

    def index(self, data: Labelled) -> Index:
        """The kernel bound to the training set. Making it checks the statistics."""
        return self.kernel.index(data.sequences, iter(self.statistics))


@dataclass(frozen=True)
class Model:
    """A training set, and what was learned from it."""

    data: Labelled
    composition: Floats
    """The share of each residue in the training set."""
    search: SearchSetup
    stages: tuple[Stage, ...]
    """Every query meets the first. A sensitive model has a second, for the unsure ones."""
    prior: Prior
    """The default."""
    training: TrainingRecord
    graph: Mapping[str, Array] = field(default_factory=dict)
    """The arrays of a local model's neighbour graph. ``Edges.from_arrays`` checks them."""
    extras: Mapping[str, Array] = field(default_factory=dict)
    """What training again would need: the user's ``groups`` and ``background/*`` sequences."""
    provenance: Mapping[str, Any] = field(default_factory=dict)
    """Where the training set came from, as JSON values."""
    format_version: int = FORMAT_VERSION
    """Of the file that it was read from."""

    @property
    def kernel(self) -> Kernel:
        """That of the first stage."""
        return self.stages[0].kernel

    @property
    def sensitive(self) -> bool:
        """Whether it has the language model's stage."""
        return len(self.stages) > 1

    @cached_property
    def tree(self) -> Tree:
        """The nodes above the labels."""
        return Tree(self.data.labels)
