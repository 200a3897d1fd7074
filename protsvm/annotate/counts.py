"""The table of ``classify --counts``."""

from collections import Counter
from collections.abc import Iterator, Sequence

from protsvm.annotate.calls import Row
from protsvm.io.labels import node_of
from protsvm.model.trained import Model

_STATUSES = ("unassigned", "too_short", "invalid")


class Counts:
    """For each input file: the queries of each family, of each status, and under each node.

    A query counts for each of its ``families``, and once for each node on their paths or on that
    of its ``deepest``.
    """

    def __init__(self, model: Model, columns: Sequence[str], sources: Sequence[str]) -> None:
        self._labels, self._columns = model.data.labels, columns
        self._sources = list(dict.fromkeys(sources))
        tree = model.tree
        families = [
            f for f, inner in zip(model.data.families, tree.inner, strict=True) if not inner
        ]
        above = {
            n
            for row, depth in zip(tree.lineages, tree.open_depths, strict=True)
            for n in row[:depth]
        }
        nodes = sorted({tree.names[node] for node in above} - set(families))
        self._keys = [
            *(("family", name) for name in families),
            *(("status", name) for name in _STATUSES),
            *(("node", name) for name in nodes),
        ]
        self._tally = Counter[tuple[str, str, str]]()
        self.header = ["source", *(name for _, name in self._keys)]
        self.assigned = self.total = 0

    def add(self, rows: list[Row]) -> None:
        """Count some rows of the ``classify`` table."""
        separator, hierarchy = self._labels.separator, self._labels.hierarchy
        for row in (dict(zip(self._columns, cells, strict=True)) for cells in rows):
            cell = row.get("families") or row["family"]
            called = [] if not cell else cell.split(separator) if separator else [cell]
            keys = {("status", row["status"]), *(("family", each) for each in called)}
            if hierarchy and row["deepest"]:
                for path in (node_of(each, hierarchy) for each in (row["deepest"], *called)):
                    keys |= {("node", hierarchy.join(path[: d + 1])) for d in range(len(path))}
            self._tally.update((row["source"], *key) for key in keys)
            self.assigned += row["status"] == "assigned"
            self.total += 1

    def rows(self) -> Iterator[Row]:
        """A row for each file, under ``header``."""
        sources = dict.fromkeys([*self._sources, *(source for source, _, _ in self._tally)])
        return ([s, *(self._tally[s, *key] for key in self._keys)] for s in sources)
