"""What folders and archives stand for, and the families that files and folders name."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from protsvm.base.endings import ALIGNMENT, DNA, SEQUENCES, split_name
from protsvm.base.errors import ProtsvmError, UsageError, name_some
from protsvm.base.files import PathLike
from protsvm.base.runtime import warn
from protsvm.io.archives import Archives, is_archive
from protsvm.io.formats import File, Kind

# What NCBI and Bakta add to a genome's name. The group is for files that are a last resort.
_ROLE = re.compile(
    r"(?:^|_)(?:((?:cds|rna)_from_genomic|rna|translated_cds)|genomic|protein)$"
    r"|\.(hypotheticals|inference)$"
)
_ASSEMBLY = re.compile(r"GC[AF]_\d{9}")
_ABOUT_GENOMES = re.compile(r"README\.\w+|md5\w+\.txt|data_summary\.tsv|.*\.jsonl?")


class Input(NamedTuple):
    """A file of sequences, or a genome that came in several files."""

    source: str
    """What its records are said to come from."""
    file: File
    annotation: File | None = None
    """The GFF3 file that has the genes of ``file``."""
    subfolder: str = ""
    """Where it lay within a folder that was given."""
    files: tuple[File, ...] = ()
    """All the files of such a genome. Most say the same again, and are not read."""


def find_inputs(paths: Iterable[PathLike], with_dna: bool = True) -> list[Input]:
    """The files, with each folder and archive replaced by the inputs in it."""
    found, archives = [], Archives()
    for path in map(str, paths):
        if path != "-" and os.path.isdir(path):
            found += _inputs_in(path, _files_under(path), with_dna)
        elif is_archive(path):
            inputs = _inputs_in(path, archives.files(path), with_dna)
            found += sorted(inputs, key=lambda each: each.file.position)  # tar cannot go back
        else:
            found.append(Input(path, File(path)))
    return found


def file_family(source: str) -> str:
    """A file's name, without the endings that only give its format."""
    if source == "-":
        raise UsageError("--labels-from-files needs named files, not standard input")
    stem, ending, _ = split_name(source)
    known = ending in (*SEQUENCES, ".txt", ".tsv", ".csv", ".xlsx")
    return stem if known else Path(source).name[: len(stem) + len(ending)]


def file_families(files: dict[str, str]) -> dict[str, str]:
    """The family of each of the sources: its subfolder, or else its own name.

    Folders name the families where the files' names cannot tell them apart.
    """
    names = {source: subfolder or file_family(source) for source, subfolder in files.items()}
    if nested := sorted(set(filter(None, files.values()))):
        warn(f"each subfolder is one family: {name_some(nested)}")
        return names
    folders = {source: Path(os.path.abspath(source)).parent for source in files}
    places, distinct = set(folders.values()), set(names.values())
    if len({(folders[source], name) for source, name in names.items()}) == len(distinct):
        return names
    if len(distinct) > 1 and len(places) < len(files):
        warn(
            "files of one name in different folders are one family. If each folder is a family, "
            "give the folder above them."
        )
        return names
    level = 1
    while len({folder.parts[-level:][0] for folder in places}) == 1:
        level += 1
    names = {source: folder.parts[-level:][0] for source, folder in folders.items()}
    listed = name_some(sorted(set(names.values())))
    warn(f"files share a name, so the families are the folders {listed}")
    return names


def _files_under(folder: str) -> dict[str, File]:
    def refuse(error: OSError) -> None:
        raise ProtsvmError(f"cannot read {error.filename}: {error.strerror}")

    found, seen = {}, set()
    for parent, subfolders, names in os.walk(folder, onerror=refuse, followlinks=True):
        seen.add(os.path.realpath(parent))
        subfolders[:] = sorted(
            name
            for name in subfolders
            if name[0] != "." and os.path.realpath(os.path.join(parent, name)) not in seen
        )
        for path in (os.path.join(parent, name) for name in sorted(names)):
            found[Path(path).relative_to(folder).as_posix()] = File(path)
    return found


