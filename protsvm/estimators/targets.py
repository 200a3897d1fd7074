"""A Python caller's ``y``: one label or a list of labels for each sequence."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from protsvm.base.errors import ProtsvmError, UsageError, name_some
from protsvm.base.runtime import warn
from protsvm.io.labels import Labels
from protsvm.io.names import nameable
from protsvm.svm.estimators import encode_classes

_LIST_SEPARATOR = ";"


def in_order(values: Any, ids: Sequence[str], what: str) -> Any:
    """``values`` as they are or, from a dict, those of the ids."""
    if not isinstance(values, Mapping):
        return values
    by_id = {str(key): value for key, value in values.items()}
    if absent := [name for name in ids if name not in by_id]:
        raise ProtsvmError(f"{len(absent):,} ids have no {what}: {name_some(absent)}")
    return [by_id[name] for name in ids]


def given_names(names: Mapping[Any, str] | None, labels: Labels) -> dict[str, str]:
    """The readable names of labels, and of the nodes above them, each on one line."""
    if names is None:
        return {}
    given = {str(key): " ".join(str(name).split()) for key, name in dict(names).items()}
    known = set(nameable(labels))
    if unused := [key for key in given if key not in known]:
        warn(f"{len(unused):,} names are for no label: {name_some(unused)}")
    return {key: name for key, name in given.items() if key in known and name}


def read_targets(
    y: Any, ids: Sequence[str], separator: str | None, hierarchy: str | None
) -> tuple[Labels, dict[str, int | float] | None]:
    """The labels and, if they are all numbers, the number that each one's text stands for."""
    if "" in (separator, hierarchy) or (separator and separator == hierarchy):
        raise UsageError("label_separator and hierarchy must differ, and cannot be empty")
    y = in_order(y, ids, "label")
    cells = list(y) if isinstance(y, Iterable) and getattr(y, "ndim", 1) == 1 else []
    listed = any(isinstance(cell, list | tuple | set | frozenset | np.ndarray) for cell in cells)
    if listed:
        if len(cells) != len(ids):
            raise ProtsvmError(f"there are {len(ids):,} sequences but {len(cells):,} labels")
        rows = [[cell] if np.isscalar(cell) or cell is None else list(cell) for cell in cells]
        y = [label for row in rows for label in row]
        y = y if None in y or len(set(map(type, y))) > 1 else np.array(y)
    classes, codes = encode_classes(y, len(y) if listed else len(ids), fewest=1)
    names = [str(each) for each in classes.tolist()]
    if any(not name or set(name) & set("\t\r\n") for name in names):
        raise ProtsvmError("a label cannot be empty, or hold a tab or a line break")
    texts = (names[code] for code in codes)
    if listed and not separator and max(map(len, rows)) > 1:
        separator = _LIST_SEPARATOR
        if ambiguous := [name for name in names if separator in name]:
            raise UsageError(
                f'labels hold "{separator}": {name_some(ambiguous)}. Set label_separator.'
            )
    grouped = [[next(texts) for _ in row] for row in rows] if listed else texts
    numeric = all(isinstance(each, int | float) for each in classes.tolist())
    numbers = dict(zip(names, classes.tolist(), strict=True)) if numeric else None
    return Labels.of(grouped, separator, hierarchy), numbers
