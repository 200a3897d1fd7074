"""The proteins of GenBank and EMBL files."""

import io
import re
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from Bio import BiopythonParserWarning, SeqIO
from Bio.SeqFeature import ExactPosition

from protsvm.base.errors import ProtsvmError
from protsvm.io.calling import called_genes
from protsvm.io.dna import MAX_CONTIG, Reading, bases, translate
from protsvm.io.entries import Entry, locate, too_long
from protsvm.io.genes import gene_of, locus_in, protein_name

_ACCESSION = re.compile(r"[A-Z_]+\d+\.\d+")
_OPENS = re.compile(r"(LOCUS|ID) +([^\s;]+)")


def genbank_entries(source: str, lines: Iterable[str], reading: Reading) -> Iterator[Entry]:
    """An entry for each CDS. The sequences of a file that has none are taken as contigs."""
    bare: list[Entry] = []
    is_annotated = False
    for name, record in _records(source, lines):
        if record.annotations.get("molecule_type") == "protein":
            is_annotated = True
            yield Entry(f"{name} {record.description}", _letters(source, name, record))
            continue
        features = [each for each in record.features if each.type in ("gene", "CDS")]
        pseudogenes = set(map(_key, filter(_is_pseudo, features)))
        reading.tally["pseudogenes"] += len(pseudogenes)
        for number, feature in enumerate((each for each in features if each.type == "CDS"), 1):
            is_annotated = True
            is_real = "translation" in feature.qualifiers or _key(feature) not in pseudogenes
            if is_real and not _is_pseudo(feature):
                yield _entry(source, name, number, record, feature, reading.code)
        if not is_annotated and record.seq.defined:
            bare.append(Entry(name, bases(locate(source, name), str(record.seq))))
    if is_annotated:
        return
    if not bare or not reading.translates:
        raise ProtsvmError(f"{source} has no CDS{'' if bare else ', and no sequence'}")
    yield from called_genes(source, bare, reading)


def _entry(source: str, contig: str, number: int, record: Any, feature: Any, code: int) -> Entry:
    tag, location = _value(feature, "locus_tag"), feature.location
    name = protein_name(_value(feature, "protein_id"), tag) or tag or f"{contig}_{number}"
    protein, gene = _value(feature, "translation"), None
    try:
        phase = int(_value(feature, "codon_start") or 1) - 1
        if location is not None and not any(part.ref for part in location.parts):
            parts = [(int(part.start) + 1, int(part.end)) for part in location.parts]
            ends = [end for part in location.parts for end in (part.start, part.end)]
            cut = any(type(end) is not ExactPosition for end in ends)
            gene = gene_of(
                contig, "-" if location.parts[0].strand == -1 else "+", parts, phase, cut
            )
        if not protein:
            if not gene or gene.end > len(record):
                raise ValueError("it has no translation, and does not lie on the record's sequence")
            dna = bases("its sequence", str(location.extract(record.seq)))
            code = int(_value(feature, "transl_table") or code)
            protein = translate(dna[phase:], code, type(ends[gene.strand == "-"]) is ExactPosition)
    except (ValueError, TypeError, KeyError) as error:
        raise ProtsvmError(f'{locate(source, contig)}: cannot read "{name}": {error}') from error
    locus = tag or locus_in(" ".join(feature.qualifiers.get("db_xref", ())))
    header = f"{'_'.join(name.split())} {_value(feature, 'product')}"
    return Entry(header, protein, gene=gene, locus=locus)


def _is_pseudo(feature: Any) -> bool:
    return "pseudo" in feature.qualifiers or "pseudogene" in feature.qualifiers


def _key(feature: Any) -> object:
    """What a gene and its CDS share."""
    place = feature.location
    return _value(feature, "locus_tag") or (place and (int(place.start), int(place.end)))


def _value(feature: Any, qualifier: str) -> str:
    return str(feature.qualifiers.get(qualifier, [""])[0])


def _letters(source: str, name: str, record: Any) -> str:
    if not record.seq.defined:
        raise ProtsvmError(f"{locate(source, name)} has no sequence")
    return str(record.seq)


def _records(source: str, lines: Iterable[str]) -> Iterator[tuple[str, Any]]:
    """Each record, with its name. Biopython would take one that is cut short."""
    kept: list[str] = []
    opening, size = None, 0
    for number, raw in enumerate(lines, 1):
        line = raw.lstrip("\ufeff").rstrip().replace("\xa0", " ")
        if found := _OPENS.match(line):
            if opening:
                break
            opening, size = found, 0
        if opening and line:
            kept.append(line)
            if (size := size + len(line)) > MAX_CONTIG:
                raise too_long(source, opening[2], f"{MAX_CONTIG:,} characters")
            if line.startswith("//"):
                yield _parsed(source, opening, kept)
                opening, kept = None, []
        elif line.startswith(("FEATURES", "ORIGIN", "FT   ", "SQ   ")):
            raise ProtsvmError(f"{source}, line {number}: no LOCUS or ID line opens this record")
    if opening:
        raise ProtsvmError(f'{locate(source, opening[2])}: no "//" ends it. Is the file cut short?')


def _parsed(source: str, opening: re.Match[str], lines: list[str]) -> tuple[str, Any]:
    """The first line is written anew, as Biopython refuses those of Prokka and of many editors."""
    (mark, name), words = opening.groups(), lines[0].split()
    shape = "circular" if "circular" in lines[0] else "linear"
    count = re.search(r"(\d{1,10}) (?:bp|aa|BP)\b", lines[0])
    length = count[1] if count else "1"
    kind = "aa           " if "aa" in words[2:] else "bp    DNA    "
    if mark == "LOCUS":
        lines[0] = f"LOCUS       {'-':16} {length:>11} {kind} {shape:8} UNK 01-JAN-1980"
    else:
        lines[0] = f"ID   -; ; {shape}; DNA; ; UNC; {length} BP."
    try:
        with warnings.catch_warnings(action="ignore", category=BiopythonParserWarning):
            text = io.StringIO("\n".join(lines) + "\n")
            record = SeqIO.read(text, "genbank" if mark == "LOCUS" else "embl")
    except UnicodeEncodeError as error:
        foreign = error.object[error.start]
        raise ProtsvmError(f"{locate(source, name)}: {foreign!r} is in the sequence") from error
    except Exception as error:  # Biopython also meets a bad line with assert
        cause = " ".join(str(error).split())[:200] or "a line is out of place"
        raise ProtsvmError(f"{locate(source, name)} is malformed: {cause}") from error
    if words[2:3] == ["bp"]:  # a long name runs into the length
        name = name.removesuffix(str(len(record)))
    if version := re.search(r"; SV (\d+);", opening.string):
        name = f"{name}.{version[1]}"
    return record.id if _ACCESSION.fullmatch(record.id) else name, record
