"""What the readers of the databases share: what they expect of a file, and the error otherwise."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from protsvm.base.errors import ProtsvmError
from protsvm.base.files import printable, read_lines

_HEADER_LINES = 40


def unexpected(path: Path, what: str) -> ProtsvmError:
    """The error for a file that is not as its publisher describes it."""
    return ProtsvmError(
        f"{path.name} is not laid out as expected: {what}. If it is a whole copy of the "
        "publisher's file, the format has changed, and needs a newer protsvm."
    )


def cut_off(path: Path, what: str) -> ProtsvmError:
    """The error for a file that lacks a part of what it should hold."""
    return ProtsvmError(
        f"{path.name} is cut off, or of another release than the other files: {what}. "
        "Delete any copy of it, and fetch it again."
    )


def whole_lines(path: Path) -> Iterator[str]:
    """The lines of a file that its publisher ends with a line break."""
    for line in read_lines(path):
        if not line.endswith("\n"):
            raise cut_off(path, "its last line has no end")
        yield line


def require_last_line(path: Path) -> None:
    """Refuse a file that stops in the middle of a line."""
    deque(whole_lines(path), maxlen=0)


def table_rows(path: Path, width: int) -> Iterator[list[str]]:
    """The cells of each line, which are parted by tabs and are at least ``width``."""
    for number, line in enumerate(whole_lines(path), 1):
        if len(cells := printable(line).rstrip("\n").split("\t")) >= width:
            yield cells
        elif line.strip():
            raise unexpected(path, f"line {number:,} has fewer than {width} columns")


def in_header(path: Path, pattern: str, what: str) -> str:
    """The first group of a pattern, in the first lines of a file."""
    for line in islice(read_lines(path), _HEADER_LINES):
        if match := re.match(pattern, line):
            return printable(match[1].strip())
    raise unexpected(path, f"it does not state {what}")
