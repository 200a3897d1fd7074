"""Sequences with their families."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from protsvm.base.arrays import Bools, Ints
from protsvm.base.errors import ProtsvmError, UsageError, name_some
from protsvm.base.files import PathLike
from protsvm.base.runtime import warn
from protsvm.io import own_labels, scop
from protsvm.io.doubts import report_doubts
from protsvm.io.encoded import Sequences
from protsvm.io.fasta import Record, read_all
from protsvm.io.folders import file_families, file_family
from protsvm.io.gaps import Gaps
from protsvm.io.labels import Labels
from protsvm.io.marks import fragments_and_gaps
from protsvm.io.names import read_names
from protsvm.io.parents import read_parents
from protsvm.io.tables import read_column


@dataclass(frozen=True)
class Labelled:
    """Sequences, each with an id and one or more labels."""

    ids: Sequence[str]
    sequences: Sequences
    labels: Labels
    descriptions: dict[str, str] = field(default_factory=dict)
    """Longer names for the families that have one."""
    fragments: Bools | None = None
    """The sequences that their files mark as fragments, if any are."""
    gaps: Gaps | None = None
    """Those of the sequences that came aligned, if any did."""

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def families(self) -> list[str]:
        """The distinct labels, sorted."""
        return self.labels.families

    @property
    def codes(self) -> Ints:
        """The position in ``families`` of each sequence's first label."""
        return self.labels.first

    @property
    def marked_fragments(self) -> Ints:
        """The positions of the ``fragments``."""
        return np.flatnonzero(() if self.fragments is None else self.fragments)

    def take(self, indices: Ints) -> "Labelled":
        """The sequences at ``indices``."""
        return Labelled(
            [self.ids[i] for i in indices.tolist()],
            self.sequences.take(indices),
            self.labels.take(indices),
            self.descriptions,
            None if self.fragments is None else self.fragments[indices],
            self.gaps and self.gaps.take(indices),
        )

    def scorable(self, min_length: int) -> Ints:
        """The sequences that have ``min_length`` known residues in a row. The rest are named."""
        usable = self.sequences.longest_runs() >= min_length
        if short := [self.ids[i] for i in np.flatnonzero(~usable).tolist()]:
            warn(f"{len(short):,} sequences are too short, and are left out: {name_some(short)}")
        return np.flatnonzero(usable)

    def report_conflicts(self) -> None:
        """Warn of identical sequences in different families."""
        first: dict[int, int] = {}
        sets, view = self.labels.set_numbers.tolist(), self.sequences.codes.data
        bounds = pairwise(self.sequences.offsets.tolist())
        hashes = (hash(view[start:stop].tobytes()) for start, stop in bounds)
        pairs = [
            f"{self.ids[earlier]} = {self.ids[i]}"
            for i, key in enumerate(hashes)
            if sets[earlier := first.setdefault(key, i)] != sets[i]
            and np.array_equal(self.sequences[earlier], self.sequences[i])
        ]
        if pairs:
            warn(f"{len(pairs):,} identical sequences have different labels: {name_some(pairs)}")


