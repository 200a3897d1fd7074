"""A model file of format 1 or 2, rewritten in memory as format 3.

It keeps its training set and its SVMs. Each member's core is all of it, and the confidence has the
shipped weights. Training again gives it cores, profiles and a confidence of its own.
"""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from protsvm.align.aligner import Aligner
from protsvm.base.archive import prefixed, section, stored_indices
from protsvm.base.arrays import Array
from protsvm.hits.clusters import Clusters, sketches_of
from protsvm.hits.graph import Edges, find_edges
from protsvm.hits.library import Library
from protsvm.io.labelled import Labelled
from protsvm.io.labels import Labels
from protsvm.kernels.base import Kernel
from protsvm.model.manifest import Texts, parsed
from protsvm.model.trained import Targets
from protsvm.regions.cores import Cores
from protsvm.score.calibration import Calibration
from protsvm.score.closeness import Closeness
from protsvm.score.prior import Prior
from protsvm.score.tree import Tree

Content = tuple[dict[str, Any], dict[str, Array]]


def from_format_1(manifest: Mapping[str, Any], arrays: Mapping[str, Array]) -> Content:
    """As much of format 2 as :func:`from_format_2` reads."""
    labels = Labels.of(parsed(manifest["labels"], list[str], "labels"))
    kernels = {
        name.replace("/traits/", "/statistics/"): a for name, a in section(arrays, "kernel").items()
    }
    new_arrays = {
        **prefixed(section(arrays, "sequences"), "sequences"),
        **prefixed(Texts.of(parsed(manifest["ids"], list[str], "ids")).arrays(), "ids"),
        "labels/starts": labels.starts,
        "labels/codes": labels.codes,
        **prefixed(kernels, "stage/0/kernel"),
        **prefixed(section(arrays, "svm"), "stage/0/svm"),
    }
    named = zip(labels.families, manifest["descriptions"], strict=True)
    stage = {"kernel": manifest["kernel"], "calibration": manifest["second_stage"]}
    method = {"sparse": "dense"}.get(manifest["training"]["method"], manifest["training"]["method"])
    new_manifest = {
        "format_version": 1,
        "families": labels.families,
        "descriptions": {family: text for family, text in named if text},
        "label_separator": None,
        "hierarchy": None,
        "search": {"kind": "ungapped"},
        "stages": [stage],
        "training": manifest["training"] | {"method": method},
        "provenance": {},
    }
    return new_manifest, new_arrays


def from_format_2(manifest: Mapping[str, Any], arrays: Mapping[str, Array]) -> Content:
    """All of format 3 but what :func:`completed` adds."""
    first = manifest["stages"][0]
    added = {"kernel": first["kernel"], "unit": first["calibration"]["unit"], "parents": {}}
    added["training"] = manifest["training"] | {"confidence_fitted": False}
    return {**manifest, **added}, {**arrays, **section(arrays, "stage/0")}


def completed(
    manifest: dict[str, Any], arrays: dict[str, Array], data: Labelled, kernel: Kernel
) -> Targets | None:
    """Add the confidence and the prior, and turn places among the members into targets."""
    aligner, depths = kernel.aligner(), int(Tree(data.labels).open_depths.max())
    manifest["calibration"] = asdict(
        Calibration.shipped("alignment" if aligner else "similarity", depths)
    )
    if not aligner or manifest["stages"][0]["calibration"].get("features") != "alignment":
        manifest["prior"] = Prior.of_model(None, len(data.families), bool(depths))._asdict()
    manifest["language"] = None
    if not aligner:
        return None
    local = manifest["training"]["method"] == "local"
    alone = Clusters(np.arange(len(data), dtype=np.int32))
    clusters = Clusters.from_arrays(arrays, len(data)) if local else alone
    places = np.full(len(data), -1, np.int32)
    places[clusters.representatives] = np.arange(len(clusters.representatives))

    def as_targets(name: str) -> Array:
        found: Array = places[stored_indices(arrays, name, np.int32, len(data))]
        return found

    for name in ("svm/support", "graph/lower", "graph/higher") if local else ():
        arrays[name] = as_targets(name)
    if manifest["stages"][1:]:
        later = manifest["stages"][1]
        manifest["language"] = {
            "identity": later["kernel"].removeprefix('residues("').removesuffix('")'),
            "calibration": asdict(Calibration.shipped("language", depths)),
        }
        arrays |= prefixed(section(arrays, "stage/1/kernel/0/statistics"), "language")
        arrays |= prefixed(section(arrays, "stage/1/svm"), "language/svm")
        arrays["language/embedded"] = np.unique(as_targets("language/representatives"))
        arrays["language/svm/support"] = as_targets("language/svm/support")
    return _targets(arrays, data, clusters, aligner, manifest["search"]["kind"] == "seeded")


def _targets(
    arrays: dict[str, Array], data: Labelled, clusters: Clusters, aligner: Aligner, seeded: bool
) -> Targets:
    cores, composition = (
        Cores.whole(data, clusters.representatives),
        data.sequences.residue_shares(),
    )
    sequences = cores.cut_from(data.sequences)
    library = Library.of(sequences, aligner, composition, np.arange(len(cores) * (not seeded)))
    if graph := section(arrays, "graph"):
        edges = Edges.from_arrays(graph, len(cores))
    else:
        quick = replace(library, screened=library.screened[:0])
        edges = find_edges(quick.neighbours, quick.graph_order)
    closeness = Closeness.of(cores.labels, Tree(data.labels), cores.members, edges, np.ones(len(cores), bool)
    )
    sketches, invariant = (
        sketches_of(data.sequences, clusters),
        np.zeros(len(sequences.codes), bool),
    )
    return Targets(clusters, sketches, cores, library, invariant, closeness)
