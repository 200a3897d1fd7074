"""The proteins of a GFF3 file: from the sequence that it holds, or from a file beside it.

Biopython reads no GFF3, and the libraries that do translate nothing.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple
from urllib.parse import unquote

from Bio.Seq import reverse_complement

from protsvm.base.errors import ProtsvmError, name_some
from protsvm.base.files import split_lines
from protsvm.base.runtime import warn
from protsvm.io.calling import called_genes
from protsvm.io.cells import plain
from protsvm.io.dna import Reading, dna_entries, translate
from protsvm.io.entries import Entry
from protsvm.io.genes import Gene, gene_of, protein_name

_SEQUENCE = re.compile(r"^[ \t\ufeff]*>", re.MULTILINE)
_IGNORED = ("exon", "intron", "region", "start_codon", "stop_codon")
_GENES = ("gene", "pseudogene")


class _Feature(NamedTuple):
    contig: str
    kind: str
    span: tuple[int, int]
    strand: str
    phase: int
    tags: dict[str, str]

    def tag(self, name: str) -> str:
        return "_".join(unquote(self.tags.get(name, "")).split())

    @property
    def is_pseudo(self) -> bool:
        marked = "pseudogene" in self.tags or self.tag("pseudo").lower() == "true"
        return marked or self.kind.startswith("pseudogen")


class _Cds(NamedTuple):
    names: list[str]
    """What its protein may be called, best first."""
    gene: Gene
    locus: str
    first: _Feature
    is_pseudo: bool


class Annotation:
    """The CDS features of a file. Its sequence is read only when it is asked for."""

    def __init__(self, source: str, blocks: Iterator[str], reading: Reading) -> None:
        self._source, self._reading = source, reading
        self._sequence: Iterable[str] = ()
        self._circular = set[str]()
        features = list(self._features(split_lines(source, self._before_sequence(blocks))))
        self._by_id = {each.tags["ID"]: each for each in features if "ID" in each.tags}
        self._genes = list(self._joined([each for each in features if each.kind == "CDS"]))
        pseudogenes = (each for each in features if each.is_pseudo)
        loci = {self._locus(each) or each.tag("ID") or each[:3] for each in pseudogenes}
        reading.tally["pseudogenes"] += len(loci)

    def translated(self, contigs: Iterable[Entry] | None = None) -> Iterator[Entry]:
        """The protein of each CDS. With no CDS, the genes are called."""
        if contigs is None and not self._sequence:
            raise ProtsvmError(
                f'{self._source} has no sequence after a "##FASTA" line. Give a folder that also '
                "holds its contigs or its proteins, under the same name but for the ending."
            )
        contigs = contigs or dna_entries(self._source, self._sequence)
        if not self._genes and self._reading.translates:
            yield from called_genes(self._source, contigs, self._reading)
            return
        waiting = defaultdict[str, list[_Cds]](list)
        for cds in self._genes:
            waiting[cds.gene.contig] += [] if cds.is_pseudo else [cds]
        for header, dna, *_ in contigs:
            for cds in waiting.pop("".join(header.split()[:1]), ()):
                header = f"{cds.names[0]} {unquote(cds.first.tags.get('product', ''))}"
                yield Entry(header, self._protein(cds, dna), gene=cds.gene, locus=cds.locus)
        if waiting:
            raise ProtsvmError(
                f"{self._source}: {len(waiting):,} contigs have genes but no sequence: "
                f"{name_some(waiting)}. Is the file cut short, or are they named otherwise?"
            )

    def placed(self, proteins: Iterable[Entry]) -> Iterator[Entry]:
        """Each protein, once for each of its genes: RefSeq lists identical ones only once."""
        by_name = defaultdict[str, list[_Cds]](list)
        for cds in self._genes:
            for name in set(cds.names):
                by_name[name].append(cds)
        seen = set()
        for entry in proteins:
            seen.add(name := "".join(entry.header.split()[:1]))
            if name not in by_name:
                yield entry
            for cds in by_name.get(name, ()):
                if not cds.is_pseudo:
                    yield entry._replace(gene=cds.gene, locus=cds.locus)
        lacking = (cds for cds in self._genes if not cds.is_pseudo and seen.isdisjoint(cds.names))
        if names := [cds.names[0] for cds in lacking]:
            warn(f"{self._source}: {len(names):,} genes match no protein: {name_some(names)}")

    def _protein(self, cds: _Cds, contig: str) -> str:
        gene, first = cds.gene, cds.first
        pieces, size = gene.pieces or [(gene.start, gene.end)], len(contig)
        if gene.end > size and (gene.contig not in self._circular or gene.end > 2 * size):
            raise ProtsvmError(
                f'{self._source}: "{cds.names[0]}" ends at {gene.end:,}, but its contig has '
                f"{size:,} bases. Is the file cut short?"
            )
        contig = contig * 2 if gene.end > size else contig
        parts = (contig[low - 1 : high] for low, high in pieces)
        dna = "".join(map(reverse_complement, parts) if gene.strand == "-" else parts)
        lacks_start = ("start_range" if gene.strand == "+" else "end_range") in first.tags
        lacks_start |= first.tag("partial")[gene.strand == "-" :][:1] == "1" or first.phase > 0
        try:
            code = int(first.tag("transl_table") or self._reading.code)
            return translate(dna, code, not lacks_start)
        except (ValueError, KeyError):
            raise ProtsvmError(f'{self._source}: "{cds.names[0]}" has a bad transl_table') from None

    def _before_sequence(self, blocks: Iterator[str]) -> Iterator[str]:
        for block in blocks:
            if ">" in block and (found := _SEQUENCE.search(block)):
                self._sequence = chain([block[found.start() :]], blocks)
                yield block[: found.start()]
                return
            yield block

    def _features(self, lines: Iterable[str]) -> Iterator[_Feature]:
        for number, line in enumerate(map(plain, lines), 1):
            if not line or line[0] == "#":
                continue
            try:
                contig, _, kind, start, end, _, strand, phase, text = map(
                    str.strip, (line + "\t.").split("\t")[:9]
                )
                span, contig = (int(start), int(end)), unquote(contig)
                if kind == "CDS" and not (strand in ("+", "-") and 0 < span[0] <= span[1]):
                    raise ValueError
                offset = ["0", "1", "2"].index(phase.replace(".", "0")) if kind == "CDS" else 0
            except ValueError:
                raise ProtsvmError(
                    f"{self._source}, line {number}: not GFF3, which has nine columns with tabs "
                    "between. A CDS needs a strand, a phase, and a start that is not past its end."
                ) from None
            if "is_circular=true" in text.lower():
                self._circular.add(contig)
            if kind == "CDS" and "=" not in text and ' "' in text:
                raise ProtsvmError(f"{self._source} looks like GTF. Convert it to GFF3.")
            if kind not in _IGNORED and not kind.endswith(("UTR", "match", "match_part")):
                tags = dict(pair.strip().partition("=")[::2] for pair in text.split(";"))
                yield _Feature(contig, kind, span, strand, offset, tags)

    def _joined(self, lines: list[_Feature]) -> Iterator[_Cds]:
        """The lines of a CDS share an ID or else, if each has its own, a transcript."""
        uses = Counter(line.tags.get("ID") for line in lines)
        groups = defaultdict[tuple[str, str, object], list[_Feature]](list)
        for number, line in enumerate(lines):
            own = line.tags.get("ID")
            parents = filter(None, line.tags.get("Parent", "").split(","))
            kept = [p for p in parents if p not in self._by_id or self._by_id[p].kind not in _GENES]
            for parent in kept or [""]:
                key = own if own and uses[own] > 1 else None if parent else number
                groups[line.contig, parent, key].append(line)
        counts = Counter[str]()
        for (contig, parent, _), parts in groups.items():
            parts.sort(key=lambda part: part.span, reverse=parts[0].strand == "-")
            first, counts[contig] = parts[0], counts[contig] + 1
            cut = any(part.tag("partial").lower() not in ("", "00", "false") for part in parts)
            gene = gene_of(contig, first.strand, [part.span for part in parts], first.phase, cut)
            tag, transcript = first.tag("locus_tag"), "_".join(unquote(parent).split())
            names = [
                protein_name(first.tag("protein_id"), tag),
                *((transcript, tag) if parts[1:] and transcript else (tag, transcript)),
                *(first.tag("ID"), f"{contig}_{counts[contig]}"),
            ]
            is_pseudo = any(each.is_pseudo for each in self._lineage(first))
            yield _Cds(list(filter(None, names)), gene, self._locus(first), first, is_pseudo)

    def _lineage(self, feature: _Feature) -> list[_Feature]:
        """A feature, its transcript and its gene."""
        found = [feature]
        while len(found) < 3 and (name := found[-1].tags.get("Parent", "").split(",")[0]):
            if name not in self._by_id:
                break
            found.append(self._by_id[name])
        return found

    def _locus(self, feature: _Feature) -> str:
        top = self._lineage(feature)[-1]
        named = top.tag("ID") if top.kind in _GENES else top.tag("gene_id") or top.tag("geneID")
        return top.tag("locus_tag") or feature.tag("locus_tag") or named
