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
from protsvm.hits.clusters import Clusters
from protsvm.hits.graph import Edges
from protsvm.hits.prefilter import DEFAULT_CANDIDATES, Prefilter, SearchSetup
from protsvm.io.alphabet import UNKNOWN
from protsvm.io.encoded import Sequences
from protsvm.io.labelled import Labelled
from protsvm.io.labels import Labels
from protsvm.kernels.embedding.residues import ResidueKernel
from protsvm.kernels.spec import parse_kernel
from protsvm.model.manifest import Texts, parsed
from protsvm.model.migration import from_format_1
from protsvm.model.record import TrainingRecord
from protsvm.model.trained import FORMAT_VERSION, Model, Stage
from protsvm.score.evidence import FamilyStatistics
from protsvm.score.features import FEATURE_SETS
from protsvm.score.prior import Prior
from protsvm.score.shipped import shipped
from protsvm.score.weights import Calibration
from protsvm.svm.solver import SVMSet

_BULK = "sequences/codes$|search/(letters|starts|places)$|graph/|stage/1/.*/vectors$"
_MOST_GATES = 16


def save_model(model: Model, path: PathLike) -> None:
    """Write a model, whole or not at all."""
    data, search = model.data, model.search
    arrays = {
        **prefixed(data.sequences.arrays(), "sequences"),
        **prefixed(Texts.of(data.ids).arrays(), "ids"),
        "labels/starts": data.labels.starts,
        "labels/codes": data.labels.codes,
        "composition": model.composition,
        **({"representatives": search.clusters.representative_of} if search.clusters else {}),
        **prefixed(search.arrays, "search"),
        **prefixed(model.graph, "graph"),
        **prefixed(model.extras, "extras"),
    }
    for number, stage in enumerate(model.stages):
        arrays |= prefixed(_stage_arrays(stage), f"stage/{number}")
    described = sorted({*data.families, *model.tree.names} & set(data.descriptions))
    manifest = {
        "families": data.families,
        "descriptions": {name: data.descriptions[name] for name in described},
        "label_separator": data.labels.separator,
        "hierarchy": data.labels.hierarchy,
        "parents": dict(data.labels.parents),
        "search": {"kind": search.kind, "candidates": search.candidates},
        "stages": [
            {"kernel": str(stage.kernel), "calibration": asdict(stage.calibration)}
            for stage in model.stages
        ],
        "prior": model.prior._asdict(),
        "training": asdict(model.training),
        "provenance": model.provenance,
    }
    write_archive(path, "model", FORMAT_VERSION, manifest, arrays)


def _stage_arrays(stage: Stage) -> dict[str, Array]:
    arrays = prefixed(stage.svms.arrays(), "svm") | prefixed(stage.families._asdict(), "families")
    for number, (base, own) in enumerate(zip(stage.kernel.bases(), stage.statistics, strict=True)):
        if not base.storable:
            raise ProtsvmError(
                "a model holds no code, so one with custom() or weighted() cannot be saved"
            )
        arrays |= prefixed(base.state(), f"kernel/{number}/state")
        arrays |= prefixed(own, f"kernel/{number}/statistics")
    return arrays


def read_model(path: PathLike, *, whole: bool = False) -> Model:
    """Map a model. Every shape and index is checked before compiled code can see it.

    The checksums of a large model's residues, seeds and graph are checked only with ``whole``.
    """
    with read_archive(path, "model", FORMAT_VERSION, None if whole else _BULK) as (
        manifest,
        arrays,
    ):
        if manifest["format_version"] == 1:
            manifest, arrays = from_format_1(manifest, arrays)
        data = _training_set(manifest, arrays)
        stages = tuple(
            _stage(parsed(stage, dict, "stages"), section(arrays, f"stage/{number}"), data, number)
            for number, stage in enumerate(parsed(manifest["stages"], list, "stages"))
        )
        prior = parsed(manifest["prior"], Mapping[str, float], "prior")
        model = Model(
            data,
            stored(arrays, "composition", np.float64, UNKNOWN),
            _search(parsed(manifest["search"], dict, "search"), arrays, len(data)),
            stages,
            Prior(*(prior[name] for name in Prior._fields)),
            parsed(manifest["training"], TrainingRecord, "training"),
            section(arrays, "graph"),
            section(arrays, "extras"),
            parsed(manifest["provenance"], dict, "provenance"),
            manifest["format_version"],
        )
        _check_agreement(model)
        if whole and model.search.clusters:
            Edges.from_arrays(model.graph, len(data))
        return model


