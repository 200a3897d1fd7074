"""The table of ``classify --counts``."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from operator import itemgetter

from protsvm.annotate.calls import Row
from protsvm.io.calls import split_labels
from protsvm.io.labels import Labels

_STATUSES = ("unassigned", "too_short", "invalid")
_CALL = ("status", "family", "families", "deepest")

_Call = tuple[str | None, ...]


class Counts:
    """For each source: the genes of each family, of each status, and under each node.

    A gene counts once for each family that any of its isoforms has, and once for each node on
    their paths or on that of a ``deepest``. Its status is that of its best isoform.
    """

    def __init__(self, labels: Labels, columns: Sequence[str], sources: Sequence[str]) -> None:
        self._labels, self._known = labels, set(labels.families)
        self._names = [name for name in _CALL if name in columns]
        self._call = itemgetter(*map(columns.index, self._names))
        self._source = columns.index("source")
        self._gene = columns.index("gene") if "gene" in columns else None
        self._genes = defaultdict(Counter, {s: Counter[frozenset[_Call]]() for s in sources})
        """For each source: how many genes have each set of calls."""
        self._isoforms, self._open = defaultdict[str, set[_Call]](set), ""
        """The calls of the named genes of the source that is being read."""
        paths = {family: self._path(family) for family in labels.families}
        inner = {path[:depth] for path in paths.values() for depth in range(1, len(path))}
        families = [family for family, path in paths.items() if path not in inner]
        nodes = sorted({name for path in paths.values() for name in path} - set(families))
        self._keys = [
            *(("family", name) for name in families),
            *(("status", name) for name in _STATUSES),
            *(("node", name) for name in nodes),
        ]
        self.header = ["source", *(name for _, name in self._keys)]
        self.assigned = self.total = 0
        """Of rows, and not of genes."""

    def add(self, rows: list[Row]) -> None:
        """Count some rows of the ``classify`` table."""
        for row in rows:
            source, call = row[self._source], self._call(row)
            if source != self._open:
                self._close(source)
            if self._gene is not None and row[self._gene]:
                self._isoforms[row[self._gene]].add(call)
            else:
                self._genes[source][frozenset([call])] += 1
            self.assigned += call[0] == "assigned"
        self.total += len(rows)

    def rows(self) -> Iterator[Row]:
        """A row for each source, under ``header``."""
        self._close("")
        for source, genes in self._genes.items():
            tally = Counter[tuple[str, str]]()
            for calls, count in genes.items():
                tally.update(dict.fromkeys(self._keys_of(calls), count))
            yield [source, *(tally[key] for key in self._keys)]

    def _close(self, following: str) -> None:
        for calls in self._isoforms.values():
            self._genes[self._open][frozenset(calls)] += 1
        self._isoforms.clear()
        self._open = following

    def _path(self, label: str) -> tuple[str, ...]:
        return self._labels.path(label) if self._labels.has_tree else ()

    def _keys_of(self, calls: frozenset[_Call]) -> set[tuple[str, str]]:
        status = min((str(call[0]) for call in calls), key=("assigned", *_STATUSES).index)
        keys = {("status", status)}
        for row in (dict(zip(self._names, call, strict=True)) for call in calls):
            cell, separator = row.get("families") or "", self._labels.separator or ";"
            first = row["family"] or ""
            called = split_labels(cell or first, first, separator, self._known)
            keys |= {("family", label) for label in called}
            for label in filter(None, (*called, row.get("deepest"))):
                keys |= {("node", name) for name in self._path(label)}
        return keys
