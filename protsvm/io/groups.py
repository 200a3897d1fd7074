"""The user's groups of related sequences."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from protsvm.base.arrays import Ints
from protsvm.base.errors import ProtsvmError, name_some
from protsvm.base.files import PathLike
from protsvm.base.runtime import warn
from protsvm.io.tables import GROUP_TITLES, read_column


def group_numbers(names: Sequence[Any], ids: Sequence[str]) -> Ints:
    """Number the groups of some sequences. One with no group stands alone, and is named."""
    if len(names) != len(ids):
        raise ProtsvmError(f"there are {len(ids):,} sequences but {len(names):,} groups")
    missing = [name is None or name != name for name in names]
    if alone := [name for name, lacks in zip(ids, missing, strict=True) if lacks]:
        warn(f"{len(alone):,} sequences have no group, and stand alone: {name_some(alone)}")
    numbers: dict[str | int, int] = {}
    keys = (i if missing[i] else str(name) for i, name in enumerate(names))
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def read_groups(table: PathLike | None, ids: Sequence[str]) -> Ints | None:
    """The numbers of the groups that a table gives, if there is one."""
    return group_numbers(read_column(table, ids, None, GROUP_TITLES), ids) if table else None
