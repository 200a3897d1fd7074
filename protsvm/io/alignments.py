"""The rows of Stockholm and Clustal files."""

from collections import Counter
from collections.abc import Iterable, Iterator

from protsvm.base.endings import split_name
from protsvm.base.errors import ProtsvmError
from protsvm.io.cells import plain
from protsvm.io.entries import Entry, Fields, content

STOCKHOLM_TITLES = ("family", "ID", "AC", "DE")
CLUSTAL_HEADERS = ("CLUSTAL", "MUSCLE (", "PROBCONS", "MSAPROBS", "Kalign (")


def stockholm_entries(source: str, lines: Iterable[str]) -> Iterator[Entry]:
    """The rows of each alignment. Its ``ID`` or ``AC``, or else the file, names their family.

    Biopython's ``AlignIO`` drops those two, and ``Bio.Align`` reads no interleaved blocks.
    """
    rows: dict[str, list[str]] = {}
    features: dict[str, str] = {}
    descriptions: dict[str, str] = {}
    count = 0
    for number, line in enumerate(lines, 1):
        mark, *words = line.replace("\ufeff", "").replace("\x1a", "").split() or ["#"]
        if mark == "//":
            count += 1
            name = split_name(source)[0] + (f"-{count}" if count > 1 else "")
            known = [features.get(key, "") for key in STOCKHOLM_TITLES[1:]]
            fields = Fields(STOCKHOLM_TITLES, (known[0] or known[1] or name, *known))
            for own, parts in rows.items():
                text = "".join(parts).replace("_", "-").replace("~", "-")
                yield Entry(f"{own} {descriptions.get(own, '')}", text, fields)
            rows, features, descriptions = {}, {}, {}
        elif mark == "#=GF" and words:
            features.setdefault(words[0], " ".join(words[1:]))
        elif mark == "#=GS" and words[1:2] == ["DE"]:
            descriptions.setdefault(words[0], " ".join(words[2:]))
        elif mark == "#" and words[:1] == ["STOCKHOLM"] and rows:
            break
        elif mark[0] != "#":
            if len(words) != 1:
                raise _not_a_row(source, number)
            rows.setdefault(mark, []).append(words[0])
    if rows:
        raise ProtsvmError(f'{source}: no "//" ends alignment {count + 1}. Is the file cut short?')


def clustal_entries(source: str, lines: Iterable[str]) -> Iterator[Entry]:
    """The rows of one alignment. Clustal cuts names short, so two rows may share one.

    Biopython's readers fail on a blank line too many, and on a missing line of marks.
    """
    rows: dict[tuple[str, int], list[str]] = {}
    block = Counter[str]()
    for number, line in enumerate(map(plain, lines), 1):
        if line.startswith(CLUSTAL_HEADERS) and rows:
            raise ProtsvmError(f"{source}, line {number}: a second alignment. Give each a file.")
        if line.startswith(CLUSTAL_HEADERS) or not content(line).strip("*:. \t"):
            block.clear()
            continue
        name, *words = line.split()
        if not (letters := "".join(word for word in words if not word.isdecimal())):
            raise _not_a_row(source, number)
        block[name] += 1
        rows.setdefault((name, block[name]), []).append(letters)
    entries = [Entry(name, "".join(parts)) for (name, _), parts in rows.items()]
    if len({len(entry.text) for entry in entries}) > 1:
        raise ProtsvmError(f"{source}: the rows differ in width. Is the file cut short?")
    yield from entries


def _not_a_row(source: str, number: int) -> ProtsvmError:
    return ProtsvmError(f"{source}, line {number}: not a name and an aligned sequence")
