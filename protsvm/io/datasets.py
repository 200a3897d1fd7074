"""Public benchmark sets, fetched from their publishers and checked against pinned checksums."""

import os
from pathlib import Path
from typing import NamedTuple

from protsvm.base.download import download
from protsvm.base.errors import ProtsvmError, UsageError
from protsvm.base.files import cache_dir, checksum
from protsvm.base.runtime import warn


class Dataset(NamedTuple):
    """Where a set is published."""

    description: str
    url: str
    files: dict[str, str]
    """The SHA-256 of each file."""


DATASETS = {
    "scop-1.53": Dataset(
        "Remote homology: 4,352 domains and splits for 54 families (Liao and Noble, 2003)",
        "https://noble.gs.washington.edu/proj/svm-pairwise/",
        {
            "scop.1.53.1e-25.fasta": (
                "76db0c5b9b681ab499613eb4dd5b06c1681d64901d301a1e14c38fad85c3830a"
            ),
            "all_seq_fam_membership.txt": (
                "d7eed7231f4501a82cbccd3bd40fb059dc88fabc767bc8cf281419a1a7e490d9"
            ),
        },
    ),
    "scope-2.06": Dataset(
        "ASTRAL at 40% identity: 13,760 domains (Fox, Brenner and Chandonia, 2014)",
        "https://scop.berkeley.edu/downloads/scopeseq-2.06/",
        {
            "astral-scopedom-seqres-gd-sel-gs-bib-40-2.06.fa": (
                "17b9696cd041902cf7f9eb8783dc9919803cfa30ef95108f3e6cc72fbc6813b3"
            ),
        },
    ),
}


def locate(name: str) -> Path | None:
    """The folder that holds a whole and correct copy: in ``PROTSVM_DATA``, or else in the cache."""
    files = DATASETS[name].files
    for root in filter(None, (os.environ.get("PROTSVM_DATA"), str(cache_dir("datasets")))):
        folder = Path(root, name)
        if all((folder / file).is_file() for file in files):
            if all(checksum(folder / file) == expected for file, expected in files.items()):
                return folder
            warn(f"{folder} does not match its pinned checksums, and is not used")
    return None


def fetch(name: str) -> Path:
    """The folder of a set, which is downloaded if need be."""
    if name not in DATASETS:
        raise UsageError(f'no data set is called "{name}". There are {", ".join(DATASETS)}.')
    if found := locate(name):
        return found
    dataset, folder = DATASETS[name], cache_dir("datasets") / name
    folder.mkdir(exist_ok=True)
    for file, expected in dataset.files.items():
        try:
            download(dataset.url + file, folder / file)
            if (found_sum := checksum(folder / file)) != expected:
                (folder / file).unlink()
                raise ProtsvmError(f"{dataset.url}{file}: SHA256 {found_sum}, not {expected}.")
        except ProtsvmError as error:
            raise ProtsvmError(f"{error} You can put a copy in {folder}") from error
    return folder
