"""What a trained model is: plain data, all of which its file holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from protsvm.base.arrays import Array, Bools, Codes
from protsvm.hits.clusters import Clusters
from protsvm.hits.library import Library
from protsvm.hits.profiles import FamilyProfiles
from protsvm.io.labelled import Labelled
from protsvm.io.labels import Labels
from protsvm.kernels.base import Kernel
from protsvm.kernels.embedding.residues import ResidueIndex
from protsvm.kernels.index import Index
from protsvm.model.record import TrainingRecord
from protsvm.regions.cores import Cores
from protsvm.score.calibration import Calibration
from protsvm.score.closeness import Closeness
from protsvm.score.columns import ColumnSVMs
from protsvm.score.prior import Prior
from protsvm.score.tree import Tree
from protsvm.svm.solver import SVMSet

FORMAT_VERSION = 3


@dataclass(frozen=True)
class Targets:
    """What a kernel with an alignment in it searches, and what was learned of that."""

    clusters: Clusters
    """Only the representatives have cores. Unless the model is local, every sequence is one."""
    sketches: Codes
    """Of the other members."""
    cores: Cores
    library: Library
    """Of the cores."""
    invariant: Bools
    """For each residue of the library: whether all the family's members have it."""
    closeness: Closeness
    profiles: FamilyProfiles | None = None
    columns: ColumnSVMs | None = None


@dataclass(frozen=True)
class Language:
    """The language model's hits, for the regions that alignment leaves unsure."""

    index: ResidueIndex
    svms: SVMSet
    calibration: Calibration


@dataclass(frozen=True)
class Model:
    """A training set, and what was learned from it."""

    data: Labelled
    kernel: Kernel
    index: Index | None
    """The kernel bound to the training set. A local model has none: its SVMs are on the cores."""
    svms: SVMSet
    targets: Targets | None
    calibration: Calibration
    prior: Prior
    """The default."""
    training: TrainingRecord
    unit: float = 1.0
    """Without ``targets``: the strength at which the significance is zero."""
    language: Language | None = None
    graph: Mapping[str, Array] = field(default_factory=dict)
    """The arrays of the neighbour graph of the cores. ``Edges.from_arrays`` checks them."""
    extras: Mapping[str, Array] = field(default_factory=dict)
    """What training again would need: the user's ``groups`` and ``background/*`` sequences."""
    provenance: Mapping[str, Any] = field(default_factory=dict)
    """Where the training set came from, as JSON values."""
    format_version: int = FORMAT_VERSION
    """Of the file that it was read from."""

    @property
    def sensitive(self) -> bool:
        """Whether it has the language model's stage."""
        return self.language is not None

    @property
    def target_labels(self) -> Labels:
        """The labels of what a query's hits are with."""
        return self.targets.cores.labels if self.targets else self.data.labels

    @cached_property
    def tree(self) -> Tree:
        """The nodes above the labels."""
        return Tree(self.data.labels)
