"""Swiss-Prot's sequences, under the EC numbers whose ENZYME entries point to them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from Bio.ExPASy import Enzyme

from protsvm.base.endings import split_name
from protsvm.base.errors import ProtsvmError, name_some
from protsvm.base.files import printable, read_lines
from protsvm.base.runtime import warn
from protsvm.databases.layout import cut_off, in_header, require_last_line, unexpected
from protsvm.io.fasta import stream_fasta
from protsvm.io.labelled import Labelled, LabelSource
from protsvm.io.labels import node_of

_NUMBER = re.compile(r"\d+\.\d+\.\d+\.n?\d+")  # "n" marks a preliminary number
_CLASS = re.compile(r"(\d+\. *(?:-\. *-|\d+\. *(?:\d+|-))\.-) +(\S.*)")


def read(reldate: Path, classes: Path, entries: Path, fasta: Path) -> tuple[Labelled, str]:
    """The training set, and its release."""
    swiss_prot = in_header(reldate, r"UniProtKB/Swiss-Prot Release (\S+)", "Swiss-Prot's release")
    enzyme = in_header(entries, r"CC +Release (?:of )?(.+)", "ENZYME's release")
    names, numbers = _class_names(classes), defaultdict(list)
    last = max(names, key=lambda node: [int(part) for part in node.split(".")])
    for entry in _entries(entries):
        names[entry["ID"]] = _name(entry["DE"])
        for accession, _ in entry["DR"]:
            numbers[accession].append(entry["ID"])
    if not numbers:
        raise unexpected(entries, "no DR line points to Swiss-Prot")
    if not any(number.startswith(f"{last}.") for number in names):
        raise cut_off(entries, f"it has no entry of {last}, the last class in {classes.name}")
    if not (packed := split_name(fasta)[2]):  # an archive has a checksum of its own
        require_last_line(fasta)
    records, labels = [], []
    for record in stream_fasta(fasta):
        if not (match := re.fullmatch(r"sp\|(\w+)\|\S+", record.id)):
            raise unexpected(fasta, f'"{record.id[:60]}" is not an id such as sp|P12345|NAME')
        if own := numbers.pop(match[1], None):
            if record.fault:
                raise ProtsvmError(record.fault)
            mark = "(Fragment)" * ("(Fragment" in record.description)
            records.append(replace(record, id=match[1], description=mark))
            labels.append(";".join(own))
    if len(numbers) > (len(records) / 9 if packed else 0):
        raise cut_off(fasta, f"it lacks {len(numbers):,} of the proteins in {entries.name}")
    if numbers:
        warn(
            f"{len(numbers):,} proteins of {entries.name} are not in {fasta.name}, as happens "
            f"when their releases differ: {name_some(numbers)}"
        )
    data, _ = LabelSource(separator=";", hierarchy=".").attach(records, labels, 1)
    return replace(data, descriptions=names), f"Swiss-Prot {swiss_prot}; ENZYME {enzyme}"


def _name(text: str) -> str:
    return printable(" ".join(text.split()).removesuffix("."))


def _entries(path: Path) -> Iterator[Enzyme.Record]:
    try:
        for entry in Enzyme.parse(_spaced(path)):
            if not _NUMBER.fullmatch(entry["ID"]) or not entry["DE"]:
                raise unexpected(path, f'"{entry["ID"][:60]}" is not an EC number with a name')
            yield entry
    except ProtsvmError:
        raise
    except (ValueError, TypeError, AssertionError) as error:  # how Biopython meets a bad line
        raise unexpected(path, f"an entry is cut off or malformed ({error})") from error


def _spaced(path: Path) -> Iterator[str]:
    """The lines. Biopython joins a name's lines with no space, which is right only after "-"."""
    previous = ""
    for line in read_lines(path):
        continued = line[:2] == previous[:2] == "DE" and not previous.rstrip().endswith("-")
        yield f"{line[:5]} {line[5:]}" if continued else line
        previous = line


def _class_names(path: Path) -> dict[str, str]:
    """The names of classes, subclasses and sub-subclasses. A name may go on in indented lines."""
    names: dict[str, str] = {}
    node, ended = None, False
    for line in read_lines(path):
        if match := _CLASS.match(line):
            node, ended = ".".join(node_of(match[1], ".")), False
            names[node] = match[2]
        elif node and line.startswith(" "):
            names[node] += line
        else:
            node, ended = None, ended or line.startswith("-----")
    if not names:
        raise unexpected(path, 'no line names a class, as "1. -. -.-  Oxidoreductases." does')
    if not ended:
        raise cut_off(path, "no line of dashes follows its last class")
    return {node: _name(text) for node, text in names.items()}
