"""Matching a table's ids to the sequences', where one side says more than the other.

An id is a set of fields, with a database's prefix, a version and a range of residues taken off.
Two ids nearly match if the fields of one are among those of the other, and their versions and
ranges do not disagree.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import cached_property
from typing import TypeVar

from protsvm.base.errors import name_some
from protsvm.base.runtime import warn

_DATABASES = "sp|tr|gi|ref|gb|emb|dbj|pdb|lcl|gnl|uniprot|uniprotkb|refseq|genbank|ncbi|ensembl"
_RANGE = re.compile(r"[/:_|(\[](\d++)(?:-|\.\.)(\d+)[)\]]?(?![\w.])")
_VERSION = re.compile(r"\.(?<!\.\d\.)(?<!\.\d\d\.)\d+(?![\w.])")  # not the end of "1.1.1.27"
_DATABASE = re.compile(rf" (?:{_DATABASES})(?=[|:])", re.IGNORECASE)
_TAXON = re.compile(r" \d++\.(?=[A-Za-z])")
_WRAPPING = re.compile(r" (?:UniRef\d+_|cds-|AF-)|-F\d+\b\S*")
_BETWEEN_CELLS = str.maketrans(dict.fromkeys('\t,;">', " "))
_BETWEEN_ITEMS = str.maketrans(dict.fromkeys(",'[]", " "))
_ACCESSION = re.compile(r"\d{5}\.\d+(?![\w.])")
_MAX_SHARED = 64  # ids with one field, beyond which it tells nothing
_BLOCK = 2000

_T = TypeVar("_T")


class IdIndex:
    """The sequences' ids, for looking up the names in a table."""

    def __init__(self, ids: Sequence[str]) -> None:
        self._ids, self.known = ids, set(ids)
        self.known.discard("")

    def find(self, name: str) -> Sequence[str]:
        """The ids that a name could stand for."""
        return (name,) if name in self.known else self._find(name, _bare(name))

    def may_be_in(self, text: str) -> bool:
        """A quick test of much text. If it is false, no word there matches an id."""
        for words in (text, text.translate(_BETWEEN_CELLS), text.translate(_BETWEEN_ITEMS)):
            if not self.known.isdisjoint(words.split()):
                return True
        fields = _bare(text.replace("\n", " ")).split()
        return not (self.known.isdisjoint(fields) and self._by_field.keys().isdisjoint(fields))

    def matched(
        self, where: str, rows: Callable[[], Iterable[tuple[int, str, _T]]]
    ) -> Iterator[tuple[int, str, _T]]:
        """The rows, of a line number, a name and a value, that name a sequence, with its id.

        A near match comes last, and only for a sequence that no row names exactly.
        """
        taken, others = [], []
        for row in rows():
            if row[1] in self.known:
                taken.append(row[1])
                yield row
            else:
                others.append(row[1])
        if others and (near := self.match(where, others, set(taken))):
            yield from ((line, near[name], value) for line, name, value in rows() if name in near)

    def match(self, where: str, names: Sequence[str], taken: Set[str]) -> dict[str, str]:
        """The id for each name that nearly matches just one, if that is not ``taken``.

        How they were matched is reported, and so is each name that was not.
        """
        near: dict[str, str] = {}
        ambiguous: dict[str, Sequence[str]] = {}
        for start in range(0, len(names) if len(taken) < len(self.known) else 0, _BLOCK):
            block = names[start : start + _BLOCK]
            if not self.may_be_in(" ".join(block)):
                continue
            for name, bare in zip(block, _all_bare(block), strict=True):
                found = self._find(name, bare)
                if len(found) > 1:
                    ambiguous[name] = found
                elif found and found[0] not in taken:
                    near[name] = found[0]
        if near:
            name, own = next(iter(near.items()))
            warn(
                f"{where}: {len(near):,} ids were matched {_how(name, own)}, as "
                f'"{name[:60]}" to "{own[:60]}"'
            )
        if ambiguous:
            name, found = next(iter(ambiguous.items()))
            warn(
                f"{where}: {len(ambiguous):,} ids are ambiguous, and are not used: "
                f'"{name[:60]}" could be {name_some(sorted(found), 3)}. Write them in full.'
            )
        if absent := [name for name in names if name not in near and name not in ambiguous]:
            absent = list(dict.fromkeys(absent))
            warn(f"{where}: {len(absent):,} ids match no sequence: {name_some(absent)}")
        return near

    def _find(self, name: str, bare: str) -> Sequence[str]:
        if (holders := self._holders(name)) or bare == name:
            return holders
        if "|" in name and (whole := self.known & {f for f in name.split("|") if _tells(f)}):
            return sorted(whole)
        found: list[str] = []
        for field in filter(_tells, bare.split()):
            if field in self.known:
                found.append(field)
            if len(holders := self._holders(field)) <= _MAX_SHARED:
                found += [own for own in holders if _agree(name, own)]
        return list(dict.fromkeys(found))

    def _holders(self, field: str) -> Sequence[str]:
        found = self._by_field.get(field, ())
        return (found,) if isinstance(found, str) else found

    @cached_property
    def _by_field(self) -> dict[str, str | list[str]]:
        """The id, or ids, that hold each field and something more."""
        index: dict[str, str | list[str]] = {}
        ids = self._ids if len(self._ids) == len(self.known) else sorted(self.known)
        for own, bare in zip(ids, _all_bare(ids), strict=True):
            if bare == own:
                continue
            for field in bare.split() + own.split("|") if "|" in own else bare.split():
                holders = index.setdefault(field, own) if len(field) > 4 or _tells(field) else own
                if holders is own:
                    continue
                if isinstance(holders, str):
                    index[field] = [holders, own]
                elif holders[-1] is not own:
                    holders.append(own)
        return index


