"""Arguments that several commands share. Nothing heavy is imported here, for ``--help``'s sake."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated, NamedTuple

from typer import Argument, BadParameter, Option

from protsvm.base import defaults
from protsvm.cli.folders import open_folder


class ScopLevel(StrEnum):
    """The values of ``--level``."""

    CLASS = "class"
    FOLD = "fold"
    SUPERFAMILY = "superfamily"
    FAMILY = "family"


class GramMethod(StrEnum):
    """The values of ``--method``."""

    AUTO = "auto"
    DENSE = "dense"
    LOCAL = "local"
    DISK = "disk"


class Part(NamedTuple):
    """One of several jobs."""

    number: int
    """From 0."""
    total: int


def parse_part(text: str) -> Part:
    """``2/8`` is the second of eight."""
    match = re.fullmatch(r"([0-9]{1,7})/([0-9]{1,7})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise BadParameter(f'"{text}" is not a part such as 2/8')
    return Part(int(match[1]) - 1, int(match[2]))


def parse_prior(text: str | None) -> float | str | None:
    """The value of ``--unknown-prior``."""
    try:
        return text if text in (None, "auto") else float(str(text))
    except ValueError:
        raise BadParameter(f'the unknown prior "{text}" is neither a number nor auto') from None


def _size(text: str) -> float:
    match = re.fullmatch(r"([0-9]*\.?[0-9]+) *([KMGT])(I?)B?", text.upper())
    if not match or not float(match[1]):
        raise BadParameter(f'"{text}" is not a size such as 8G or 500M')
    size: float = float(match[1]) * (1024 if match[3] else 1000) ** (1 + "KMGT".index(match[2]))
    return size


Seqs = Annotated[
    list[str],
    Argument(
        metavar="SEQS...",
        help="FASTA, Stockholm or a table, plain or compressed; - for stdin; a folder of files, "
        "or one from protsvm export.",
        callback=open_folder,
        is_eager=True,
    ),
]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model from protsvm train.")]
Output = Annotated[Path, Option("--output", "-o", metavar="FILE", help="The file to write.")]
OptionalOutput = Annotated[
    Path | None,
    Option(
        "--output",
        "-o",
        metavar="FILE",
        callback=lambda path: None if str(path) == "-" else path,
        help="The file to write. Its ending picks the format. [default: stdout]",
    ),
]
Folder = Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write to.")]
Threads = Annotated[
    int | None, Option(metavar="N", help="[default: the cores that this process may use]")
]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show only warnings and errors.")]
Nucleotides = Annotated[
    bool, Option("--allow-nucleotides", help="Take sequences that look like DNA as proteins.")
]

Labels = Annotated[Path | None, Option(metavar="TABLE", help="A table of ids and labels.")]
LabelColumn = Annotated[
    str | None, Option(metavar="NAME", help="The labels' column: its title, or its number from 1.")
]
FromFiles = Annotated[
    bool, Option("--labels-from-files", help="Each file, or subfolder, is a family of its name.")
]
LabelPattern = Annotated[
    str | None,
    Option(metavar="REGEX", help="The label is the first group of the match in the FASTA header."),
]
LabelSeparator = Annotated[
    str | None,
    Option(metavar="SEP", help="A sequence may have several labels, with this between them."),
]
Hierarchy = Annotated[
    str | None,
    Option(metavar="SEP", help='A label is a path in a tree, as 1.1.1.27 is with ".".'),
]
LabelParents = Annotated[
    Path | None,
    Option(metavar="TABLE", help="A tree as a table, with the titles label and parent."),
]
LabelNames = Annotated[
    Path | None, Option(metavar="TABLE", help="A table of labels and their readable names.")
]
Level = Annotated[
    ScopLevel | None, Option(help="Labels from SCOP headers or --scop-cla. [default: family]")
]
ScopCla = Annotated[Path | None, Option(metavar="FILE", help="SCOP's dir.cla.")]
ScopDes = Annotated[Path | None, Option(metavar="FILE", help="SCOP's dir.des, for names.")]

OneKernel = Annotated[str, Option("--kernel", metavar="SPEC", help='Such as "mismatch(5,1)".')]
Costs = Annotated[
    list[float] | None,
    Option(
        "-C",
        metavar="FLOAT",
        help="The cost of a margin violation. Repeat it to choose by cross-validation. "
        f"[default: {defaults.C:g}]",
    ),
]
Balanced = Annotated[
    bool, Option("--balanced", help="Give each family as much weight as all the rest.")
]
Sensitive = Annotated[
    bool,
    Option("--sensitive", help="Ask a language model where alignment is unsure. It is slower."),
]
Background = Annotated[
    Path | None, Option(metavar="FASTA", help="Proteins known to be in none of the families.")
]
Method = Annotated[
    GramMethod, Option(help="auto is local for alignment(), and otherwise dense or disk.")
]
MaxMemory = Annotated[
    float | None,
    Option(parser=_size, metavar="SIZE", help="Such as 8G. [default: what the machine allows]"),
]
Tiles = Annotated[
    list[Path] | None,
    Option("--tiles", metavar="PATH", help="A file from protsvm tile, or a folder of *.tile."),
]
PartOption = Annotated[str, Option("--part", metavar="I/N", help="Do part I of N.")]

MinConfidence = Annotated[float, Option(metavar="P", help="Assign from this confidence up.")]
UnknownPrior = Annotated[
    str | None,
    Option(
        metavar="P|auto",
        help="The share of queries expected to be in no family; auto estimates it from them. "
        "[default: by how much of a genome the model covers]",
    ),
]
Alignments = Annotated[
    Path | None, Option(metavar="FILE", help="Also write each call's alignment, as text to read.")
]
Groups = Annotated[
    Path | None, Option(metavar="TABLE", help="Keep each group, or MMseqs2 cluster, in one fold.")
]


def stored_parts(paths: list[Path] | None, ending: str) -> list[Path]:
    """The files, with each folder replaced by those of its files that have the ending."""
    found = []
    for path in paths or ():
        inside = sorted(path.glob(f"*{ending}")) if path.is_dir() else [path]
        if not inside:
            raise BadParameter(f"{path} holds no *{ending} files")
        found += inside
    return found
