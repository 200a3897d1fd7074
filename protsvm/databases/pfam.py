"""The members of Pfam's seed alignments, under their families."""

from pathlib import Path

from protsvm.base.runtime import warn
from protsvm.databases.layout import in_header, unexpected
from protsvm.io.labelled import Labelled, LabelSource


def read(version: Path, seeds: Path) -> tuple[Labelled, str]:
    """The training set, and its release."""
    release = in_header(version, r"Pfam release *:(.+)", "Pfam's release")
    count = int(in_header(version, r"Pfam-A families *: *(\d+)", "the number of families"))
    in_header(seeds, r"# STOCKHOLM (1\.0)", "that it is in Stockholm format")
    data = LabelSource().read([seeds], 1, allow_nucleotides=False)
    found = f"{len(data.families):,} families, where {version.name} counts {count:,}"
    if 2 * len(data.families) < count:
        raise unexpected(seeds, f"it has {found}")
    if len(data.families) != count:
        warn(f"{seeds.name} has {found}. Are they of one release?")
    return data, f"Pfam {release}"
