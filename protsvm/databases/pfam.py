"""The members of Pfam's seed alignments, as they are aligned, under their families and clans."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from protsvm.base.errors import ProtsvmError, name_some
from protsvm.base.files import printable, read_lines
from protsvm.base.runtime import task, warn
from protsvm.databases.layout import cut_off, in_header, table_rows, unexpected
from protsvm.io.encoded import Sequences
from protsvm.io.gaps import Gaps
from protsvm.io.labelled import Labelled
from protsvm.io.labels import Labels

_ACCESSION = re.compile(r"(PF\d+)(?:\.\d+)?", re.IGNORECASE)
_PLACE = re.compile(r"(\S+)/(\d+)-(\d+);?")


def read(
    clans: Path | None, version: Path, seeds: Path, wanted: Sequence[str] | None = None
) -> tuple[Labelled, str]:
    """The training set, and its release. ``wanted`` has names or accessions of families."""
    release = in_header(version, r"Pfam release *:(.+)", "Pfam's release")
    count = int(in_header(version, r"Pfam-A families *: *(\d+)\s", "the number of families"))
    in_header(seeds, r"# STOCKHOLM (1\.0)", "that it is in Stockholm format")
    names = {row[1]: row[2] for row in table_rows(clans, 3) if row[1]} if clans else {}
    keys, seen, parents = set(map(_key, wanted or ())), set[str](), dict[str, str]()
    ids, labels, gaps, found = list[str](), list[str](), [Gaps.none(0)], 0

    def members() -> Iterator[str]:
        nonlocal found
        for lines in _alignments(seeds, count):
            features, found = _features(lines), found + 1
            name, accession = ("".join(features[tag][:1]) for tag in ("ID", "AC"))
            if not name or name in seen:
                raise unexpected(seeds, f"alignment {found:,} has no ID of its own")
            seen.update((name, _key(accession)))
            if wanted is None or keys & {name, _key(accession)}:
                rows = _without_guests(name, _rows(seeds, lines, features), lines, features["NL"])
                names[name] = " ".join(features["DE"])
                parents.update((name, clan.rstrip(";")) for clan in features["CL"])
                ids.extend(rows)
                labels.extend([name] * len(rows))
                gaps.append(Gaps.of(rows.values()))
                yield from (row.replace("-", "") for row in rows.values())

    sequences = Sequences.from_clean(members())
    if found != count:
        what = f"it has {found:,} families, where {version.name} counts {count:,}"
        if found < count:
            raise cut_off(seeds, what)
        warn(f"{seeds.name}: {what}. Are they of one release?")
    if unknown := [name for name in dict.fromkeys(wanted or ()) if _key(name) not in seen]:
        raise ProtsvmError(
            f"Pfam {release} has no family {name_some(unknown, 50)}. Give one short name or "
            "accession on each line, such as Fer4 or PF00037."
        )
    tree = Labels.of(labels, parents=parents)
    return Labelled(ids, sequences, tree, names, gaps=Gaps.join(gaps)), f"Pfam {release}"


def _key(name: str) -> str:
    return match[1].upper() if (match := _ACCESSION.fullmatch(name)) else name


def _alignments(path: Path, count: int) -> Iterator[list[str]]:
    """The lines of each. A library's parser would spend its time on those that are not wanted."""
    lines: list[str] = []
    with task(f"Reading {path.name}", count) as advance:
        for line in read_lines(path):
            if line.startswith("//"):
                yield lines
                lines = []
                advance(1)
            elif not line.isspace():
                lines.append(line)
    if lines:
        raise cut_off(path, 'no "//" ends its last alignment')


def _features(lines: list[str]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for line in lines:
        if line.startswith("#=GF "):
            found[line[5:7]].append(printable(line[7:].strip()))
    return found


def _rows(path: Path, lines: list[str], features: dict[str, list[str]]) -> dict[str, str]:
    """The rows by their ids, in upper case and with "-" for a gap."""
    rows, name = dict[str, str](), features["ID"][0]
    for line in lines:
        if line[0] != "#":
            member, *text = line.split()
            row = "".join(text).upper().replace(".", "-")
            if len(text) != 1 or not (row.isascii() and row.replace("-", "X").isalpha()):
                raise unexpected(path, f'"{member[:60]}" of {name} is not a name and a row')
            rows[member] = rows.get(member, "") + row
    if len(set(map(len, rows.values()))) != 1:
        raise unexpected(path, f"the rows of {name} are not of one length")
    if features["SQ"] not in ([], [str(len(rows))]):
        raise unexpected(path, f"{name} has {len(rows):,} rows, and SQ says {features['SQ'][0]}")
    return rows


def _without_guests(
    name: str, rows: dict[str, str], lines: list[str], places: list[str]
) -> dict[str, str]:
    """Cut out the columns of nested domains, each of which ``NL`` places in one member."""
    if not places:
        return rows
    notes = (line.split() for line in lines if line.startswith("#=GS"))
    proteins = {words[1]: words[3] for words in notes if words[2:-1] == ["AC"]}
    guests: set[int] = set()
    for place in places:
        columns = [_columns(place, member, proteins.get(member, ""), rows) for member in rows]
        if not any(columns):
            warn(f"{name}: no row holds its nested domain at {place[:60]}, so that is not cut out")
        guests.update(*columns)
    cut = {
        member: "".join(letter for column, letter in enumerate(row) if column not in guests)
        for member, row in rows.items()
    }
    if empty := [member for member, row in cut.items() if not row.strip("-")]:
        warn(f"{name}: rows that hold only a nested domain are left out: {name_some(empty)}")
    return {member: row for member, row in cut.items() if member not in empty}


def _columns(place: str, member: str, protein: str, rows: dict[str, str]) -> range:
    """The columns that a place such as ``Q92995.2/652-693`` has in a member, if it lies there."""
    guest, host = _PLACE.fullmatch(place), _PLACE.fullmatch(member)
    if not (guest and host and guest[1] in (host[1], protein, protein.partition(".")[0])):
        return range(0)
    filled = [column for column, letter in enumerate(rows[member]) if letter != "-"]
    start, stop = int(guest[2]) - int(host[2]), int(guest[3]) - int(host[2]) + 1
    inside = filled[max(start, 0) : max(stop, 0)]
    return range(inside[0], inside[-1] + 1) if 0 < len(inside) < len(filled) else range(0)
