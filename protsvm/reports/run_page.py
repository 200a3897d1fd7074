"""The page of one run of ``classify`` or ``scan``. It is made from the table's rows alone."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple, Self

from protsvm.annotate.calls import AUTO, Row
from protsvm.annotate.table import TableMaker, WriteText
from protsvm.base.runtime import warn
from protsvm.io.calls import split_labels
from protsvm.io.fasta import Record
from protsvm.io.labels import Labels
from protsvm.reports.names import file_names
from protsvm.reports.page import write_page
from protsvm.reports.wording import counted, percent

MAX_ROWS = 500_000
"""What a browser holds with ease. The page ends with the batch that reaches it, and says so."""

_DESCRIPTION_LENGTH = 200
_LIKELY, _SIGNIFICANT = 0.5, 1e-3  # a confidence, and an E-value
_ORIGIN = ("release", "licence", "credit")  # of a model's provenance
_OUTCOMES = ("assigned", "higher", "likely", "similar", "nothing", "too_short", "invalid")


class Run(NamedTuple):
    """What the page says of the model and the options."""

    min_confidence: float
    names: Mapping[str, str]
    """Of labels, and of the nodes above them."""
    labels: Labels
    facts: Sequence[tuple[str, str]] = ()
    """Headings and their text, such as the command."""

    @classmethod
    def of(cls, maker: TableMaker, *facts: tuple[str, str]) -> Self:
        """Once ``maker`` has made its rows."""
        model, threshold = maker.model, maker.threshold
        data, origin = model.data, model.provenance
        size = (
            f"{counted(len(data.families), 'family', 'families')}, {counted(len(data), 'sequence')}"
        )
        how = "estimated" if threshold.unknown_prior == AUTO else "supposed"
        facts += (
            ("Trained on", size),
            *((key.title(), str(origin[key])) for key in _ORIGIN if key in origin),
            ("Kernel", str(model.kernel)),
            ("Queries in no family", f"{percent(maker.prior.share)}, {how}"),
        )
        return cls(threshold.min_confidence, data.descriptions, data.labels, facts)


def reported(
    maker: TableMaker,
    records: Iterable[Record],
    alignments: WriteText | None,
    path: Path,
    *facts: tuple[str, str],
) -> Iterator[list[Row]]:
    """Yield the batches of ``maker.stream``, and after the last one write their page."""
    page = RunPage(maker.columns)
    yield from page.watch(lambda noted: maker.stream(noted, alignments), records)
    page.write(path, Run.of(maker, *facts))


class _Protein(NamedTuple):
    id: str
    length: int
    description: str


class RunPage:
    """Keeps the rows of a table as they stream by, and then writes their page."""

    def __init__(self, columns: Sequence[str]) -> None:
        self._columns = list(columns)
        self._is_scan = "best_family" not in columns
        self._proteins: list[_Protein] = []
        self._rows: list[Row] = []
        self._seen = 0

    def watch(
        self, stream: Callable[[Iterable[Record]], Iterable[list[Row]]], records: Iterable[Record]
    ) -> Iterator[list[Row]]:
        """Yield the batches of ``stream(records)``."""

        def noted() -> Iterator[Record]:
            for record in records:
                self._seen += 1
                if self._seen <= 2 * MAX_ROWS:  # the last batch may run past the limit
                    description = record.description[:_DESCRIPTION_LENGTH]
                    self._proteins.append(_Protein(record.id, len(record.sequence), description))
                yield record

        for rows in stream(noted()):
            if len(self._rows) < MAX_ROWS:
                self._rows += rows
            yield rows

    def write(self, path: Path, run: Run) -> None:
        """Write the page."""
        starts = self._starts()
        proteins, rows = self._proteins[: len(starts) - 1], self._rows
        if len(proteins) < self._seen:
            warn(f"{path} shows the first {len(proteins):,} of {self._seen:,} proteins")
        cells = {name: [row[i] for row in rows] for i, name in enumerate(self._columns)}
        sources = file_names(cells["source"])
        cells["source"] = [sources[source] for source in cells["source"]]
        tree = _Tree(run)
        empty = [None] * len(rows)
        called = (cells.get(name, empty) for name in ("families", "family", "deepest"))
        calls = [tree.nodes_of(*each) for each in zip(*called, strict=True)]
        judged = (cells.get(name, empty) for name in ("status", "confidence", "evalue"))
        by_row = [_outcome(*each) for each in zip(calls, *judged, strict=True)]
        outcomes = [min(by_row[starts[i] : starts[i + 1]]) for i in range(len(proteins))]
        lengths: list[list[int]] = [[] for _ in _OUTCOMES]
        for protein, outcome in zip(proteins, outcomes, strict=True):
            lengths[outcome].append(protein.length)
        assigned = [i for i, status in enumerate(cells["status"]) if status == "assigned"]
        groups = [
            {"outcome": name, "proteins": len(found), "median_length": round(median(found or [0]))}
            for name, found in zip(_OUTCOMES, lengths, strict=True)
        ]
        data = {
            "columns": self._columns,
            "cells": cells,
            "starts": starts,
            "lengths": [protein.length for protein in proteins],
            "descriptions": [protein.description for protein in proteins],
            "outcomes": outcomes,
            "calls": calls,
            "nodes": tree.nodes,
            "threshold": run.min_confidence,
            "tables": {"outcomes": groups},
        }
        write_page(
            path,
            "run.html",
            data,
            run=run,
            columns=self._columns,
            scan=self._is_scan,
            several=any(len(call) > 1 for call in calls),
            sources=list(filter(None, sources.values())),
            seen=self._seen,
            proteins=len(proteins),
            groups=groups,
            assigned=len(assigned),
            families=len({node for i in assigned for node in calls[i]}),
            expected_wrong=sum(1 - cells["confidence"][i] for i in assigned),
        )

    def _starts(self) -> list[int]:
        """Each protein's first row, and then the end of the last one's."""
        if not self._is_scan:
            return list(range(len(self._rows) + 1))
        starts = [0]
        same_proteins = groupby(self._proteins, lambda protein: protein.id)
        same_rows = groupby(self._rows, lambda row: row[0])
        for (_, proteins), (_, found) in zip(same_proteins, same_rows, strict=False):
            # Neighbours with one id: a protein's domains are in order, and each has some row.
            rows, first, left = list(found), starts[-1], len(list(proteins)) - 1
            for i in range(1, len(rows)):
                if left and (len(rows) - i <= left or not self._follows(rows[i - 1], rows[i])):
                    starts.append(first + i)
                    left -= 1
            starts.append(first + len(rows))
        return starts

    def _follows(self, *rows: Row) -> bool:
        """Whether a domain starts after the one before it, or as its guest."""
        before, after = (dict(zip(self._columns, row, strict=True)) for row in rows)
        edge = before["start" if "," in (before.get("pieces") or "") else "end"]
        return bool(edge and (after["start"] or 0) > edge)


def _outcome(call: list[int], status: str, confidence: float | None, evalue: float | None) -> int:
    if status != "unassigned":
        name = status
    elif call:
        name = "higher"
    elif (confidence or 0) >= _LIKELY:
        name = "likely"
    else:
        name = "similar" if evalue is not None and evalue <= _SIGNIFICANT else "nothing"
    return _OUTCOMES.index(name)


class _Tree:
    """Numbers the labels that were called, and the nodes above them."""

    def __init__(self, run: Run) -> None:
        self.nodes: list[dict[str, Any]] = []
        self._labels, self._families = run.labels, set(run.labels.families)
        self._names = {run.labels.path(label)[-1]: name for label, name in run.names.items()}
        self._numbers: dict[str, int] = {}
        self._known: dict[tuple[str, str], list[int]] = {}

    def nodes_of(self, families: str | None, family: str | None, deepest: str | None) -> list[int]:
        """The most exact of a row's calls."""
        first = family or deepest or ""
        if (key := (families or first, first)) not in self._known:
            labels = split_labels(*key, self._labels.separator or ";", self._families)
            self._known[key] = [self._number(label) for label in labels]
        return self._known[key]

    def _number(self, label: str) -> int:
        parent = -1
        for node in self._labels.path(label):
            if node not in self._numbers:
                self._numbers[node] = len(self.nodes)
                name = self._names.get(node, "")
                self.nodes.append({"label": node, "name": name, "parent": parent})
            parent = self._numbers[node]
        return parent
