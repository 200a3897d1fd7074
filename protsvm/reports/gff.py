"""Calls as GFF3: on the contig where a protein's gene has a place, and otherwise on the protein."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from protsvm.annotate.places import Origin
from protsvm.reports.parts import Part, signed_output
from protsvm.reports.tables import Write

# What GFF3 escapes. It allows nothing else to be. The surrogates are bytes that were not UTF-8.
_SEQID = re.compile(r"[^a-zA-Z0-9.:^*$@!+_?|-]")
_VALUE = re.compile(r"[\x00-\x1f\x7f%;=&,\udc80-\udcff]")


@contextmanager
def open_gff(
    path: Path | None, columns: Sequence[str], part: Part | None = None, *, whole: bool = False
) -> Iterator[Write]:
    """Give a function that writes the calls among the rows of a ``placed`` maker.

    A feature is a domain or, with ``whole``, all of its gene or protein.
    """

    def write(rows: Any) -> None:
        for cells in rows:
            row = dict(zip(columns, cells, strict=True))
            if row["family"] or row.get("deepest"):
                write_text("".join(_lines(row, cells.origin, whole)))

    with signed_output(path, part) as write_text:
        write_text("##gff-version 3\n")
        yield write


def _lines(row: dict[str, Any], origin: Origin, whole: bool) -> Iterator[str]:
    gene, name = origin.gene, row["id"] or f"unnamed-{origin.checksum:08x}"
    if whole:
        kind, spans = "polypeptide", [(1, origin.length)]
    else:
        pieces = (row.get("pieces") or f"{row['start']}-{row['end']}").split(",")
        bounds = (piece.split("-") for piece in pieces)
        kind, spans = "polypeptide_domain", [(int(first), int(last)) for first, last in bounds]
    if gene and whole:
        kind, spans = "CDS", list(gene.pieces or [(gene.start, gene.end)])
    elif gene:
        kind, spans = "protein_match", [each for span in spans for each in gene.stretches(*span)]
    if row["family"]:
        label, score = row["family"], row["confidence"]
        note = row.get("family_name") or row.get("best_family_name")
    else:
        label, score, note = row["deepest"], row["deepest_confidence"], row.get("deepest_name")
    tags = {
        "ID": f"{name}:{label}:{spans[0][0]}" if spans[1:] else None,  # joins the lines of one call
        "Name": label,
        "Note": note,
        "families": row.get("families") if row.get("families") != label else None,
        "protein_id": gene and name,
        "genome": gene and Path(origin.source).name,
        "partial": "true" if gene and gene.cut else None,
    }
    attributes = ";".join(f"{tag}={_escape(text, _VALUE)}" for tag, text in tags.items() if text)
    seqid, bases = _escape(gene.contig if gene else name, _SEQID), 0
    for start, end in spans:
        strand, phase = gene.strand if gene else ".", -bases % 3 if kind == "CDS" else "."
        cells = seqid, "protsvm", kind, start, end, score, strand, phase, attributes
        yield "\t".join(map(str, cells)) + "\n"
        bases += end - start + 1


def _escape(text: str, reserved: re.Pattern[str]) -> str:
    return reserved.sub(
        lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode(errors="surrogateescape")),
        text,
    )
