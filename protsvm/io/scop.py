"""SCOP's classification, from FASTA headers, dir.cla and dir.des."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from protsvm.base.errors import ProtsvmError
from protsvm.base.files import PathLike, printable, read_lines
from protsvm.io.fasta import Record

LEVELS = ("class", "fold", "superfamily", "family")

_CODE = re.compile(r"(?:[a-z]|\d+)(?:\.\d+){3}(?=\.\d+$|$)")


def scop_codes(records: Sequence[Record], cla: PathLike | None = None) -> list[str | None]:
    """The four-part code of each record, such as ``a.1.1.2``, or ``None``."""
    if cla is None:
        return [_header_code(record) for record in records]
    from Bio.SCOP import Cla

    codes = {entry.sid: _code(entry.sccs) for entry in _entries(cla, Cla.Record, "dir.cla")}
    names = (record.id.partition("/")[0] for record in records)
    # ASTRAL writes a domain that spans chains with "g" in place of SCOP's "d".
    return [codes.get(name) or codes.get(re.sub("^g", "d", name)) for name in names]


def at_level(code: str | None, level: str) -> str | None:
    """Cut a code to a level. A family that ends in ``.0`` is "not assigned", so it has none."""
    if code is None or (level == "family" and code.endswith(".0")):
        return None
    return ".".join(code.split(".")[: LEVELS.index(level) + 1])


def read_descriptions(des: PathLike) -> dict[str, str]:
    """The name of each class, fold, superfamily and family in dir.des."""
    from Bio.SCOP import Des

    return {
        entry.sccs: printable(entry.description)
        for entry in _entries(des, Des.Record, "dir.des")
        if entry.nodetype in ("cl", "cf", "sf", "fa")
    }


def _code(word: str) -> str | None:
    match = _CODE.match(word)
    return match.group() if match else None


def _header_code(record: Record) -> str | None:
    return _code("".join(record.description.split()[:1])) or _code(record.id.partition("/")[2])


def _entries(path: PathLike, parse: Callable[[str], Any], kind: str) -> Iterator[Any]:
    for number, line in enumerate(read_lines(path), 1):
        if line.strip() and not line.startswith("#"):
            try:
                yield parse(line)
            except (ValueError, IndexError) as error:
                raise ProtsvmError(f"{path}, line {number}: not a line of SCOP's {kind}") from error
