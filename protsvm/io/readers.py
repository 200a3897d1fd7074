"""Which reader an input goes to. Biopython and pyrodigal are loaded only where needed."""

from collections.abc import Iterable, Iterator
from itertools import chain

from protsvm.base.errors import ProtsvmError
from protsvm.base.files import split_lines
from protsvm.io import dna
from protsvm.io.alignments import clustal_entries, stockholm_entries
from protsvm.io.cells import is_workbook
from protsvm.io.dna import Reading
from protsvm.io.entries import Entry, content, fasta_entries
from protsvm.io.folders import Input
from protsvm.io.formats import File, Kind
from protsvm.io.genes import locus_in, place_in
from protsvm.io.sequence_tables import table_entries, workbook_entries

_ANNOTATED = (Kind.GENBANK, Kind.GFF, Kind.BARE_GFF)
_MSF = ("PileUp", "!!")  # whose lines could pass for a table's rows


def has_places(given: Input, reading: Reading) -> bool:
    """Whether its proteins come with the places of their genes."""
    file = given.file
    return _is_annotated(given) or file.format.has_places or _holds_contigs(file, reading)


def has_loci(given: Input) -> bool:
    """Whether it says which proteins are of one gene."""
    return _is_annotated(given) or given.file.format.has_loci


def entries_of(given: Input, reading: Reading) -> Iterator[Entry]:
    """The proteins of an input in any format."""
    file, kind = given.file, given.file.format.kind
    source = file.name
    if given.annotation or kind in (Kind.GFF, Kind.BARE_GFF):
        return _gff_entries(file, given.annotation, reading)
    if kind in (Kind.PROTEINS, Kind.DNA):
        return _fasta_entries(file, file.blocks(), reading)
    if is_workbook(source):
        return workbook_entries(source)
    if kind is Kind.NOTHING:
        return iter(())
    lines = split_lines(source, file.blocks())
    if kind is Kind.GENBANK:
        from protsvm.io.genbank import genbank_entries

        return dna.watch_stops(source, genbank_entries(source, lines, reading))
    readers = {Kind.STOCKHOLM: stockholm_entries, Kind.CLUSTAL: clustal_entries}
    return readers.get(kind, _table_entries)(source, lines)


def _is_annotated(given: Input) -> bool:
    return bool(given.annotation) or given.file.format.kind in _ANNOTATED


def _is_translated(file: File, reading: Reading) -> bool:
    return file.format.kind is Kind.DNA and reading.translates and not reading.allow_nucleotides


def _holds_contigs(file: File, reading: Reading) -> bool:
    sample = dna.dna_entries(file.name, [file.format.sample])
    return _is_translated(file, reading) and (
        reading.metagenome or not dna.are_genes(sample, reading.code)
    )


def _fasta_entries(file: File, blocks: Iterable[str], reading: Reading) -> Iterator[Entry]:
    source = file.name
    if _holds_contigs(file, reading):
        from protsvm.io.calling import called_genes

        return called_genes(source, dna.dna_entries(source, blocks), reading)
    if _is_translated(file, reading):
        genes = dna.translated_genes(dna.dna_entries(source, blocks), reading)
        entries = dna.watch_stops(source, genes)
    elif file.format.kind is Kind.DNA and not reading.allow_nucleotides:
        raise dna.not_proteins(source)
    else:
        entries = fasta_entries(source, blocks)
    if file.format.has_places or file.format.has_loci:
        return (e._replace(gene=place_in(e.header), locus=locus_in(e.header)) for e in entries)
    return entries


def _gff_entries(file: File, beside: File | None, reading: Reading) -> Iterator[Entry]:
    from protsvm.io.gff import Annotation

    gff = beside or file
    # In a tar file, going back means unpacking it again from the start.
    blocks = list(file.blocks()) if file.position < gff.position else file.blocks()
    annotation = Annotation(gff.name, gff.blocks(), reading)
    if file.format.kind is Kind.PROTEINS:
        return annotation.placed(_fasta_entries(file, blocks, reading))
    contigs = dna.dna_entries(file.name, blocks) if beside else None
    return dna.watch_stops(gff.name, annotation.translated(contigs))


def _table_entries(source: str, lines: Iterator[str]) -> Iterator[Entry]:
    head, first = [], ""
    for line in lines:
        head.append(line)
        if first := content(line):
            break
    if first.startswith("@"):
        raise ProtsvmError(f"{source} looks like FASTQ. Assemble the reads first.")
    if first.startswith(_MSF) or not (entries := table_entries(source, chain(head, lines))):
        raise ProtsvmError(
            f'{source}, line {len(head)}: text before the first ">" header: {first[:40]!r}. '
            'Is this FASTA, an alignment, GenBank, EMBL, GFF3, or a table with a column "sequence"?'
        )
    return entries