@dataclass(frozen=True)
class LabelSource:
    """Where the labels come from. With nothing set, from the sequences' own files."""

    table: PathLike | None = None
    column: str | None = None
    from_files: bool = False
    level: str | None = None
    cla: PathLike | None = None
    des: PathLike | None = None
    pattern: str | None = None
    separator: str | None = None
    hierarchy: str | None = None
    names: PathLike | None = None
    parents: PathLike | None = None

    def __post_init__(self) -> None:
        choices = (self.table or self.column, self.from_files, self.pattern, self.level or self.cla)
        if sum(map(bool, choices)) > 1:
            raise UsageError(
                "choose one of --labels or --label-column, --labels-from-files, --label-pattern, "
                "and --level or --scop-cla"
            )
        if "" in (self.separator, self.hierarchy, self.pattern):
            raise UsageError("--label-separator, --hierarchy and --label-pattern cannot be empty")
        if set(f"{self.separator}{self.hierarchy}") & set("\t\r\n"):
            raise UsageError("--label-separator and --hierarchy cannot be a tab or a line break")
        if self.separator and self.separator == self.hierarchy:
            raise UsageError("--label-separator and --hierarchy must differ")
        if self.parents and self.hierarchy:
            raise UsageError("choose one of --label-parents and --hierarchy")
        if self.pattern:
            own_labels.compile_pattern(self.pattern)

    @property
    def files(self) -> list[PathLike | None]:
        """The files that will be read."""
        return [self.table, self.cla, self.des, self.names, self.parents]

    def has_labels(self, records: Sequence[Record]) -> bool:
        """Whether an option or the records themselves give any labels."""
        chosen = (self.table, self.column, self.from_files, self.pattern, self.level, self.cla)
        return any(chosen) or own_labels.has_fields(records) or any(scop.scop_codes(records))

    def labels(self, records: Sequence[Record]) -> list[str | None]:
        """The label of each record, or ``None``. Several have ``separator`` between them."""
        if self.table:
            require_unique_ids(records)
            ids = [record.id for record in records]
            return read_column(self.table, ids, self.column, separator=self.separator)
        return own_labels.tidy(records, self._own_labels(records), self.separator)

    def _own_labels(self, records: Sequence[Record]) -> list[str | None]:
        if self.pattern:
            return own_labels.from_headers(records, self.pattern)
        if self.from_files:
            names = file_families({record.source: record.subfolder for record in records})
            return [names[record.source] for record in records]
        if self.column:
            return own_labels.from_fields(records, self.column)
        if any(codes := scop.scop_codes(records, self.cla)):
            if self.hierarchy and self.level in (None, "family"):
                return codes
            return [scop.at_level(code, self.level or "family") for code in codes]
        if self.cla:
            raise ProtsvmError(f"{self.cla} lists none of the sequences")
        if not self.level and own_labels.has_fields(records):
            return own_labels.from_fields(records, None)
        source = records[0].source
        advice = "with --labels, --labels-from-files, --label-pattern or --scop-cla."
        if self.level or source == "-" or any(record.source != source for record in records):
            raise ProtsvmError(
                f'{source}: no SCOP headers, such as ">d1dlwa_ a.1.1.1". Give the families {advice}'
            )
        name = file_family(source)
        warn(f'with no labels, all of {source} is one family, "{name}". Give several {advice}')
        return [name] * len(records)

    def attach(
        self, records: Sequence[Record], labels: Sequence[str | None], min_length: int
    ) -> tuple[Labelled, Ints]:
        """The records that have a label and can be scored, and their positions."""
        if bare := [r.id for r, label in zip(records, labels, strict=True) if label is None]:
            warn(f"{len(bare):,} sequences have no label, and are left out: {name_some(bare)}")
        kept = [i for i, label in enumerate(labels) if label is not None]
        taken, parents = [records[i] for i in kept], self.parents and read_parents(self.parents)
        cells = (str(labels[i]) for i in kept)
        data = Labelled(
            [record.id for record in taken],
            Sequences.from_clean(record.sequence for record in taken),
            Labels.of(cells, self.separator, self.hierarchy, parents or None),
            scop.read_descriptions(self.des) if self.des else own_labels.descriptions(records),
            *fragments_and_gaps(taken),
        )
        if self.parents and max(map(len, map(data.labels.path, data.families)), default=2) < 2:
            raise ProtsvmError(f"{self.parents} has no parent for {name_some(data.families, 3)}")
        if self.names:
            data.descriptions.update(read_names(self.names, data.labels))
        report_doubts(data.labels)
        data.report_conflicts()
        usable = data.scorable(min_length)
        return data.take(usable) if len(usable) < len(data) else data, np.array(kept, int)[usable]

    def read(self, paths: Sequence[PathLike], min_length: int, allow_nucleotides: bool) -> Labelled:
        """A training set from files and folders."""
        records = read_all(paths, allow_nucleotides=allow_nucleotides)
        return self.attach(records, self.labels(records), min_length)[0]


def read_sequences(paths: Sequence[PathLike], allow_nucleotides: bool) -> Sequences:
    """The sequences of FASTA files, where ids and labels do not matter."""
    records = read_all(paths, allow_nucleotides=allow_nucleotides)
    return Sequences.from_clean(record.sequence for record in records)


def require_unique_ids(records: Sequence[Record]) -> None:
    """Refuse an id that stands for two different sequences: a table could not tell them apart."""
    seen: dict[str, str] = {}
    for record in records:
        if seen.setdefault(record.id, record.sequence) != record.sequence:
            raise ProtsvmError(
                f'{record.source}: the id "{record.id}" is repeated with a different sequence, '
                "so a table cannot tell them apart. Rename one."
            )
