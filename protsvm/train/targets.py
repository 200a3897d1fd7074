"""What is learned of a training set for a kernel with an alignment in it, beside the SVMs."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from protsvm.base.arrays import Array, Bools, Codes
from protsvm.base.runtime import tracked_map
from protsvm.hits.clusters import Clusters, sketches_of
from protsvm.hits.graph import Edges, find_edges
from protsvm.hits.library import Library
from protsvm.hits.null import background_of
from protsvm.hits.profiles import FamilyProfiles
from protsvm.kernels.base import Kernel
from protsvm.model.trained import Targets
from protsvm.score.closeness import Closeness
from protsvm.score.columns import ColumnSVMs
from protsvm.train.columns import learn_columns
from protsvm.train.cores import Learnt, learn_cores, with_usual_lengths
from protsvm.train.folds import CalibrationFold, remote_folds, views_of
from protsvm.train.plan import Plan
from protsvm.train.profiles import Group, aligned_groups, scores_of
from protsvm.train.training_set import TrainingSet


class TargetTraining:
    """*View* 0 sees the whole set, and the others are the folds."""

    def __init__(
        self, training_set: TrainingSet, kernel: Kernel, plan: Plan, folds: list[CalibrationFold]
    ) -> None:
        self.training_set, self.data = training_set, training_set.data
        self.composition = training_set.composition
        alone = Clusters(np.arange(len(self.data), dtype=np.int32))
        self.clusters = training_set.clusters if plan.method == "local" else alone
        """Their representatives get cores."""
        self._kernel, self._seeded, self._plain_folds = kernel, plan.seeded, folds

    @cached_property
    def learnt(self) -> Learnt:
        """The cores."""
        views = np.zeros(len(self.data), np.uint16)
        for view, seen in enumerate(views_of(self.data, self._plain_folds)):
            views[seen] |= 1 << view
        cores, varies = learn_cores(self.training_set, self.clusters.representatives, views)
        return Learnt(with_usual_lengths(cores, self.data.fragments), varies)

    @cached_property
    def library(self) -> Library:
        """The cores, ready to search."""
        sequences, aligner = self.learnt.cores.cut_from(self.data.sequences), self._kernel.aligner()
        assert aligner is not None
        return Library.of(
            sequences, aligner, self.composition, np.arange(len(sequences) * (not self._seeded))
        )

    @cached_property
    def edges(self) -> Edges:
        """The neighbour graph of the cores."""
        return self.edges_part(0, 1)

    def edges_part(self, part: int, parts: int) -> Edges:
        """One job's share of the graph."""
        return find_edges(self.library.neighbours, self.library.graph_order, part, parts)

    @cached_property
    def folds(self) -> list[CalibrationFold]:
        """The given ones, and then the remote ones."""
        plain, members = self._plain_folds, self.learnt.cores.members
        return plain + remote_folds(plain, self.training_set, members, self.edges)

    @cached_property
    def _seen(self) -> list[Bools]:
        return views_of(self.data, self.folds)

    def view(self, view: int, profiles: bool) -> Targets:
        """What is known from the sequences that a view sees."""
        (cores, varies), tables = self.learnt, self.tables(view) if profiles else []
        within = self.folds[view - 1].within if view else None
        return Targets(
            self.clusters,
            self._sketches,
            cores,
            self.library,
            varies >> (view if within is None else within + 1) & 1 == 0,
            self._closeness[view],
            FamilyProfiles.of(tables, background_of(self.composition)) if tables else None,
            self._columns[view],
        )

    @property
    def profiled(self) -> Sequence[int]:
        """The families that are aligned."""
        return range(len(self.data.families))

    @cached_property
    def groups(self) -> list[Group]:
        """Their alignments."""
        links = self.library.significant(self.edges)
        found = aligned_groups(self.data, self.clusters, self.learnt.cores, links, self.profiled)
        return [group for own in found for group in own]

    def tables(self, view: int) -> list[tuple[int, Array]]:
        """The family and the scores of each profile.

        A fold makes anew only those that would hold a relative of a sequence that it tests.
        """
        tables, seen = self._tables, self._seen[view]
        if view:
            fold, leaders = self.folds[view - 1], self.training_set.clusters.representative_of
            tested = np.isin(
                leaders, leaders[np.append(fold.members.sequences, fold.novel.sequences)]
            )

            def table(number: int) -> Array | None:
                members = self.groups[number].members
                again = tested[members].any() or not seen[members].any()
                return scores_of(self.groups[number], seen) if again else self._tables[number]

            tables = list(tracked_map(table, range(len(tables)), "Making profiles"))
        return [
            (g.family, own) for g, own in zip(self.groups, tables, strict=True) if own is not None
        ]

    @cached_property
    def _tables(self) -> list[Array | None]:
        return list(
            tracked_map(lambda g: scores_of(g, self._seen[0]), self.groups, "Making profiles")
        )

    @cached_property
    def _columns(self) -> list[ColumnSVMs]:
        cores, sequences = self.learnt.cores, self.library.sequences
        return learn_columns(self.training_set, cores, sequences, self.edges, self._seen)

    @cached_property
    def _sketches(self) -> Codes:
        return sketches_of(self.data.sequences, self.clusters)

    @cached_property
    def _closeness(self) -> list[Closeness]:
        cores = self.learnt.cores
        leaders = self.training_set.clusters.representative_of[cores.members]
        return [
            Closeness.of(
                cores.labels, self.training_set.tree, leaders, self.edges, s[cores.members]
            )
            for s in self._seen
        ]
