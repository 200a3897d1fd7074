"""The outputs of ``--part``. Each ends in a line by which ``merge`` knows its run and its place."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

from protsvm.base.endings import format_of
from protsvm.base.errors import ProtsvmError, UsageError, name_some
from protsvm.base.files import read_lines, text_output

_LAST_LINE = re.compile(
    r"# protsvm part (\d{1,7})/(\d{1,7}) settings (\w+) input (\w+) rows (\w+)\n?"
)
_DIGITS = 16


class Part(NamedTuple):
    """Which share of which run a file holds."""

    number: int
    """From 1."""
    total: int
    settings: str
    """A digest of the release, the model and the options."""
    inputs: str

    @classmethod
    def of(cls, index: int, total: int, settings: object, inputs: object) -> Self:
        """``index`` is from 0. The ``repr`` of the last two must tell one run from another."""
        digests = (hashlib.sha256(ascii(each).encode()).hexdigest() for each in (settings, inputs))
        return cls(index + 1, total, *(digest[:_DIGITS] for digest in digests))


@contextmanager
def signed_output(path: Path | None, part: Part | None) -> Iterator[Callable[[str], object]]:
    """Give a function that writes text. After that of a part comes its last line."""
    digest = hashlib.sha256()

    def write(text: str) -> None:
        digest.update(text.encode(errors="surrogateescape"))
        file.write(text)

    with text_output(path) as file:
        yield write if part else file.write
        if part:
            file.write(
                f"# protsvm part {part.number}/{part.total} settings {part.settings} "
                f"input {part.inputs} rows {digest.hexdigest()[:_DIGITS]}\n"
            )


def merge_parts(paths: Sequence[Path], output: Path | None) -> None:
    """Write what one process would have, from all the parts of a run in any order."""
    if pipes := [path for path in paths if os.path.exists(path) and not os.path.isfile(path)]:
        raise UsageError(f"merge reads each part twice, so {pipes[0]} must be a file")
    header = next(read_lines(paths[0]), "")
    format_of(output, ["gff3" if header[:5] == "##gff" else "tsv" if "\t" in header else "csv"])
    found = sorted((*_checked(path), path) for path in paths)
    first, _, first_path = found[0]
    for part, _, path in found:
        for what, differs in (
            ("input", part.inputs != first.inputs),
            ("model, release or options", part.settings != first.settings),
            ("number of parts", part.total != first.total),
            ("format", next(read_lines(path)) != header),
        ):
            if differs:
                raise ProtsvmError(f"{first_path} and {path} are of two runs, with another {what}")
    counts = Counter(part.number for part, _, _ in found)
    absent = [f"{n}/{first.total}" for n in range(1, first.total + 1) if n not in counts]
    repeated = [f"{n}/{first.total}" for n, count in counts.items() if count > 1]
    if absent or repeated:
        faults = {"missing": absent, "given twice": repeated}
        listed = (f"{fault}: {name_some(names)}" for fault, names in faults.items() if names)
        raise ProtsvmError(f"merge needs each part once. These are {'; '.join(listed)}")
    with text_output(output) as file:
        file.write(header)
        for _, count, path in found:
            file.writelines(islice(read_lines(path), 1, count))


def _checked(path: Path) -> tuple[Part, int]:
    """What a file's last line says, and how many lines come before that."""
    digest, last, count = hashlib.sha256(), "", -1
    for line in read_lines(path):
        digest.update(last.encode(errors="surrogateescape"))
        last, count = line, count + 1
    if not (found := _LAST_LINE.fullmatch(last)) or not count:
        raise ProtsvmError(
            f"{path} lacks the last line that --part writes. Is it cut short, or not a part?"
        )
    if not digest.hexdigest().startswith(found[5]):
        raise ProtsvmError(f"{path} was changed after it was written. Run that part again.")
    return Part(int(found[1]), int(found[2]), found[3], found[4]), count
