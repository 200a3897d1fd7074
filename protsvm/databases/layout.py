"""What the readers of the databases share: what they expect of a file, and the error otherwise."""

import re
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


def in_header(path: Path, pattern: str, what: str) -> str:
    """The first group of a pattern, in the first lines of a file."""
    for line in islice(read_lines(path), _HEADER_LINES):
        if match := re.match(pattern, line):
            return printable(match[1].strip())
    raise unexpected(path, f"it does not state {what}")
