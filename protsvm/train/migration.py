"""Opening a model of any format.

Formats 1 and 2 have no cores or profiles, and their confidence is of other features. They do hold
their training sets and settings, so such a model is trained again. The cache keeps the result.
"""

import hashlib
import json
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from protsvm.base.archive import prefixed, read_archive, section
from protsvm.base.arrays import Array
from protsvm.base.errors import ProtsvmError, ProtsvmWarning
from protsvm.base.files import PathLike, cache_dir
from protsvm.base.runtime import warn
from protsvm.base.version import VERSION
from protsvm.io.labels import Labels
from protsvm.model import storage
from protsvm.model.manifest import Texts, parsed
from protsvm.model.record import TrainingRecord
from protsvm.model.trained import FORMAT_VERSION, Model
from protsvm.train.settings import Settings
from protsvm.train.training_set import TrainingSet

if TYPE_CHECKING:
    from protsvm.train.training import Training

_WORTH_SAYING = 10  # seconds


def open_model(path: PathLike) -> Model:
    """Map a model, or migrate it."""
    with read_archive(path, "model", FORMAT_VERSION) as (manifest, arrays):
        if (version := manifest["format_version"]) == FORMAT_VERSION:
            return storage.model_of(manifest, arrays)
        # The manifest has the checksum of every array.
        name = hashlib.sha256(json.dumps([VERSION, manifest]).encode()).hexdigest()
        if version == 1:
            manifest, arrays = _as_format_2(manifest, arrays)
        stages = [
            parsed(each, dict, "stages") for each in parsed(manifest["stages"], list, "stages")
        ]
        data = storage.training_set_of(manifest | {"parents": {}}, arrays)
        kernel = storage.kernel_of(stages[0], section(arrays, "stage/0") or arrays)
        record = parsed(manifest["training"], TrainingRecord, "training")
        if len(record.classes or data.families) != len(data.families):
            raise ValueError("a list does not match the families")
        provenance = parsed(manifest["provenance"], dict, "provenance")
    with suppress(OSError, ProtsvmError):
        return replace(storage.read_model(cache_dir("models") / name), format_version=version)
    from protsvm.train.training import Training

    settings = Settings.stored(record, section(arrays, "extras"), len(data), len(stages) > 1)
    training = Training(TrainingSet.of(data, settings.groups), kernel, settings)
    if training.plan.seconds > _WORTH_SAYING:
        warn(f"{path} is of format {version}, and is trained again, once: {training.plan}")
    model = replace(_trained(training, record), provenance=provenance)
    with suppress(OSError):
        storage.save_model(model, cache_dir("models") / name)
    return replace(model, format_version=version)


def _trained(training: "Training", record: TrainingRecord) -> Model:
    with warnings.catch_warnings(action="ignore", category=ProtsvmWarning):  # they were given then
        model = training.finish(
            record.C, training.solve(record.C, range(len(training.data.families)))
        )
    kept = replace(model.training, trials=record.trials, classes=record.classes)
    return replace(model, training=kept)


def _as_format_2(
    manifest: Mapping[str, Any], arrays: Mapping[str, Array]
) -> tuple[dict[str, Any], dict[str, Array]]:
    labels = Labels.of(parsed(manifest["labels"], list[str], "labels"))
    ids = Texts.of(parsed(manifest["ids"], list[str], "ids"))
    named = zip(labels.families, manifest["descriptions"], strict=True)
    method = manifest["training"]["method"]
    return {
        "families": labels.families,
        "descriptions": {family: text for family, text in named if text},
        "label_separator": None,
        "hierarchy": None,
        "stages": [{"kernel": manifest["kernel"]}],
        "training": manifest["training"] | {"method": "auto" if method == "sparse" else method},
        "provenance": {},
    }, {
        **arrays,
        **prefixed(ids.arrays(), "ids"),
        "labels/starts": labels.starts,
        "labels/codes": labels.codes,
    }
