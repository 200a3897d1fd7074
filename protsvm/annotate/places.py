"""The columns that say where each protein's gene lies, added to the table of any maker."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple, cast
from zlib import crc32

from protsvm.annotate.calls import Row
from protsvm.annotate.table import TableMaker, WriteText
from protsvm.io.fasta import Record
from protsvm.io.genes import Gene

PLACE_COLUMNS = ("contig", "gene_start", "gene_end", "strand", "gene_cut")


class Origin(NamedTuple):
    """What is kept of a record while its rows are being made."""

    source: str
    gene: Gene | None
    locus: str
    length: int
    checksum: int


class PlacedRow(list[Any]):
    """A row that knows more of its protein than its cells say, for GFF3."""

    origin: Origin


def placed(maker: TableMaker, places: bool, loci: bool, for_gff: bool = False) -> TableMaker:
    """``maker``, with ``PLACE_COLUMNS`` and ``gene`` as asked. For GFF3 it gives ``PlacedRow``."""
    return cast(TableMaker, _Placed(maker, places, loci)) if places or loci or for_gff else maker


class _Placed:
    """A record goes through the maker with a number for its source, since ids may repeat."""

    def __init__(self, maker: TableMaker, places: bool, loci: bool) -> None:
        self._maker, self._places, self._loci = maker, places, loci
        self.columns = [*maker.columns, *PLACE_COLUMNS * places, *["gene"] * loci]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._maker, name)

    def stream(
        self, records: Iterable[Record], alignments: WriteText | None = None
    ) -> Iterator[list[Row]]:
        waiting: dict[str, Origin] = {}

        def numbered() -> Iterator[Record]:
            for number, record in enumerate(records):
                sequence, key = record.sequence, str(number)
                origin = record.source, record.gene, record.locus
                waiting[key] = Origin(*origin, len(sequence), crc32(sequence.encode()))
                yield replace(record, source=key)

        column = self._maker.columns.index("source")
        for rows in self._maker.stream(numbered(), alignments):
            origins = {key: waiting.pop(key) for key in {row[column] for row in rows}}
            yield [self._row(row, column, origins[row[column]]) for row in rows]

    def _row(self, cells: Row, column: int, origin: Origin) -> Row:
        row, gene = PlacedRow(cells), origin.gene
        row[column], row.origin = origin.source, origin
        if self._places:
            row += [*gene[:4], "yes" if gene.cut else None] if gene else [None] * len(PLACE_COLUMNS)
        if self._loci:
            row.append(origin.locus or None)
        return row
