"""Profiles of the groups of a family's members that align: by FAMSA, and then by HMMER."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from protsvm.base.arrays import Array, Bools, Ints, spans
from protsvm.base.runtime import tracked_map
from protsvm.hits.clusters import Clusters
from protsvm.hits.profiles import NATS
from protsvm.io.alphabet import ENCODE, UNKNOWN
from protsvm.io.labelled import Labelled
from protsvm.regions.cores import Cores
from protsvm.train.folds import linked_groups

if TYPE_CHECKING:
    from pyhmmer.plan7 import HMM

FEWEST = 3
"""The members that it takes for a profile."""

_MOST_ALIGNED, _MOST_GIVEN, _MOST_GROUPS = 100, 400, 8
_ONE_GROUP = 0.6  # of a family; if so many are linked, the others are aligned with them
_LONGEST = 3000


class Group(NamedTuple):
    """Members of a family, in one alignment."""

    family: int
    members: Ints
    rows: list[str]


def aligned_groups(
    data: Labelled,
    clusters: Clusters,
    cores: Cores,
    links: tuple[Ints, Ints],
    families: Sequence[int],
    every: bool = False,
) -> Iterator[list[Group]]:
    """Those of each family. ``links`` are the pairs of cores that align significantly.

    With ``every``, a family that is too small or too long for a profile gets a group too.
    """
    import pyfamsa

    sets = cores.labels.set_numbers
    kin = sets[links[0]] == sets[links[1]]
    linked, sequences = (
        linked_groups(len(cores), links[0][kin], links[1][kin]),
        cores.cut_from(data.sequences),
    )
    whole = cores.lengths == data.sequences.lengths[cores.members]
    weights = 1 + np.diff(clusters.members[0])[cores.members]
    gaps = data.gaps.totals if data.gaps else np.zeros(len(data), np.int64)

    def aligned(family: int, own: Ints) -> Group:
        """The cores, and where those are few also the other members of their clusters."""
        others = clusters.members[1][spans(clusters.members[0], cores.members[own[whole[own]]])[0]]
        own = thinned(own, _MOST_ALIGNED)
        others = thinned(others, max(_MOST_ALIGNED // 2 - len(own), 0))
        texts = sequences.take(own).strings() + data.sequences.take(others).strings()
        if len(texts) > 1:
            named = [pyfamsa.Sequence(b"%d" % i, text.encode()) for i, text in enumerate(texts)]
            found = pyfamsa.Aligner(threads=1, refine=False).align(named)
            texts = [row.sequence.decode() for row in sorted(found, key=lambda row: int(row.id))]
        return Group(family, np.append(cores.members[own], others), texts)

    def groups(family: int) -> list[Group]:
        members, own = data.labels.members(family), cores.labels.members(family)
        widths = data.sequences.lengths[members] + gaps[members]
        if data.gaps and gaps[members].any() and np.ptp(widths) <= 1:  # one may have lost a stop
            members = thinned(members, _MOST_GIVEN)
            rows = data.gaps.take(members).rows(data.sequences.take(members).strings())
            rows = [row.ljust(widths.max(), "-") for row in rows]
            return [Group(family, members, rows)] * (len(rows) >= FEWEST or every)
        if not len(own := own[cores.lengths[own] <= _LONGEST]):
            return [aligned(family, cores.labels.members(family)[:1])] if every else []
        names, sizes = np.unique(linked[own], return_counts=True)
        parts = [own[linked[own] == name] for name in names[np.argsort(-sizes)][:_MOST_GROUPS]]
        if sizes.max(initial=0) >= _ONE_GROUP * len(own) or sizes.max() < FEWEST:
            parts = [own]
        large = [part for part in parts if weights[part].sum() >= FEWEST]
        return [aligned(family, part) for part in large or parts[: int(every)]]

    return tracked_map(groups, families, "Aligning families")


def hmm_of(rows: Sequence[str], *, calibrated: bool) -> "HMM[Any] | None":
    """HMMER's profile, if the rows share any column. Its E-values need it ``calibrated``."""
    from pyhmmer import easel, plan7

    amino = easel.Alphabet.amino()
    named = [easel.TextSequence(name=str(i), sequence=row) for i, row in enumerate(rows)]
    quick = {"EmN": 2, "EvN": 2, "EfN": 25, "EmL": 9, "EvL": 9, "EfL": 9}
    options: dict[str, Any] = (
        {} if calibrated else quick | {"effective_number": _effective_number(rows)}
    )
    builder = plan7.Builder(amino, **options)
    try:
        msa = easel.TextMSA(name="group", sequences=named).digitize(amino)
        return builder.build_msa(msa, plan7.Background(amino))[0]
    except ValueError:
        return None


def scores_of(group: Group, seen: Bools) -> Array | None:
    """The table of the profile of those members that are ``seen``."""
    from pyhmmer import easel, plan7

    rows = [row for row, kept in zip(group.rows, seen[group.members], strict=True) if kept]
    hmm = hmm_of(rows, calibrated=False) if len(rows) > 1 else None
    if hmm is None:
        return None
    usual = np.asarray(plan7.Background(easel.Alphabet.amino()).residue_frequencies)
    emitted = np.asarray(hmm.match_emissions)[1:]  # type: ignore[attr-defined]
    scores: Array = np.rint(np.log(emitted / usual) / NATS)
    return scores.clip(-100, 100).astype(np.int8)


def _effective_number(rows: Sequence[str]) -> float:
    """From the residues that a column usually has. HMMER's own search takes ten times as long."""
    letters = np.frombuffer("".join(rows).encode().translate(ENCODE), np.uint8).reshape(
        len(rows), -1
    )
    cells = np.minimum(letters, UNKNOWN) + np.arange(letters.shape[1]) * (UNKNOWN + 1)
    counts = np.bincount(cells.ravel(), minlength=letters.shape[1] * (UNKNOWN + 1))
    counts = counts.reshape(-1, UNKNOWN + 1)[:, :UNKNOWN]
    counts = counts[2 * counts.sum(axis=1) >= len(rows)]
    shares = counts / counts.sum(axis=1, keepdims=True)
    entropy = -(shares * np.log(shares + 1e-9)).sum() / max(len(shares), 1)
    return float(min(0.5 + np.exp(2 * entropy) / 10, len(rows)))


def thinned(items: Ints, most: int) -> Ints:
    """At most so many, at even steps."""
    return items if len(items) <= most else items[np.arange(most) * len(items) // max(most, 1)]
