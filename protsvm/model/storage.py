"""The model file. ``docs/formats.md`` describes it."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from protsvm.base.archive import (
    prefixed,
    read_archive,
    section,
    stored,
    stored_indices,
    stored_starts,
    write_archive,
)
from protsvm.base.arrays import Array
from protsvm.base.errors import ProtsvmError
from protsvm.base.files import PathLike
from protsvm.hits._words import SKETCH_BYTES
from protsvm.hits.clusters import Clusters
from protsvm.hits.library import Library
from protsvm.hits.profiles import FamilyProfiles
from protsvm.io.encoded import Sequences
from protsvm.io.gaps import Gaps
from protsvm.io.labelled import Labelled
from protsvm.io.labels import Labels
from protsvm.kernels.base import Kernel
from protsvm.kernels.embedding.residues import ResidueIndex
from protsvm.kernels.embedding.summary import identity
from protsvm.kernels.spec import parse_kernel
from protsvm.model.manifest import Texts, parsed
from protsvm.model.record import TrainingRecord
from protsvm.model.trained import FORMAT_VERSION, Language, Model, Targets
from protsvm.regions.cores import Cores
from protsvm.score.calibration import Calibration
from protsvm.score.closeness import Closeness
from protsvm.score.columns import ColumnSVMs
from protsvm.score.prior import Prior
from protsvm.svm.solver import SVMSet


def save_model(model: Model, path: PathLike) -> None:
    """Write a model, whole or not at all."""
    data, language = model.data, model.language
    arrays = {
        **prefixed(data.sequences.arrays(), "sequences"),
        **prefixed(Texts.of(data.ids).arrays(), "ids"),
        "labels/starts": data.labels.starts,
        "labels/codes": data.labels.codes,
        **({} if data.fragments is None else {"fragments": data.fragments.view(np.uint8)}),
        **prefixed(data.gaps._asdict() if data.gaps else {}, "gaps"),
        **prefixed(model.svms.arrays(), "svm"),
        **(_target_arrays(model.targets) if model.targets else {}),
        **prefixed(model.graph, "graph"),
        **prefixed(model.extras, "extras"),
    }
    for number, base in enumerate(model.kernel.bases()):
        if not base.storable:
            raise ProtsvmError(
                "a model holds no code, so one with custom() or weighted() cannot be saved"
            )
        arrays |= prefixed(base.state(), f"kernel/{number}/state")
    for number, statistics in enumerate(model.index.statistics() if model.index else ()):
        arrays |= prefixed(statistics, f"kernel/{number}/statistics")
    if language:
        arrays |= prefixed(
            language.index.arrays() | prefixed(language.svms.arrays(), "svm"), "language"
        )
    described = sorted({*data.families, *model.tree.names} & set(data.descriptions))
    manifest = {
        "families": data.families,
        "descriptions": {name: data.descriptions[name] for name in described},
        "label_separator": data.labels.separator,
        "hierarchy": data.labels.hierarchy,
        "parents": dict(sorted(data.labels.parents.items())),
        "kernel": str(model.kernel),
        "calibration": asdict(model.calibration),
        "unit": model.unit,
        "language": language
        and {"identity": identity(), "calibration": asdict(language.calibration)},
        "prior": model.prior._asdict(),
        "training": asdict(model.training),
        "provenance": model.provenance,
    }
    write_archive(path, "model", FORMAT_VERSION, manifest, arrays)


def _target_arrays(targets: Targets) -> dict[str, Array]:
    return {
        "representatives": targets.clusters.representative_of,
        "sketches": targets.sketches,
        "invariant": np.packbits(targets.invariant),
        **prefixed(targets.cores.arrays(), "cores"),
        **prefixed(targets.library.arrays(), "search"),
        **prefixed(targets.closeness._asdict(), "closeness"),
        **prefixed(targets.profiles.arrays() if targets.profiles else {}, "profiles"),
        **prefixed(targets.columns._asdict() if targets.columns else {}, "columns"),
    }


def read_model(path: PathLike) -> Model:
    """Map a model of the present format."""
    with read_archive(path, "model", FORMAT_VERSION) as (manifest, arrays):
        return model_of(manifest, arrays)


def model_of(manifest: Mapping[str, Any], arrays: Mapping[str, Array]) -> Model:
    """From a file's content. Every shape and index is checked before compiled code can see it."""
    data, kernel = training_set_of(manifest, arrays), kernel_of(manifest, arrays)
    statistics = [section(arrays, f"kernel/{i}/statistics") for i, _ in enumerate(kernel.bases())]
    record = parsed(manifest["training"], TrainingRecord, "training")
    local, targets = record.method == "local", _targets(arrays, data, kernel)
    if not (kernel.centred if local else all(statistics)):
        raise ValueError("the kernel does not match the method, or its arrays are missing")
    points = len(targets.cores) if targets and local else len(data)
    prior = parsed(manifest["prior"], Mapping[str, float], "prior")
    model = Model(
        data,
        kernel,
        None if local else kernel.index(data.sequences, iter(statistics)),
        SVMSet.from_arrays(section(arrays, "svm"), len(data.families), points),
        targets,
        _calibration(manifest["calibration"], "alignment" if targets else "similarity"),
        Prior(*(prior[name] for name in Prior._fields)),
        record,
        parsed(manifest["unit"], float, "unit"),
        _language(parsed(manifest["language"], dict | None, "language"), arrays, targets),
        section(arrays, "graph"),
        section(arrays, "extras"),
        parsed(manifest["provenance"], dict, "provenance"),
    )
    _check_agreement(model)
    return model


