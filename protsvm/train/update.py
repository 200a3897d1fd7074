"""A model with a change made to it, at the cost of what the change touches.

The kernel keeps its fitted state, and each sequence its statistics. A local model also keeps its
clusters, its neighbour graph, and the SVMs whose problems are as they were. The confidence is a
function of evidence that means the same in every family, so it is kept until the changes add up.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from protsvm.base.arrays import Bools, Ints
from protsvm.base.errors import ProtsvmError
from protsvm.hits.clusters import Clusters, extend_clusters, find_clusters
from protsvm.hits.graph import Edges, NeighbourRule, find_edges
from protsvm.kernels.base import Kernel
from protsvm.kernels.index import Index
from protsvm.model.record import Review
from protsvm.model.trained import FORMAT_VERSION, Model
from protsvm.score.evidence import FamilyStatistics
from protsvm.svm.solver import TOLERANCE, SVMSet
from protsvm.train.changes import Revised
from protsvm.train.problems import Costs, Learned, LocalProblems, Problems, learn
from protsvm.train.sensitive import carried_over
from protsvm.train.training import Settings, Training, best_model
from protsvm.train.training_set import TrainingSet

RECALIBRATE_AT = 0.1
"""The share of the sequences or the families, changed since the confidence was fitted."""
RETRAIN_AT = 0.5
"""The share of the sequences, changed at once, from which little would be saved."""


@dataclass(frozen=True)
class Updated:
    """A new model, and the work that it took."""

    model: Model
    solved: int
    """The families whose SVMs were trained again."""
    calibrated: bool


def update(model: Model, revised: Revised, max_memory: float | None = None) -> Updated:
    """The model of a revised training set. The earlier one stays as it is."""
    data, record = revised.data, model.training
    settings = Settings.of(model)
    settings = replace(settings, max_memory=max_memory, groups=_groups(settings.groups, revised))
    changed = sum(revised.counts.values()) / len(model.data)
    families = len(set(data.families) ^ set(model.data.families)) / len(model.data.families)
    drift = record.drift + max(changed, families)
    kept = None
    if model.format_version == FORMAT_VERSION and not model.sensitive and changed < RETRAIN_AT:
        kept = _Revision(model, revised, settings)
        if kept.fits_the_confidence and drift < RECALIBRATE_AT:
            return kept.with_earlier_confidence(drift)
    if kept and kept.local and kept.same_search:
        training: Training = kept
    else:
        training_set = TrainingSet.of(data, settings.groups)
        summaries = carried_over(model, training_set)
        training = Training(training_set, model.kernel, settings, None, summaries)
    fresh = replace(best_model([training], [record.C]), provenance=model.provenance)
    return Updated(fresh, len(data.families), calibrated=True)


def _groups(groups: Ints | None, revised: Revised) -> Ints | None:
    """Each added sequence is a group of its own."""
    if groups is None:
        return None
    own = groups.max() + 1 + np.arange(len(revised.data))
    return np.where(revised.origin >= 0, groups[revised.origin], own)


def _clusters(model: Model, revised: Revised) -> Clusters:
    data, earlier = revised.data, model.search.clusters
    if earlier is None:
        return find_clusters(data.sequences, data.labels.set_numbers)
    heads = revised.destination[earlier.representative_of[revised.origin]]
    settled = revised.unchanged & (heads >= 0) & revised.unchanged[heads]
    return extend_clusters(data.sequences, data.labels.set_numbers, np.where(settled, heads, -1))


@dataclass(frozen=True)
class _Around:
    """The pairs of a neighbour graph that have one of some sequences in them."""

    rule: NeighbourRule
    sequences: Ints

    def blocks(self) -> Iterator[tuple[range, float]]:
        for start in range(0, len(self.sequences), 16):
            rows = range(start, min(start + 16, len(self.sequences)))
            yield rows, len(rows)

    def candidates(self, rows: range) -> tuple[Ints, Ints]:
        return self.sequences[rows], self.around(self.sequences[rows])

    def around(self, sequences: Ints) -> Ints:
        return self.rule.around(sequences)


class _Revision(Training):
    """A training that takes over what still holds of an earlier one."""

    def __init__(self, model: Model, revised: Revised, settings: Settings) -> None:
        training_set = TrainingSet(revised.data, _clusters(model, revised), settings.groups)
        super().__init__(training_set, model.kernel, settings)
        self._model, self._revised = model, revised

    @property
    def same_search(self) -> bool:
        """Whether the set still calls for the kind of search that it did."""
        return self.plan.seeded == (self._model.search.kind == "seeded")

    @property
    def fits_the_confidence(self) -> bool:
        """Whether the earlier confidence has the form that this set needs."""
        model, depth = self._model, self.training_set.tree.open_depths.max()
        fitted = model.training.confidence_fitted
        return fitted and self.same_search and depth == model.tree.open_depths.max()

    @cached_property
    def kernel(self) -> Kernel:
        return self._model.kernel

    @cached_property
    def index(self) -> Index:
        origin, statistics = self._revised.origin.copy(), self._model.stages[0].statistics
        if len(added := np.flatnonzero(origin < 0)):
            origin[added] = len(self._model.data) + np.arange(len(added))
            more = self.kernel.index(self.data.sequences.take(added)).statistics()
            statistics = [
                {name: np.concatenate([old[name], rows]) for name, rows in new.items()}
                for old, new in zip(statistics, more, strict=True)
            ]
        taken = ({name: rows[origin] for name, rows in each.items()} for each in statistics)
        return self.kernel.index(self.data.sequences, taken)

    @cached_property
    def edges(self) -> Edges:
        aligning, chosen = self.index.aligning, self.training_set.clusters.representatives
        assert aligning is not None
        try:
            earlier = Edges.from_arrays(self._model.graph, len(self._model.data))
        except (KeyError, ValueError) as error:
            raise ProtsvmError(
                "the model is damaged (its graph). Copy or make it again."
            ) from error
        lower, higher = self._vertex[earlier.lower], self._vertex[earlier.higher]
        kept = (lower >= 0) & (higher >= 0)
        rule = _Around(
            self.prefilter.neighbours(aligning.background), np.setdiff1d(chosen, self._vertex)
        )
        new = find_edges(rule, aligning.among)
        return Edges.join([(lower[kept], higher[kept], earlier.values[kept]), new])

    @cached_property
    def _vertex(self) -> Ints:
        """For each earlier representative that still is one, its position. -1 for all others."""
        earlier, now = self._model.search.targets(len(self._model.data)), self._revised.destination
        staying = earlier[np.isin(now[earlier], self.training_set.clusters.representatives)]
        found = np.full(len(now), -1, np.int32)
        found[staying] = now[staying]
        return found

    @cached_property
    def _earlier_family(self) -> Ints:
        codes = {family: code for code, family in enumerate(self._model.data.families)}
        return np.array([codes.get(family, -1) for family in self.data.families])

    def with_earlier_confidence(self, drift: float) -> Updated:
        """Train only the final SVMs, and of a local model only those that are touched."""
        model, record, stage = self._model, self._model.training, self._model.stages[0]
        problems: Problems
        if self.local:
            problems = LocalProblems(self.edges, self.training_set, record.ridge)
            touched = self._touched(problems)
        else:
            problems, touched = self.problems, np.ones(len(self.data.families), bool)
        svms, families = self._learn(problems, touched)
        statistics = list(self.index.statistics())
        checked = _carried_over(record.cross_validation, self._revised, self._earlier_family)
        new = replace(
            model,
            data=self.data,
            search=self.prefilter.setup,
            stages=(replace(stage, statistics=statistics, svms=svms, families=families),),
            training=replace(
                record, ridge=problems.ridge, cross_validation=checked, classes=None, drift=drift
            ),
            graph=self.edges.arrays() if self.local else {},
            extras=self._extras(),
        )
        return Updated(new, int(touched.sum()), calibrated=False)

    def _touched(self, problems: LocalProblems) -> Bools:
        """The families with a change among their members, their rivals or their support."""
        labels, earlier, revised = self.data.labels, self._model.data.labels, self._revised
        svms, chosen = self._model.stages[0].svms, self.training_set.clusters.representatives
        steady = revised.unchanged & np.isin(np.arange(len(labels)), self._vertex)
        near = ~revised.unchanged
        near[problems.rivals.having(chosen[~steady[chosen]])] = True
        near[chosen[~steady[chosen]]] = True
        was_touched = np.zeros(len(earlier.families), bool)
        gone = (revised.destination < 0) | ~revised.unchanged[revised.destination]
        was_touched[earlier.codes[gone[earlier.owners]]] = True
        owners = np.repeat(np.arange(len(svms)), np.diff(svms.starts))
        was_touched[owners[gone[svms.support]]] = True
        touched: Bools = was_touched[self._earlier_family]
        touched[labels.codes[near[labels.owners]]] = True
        return touched

    def _learn(self, problems: Problems, touched: Bools) -> Learned:
        stage, record = self._model.stages[0], self._model.training
        earlier = replace(stage.svms, support=self._revised.destination[stage.svms.support])
        pool, sources = [Learned(earlier, stage.families)], self._earlier_family.copy()
        if families := np.flatnonzero(touched).tolist():
            everything, costs = (
                np.ones(len(self.data), bool),
                Costs(record.C, record.balanced, TOLERANCE),
            )
            pool.append(learn(problems, self.training_set, families, everything, costs))
            sources[families] = len(earlier) + np.arange(len(families))
        svms, statistics = Learned.join(pool)
        return Learned(
            SVMSet.join([svms.part(source, source + 1) for source in sources.tolist()]),
            FamilyStatistics._make(column[sources] for column in statistics),
        )


def _carried_over(checked: Review, revised: Revised, earlier_family: Ints) -> Review:
    """What cross-validation said, as far as it is about what is still there."""
    data, families = revised.data, set(revised.data.families)
    suspected = {each.id for each in checked.suspects}
    labelled = {(name, data.labels.text(i)) for i, name in enumerate(data.ids) if name in suspected}
    tested, right = (
        np.append(counts, 0)[earlier_family].tolist() for counts in (checked.tested, checked.right)
    )
    return replace(
        checked,
        tested=tested,
        right=right,
        suspects=[
            each
            for each in checked.suspects
            if (each.id, each.label) in labelled and each.looks_like in families
        ],
        overlaps=[each for each in checked.overlaps if {each.family, each.other} <= families],
    )
