"""Folders of sequence files, and the families that files and folders name."""

import os
from collections.abc import Iterable
from pathlib import Path

from protsvm.base.endings import FASTA, STOCKHOLM, split_name
from protsvm.base.errors import ProtsvmError, UsageError, name_some
from protsvm.base.files import PathLike
from protsvm.base.runtime import warn


def sequence_files(paths: Iterable[PathLike]) -> list[tuple[str, str]]:
    """The files, with each folder replaced by the sequence files under it.

    With each comes the name of the subfolder that it was found in, or ``""``.
    """
    found = []
    for path in map(str, paths):
        found += _files_under(path) if path != "-" and os.path.isdir(path) else [(path, "")]
    return found


def file_family(source: str) -> str:
    """A file's name, without the endings that only give its format."""
    if source == "-":
        raise UsageError("--labels-from-files needs named files, not standard input")
    stem, ending, _ = split_name(source)
    known = ending in (*FASTA, *STOCKHOLM, ".txt", ".tsv", ".csv", ".xlsx")
    return stem if known else Path(source).name[: len(stem) + len(ending)]


def file_families(files: dict[str, str]) -> dict[str, str]:
    """The family of each of :func:`sequence_files`: its subfolder, or else its own name.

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


def _files_under(folder: str) -> list[tuple[str, str]]:
    def refuse(error: OSError) -> None:
        raise ProtsvmError(f"cannot read {error.filename}: {error.strerror}")

    found, others, seen = [], [], set()
    for parent, subfolders, names in os.walk(folder, onerror=refuse, followlinks=True):
        seen.add(os.path.realpath(parent))
        subfolders[:] = sorted(
            name
            for name in subfolders
            if name[0] != "." and os.path.realpath(os.path.join(parent, name)) not in seen
        )
        first = "".join(Path(parent).relative_to(folder).parts[:1])
        for name in sorted(name for name in names if name[0] != "."):
            if split_name(name)[1] in (*FASTA, *STOCKHOLM):
                found.append((os.path.join(parent, name), first))
            else:
                others.append(name)
    if not found:
        raise ProtsvmError(f"{folder} holds no file named like *.fa, *.faa, *.fasta or *.sto")
    if others:
        warn(f"{folder}: {len(others):,} files are skipped, by their endings: {name_some(others)}")
    return found
