"""NCBI's Reference Gene Catalog, as AMRFinderPlus publishes it: alleles, under their genes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from Bio.SeqIO.FastaIO import SimpleFastaParser

from protsvm.base.errors import name_some
from protsvm.base.files import printable, read_lines
from protsvm.databases.layout import cut_off, in_header, table_rows, unexpected
from protsvm.io.encoded import Sequences
from protsvm.io.labelled import Labelled
from protsvm.io.labels import Labels

_TITLES = ("#node_id", "parent_node_id", "hmm_id", "subtype", "class", "subclass", "family_name")
_REFERENCES = ("mutation", "susceptible")
"""The mechanisms of ordinary proteins, in which AMRFinderPlus looks for mutations."""
_NO_RESISTANCE = "not a resistance gene"


class _Protein(NamedTuple):
    """The fields of a header, and the sequence."""

    accession: str
    part: str
    parts: str
    allele: str
    """The node again, if the protein is no named allele."""
    node: str
    mechanism: str
    reportable: str
    subclass: str
    drug_class: str
    name: str
    sequence: str


def read(version: Path | None, hierarchy: Path, fasta: Path) -> tuple[Labelled, str]:
    """The training set, and its release."""
    release = in_header(version, r"(\d{4}-\d\d-\d\d\S*)", "a date") if version else "(no version)"
    parents, names, needed = _hierarchy(hierarchy)
    proteins = list(_proteins(fasta))
    genes = [each for each in proteins if each.mechanism not in _REFERENCES]
    nodes = {each.node for each in genes}
    if unknown := nodes - names.keys():
        raise cut_off(hierarchy, f"it lacks the nodes {name_some(sorted(unknown))} of {fasta.name}")
    # The references come after the genes, so a file that ends with one has all of those.
    if (lacking := needed - nodes) and proteins[-1].mechanism not in _REFERENCES:
        raise cut_off(fasta, f"it has no protein of {name_some(sorted(lacking))}")
    members: dict[tuple[str, str], list[str]] = {}
    for each in genes:  # a fusion stands once for each of its parts
        members.setdefault((each.accession, each.sequence), []).append(each.allele)
        if each.allele != each.node:
            parents[each.allele] = each.node
            names[each.allele] = _described(each.name, each.drug_class, each.subclass)
        if each.reportable == "0":
            names[each.allele] = _described(each.name, _NO_RESISTANCE, "")
    # Without a label of its own, a host's folP would pass for sul, and its dfrB for dfrS1.
    known = {each.sequence for each in genes}
    for each in proteins:
        if each.sequence not in known and ":" not in each.accession:  # which marks a mutant
            label = f"{each.allele}_reference"
            members[each.accession, each.sequence] = [label]
            names[label] = _described(each.name, _NO_RESISTANCE, "")
    data = Labelled(
        [accession for accession, _ in members],
        Sequences.from_clean(sequence for _, sequence in members),
        Labels.of(members.values(), ";", parents=parents),
        names,
    )
    return _with_genes_as_leaves(data), f"AMRFinderPlus database {release}"


def _described(name: str, drug_class: str, subclass: str) -> str:
    drugs = ": ".join(dict.fromkeys(filter(None, (drug_class, subclass))))
    return (f"{name} [{drugs}]" if drugs else name).replace("_", " ").strip()


def _hierarchy(path: Path) -> tuple[dict[str, str], dict[str, str], set[str]]:
    """The parents, the names, and the nodes that nothing but a protein of their own can find."""
    titles, *rows = list(table_rows(path, len(_TITLES))) or [[]]
    if lacking := [title for title in _TITLES if title not in titles]:
        raise unexpected(path, f"it has no column {name_some(lacking)}")
    cells = [dict(zip(titles, row, strict=False)) for row in rows]
    # A heading such as METAL or VIRULENCE_Ecoli is no family: a likeness to a member says nothing.
    headings = {"", "ALL", *(row.get(title) for row in cells for title in ("type", "subtype"))}
    parents, names, needed = {}, {}, set()
    for row in cells:
        node, parent, hmm, kind, drug_class, subclass, name = (row.get(t, "") for t in _TITLES)
        names[node] = _described(name, drug_class or kind, subclass)
        if parent.partition("_")[0] not in headings:
            parents[node] = parent
        if hmm == "-":
            needed.add(node)
    return parents, names, needed - {row.get("parent_node_id") for row in cells}


def _proteins(path: Path) -> Iterator[_Protein]:
    in_header(path, "(>)", "a protein")
    for header, sequence in SimpleFastaParser(read_lines(path)):
        fields = printable(header).split("|")
        if not sequence.endswith("*"):
            raise cut_off(path, f'no "*" ends the protein {fields[0][:60]}')
        if len(fields) + 1 != len(_Protein._fields) or not all(fields[:5]) or ";" in fields[3]:
            raise unexpected(path, f'"{header[:60]}" is not accession|part|parts|allele|...')
        if not (sequence.isascii() and sequence.replace("*", "").isalpha()):
            raise unexpected(path, f"{fields[0][:60]} is not a protein")
        yield _Protein._make([*fields, sequence[:-1].upper()])


def _with_genes_as_leaves(data: Labelled) -> Labelled:
    """Put a gene such as mecA beside its few variants, under a new node, "mecA_group".

    A label with others below it is never a call. That is right only where those others are the
    most of its proteins, as for an allele of oqxB that has no number.
    """
    labels, below = data.labels, Counter[str]()
    sizes = dict(zip(labels.families, labels.sizes.tolist(), strict=True))
    for label, size in sizes.items():
        below.update(dict.fromkeys(labels.path(label)[:-1], size))
    groups = {label: f"{label}_group" for label, size in sizes.items() if size >= below[label] > 0}
    parents = {groups.get(key, key): groups.get(up, up) for key, up in labels.parents.items()}
    names = data.descriptions | {group: data.descriptions[gene] for gene, group in groups.items()}
    return replace(data, labels=replace(labels, parents=parents | groups), descriptions=names)
