"""A model file of format 1, rewritten in memory as format 2. It keeps its own confidence."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from protsvm.base import defaults
from protsvm.base.archive import prefixed, section, stored
from protsvm.base.arrays import Array
from protsvm.io.encoded import Sequences
from protsvm.io.labels import Labels
from protsvm.model.manifest import Texts, parsed
from protsvm.score.evidence import FamilyStatistics
from protsvm.score.prior import Prior
from protsvm.score.shipped import shipped

_CANDIDATES = 500


def from_format_1(
    manifest: Mapping[str, Any], arrays: Mapping[str, Array]
) -> tuple[dict[str, Any], dict[str, Array]]:
    """The manifest and the arrays that format 2 would have."""
    labels = Labels.of(parsed(manifest["labels"], list[str], "labels"))
    kernels = {
        name.replace("/traits/", "/statistics/"): a for name, a in section(arrays, "kernel").items()
    }
    screens = [kernels.pop(name) for name in list(kernels) if name.endswith("/ungapped")]
    sequences = section(arrays, "sequences")
    new_arrays = {
        **prefixed(sequences, "sequences"),
        **prefixed(Texts.of(parsed(manifest["ids"], list[str], "ids")).arrays(), "ids"),
        "labels/starts": labels.starts,
        "labels/codes": labels.codes,
        "composition": Sequences.from_arrays(sequences).residue_shares(),
        **({"search/background": screens[0]} if screens else {}),
        **prefixed(kernels, "stage/0/kernel"),
        **prefixed(section(arrays, "svm"), "stage/0/svm"),
        **prefixed(FamilyStatistics.of_sizes(labels.sizes)._asdict(), "stage/0/families"),
    }
    named = zip(labels.families, manifest["descriptions"], strict=True)
    new_manifest = {
        "format_version": 1,
        "families": labels.families,
        "descriptions": {family: text for family, text in named if text},
        "label_separator": None,
        "hierarchy": None,
        "search": {"kind": "ungapped" if screens else "exhaustive", "candidates": _CANDIDATES},
        "stages": [{"kernel": manifest["kernel"], "calibration": _calibration(manifest, arrays)}],
        "prior": Prior.of_share(defaults.UNKNOWN_PRIOR)._asdict(),
        "training": manifest["training"],
        "provenance": {},
    }
    return new_manifest, new_arrays


def _calibration(manifest: Mapping[str, Any], arrays: Mapping[str, Array]) -> dict[str, Any]:
    """Format 1 holds the weights of the similarity features, in the order of their list."""
    if manifest["second_stage"]["version"] != 1:
        raise ValueError("an unknown second stage")
    ranker, gate = (shipped("similarity")[part] for part in ("ranker", "unrelated"))
    weights = stored(arrays, "second_stage/ranker", np.float64, len(ranker)).tolist()
    gates = stored(arrays, "second_stage/gates", np.float64, None, len(gate)).tolist()
    return {
        "features": "similarity",
        "unit": manifest["second_stage"]["unit"],
        "ranker": dict(zip(ranker, weights, strict=True)),
        "unrelated": [dict(zip(gate, row, strict=True)) for row in gates],
        "novel": [],
        "kinship": [],
    }
