"""From the user's choices to a labelled set, a protocol and the methods to compare."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from protsvm.base import defaults
from protsvm.base.arrays import Ints
from protsvm.base.errors import ProtsvmError, UsageError
from protsvm.evaluation import protocols
from protsvm.evaluation.outcome import Method
from protsvm.evaluation.protocols import Protocol
from protsvm.io.encoded import Sequences
from protsvm.io.fasta import Record
from protsvm.io.groups import group_numbers
from protsvm.io.labelled import Labelled, LabelSource, require_unique_ids
from protsvm.io.scop import scop_codes
from protsvm.io.tables import GROUP_TITLES, read_column, read_membership
from protsvm.kernels.base import Kernel
from protsvm.train.background import background_proteins, related_to


@dataclass(frozen=True)
class Study:
    """The sequences of an evaluation, and their splits."""

    records: list[Record]
    """All that were read."""
    kept: Ints
    """The record behind each sequence of ``data``."""
    data: Labelled
    protocol: Protocol

    @cached_property
    def labelled(self) -> Sequences:
        """The sequences without the background, which comes last."""
        added = self.protocol.background
        return (
            self.data.sequences
            if added is None
            else self.data.sequences.take(np.flatnonzero(~added))
        )

    def record(self, row: int) -> Record:
        """Where a sequence came from."""
        return self.records[int(self.kept[row])]


@dataclass(frozen=True)
class Splitting:
    """The options that choose a protocol. With none, it is k-fold with close relatives together."""

    source: LabelSource
    folds: int | None = None
    groups: Path | Sequence[str | None] | None = None
    """A table, or each record's group."""
    cluster: float | None = None
    remote: bool = False
    splits: Path | None = None
    test: bool = False
    """Whether there is a separate test set."""
    seed: int = 0

    def __post_init__(self) -> None:
        chosen = (self.groups, self.cluster is not None, self.remote, self.splits, self.test)
        if sum(map(bool, chosen)) > 1:
            raise UsageError(
                "choose one of --groups, --cluster, --remote-homology, --splits and --test"
            )
        if self.folds is not None and (self.splits or self.test):
            raise UsageError("--folds does not go with --splits or --test")
        if self.folds is not None and self.folds < 2:
            raise UsageError("--folds must be at least 2")
        if self.splits and replace(self.source, des=None, names=None) != LabelSource():
            raise UsageError("--splits names the families itself, and takes no labels")
        if self.remote and (self.source.table or self.source.from_files or self.source.pattern):
            raise UsageError("--remote-homology takes its labels from SCOP headers or --scop-cla")
        if self.remote and self.source.level not in (None, "superfamily"):
            raise UsageError("--remote-homology works at --level superfamily")

    def split(
        self,
        records: Sequence[Record],
        min_length: int,
        *,
        test: Sequence[Record] = (),
        labels: Sequence[str | None] | None = None,
        background: Sequence[Record] | None = None,
    ) -> Study:
        """``labels`` are for ``records`` and then ``test``. By default, the source has them.

        A lone family gets non-members: ``background``, or else the bundled proteins.
        """
        training, records = len(records), [*records, *test]
        if self.splits or isinstance(self.groups, Path):
            require_unique_ids(records)
        if self.splits:  # the table names the families; these only describe the mistakes
            labels = [code or "" for code in scop_codes(records)]
        elif self.remote:
            labels = replace(self.source, level="superfamily").labels(records)
        elif labels is None:
            labels = self.source.labels(records)
        data, kept = self.source.attach(records, labels, min_length)
        if not len(data):
            raise ProtsvmError("none of the sequences has a label and can be scored")
        study = Study(records, kept, data, self._protocol(records, data, kept, training))
        if self.splits or self.remote or len(data.families) > 1:
            return study
        return _with_background(study, background, min_length, self.seed)

    def _protocol(
        self, records: list[Record], data: Labelled, kept: Ints, training: int
    ) -> Protocol:
        ids, count = [record.id for record in records], self.folds or defaults.FOLDS
        if self.splits:
            families, roles = read_membership(self.splits, ids)
            return protocols.membership(data, families, roles[kept])
        if self.test:
            return protocols.separate_test(data, kept >= training)
        if self.remote:
            codes = scop_codes(records, self.source.cla)
            return protocols.remote_homology(data, [str(codes[i]) for i in kept], count, self.seed)
        if self.groups:
            table = self.groups if isinstance(self.groups, Path) else None
            every = read_column(table, ids, None, GROUP_TITLES) if table else self.groups
            names = np.array(every, object)[kept].tolist()
            groups = group_numbers(names, data.ids)
            grouping = f"from {table.name}" if table else "as given"
            return replace(
                protocols.k_fold(data, count, self.seed, groups, grouping), groups=groups
            )
        if self.cluster is not None:
            groups = protocols.similarity_groups(data.sequences, self.cluster)
            grouping = f"single linkage at an alignment similarity of {self.cluster:g}"
            return protocols.k_fold(data, count, self.seed, groups, grouping)
        grouping = f"members of a family, linked at an alignment similarity of {protocols.CLOSE:g}"
        return protocols.k_fold(data, count, self.seed, protocols.close_relatives(data), grouping)


def _with_background(
    study: Study, given: Sequence[Record] | None, min_length: int, seed: int
) -> Study:
    data, origin = study.data, "background proteins that were given"
    if not given:
        bundled = background_proteins()
        texts = bundled.take(np.flatnonzero(~related_to(data.sequences, bundled))).strings()
        given = [Record(f"background_{i}", text) for i, text in enumerate(texts, 1)]
        origin = (
            "bundled proteins. Any that aligns well with the family is left out, so they do not "
            "show how well its relatives are told from it"
        )
    sequences = Sequences.from_clean(record.sequence for record in given)
    usable = sequences.longest_runs() >= min_length
    seen = set(data.sequences.parts)
    distinct = {part: i for i, part in enumerate(sequences.parts) if usable[i] and part not in seen}
    if len(distinct) < 2 * len(study.protocol.folds):
        raise ProtsvmError(
            f"the background has {len(distinct)} distinct sequences outside the family, which is "
            "too few to split. Give more, or leave it out to use the bundled proteins."
        )
    others = [given[i] for i in distinct.values()]
    label = "others" if data.families == ["background"] else "background"
    labels = [*data.labels, *[label] * len(others)]
    joined = replace(
        data,
        ids=[*data.ids, *(record.id for record in others)],
        sequences=Sequences.from_parts([*data.sequences.parts, *distinct]),
        labels=data.labels.like(labels),
        fragments=None,
        gaps=None,
    )
    added = np.arange(len(joined)) >= len(data)
    return Study(
        study.records + others,
        np.append(study.kept, len(study.records) + np.arange(len(others))),
        joined,
        protocols.with_background(study.protocol, added, origin, seed),
    )


def make_methods(kernels: Mapping[str, Kernel], costs: Sequence[float], tune: bool) -> list[Method]:
    """A method for each kernel and, with ``tune``, one that chooses among them."""
    if not kernels or not costs:
        raise UsageError("an evaluation needs at least one kernel and one C")
    methods = [Method(name, [kernel], costs) for name, kernel in kernels.items()]
    if tune and len(kernels) < 2:
        raise UsageError("--tune-kernel needs at least two kernels to choose from")
    return methods + [Method("tuned", list(kernels.values()), costs)] * tune