def _bare(text: str) -> str:
    """Text with spaces in place of all that is not a field.

    >>> _bare("sp|P12345.2|A_HUMAN/3-90 UniRef90_Q1 9606.ENSP01").split()
    ['P12345', 'A_HUMAN', 'Q1', 'ENSP01']
    """
    text = " " + text.translate(_BETWEEN_CELLS)
    # A search for plain text is many times quicker than a pattern that finds nothing.
    if "-" in text or ".." in text:
        text = _RANGE.sub(" ", text)
    if "." in text and "." in (text := _VERSION.sub("", text)):
        text = _TAXON.sub(" ", text)
    if "|" in text or ":" in text:
        text = _DATABASE.sub(" ", text.replace("|", "| ")).replace("|", " ").replace(":", " ")
    if "-" in text or "UniRef" in text:
        text = _WRAPPING.sub(" ", text)
    return text[1:]


def _all_bare(names: Sequence[str]) -> list[str]:
    return _bare("\n ".join(names)).split("\n ") if names else []


def _tells(field: str) -> bool:
    """A small number is a part of too many things to name a sequence."""
    return len(field) > 4 or not (field.isdecimal() or field in ("", "sp", "tr", "gi"))


def _agree(one: str, other: str) -> bool:
    fields, others = set(_bare(one).split()), set(_bare(other).split())
    if not (fields <= others or others <= fields):
        return False
    ranges = [_RANGE.findall(name) for name in (one, other)]
    versions = [_VERSION.findall(name) for name in (one, other)]
    # Only an accession has versions. "contig.1" and "contig.2" are two proteins.
    return (not all(ranges) or ranges[0] == ranges[1]) and (
        not all(versions) or versions[0] == versions[1] or bool(_ACCESSION.search(one))
    )


def _how(one: str, other: str) -> str:
    parts = {"version": _VERSION, "range of residues": _RANGE}
    ignored = [part for part, mark in parts.items() if mark.findall(one) != mark.findall(other)]
    if _bare(one).split() != _bare(other).split():
        return 'by a field between "|" or ":"'
    return "without the " + (" and the ".join(ignored) or "database's prefix")
