"""ASTRAL's domains, under the SCOPe families that their headers give."""

import re
from dataclasses import replace
from pathlib import Path

from protsvm.base.errors import ProtsvmError
from protsvm.databases.layout import in_header, unexpected
from protsvm.io.fasta import read_all
from protsvm.io.labelled import Labelled, LabelSource
from protsvm.io.scop import read_descriptions, scop_codes

_TRUE_CLASSES = "abcdefg"  # the others hold peptides, designed proteins, tags and the like


def read(des: Path, fasta: Path) -> tuple[Labelled, str]:
    """The training set, and its release."""
    release = in_header(des, r"# SCOPe release (\S+)", "SCOPe's release")
    if (own := re.search(r"-(\d\.\d\d)\b", fasta.name)) and own[1] != release:
        raise ProtsvmError(
            f"{fasta.name} is of SCOPe {own[1]}, and {des.name} of {release}. "
            "Use the files of one release."
        )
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
    # A family that ends in .0 is called "automated matches". Its superfamily's name says more.
    names |= {code: names.get(code[:-2], "") for code in labels if code.endswith(".0")}
    data, _ = LabelSource(hierarchy=".").attach(records, labels, 1)
    return replace(data, descriptions=names), f"SCOPe {release}"
