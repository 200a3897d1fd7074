"""Readable names for labels, and for the nodes above them in a tree."""

from protsvm.base.files import PathLike
from protsvm.io.labels import Labels
from protsvm.io.tables import read_column


def nameable(labels: Labels) -> list[str]:
    """The labels and the nodes above them, sorted.

    >>> nameable(Labels.of(["2.7.-", "2.1"], hierarchy="."))
    ['2', '2.1', '2.7', '2.7.-']
    """
    return sorted({name for family in labels.families for name in (family, *labels.path(family))})


def read_names(path: PathLike, labels: Labels) -> dict[str, str]:
    """The names that a table gives."""
    keys = nameable(labels)
    names = read_column(path, keys, titles=("name", "description"))
    return {key: name for key, name in zip(keys, names, strict=True) if name}
