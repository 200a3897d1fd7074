"""The commands ``build``, ``update`` and ``export``, for Python."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from sklearn.utils.validation import check_is_fitted

from protsvm.base import defaults
from protsvm.base.errors import ProtsvmError, UsageError
from protsvm.base.files import PathLike
from protsvm.databases.catalogue import DATABASES
from protsvm.databases.prepare import prepare
from protsvm.estimators.classifier import ProteinClassifier, adopting
from protsvm.estimators.targets import given_names, read_targets
from protsvm.io.encoded import SequenceInput, as_items, encode
from protsvm.io.fasta import as_records
from protsvm.io.labelled import Labelled
from protsvm.io.labels import Labels
from protsvm.io.marks import fragments_and_gaps
from protsvm.kernels.spec import parse_kernel
from protsvm.model.trained import Model
from protsvm.train import folder
from protsvm.train.changes import Change, revise
from protsvm.train.settings import Settings
from protsvm.train.training import train
from protsvm.train.update import update


def build_model(
    source: PathLike,
    *,
    downloads: PathLike | None = None,
    mirror: str | None = None,
    families: PathLike | Iterable[str] | None = None,
    method: str | None = None,
    max_memory: float | None = None,
) -> ProteinClassifier:
    """Train on a public database, or on a folder from :func:`export_model`.

    The databases are ``"enzymes"``, ``"scope"``, ``"pfam"`` and ``"amr"``. Their files are taken
    from the folder ``downloads``, and those that it lacks are fetched from their publishers or
    ``mirror``. ``families`` chooses some of Pfam's: a list of names or accessions, or a file.
    ``method`` is by default the folder's, or ``"auto"``. ``max_memory`` is in bytes.
    """
    if families is None and source not in DATABASES and Path(source, folder.SETTINGS).is_file():
        return adopting(folder.train_on(Path(source), method, max_memory))
    data, provenance = prepare(
        str(source), Path(downloads) if downloads else None, mirror, families
    )
    settings = Settings(method=method or "auto", max_memory=max_memory)
    model = train(data, [parse_kernel(defaults.KERNEL)], [defaults.C], settings)
    return adopting(replace(model, provenance=provenance))


def export_model(model: ProteinClassifier, path: PathLike, *, hmm: bool = False) -> None:
    """Write a model's sequences, labels and settings into a folder; with ``hmm``, profiles too."""
    check_is_fitted(model)
    folder.export(model._model, Path(path), hmm=hmm)


def update_model(
    model: ProteinClassifier,
    X: SequenceInput | None = None,
    y: Any = None,
    *,
    relabel: Mapping[Any, Any] | None = None,
    remove: Iterable[Any] = (),
    remove_families: Iterable[Any] = (),
    names: Mapping[Any, str] | None = None,
) -> ProteinClassifier:
    """A new model, with the sequences ``X`` added under the labels ``y``.

    ``relabel`` gives new labels by id, and ``remove`` lists ids. ``names`` is as for ``fit``.
    Sequences that have no ids are numbered on from the model's.
    """
    check_is_fitted(model)
    if (X is None) != (y is None):
        raise UsageError("give both X and y, or neither")
    if isinstance(remove, str) or isinstance(remove_families, str):
        raise UsageError("expected a list to remove, not one name. Wrap it in [ ].")
    earlier, added, relabelled = model._model, None, {}
    numbers = dict(zip(earlier.data.families, earlier.training.classes or (), strict=False))

    def labels_of(cells: Any, ids: list[str]) -> Labels:
        own = earlier.data.labels
        labels, their_numbers = read_targets(cells, ids, own.separator, own.hierarchy)
        numbers.update(their_numbers or {})
        return labels

    if X is not None:
        X = X if hasattr(X, "__len__") else list(X)
        records = list(as_records(X))
        if fault := next((record.fault for record in records if record.fault), None):
            raise ProtsvmError(fault)
        ids = [record.id for record in records]
        marks = fragments_and_gaps(records)
        added = Labelled(_new_ids(X, ids, earlier), encode(records), labels_of(y, ids), {}, *marks)
        added = added.take(added.scorable(earlier.kernel.min_length))
    if relabel is not None and (named := dict(relabel)):
        ids = [str(name) for name in named]
        relabelled = dict(zip(ids, labels_of(named, ids), strict=True))
    change = Change(added, relabelled, [*map(str, remove)], [*map(str, remove_families)])
    revised = revise(earlier.data, change)
    revised.data.descriptions.update(given_names(names, revised.data.labels))
    new = update(earlier, revised, model.max_memory).model
    if earlier.training.classes and numbers.keys() >= set(new.data.families):
        classes = [numbers[family] for family in new.data.families]
        new = replace(new, training=replace(new.training, classes=classes))
    return ProteinClassifier(**model.get_params(deep=False))._adopt(new)


def _new_ids(X: SequenceInput, ids: list[str], model: Model) -> list[str]:
    """Positions in a list are no ids, and would clash with those that the model was given."""
    by_position = ids == [*map(str, range(len(ids)))] and not isinstance(X, Mapping)
    if not by_position or any(hasattr(item, "id") for item in as_items(X)):
        return ids
    taken = set(model.data.ids)
    free = (name for name in map(str, count(len(model.data))) if name not in taken)
    return [next(free) for _ in ids]
