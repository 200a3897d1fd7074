"""Proteins from and to FASTA files, and from the formats that stand in for it."""

from collections.abc import Iterable, Iterator, Sequence

from protsvm.base.errors import ProtsvmError
from protsvm.base.files import PathLike
from protsvm.base.runtime import warn
from protsvm.io.dna import Reading
from protsvm.io.folders import find_inputs
from protsvm.io.queries import Queries
from protsvm.io.records import Record, as_records, records_of

__all__ = [
    "Record",
    "as_records",
    "fasta_text",
    "read_all",
    "read_fasta",
    "read_proteins",
    "stream_all",
    "stream_fasta",
]


def read_fasta(path: PathLike, *, allow_nucleotides: bool = False) -> list[Record]:
    """Read the proteins of a FASTA file, plain or compressed. ``-`` is standard input.

    Alignments, annotated genomes and a table with a column of sequences are read too. Raises
    ``ProtsvmError``, with the file, the record and the cause, for anything else.
    """
    return _proteins(stream_fasta(path, allow_nucleotides=allow_nucleotides))


def read_proteins(
    *paths: PathLike, metagenome: bool = False, genetic_code: int | None = None
) -> list[Record]:
    """The proteins that ``protsvm classify`` finds in files, folders and archives.

    Genes are translated, and on contigs they are called first. A record's ``gene`` has its
    ``contig``, ``start``, ``end`` and ``strand``, where they are known.
    """
    reading = Reading(metagenome=metagenome, genetic_code=genetic_code)
    records = list(Queries(paths, reading))
    _report_pseudogenes(reading)
    return records


def read_all(paths: Iterable[PathLike], *, allow_nucleotides: bool = False) -> list[Record]:
    """Read several files, folders and archives. No file may be empty."""
    records: list[Record] = []
    reading = Reading(allow_nucleotides, translates=False)
    for each in find_inputs(paths, with_dna=False):
        if not (found := _proteins(records_of(each, reading))):
            raise ProtsvmError(f"{each.source} is empty: it holds no sequences")
        records += found
    _report_pseudogenes(reading)
    return records


def stream_fasta(path: PathLike, *, allow_nucleotides: bool = False) -> Iterator[Record]:
    """Yield every record, those with a ``fault`` too, in bounded memory."""
    reading = Reading(allow_nucleotides, translates=False)
    for each in find_inputs([path], with_dna=False):
        yield from records_of(each, reading)
    _report_pseudogenes(reading)


def stream_all(
    paths: Sequence[str], part: int = 0, parts: int = 1, *, allow_nucleotides: bool = False
) -> Iterator[Record]:
    """Stream the queries of several inputs, or share ``part`` (from 0) of ``parts`` of them."""
    return iter(Queries(paths, Reading(allow_nucleotides), part, parts))


def fasta_text(record: Record) -> str:
    """A record as FASTA."""
    header = f"{'_'.join(record.id.split())} {' '.join(record.description.split())}"
    return f">{header.rstrip()}\n{record.sequence}\n"


def _proteins(stream: Iterable[Record]) -> list[Record]:
    records = []
    for record in stream:
        if record.fault:
            raise ProtsvmError(record.fault)
        records.append(record)
    return records


def _report_pseudogenes(reading: Reading) -> None:
    if count := reading.tally["pseudogenes"]:
        warn(f"{count:,} pseudogenes are left out")
