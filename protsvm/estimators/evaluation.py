"""``protsvm evaluate``, for Python."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from protsvm.annotate.calls import Threshold
from protsvm.base import defaults
from protsvm.base.errors import ProtsvmError, UsageError
from protsvm.base.files import PathLike, output_folder
from protsvm.estimators.targets import given_names, in_order, read_targets
from protsvm.evaluation import summary
from protsvm.evaluation.setup import Splitting, make_methods
from protsvm.io.encoded import SequenceInput, encode
from protsvm.io.fasta import Record, as_records
from protsvm.io.labelled import LabelSource
from protsvm.kernels.base import Kernel
from protsvm.kernels.spec import parse_kernel
from protsvm.reports.evaluation_files import FILES, write_evaluation
from protsvm.svm.solver import check_c
from protsvm.train.settings import Settings


def evaluate(
    X: SequenceInput,
    y: Any,
    output: PathLike,
    *,
    kernel: str | Kernel | Sequence[str | Kernel] = defaults.KERNEL,
    C: float | Sequence[float] = defaults.C,
    tune_kernel: bool = False,
    class_weight: str | None = None,
    method: str = "auto",
    label_separator: str | None = None,
    hierarchy: str | None = None,
    names: Mapping[Any, str] | None = None,
    sensitive: bool = False,
    background: SequenceInput | None = None,
    folds: int | None = None,
    groups: Any = None,
    cluster: float | None = None,
    remote_homology: bool = False,
    splits: PathLike | None = None,
    test: tuple[SequenceInput, Any] | None = None,
    seed: int = 0,
    min_confidence: float = defaults.MIN_CONFIDENCE,
    unknown_prior: float = defaults.UNKNOWN_PRIOR,
) -> dict[str, Any]:
    """Write the report and the tables of ``protsvm evaluate`` to a folder, and return its summary.

    The arguments are those of the command and of ``ProteinClassifier``. Several kernels are
    compared. ``test`` is the sequences and labels of a separate test set. With ``remote_homology``
    or ``splits``, ``y`` is ``None``: the families come from the SCOP headers, or from the table.
    """
    if class_weight not in (None, "balanced"):
        raise UsageError('class_weight must be None or "balanced"')
    if (y is None) != bool(remote_homology or splits):
        raise UsageError("y must be None with remote_homology or splits, and given otherwise")
    specs = [kernel] if isinstance(kernel, str | Kernel) else kernel
    kernels = {" ".join(str(spec).split()): parse_kernel(spec) for spec in specs}
    methods = make_methods(kernels, [check_c(float(each)) for each in np.ravel(C)], tune_kernel)
    records, tested = _records(X), _records(test[0]) if test else []
    others = None if background is None else _records(background)
    parts = [
        read_targets(labels, [record.id for record in each], label_separator, hierarchy)[0]
        for each, labels in ((records, y), (tested, test and test[1]))
        if each and y is not None
    ]
    separator = next(filter(None, (part.separator for part in parts)), None)
    if groups is not None:
        groups = list(in_order(groups, [record.id for record in records], "group"))
        if len(groups) != len(records):
            raise ProtsvmError(f"there are {len(records):,} sequences but {len(groups):,} groups")
    source = LabelSource(separator=separator, hierarchy=hierarchy)
    table = Path(splits) if splits else None
    splitting = Splitting(source, folds, groups, cluster, remote_homology, table, bool(test), seed)
    settings = Settings(
        bool(class_weight), encode(others) if others else None, method, sensitive=sensitive
    )
    threshold, inputs = Threshold(min_confidence, unknown_prior), [table] if table else []
    with output_folder(Path(output), "evaluate", FILES, inputs):
        study = splitting.split(
            records,
            max(each.min_length for each in kernels.values()),
            test=tested,
            labels=[part.text(i) for part in parts for i in range(len(part))],
            background=others,
        )
        study.data.descriptions.update(given_names(names, study.data.labels))
        results = summary.evaluate(study, methods, settings, threshold)
        return write_evaluation(Path(output), results, "protsvm.evaluate()", inputs)


def _records(sequences: SequenceInput) -> list[Record]:
    records = list(as_records(sequences))
    if fault := next((record.fault for record in records if record.fault), None):
        raise ProtsvmError(fault)
    return records
