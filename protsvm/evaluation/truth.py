"""What the true labels say of a call: that it is right, that it is wrong, or neither.

A sequence may have several labels, and a call is right if it is one of them. In a tree, a label
that stops early says nothing of the labels below it, nor they of it: ``2.7.11.-`` is neither right
nor wrong for a ``2.7.11.1``, and the reverse. No call could be right for a sequence that has only
such labels, so none is judged.
"""

from typing import TypeAlias

import numpy as np

from protsvm.base.arrays import Bools, Ints
from protsvm.io.labels import Labels
from protsvm.score.tree import Tree

Node: TypeAlias = tuple[str, ...]


class Truth:
    """The labels of all the sequences of an evaluation."""

    def __init__(self, labels: Labels) -> None:
        self.labels = labels
        self.code_of = {family: code for code, family in enumerate(labels.families)}
        self.paths = [self.path(family) for family in labels.families]
        tree = Tree(labels)
        self.inner = tree.inner
        """The labels that have others below them."""
        self.exact: Ints = np.add.reduceat(~self.inner[labels.codes], labels.starts[:-1], dtype=int)
        """How many labels of each sequence are not ``inner``."""
        self._in_line = [set(tree.relatives(code)) for code in range(len(labels.families))]

    def path(self, label: str) -> Node:
        """A label's place in the tree. Without a tree, each label is at the top."""
        return self.labels.path(label)

    def codes(self, row: int) -> list[int]:
        """One sequence's labels."""
        starts = self.labels.starts
        codes: list[int] = self.labels.codes[starts[row] : starts[row + 1]].tolist()
        return codes

    def undecided(self, family: int) -> Ints:
        """The sequences that are neither members of a family nor known not to be."""
        others = [self.labels.members(code) for code in self._in_line[family]]
        if not others:
            return np.zeros(0, np.int64)
        return np.setdiff1d(np.concatenate(others), self.labels.members(family))

    def judge(self, rows: Ints, called: Ints) -> tuple[Bools, Bools]:
        """Whether each call is right, and whether it can be judged."""
        right = self.labels.holds(rows, called)
        decided = self.exact[rows] > 0
        for i in np.flatnonzero(decided & ~right).tolist():
            decided[i] = self._in_line[called[i]].isdisjoint(self.codes(rows[i]))
        return right, decided

    def known(self, rows: Ints, trained: Ints) -> Bools:
        """Whether one of each sequence's most exact labels is among the ``trained`` families."""
        codes, owners = self.labels.codes, self.labels.owners
        counted = np.isin(codes, trained) & (~self.inner[codes] | (self.exact[owners] == 0))
        return np.bincount(owners, counted)[rows] > 0

    def known_depths(self, rows: Ints, trained: Ints) -> Ints:
        """How far down the tree each sequence's labels stay among the ``trained`` families'."""
        nodes = {node for code in trained for node in lineage(self.paths[code])}
        depths = np.array([sum(node in nodes for node in lineage(path)) for path in self.paths])
        deepest: Ints = np.maximum.reduceat(depths[self.labels.codes], self.labels.starts[:-1])
        return deepest[rows]

    def agreement(self, row: int, node: Node) -> tuple[int, int]:
        """The levels down to which a node is right for a sequence, and can be judged."""
        right, decided = 0, len(node)
        paths = [self.paths[code] for code in self.codes(row)]
        for path in paths:
            shared = sum(a == b for a, b in zip(lineage(path), lineage(node), strict=False))
            right = max(right, shared)
        if any(path == node[: len(path)] for path in paths):
            decided = right
        return right, decided


def lineage(path: Node) -> list[Node]:
    """The nodes from the top of the tree down to this one."""
    return [path[: depth + 1] for depth in range(len(path))]
