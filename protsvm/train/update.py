"""A model with a change made to it, at the cost of what the change touches.

The kernel keeps its fitted state. The families that are not touched keep their cores and profiles,
and those cores their neighbours. The confidence is a function of evidence that means the same in
every family, so it is kept until the changes add up.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from protsvm.base.arrays import Array, Bools, Ints, spans
from protsvm.base.errors import ProtsvmError
from protsvm.hits.clusters import Clusters, extend_clusters, find_clusters
from protsvm.hits.graph import Edges, find_edges
from protsvm.kernels.base import Kernel
from protsvm.kernels.index import Index
from protsvm.model.record import Review
from protsvm.model.trained import Model
from protsvm.regions.cores import Cores
from protsvm.train.changes import Revised
from protsvm.train.cores import Learnt, learn_cores, with_usual_lengths
from protsvm.train.settings import Settings
from protsvm.train.targets import TargetTraining
from protsvm.train.training import Training, best_model
from protsvm.train.training_set import TrainingSet

RETRAIN_AT = 0.1
"""The share of the sequences or the families, changed since the confidence was fitted."""


@dataclass(frozen=True)
class Updated:
    """A new model, and whether it was trained from scratch."""

    model: Model
    retrained: bool


def update(model: Model, revised: Revised, max_memory: float | None = None) -> Updated:
    """The model of a revised training set. The earlier one stays as it is."""
    data, record, settings = revised.data, model.training, Settings.of(model)
    settings = replace(settings, max_memory=max_memory, groups=_groups(settings.groups, revised))
    changed = sum(revised.counts.values()) / len(model.data)
    families = len(set(data.families) ^ set(model.data.families)) / len(model.data.families)
    drift = record.drift + max(changed, families)
    if record.confidence_fitted and not model.language and drift < RETRAIN_AT:
        revision = _Revision(model, revised, settings)
        if revision.suits_the_confidence:
            return Updated(revision.with_earlier_confidence(drift), retrained=False)
    training = Training(TrainingSet.of(data, settings.groups), model.kernel, settings)
    if training.second and model.language:
        training.second.known = model.language.index.known
    return Updated(replace(best_model([training], [record.C]), provenance=model.provenance), True)


def _groups(groups: Ints | None, revised: Revised) -> Ints | None:
    """Each added sequence is a group of its own."""
    if groups is None:
        return None
    own = groups.max() + 1 + np.arange(len(revised.data))
    return np.where(revised.origin >= 0, groups[revised.origin], own)


def _clusters(model: Model, revised: Revised) -> Clusters:
    data = revised.data
    if model.index or not model.targets:
        return find_clusters(data.sequences, data.labels.set_numbers)
    heads = revised.destination[model.targets.clusters.representative_of[revised.origin]]
    settled = revised.unchanged & (heads >= 0) & revised.unchanged[heads]
    return extend_clusters(data.sequences, data.labels.set_numbers, np.where(settled, heads, -1))


class _Revision(Training):
    """A training with no folds, that takes over what still holds of an earlier one."""

    def __init__(self, model: Model, revised: Revised, settings: Settings) -> None:
        training_set = TrainingSet(revised.data, _clusters(model, revised), settings.groups)
        super().__init__(training_set, model.kernel, settings)
        self.model, self.revised, self.plain_folds = model, revised, []
        codes = {family: code for code, family in enumerate(model.data.families)}
        self.earlier_family = np.array([codes.get(family, -1) for family in self.data.families])

    @property
    def suits_the_confidence(self) -> bool:
        """Whether the set still calls for the search and the tree that it was fitted for."""
        model, depth = self.model, self.training_set.tree.open_depths.max()
        seeded = bool(model.targets and not model.targets.library.screens_all)
        return seeded == self.plan.seeded and depth == model.tree.open_depths.max()

    @cached_property
    def kernel(self) -> Kernel:
        return self.model.kernel

    @cached_property
    def index(self) -> Index | None:
        if not self.model.index:
            return None
        origin, statistics = self.revised.origin.copy(), list(self.model.index.statistics())
        if len(added := np.flatnonzero(origin < 0)):
            origin[added] = len(self.model.data) + np.arange(len(added))
            more = self.kernel.index(self.data.sequences.take(added)).statistics()
            statistics = [
                {name: np.concatenate([old[name], rows]) for name, rows in new.items()}
                for old, new in zip(statistics, more, strict=True)
            ]
        taken = ({name: rows[origin] for name, rows in each.items()} for each in statistics)
        return self.kernel.index(self.data.sequences, taken)

    @cached_property
    def targets(self) -> TargetTraining | None:
        return _RevisedTargets(self) if self.model.targets else None

    def with_earlier_confidence(self, drift: float) -> Model:
        model, record = self.model, self.model.training
        (svms,) = self.solve(record.C, range(len(self.data.families)))
        new = self.draft(record.C, svms, 0, bool(model.targets and model.targets.profiles))
        checked = _carried_over(record.cross_validation, self.revised, self.earlier_family)
        record = replace(
            record, ridge=new.training.ridge, cross_validation=checked, classes=None, drift=drift
        )
        kept = {
            name: getattr(model, name) for name in ("calibration", "prior", "unit", "provenance")
        }
        return replace(new, training=record, **kept)


class _RevisedTargets(TargetTraining):
    def __init__(self, revision: _Revision) -> None:
        model, revised, labels = revision.model, revision.revised, revision.data.labels
        assert model.targets is not None
        super().__init__(revision.training_set, revision.kernel, revision.plan, [])
        self.composition = model.targets.library.composition
        self._model, self._earlier, self._revised = model, model.targets, revised
        gone = (revised.destination < 0) | ~revised.unchanged[revised.destination]
        lost = np.isin(
            revision.earlier_family, model.data.labels.codes[gone[model.data.labels.owners]]
        )
        self._touched: Bools = lost | (
            np.bincount(labels.codes, ~revised.unchanged[labels.owners]) > 0
        )
        self._family_now = np.full(len(model.data.families), -1, np.int32)
        kept = np.flatnonzero(revision.earlier_family >= 0)
        self._family_now[revision.earlier_family[kept]] = kept

    @cached_property
    def learnt(self) -> Learnt:
        earlier, labels, chosen = self._earlier, self.data.labels, self.clusters.representatives
        anew = np.bincount(labels.owners, self._touched[labels.codes]) > 0
        members = self._revised.destination[earlier.cores.members]
        staying = np.flatnonzero((members >= 0) & ~anew[members])
        old = earlier.cores.take(staying)
        own = replace(labels, starts=old.labels.starts, codes=self._family_now[old.labels.codes])
        residues = spans(earlier.library.sequences.offsets, staying)[0]
        new = learn_cores(self.training_set, chosen[anew[chosen]], np.ones(len(labels), np.uint16))
        cores = Cores.join([replace(old, members=members[staying], labels=own), new.cores])
        varies: Array = np.append(~earlier.invariant[residues], new.varies)
        order = np.argsort(cores.members, kind="stable")
        varies = varies[spans(np.append(0, cores.lengths.cumsum()), order)[0]]
        return Learnt(with_usual_lengths(cores.take(order), self.data.fragments), varies)

    @cached_property
    def edges(self) -> Edges:
        try:
            earlier = Edges.from_arrays(self._model.graph, len(self._earlier.library))
        except (KeyError, ValueError) as error:
            raise ProtsvmError(
                "the model is damaged (its graph). Copy or make it again."
            ) from error
        members, library = self.learnt.cores.members.tolist(), self.library
        places = {
            key: i for i, key in enumerate(zip(members, library.sequences.parts, strict=True))
        }
        were = self._revised.destination[self._earlier.cores.members].tolist()
        now = np.array(
            [
                places.get(key, -1)
                for key in zip(were, self._earlier.library.sequences.parts, strict=True)
            ]
        )
        lower, higher = now[earlier.lower], now[earlier.higher]
        kept = (lower >= 0) & (higher >= 0)
        new = find_edges(
            partial(library.neighbours, shorter=False), np.setdiff1d(np.arange(len(library)), now)
        )
        return Edges.join([(lower[kept], higher[kept], earlier.values[kept]), new])

    @property
    def profiled(self) -> list[int]:
        families: list[int] = np.flatnonzero(self._touched).tolist()
        return families

    def tables(self, view: int) -> list[tuple[int, Array]]:
        profiles = self._earlier.profiles
        assert profiles is not None
        earlier = zip(
            self._family_now[profiles.families].tolist(),
            np.split(profiles.scores, profiles.offsets[1:-1]),
            strict=True,
        )
        kept = [
            (family, table)
            for family, table in earlier
            if family >= 0 and not self._touched[family]
        ]
        return sorted(kept + super().tables(view), key=lambda each: each[0])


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
