"""The labels of many sequences: one or several each, which may be paths in a tree."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from protsvm.base.arrays import Bools, Ints, spans
from protsvm.base.errors import ProtsvmError

MAX_DEPTH = 32

_UNSPECIFIED = ("", "-", "0")


def node_of(label: str, hierarchy: str) -> tuple[str, ...]:
    """The path of a label, without the last parts that say "not known further".

    >>> node_of("2.7.11.-", "."), node_of("a.1.1.0", ".")
    (('2', '7', '11'), ('a', '1', '1'))
    """
    parts = [part.strip() for part in label.split(hierarchy)]
    while len(parts) > 1 and parts[-1] in _UNSPECIFIED:
        parts.pop()
    return tuple(parts)


@dataclass(frozen=True, eq=False)
class Labels:
    """Sequence ``i`` has the labels ``codes[starts[i]:starts[i + 1]]``: at least one, in order."""

    families: list[str]
    """The distinct labels, sorted. A code is a position here."""
    starts: Ints
    codes: Ints
    separator: str | None = None
    """What joins several labels in a table's cell. It is ``None`` if there can be only one."""
    hierarchy: str | None = None
    """What joins the parts of a label that is a path."""
    parents: Mapping[str, str] = field(default_factory=dict)
    """Another way to give a tree: the node above each label or node that has one."""

    @classmethod
    def of(
        cls,
        cells: Iterable[str | Iterable[str]],
        separator: str | None = None,
        hierarchy: str | None = None,
        parents: Mapping[str, str] | None = None,
    ) -> Self:
        """From each sequence's label or labels. Text is split at ``separator``.

        >>> Labels.of(["b; a", "c", ["a"]], ";")[0]
        ('a', 'b')
        """
        keys = [cell if isinstance(cell, str) else tuple(cell) for cell in cells]
        sets = {key: _split(key, separator) for key in dict.fromkeys(keys)}
        families = sorted({label for labels in sets.values() for label in labels})
        code_of = {family: code for code, family in enumerate(families)}
        coded = {key: sorted(code_of[label] for label in labels) for key, labels in sets.items()}
        starts = np.cumsum([0, *(len(coded[key]) for key in keys)], dtype=np.int64)
        codes = np.array([code for key in keys for code in coded[key]], np.int32)
        return cls(families, starts, codes, separator, hierarchy, parents or {})

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, index: int) -> tuple[str, ...]:
        own = self.codes[self.starts[index] : self.starts[index + 1]]
        return tuple(self.families[code] for code in own)

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        names = [self.families[code] for code in self.codes.tolist()]
        return (tuple(names[start:stop]) for start, stop in pairwise(self.starts.tolist()))

    def like(self, cells: Iterable[str | Iterable[str]]) -> Self:
        """Other labels, with this separator and tree."""
        return self.of(cells, self.separator, self.hierarchy, self.parents)

    @property
    def has_tree(self) -> bool:
        """Whether labels lie under nodes."""
        return bool(self.hierarchy or self.parents)

    def path(self, label: str) -> tuple[str, ...]:
        """The names of the nodes from the top of the tree down to a label or a node.

        >>> Labels.of([], hierarchy=".").path("2.7.-"), Labels.of([], parents={"a": "b"}).path("a")
        (('2', '2.7'), ('b', 'a'))
        """
        if self.hierarchy:
            parts = node_of(label, self.hierarchy)
            found = [self.hierarchy.join(parts[:depth]) for depth in range(len(parts), 0, -1)]
        else:
            found = [label]
            while found[-1] in self.parents and len(found) <= MAX_DEPTH:
                found.append(self.parents[found[-1]])
        if len(found) > MAX_DEPTH:
            raise ProtsvmError(
                f'the label "{label[:60]}" has more than the limit of {MAX_DEPTH} levels. '
                + ("Is --hierarchy right?" if self.hierarchy else "Do its parents form a circle?")
            )
        return tuple(found[::-1])

    def text(self, index: int) -> str:
        """One sequence's labels, as a table's cell."""
        return (self.separator or "").join(self[index])

    @cached_property
    def first(self) -> Ints:
        """Each sequence's first code, which is its only one without a separator."""
        return self.codes[self.starts[:-1]]

    @cached_property
    def owners(self) -> Ints:
        """The sequence that each entry of ``codes`` belongs to."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.starts))

    @cached_property
    def sizes(self) -> Ints:
        """The number of members of each family."""
        return np.bincount(self.codes, minlength=len(self.families))

    @cached_property
    def set_numbers(self) -> Ints:
        """A number for each sequence, from 0 up, that those with the same labels share."""
        if len(self.codes) == len(self):
            return self.codes
        sets = list(self)
        number_of = {labels: number for number, labels in enumerate(sorted(set(sets)))}
        return np.array([number_of[labels] for labels in sets], np.int32)

    def members(self, family: int) -> Ints:
        """The sequences that have a label, in order."""
        starts, members = self._by_family
        return members[starts[family] : starts[family + 1]]

    def holds(self, indices: Ints, families: Ints) -> Bools:
        """Whether each sequence has each label. The two arrays broadcast against each other."""
        start, stop = self.starts[indices], self.starts[indices + 1]
        found = self.codes[start] == families
        for step in range(1, int((stop - start).max(initial=0))):
            found |= self.codes[np.minimum(start + step, stop - 1)] == families
        return np.asarray(found)

    def related(self, ours: Ints, theirs: Ints) -> Bools:
        """Whether either of each pair of sequences has the other's first label."""
        return self.holds(theirs, self.first[ours]) | self.holds(ours, self.first[theirs])

    def take(self, indices: Ints) -> "Labels":
        """The labels of some sequences. Families that are left with no member go."""
        entries, starts = spans(self.starts, indices)
        used, codes = np.unique(self.codes[entries], return_inverse=True)
        families = [self.families[code] for code in used]
        return replace(self, families=families, starts=starts, codes=codes.astype(np.int32))

    @cached_property
    def _by_family(self) -> tuple[Ints, Ints]:
        return np.append(0, np.cumsum(self.sizes)), self.owners[
            np.argsort(self.codes, kind="stable")
        ]


def _split(cell: str | Sequence[str], separator: str | None) -> set[str]:
    labels = {cell} if isinstance(cell, str) else set(cell)
    if separator:
        labels = {part.strip() for label in labels for part in label.split(separator)} - {""}
    if not labels:
        raise ProtsvmError(f"{cell!r} holds no label. Leave that sequence out.")
    if len(labels) > 1 and not separator:
        raise ProtsvmError("several labels for one sequence need a label separator")
    return labels