def _inputs_in(root: str, files: dict[str, File], with_dna: bool) -> list[Input]:
    folders = defaultdict[str, list[File]](list)
    skipped = []
    for path, file in files.items():
        if path.startswith(".") or "/." in path:
            continue
        ending = split_name(path)[1]
        if ending in SEQUENCES and (with_dna or ending not in DNA):
            file.format  # noqa: B018  (in the order of storage, as tar cannot go back)
            folders[posixpath.dirname(path)].append(file)
        else:
            skipped.append(file)
    found = [
        each._replace(subfolder=folder.partition("/")[0])
        for folder, own in folders.items()
        for each in _inputs_among(own, skipped)
    ]
    if not found:
        raise ProtsvmError(f"{root} holds no file named like *.faa, *.fasta, *.sto or *.gbk")
    genomes = {_genome_of(file) for each in found for file in each.files}
    genomes |= {(folder, "") for folder, _ in genomes}
    names = [os.path.basename(file.name) for file in skipped if _genome_of(file) not in genomes]
    if names := [name for name in names if not (genomes and _ABOUT_GENOMES.fullmatch(name))]:
        warn(
            f"{root}: {len(names):,} files are skipped, as holding no proteins: {name_some(names)}"
        )
    return found


def _genome_of(file: File) -> tuple[str, str]:
    """The folder, and the name that the files of a genome share in it."""
    return os.path.dirname(file.name), _ROLE.sub("", split_name(file.name)[0])


def _inputs_among(files: list[File], skipped: list[File]) -> Iterator[Input]:
    """Those of one folder, which names a genome that is alone in it."""
    groups = defaultdict[str, list[File]](list)
    for file in files:
        is_alignment = split_name(file.name)[1] in ALIGNMENT
        groups[file.name if is_alignment else _genome_of(file)[1]].append(file)
    assemblies = list(filter(_ASSEMBLY.match, groups))
    if "" in groups and len(assemblies) == 1:  # Datasets puts the accession only on the contigs
        groups[assemblies[0]] += groups.pop("")
    folder = os.path.dirname(files[0].name)
    for name, group in groups.items():
        source = os.path.join(folder, name) if name and len(groups) > 1 else folder
        in_assembly = _ASSEMBLY.match(os.path.basename(folder)) and len(groups) == 1
        if (group[1:] or in_assembly) and (genome := _genome(source, group, bool(in_assembly))):
            yield genome
            continue
        for file in group:
            if file.format.kind is Kind.BARE_GFF:
                skipped.append(file)
            else:
                yield Input(file.name, file)


def _genome(source: str, files: list[File], is_genome: bool) -> Input | None:
    """The files that tell most of a genome, unless these are only proteins with like names."""

    def rank(file: File) -> tuple[bool, bool]:
        stem, ending, _ = split_name(file.name)
        return bool((role := _ROLE.search(stem)) and role.lastindex), ending == ".ffn"

    best = {file.format.kind: file for file in sorted(files, key=rank)[::-1]}
    proteins, dna = best.get(Kind.PROTEINS), best.get(Kind.DNA)
    gff, whole = best.get(Kind.GFF) or best.get(Kind.BARE_GFF), best.get(Kind.GENBANK)
    faas = [file for file in files if file.format.kind is Kind.PROTEINS]
    subsets = [file for file in faas if rank(file)[0] and "rna." not in file.name[-12:]]
    if len(faas) - len(subsets) > 1 or not (dna or gff or whole or subsets or is_genome):
        return None
    contigs = dna if dna and not any(rank(dna)) else None
    for file, annotation in (
        (gff and proteins, gff),
        (whole or best.get(Kind.GFF), None),
        (gff and contigs, gff),
        (proteins or dna, None),
    ):
        if file:
            return Input(source, file, annotation, files=tuple(files))
    return None
