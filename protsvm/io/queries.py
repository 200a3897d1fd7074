"""The inputs of one run of ``classify``, ``scan`` or ``explain``."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import islice

from protsvm.base.errors import UsageError
from protsvm.base.files import PathLike, checksum
from protsvm.base.runtime import warn
from protsvm.io.dna import Reading
from protsvm.io.entries import locate
from protsvm.io.folders import Input, find_inputs
from protsvm.io.formats import Kind
from protsvm.io.readers import has_loci, has_places
from protsvm.io.records import Record, records_of


class Queries:
    """Share ``part``, from 0, of ``parts`` of the proteins in some files, folders and archives."""

    def __init__(
        self, paths: Iterable[PathLike], reading: Reading, part: int = 0, parts: int = 1
    ) -> None:
        self._paths, self._reading = list(map(str, paths)), reading
        self._share = Fraction(part, parts), Fraction(part + 1, parts)
        self._inputs = find_inputs(self._paths)
        self.sources = [each.source for each in self._inputs]
        files = (file for each in self._inputs for file in each.files or [each.file])
        self.files = [*self._paths, *(file.name for file in files)]
        """What no output may replace."""
        for source in self.sources:
            if set(source) & set("\t\r\n"):
                raise UsageError(
                    f"{source!r}: a name with a tab or a line break cannot go in a table"
                )
        if parts > 1 and (pipes := [each.source for each in self._inputs if each.file.is_pipe]):
            raise UsageError(f"--part reads its input twice, so {pipes[0]} must be a file")
        # Every input is looked at, so that one that cannot be read is refused before any work.
        self.has_places = bool(sum(has_places(each, reading) for each in self._inputs))
        self.has_loci = any(map(has_loci, self._inputs))

    def __iter__(self) -> Iterator[Record]:
        """The records. Shares go by bytes, so that a part reads few of many genomes."""
        total, done = sum(each.file.size + 1 for each in self._inputs), 0
        for each in self._inputs:
            low, high = ((bound * total - done) / (each.file.size + 1) for bound in self._share)
            done += each.file.size + 1
            if low <= 0 and high >= 1:
                yield from self._watched(each, records_of(each, self._reading))
            elif low < 1 and high > 0:
                again = replace(self._reading, tally=Counter())
                count = sum(1 for _ in records_of(each, again))
                records = self._watched(
                    each, records_of(each, again if high < 1 else self._reading)
                )
                stop = int(high * count) if high < 1 else None
                yield from islice(records, max(int(low * count), 0), stop)

    def identity(self) -> list[object]:
        """All that the records depend on."""
        files = [checksum(name) for name in self.files if os.path.isfile(name)]
        return [repr(self._reading), self.sources, files]

    def _watched(self, given: Input, records: Iterator[Record]) -> Iterator[Record]:
        record, expects_gaps = None, given.file.format.kind in (Kind.STOCKHOLM, Kind.CLUSTAL)
        for record in records:
            if record.gaps and not expects_gaps:
                expects_gaps = True
                where = locate(given.file.name, record.id)
                warn(f"{where}: alignment gaps were removed, here and further on")
            yield record
        if record is None:
            is_empty = given.file.format.kind is Kind.NOTHING
            warn(f"{given.source} {'is empty: it ' * is_empty}holds no proteins")
