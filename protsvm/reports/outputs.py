"""The files that a run of ``classify`` or ``scan`` writes beside its table."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple

from protsvm.annotate.calls import Row
from protsvm.annotate.table import TableMaker
from protsvm.base.endings import TABLE
from protsvm.base.errors import UsageError
from protsvm.base.files import PathLike, check_output, text_output
from protsvm.io.fasta import Record, fasta_text
from protsvm.reports.tables import Write


class Outputs(NamedTuple):
    """Their names, where they are wanted."""

    alignments: PathLike | None = None
    report: PathLike | None = None
    proteins: PathLike | None = None
    counts: PathLike | None = None
    """Only checked here."""

    def check(self, inputs: Sequence[PathLike], table: PathLike | None) -> None:
        """Refuse a name that cannot be written, or that another file of the run has."""
        for path, formats in zip(self, (["text"], ["html"], ["fasta"], TABLE), strict=True):
            if path:
                check_output(Path(path), inputs, formats)
        named = [Path(path).resolve() for path in (table, *self) if path]
        if len(set(named)) < len(named):
            raise UsageError("the outputs of a run need different names")

    def written(
        self,
        maker: TableMaker,
        records: Iterable[Record],
        table: AbstractContextManager[Write] | None,
        *facts: tuple[str, str],
    ) -> Iterator[list[Row]]:
        """Yield each batch of rows, and write it to ``table``. ``facts`` go on the page."""
        with ExitStack() as stack:
            if self.proteins:
                records = _copied(records, stack.enter_context(text_output(self.proteins)))
            text = (
                stack.enter_context(text_output(self.alignments)).write if self.alignments else None
            )
            if self.report:
                from protsvm.reports.run_page import reported

                batches = reported(maker, records, text, Path(self.report), *facts)
            else:
                batches = maker.stream(records, text)
            first = next(batches, [])  # so that a file that cannot be read gets no header
            write = stack.enter_context(table) if table else None
            for rows in chain([first], batches):
                if write:
                    write(rows)
                yield rows


def _copied(records: Iterable[Record], file: IO[str]) -> Iterator[Record]:
    for record in records:
        file.write(fasta_text(record))
        yield record
