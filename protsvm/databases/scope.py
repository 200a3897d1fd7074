"""ASTRAL's domains, under the SCOPe families that their headers give."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from protsvm.base.errors import ProtsvmError, name_some
from protsvm.databases.layout import cut_off, in_header, require_last_line, unexpected
from protsvm.io.fasta import read_all
from protsvm.io.labelled import Labelled, LabelSource
from protsvm.io.scop import read_descriptions, scop_codes

_TRUE_CLASSES = "abcdefg"  # the others hold peptides, designed proteins, tags and the like
_UNSAMPLED = 0.01  # of folds; ASTRAL leaves out very short and ill-defined chains


def read(des: Path, fasta: Path) -> tuple[Labelled, str]:
    """The training set, and its release."""
    release = in_header(des, r"# SCOPe release (\S+)", "SCOPe's release")
    if (own := re.search(r"-(\d\.\d\d)\b", fasta.name)) and own[1] != release:
        raise ProtsvmError(
            f"{fasta.name} is of SCOPe {own[1]}, and {des.name} of {release}. "
            "Use the files of one release."
        )
    require_last_line(des)
    require_last_line(fasta)
    names, records, labels = read_descriptions(des), [], []
    everything = read_all([fasta])
    for record, code in zip(everything, scop_codes(everything), strict=True):
        if code is None:
            raise unexpected(fasta, f'"{record.id[:60]}" has no code such as a.1.1.1 after it')
        if code not in names:
            raise unexpected(des, f"it does not name {code}, the family of {record.id[:60]}")
        if code[0] in _TRUE_CLASSES:
            records.append(record)
            labels.append(code)
    _require_every_fold(fasta, labels, names)
    # A family that ends in .0 is called "automated matches". Its superfamily's name says more.
    names |= {code: names.get(code[:-2], "") for code in labels if code.endswith(".0")}
    data, _ = LabelSource(hierarchy=".").attach(records, labels, 1)
    return replace(data, descriptions=names), f"SCOPe {release}"


def _require_every_fold(fasta: Path, codes: Iterable[str], nodes: Iterable[str]) -> None:
    """ASTRAL has no end mark or count. But it is in the order of the folds, and samples each."""
    folds = [node for node in nodes if re.fullmatch(rf"[{_TRUE_CLASSES}]\.\d+", node)]
    folds.sort(key=lambda fold: (fold[0], int(fold[2:])))
    present = {code.rsplit(".", 2)[0] for code in codes}
    lacking = [fold for fold in folds if fold not in present]
    if lacking and (lacking[-1] == folds[-1] or len(lacking) > _UNSAMPLED * len(folds)):
        raise cut_off(fasta, f"it has no domain of the folds {name_some(lacking)}")