def _training_set(manifest: Mapping[str, Any], arrays: Mapping[str, Array]) -> Labelled:
    sequences = Sequences.from_arrays(section(arrays, "sequences"))
    if not len(sequences) or not sequences.lengths.all():
        raise ValueError("a training sequence is empty")
    families = parsed(manifest["families"], list[str], "families")
    codes = stored_indices(arrays, "labels/codes", np.int32, len(families))
    labels = Labels(
        families,
        stored_starts(arrays, "labels/starts", len(sequences), len(codes)),
        codes,
        *(parsed(manifest[key], str | None, key) for key in ("label_separator", "hierarchy")),
        parsed(manifest.get("parents", {}), Mapping[str, str], "parents"),
    )
    counts = np.diff(labels.starts)
    if families != sorted(set(families)) or not labels.sizes.all():
        raise ValueError("the labels are repeated, out of order, or without members")
    if counts.min() < 1 or (counts.max() > 1 and not labels.separator):
        raise ValueError("a sequence has no label, or several in a model of one label each")
    if ((np.diff(codes) <= 0) & (np.diff(labels.owners) == 0)).any():
        raise ValueError("a sequence's labels are repeated or out of order")
    names = parsed(manifest["descriptions"], Mapping[str, str], "descriptions")
    return Labelled(
        Texts.from_arrays(section(arrays, "ids"), len(sequences)), sequences, labels, names
    )


def _search(entry: Mapping[str, Any], arrays: Mapping[str, Array], size: int) -> SearchSetup:
    kind = parsed(entry["kind"], str, "kind")
    candidates = parsed(entry["candidates"], int, "candidates")
    if kind not in DEFAULT_CANDIDATES or not 0 <= candidates < 2**31:
        raise ValueError("an unknown search")
    clusters = Clusters.from_arrays(arrays, size) if "representatives" in arrays else None
    return SearchSetup(kind, candidates, clusters, section(arrays, "search"))


def _stage(
    entry: Mapping[str, Any], arrays: Mapping[str, Array], data: Labelled, place: int
) -> Stage:
    spec, statistics = parsed(entry["kernel"], str, "kernel"), []
    kernel = ResidueKernel() if place else parse_kernel(spec)
    if place and (place > 1 or spec != str(kernel)):
        raise ValueError("its second stage is not the one that this release has")
    for number, base in enumerate(kernel.bases()):
        base.restore(section(arrays, f"kernel/{number}/state"))
        statistics.append(section(arrays, f"kernel/{number}/statistics"))
    if not all(statistics):
        raise ValueError("a kernel's arrays are missing")
    count = len(data.families)
    return Stage(
        kernel,
        statistics,
        SVMSet.from_arrays(section(arrays, "svm"), count, len(data)),
        FamilyStatistics.from_arrays(section(arrays, "families"), count),
        _calibration(entry["calibration"]),
    )


def _calibration(entry: Any) -> Calibration:
    found: Calibration = parsed(entry, Calibration, "calibration")
    if found.features not in FEATURE_SETS or found.unit <= 0:
        raise ValueError("an unknown kind of confidence")
    known, parts = shipped(found.features), asdict(found) | {"ranker": [found.ranker]}
    if (
        any(set(weights) != set(known[part]) for part in known for weights in parts[part])
        or not found.unrelated
        or len(found.unrelated) + len(found.novel) > _MOST_GATES
    ):
        raise ValueError("the weights of the confidence do not match its features")
    return found


def _check_agreement(model: Model) -> None:
    data, review = model.data, model.training.cross_validation
    by_family = review.tested, review.right, model.training.classes or data.families
    if any(len(each) != len(data.families) for each in by_family):
        raise ValueError("a list does not match the families")
    if not model.stages or min(model.prior) <= 0 or model.composition.min() <= 0:
        raise ValueError("the stages, the prior or the composition are missing")
    for stage in model.stages:
        aligning = stage.index(data).aligning
        if (stage.families.sizes != data.labels.sizes).any():
            raise ValueError("the sizes of the families do not match the labels")
        if len(stage.calibration.kinship) != model.tree.open_depths.max():
            raise ValueError("the confidence does not match the tree of labels")
        if stage is model.stages[0] and bool(aligning) != (model.search.kind != "exhaustive"):
            raise ValueError("the search does not match the kernel")
    _check_representatives(model)
    Prefilter(model.search, data.sequences, None)


def _check_representatives(model: Model) -> None:
    clusters, first = model.search.clusters, model.data.labels.first
    if bool(clusters) != (model.training.method == "local"):
        raise ValueError("the representatives do not match the method")
    if clusters:
        leaders, support = clusters.representative_of, model.stages[0].svms.support
        if (first[leaders] != first).any() or (leaders[support] != support).any():
            raise ValueError("the representatives do not match the labels or the support vectors")