def kernel_of(entry: Mapping[str, Any], arrays: Mapping[str, Array]) -> Kernel:
    """With its fitted state."""
    kernel = parse_kernel(parsed(entry["kernel"], str, "kernel"))
    for number, base in enumerate(kernel.bases()):
        base.restore(section(arrays, f"kernel/{number}/state"))
    return kernel


def training_set_of(manifest: Mapping[str, Any], arrays: Mapping[str, Array]) -> Labelled:
    """The sequences, and all that is known of them."""
    sequences = Sequences.from_arrays(section(arrays, "sequences"))
    if not len(sequences) or not sequences.lengths.all():
        raise ValueError("a training sequence is empty")
    families = parsed(manifest["families"], list[str], "families")
    codes = stored_indices(arrays, "labels/codes", np.int32, len(families))
    labels = Labels(
        families,
        stored_starts(arrays, "labels/starts", len(sequences), len(codes)),
        codes,
        parsed(manifest["label_separator"], str | None, "label_separator"),
        parsed(manifest["hierarchy"], str | None, "hierarchy"),
        parsed(manifest["parents"], Mapping[str, str], "parents"),
    )
    counts = np.diff(labels.starts)
    if families != sorted(set(families)) or not labels.sizes.all():
        raise ValueError("the labels are repeated, out of order, or without members")
    if counts.min() < 1 or (counts.max() > 1 and not labels.separator):
        raise ValueError("a sequence has no label, or several in a model of one label each")
    if ((np.diff(codes) <= 0) & (np.diff(labels.owners) == 0)).any():
        raise ValueError("a sequence's labels are repeated or out of order")
    names = parsed(manifest["descriptions"], Mapping[str, str], "descriptions")
    ids, gaps = Texts.from_arrays(section(arrays, "ids"), len(sequences)), section(arrays, "gaps")
    fragments = (
        stored(arrays, "fragments", np.uint8, len(ids)) > 0 if "fragments" in arrays else None
    )
    return Labelled(
        ids,
        sequences,
        labels,
        names,
        fragments,
        Gaps.from_arrays(gaps, sequences.lengths) if gaps else None,
    )


def _targets(arrays: Mapping[str, Array], data: Labelled, kernel: Kernel) -> Targets | None:
    if not (aligner := kernel.aligner()):
        return None
    clusters, count = Clusters.from_arrays(arrays, len(data)), len(data.families)
    cores, leaders = Cores.from_arrays(section(arrays, "cores"), data), clusters.representative_of
    if (leaders[cores.members] != cores.members).any() or (data.codes[leaders] != data.codes).any():
        raise ValueError("the representatives do not match the labels or the cores")
    sequences = cores.cut_from(data.sequences)
    invariant = stored(arrays, "invariant", np.uint8, -(-len(sequences.codes) // 8))
    profiles, columns = section(arrays, "profiles"), section(arrays, "columns")
    return Targets(
        clusters,
        stored(arrays, "sketches", np.uint8, len(clusters.members[1]), SKETCH_BYTES),
        cores,
        Library.from_arrays(section(arrays, "search"), sequences, aligner),
        np.unpackbits(invariant, count=len(sequences.codes)).view(bool),
        Closeness.from_arrays(section(arrays, "closeness"), count, len(cores)),
        FamilyProfiles.from_arrays(profiles, count) if profiles else None,
        ColumnSVMs.from_arrays(columns, sequences.lengths) if columns else None,
    )


def _language(
    entry: Mapping[str, Any] | None, arrays: Mapping[str, Array], targets: Targets | None
) -> Language | None:
    if entry is None:
        return None
    if not targets or entry["identity"] != identity():
        raise ValueError("its language model is not the one that this release has")
    own, labels = section(arrays, "language"), targets.cores.labels
    return Language(
        ResidueIndex.from_arrays(own, targets.library.sequences),
        SVMSet.from_arrays(section(own, "svm"), len(labels.families), len(labels)),
        _calibration(entry["calibration"], "language"),
    )


def _calibration(entry: Any, kind: str) -> Calibration:
    found: Calibration = parsed(entry, Calibration, "calibration")
    known = Calibration.shipped(kind, 1)
    pairs = [(found.ranker, known.ranker), (found.unrelated, known.unrelated)]
    pairs += [(each, known.novel[0]) for each in found.novel]
    pairs += [(each, known.kinship[0]) for each in found.kinship]
    if len(found.novel) not in (1, 2) or any(set(ours) != set(theirs) for ours, theirs in pairs):
        raise ValueError("the weights of the confidence do not match its features")
    return found


def _check_agreement(model: Model) -> None:
    data, review = model.data, model.training.cross_validation
    by_family = review.tested, review.right, model.training.classes or data.families
    if any(len(each) != len(data.families) for each in by_family):
        raise ValueError("a list does not match the families")
    if min(*model.prior, model.unit) <= 0:
        raise ValueError("the prior or the unit is not above zero")
    for calibration in (model.calibration, (model.language or model).calibration):
        if len(calibration.kinship) != model.tree.open_depths.max():
            raise ValueError("the confidence does not match the tree of labels")
