"""Which sequences train and which test. Identical sequences never straddle a split made here."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from protsvm.align.aligner import standard_aligner
from protsvm.base.arrays import Bools, Ints
from protsvm.base.errors import ProtsvmError, UsageError
from protsvm.hits.graph import find_edges
from protsvm.hits.library import Library
from protsvm.io.encoded import Sequences
from protsvm.io.labelled import Labelled
from protsvm.io.scop import at_level
from protsvm.kernels.local_alignment import alignment
from protsvm.train.folds import deal, linked_groups, merged_groups

CLOSE = 0.7

_SEEDED_FROM = 0.4  # a similarity; seeds find the pairs that reach it
_FEWEST_HELD_OUT, _FEWEST_KEPT = 5, 10  # positives of a remote-homology task, as in Liao & Noble


class Fold(NamedTuple):
    """Positions for the whole classifier to train on, and to be tested on."""

    train: Ints
    test: Ints


class Task(NamedTuple):
    """A two-class problem with a split of its own."""

    family: str
    train: Ints
    test: Ints
    positive: Bools
    """For every sequence."""


@dataclass(frozen=True)
class Protocol:
    """The splits of one evaluation."""

    name: str
    description: str
    folds: list[Fold]
    tasks: list[Task] | None = None
    """The source of the per-family figures. Without them, the folds are."""
    strangers: Fold | None = None
    """A further run, whose test sequences are from families that it does not train on."""
    skipped: dict[str, str] = field(default_factory=dict)
    background: Bools | None = None
    """The sequences that were added to a lone family, to be its non-members."""
    groups: Ints | None = None
    """The user's groups, for training to keep whole too."""


def k_fold(data: Labelled, count: int, seed: int, groups: Ints, grouping: str) -> Protocol:
    """Stratified folds. Each of ``groups`` stays whole, and ``grouping`` says what they are."""
    whole = merged_groups(data.sequences.identity_groups(), groups)
    if whole.max() + 1 < count:
        raise ProtsvmError(
            f"{count} folds need {count} groups of sequences ({grouping}), and there are "
            f"{whole.max() + 1}. Use fewer folds, or smaller groups such as --cluster 0.9 gives."
        )
    dealt = deal(data.codes, whole, count, seed)
    folds = [_fold(dealt == fold) for fold in np.unique(dealt)]
    text = f"{whole.max() + 1:,} groups ({grouping}) each stay within one fold."
    return Protocol(f"grouped {count}-fold", text, folds, strangers=_strangers(data, whole, seed))


def close_relatives(data: Labelled) -> Ints:
    """Groups of sequences with the same labels, that are linked by a similarity of ``CLOSE``."""
    linked = similarity_groups(data.sequences, CLOSE).astype(np.int64)
    return linked << 32 | data.labels.set_numbers


def similarity_groups(sequences: Sequences, threshold: float) -> Ints:
    """Single-linkage clusters: pairs whose normalised alignment score reaches ``threshold``."""
    if not 0 < threshold <= 1:
        raise UsageError("--cluster must be above 0 and at most 1")
    screened = np.arange(len(sequences) * (threshold < _SEEDED_FROM))
    aligner = alignment().aligner() if len(screened) else standard_aligner()
    assert aligner is not None
    library = Library.of(sequences, aligner, sequences.residue_shares(), screened)
    lower, higher, values = find_edges(library.neighbours, library.graph_order)
    return linked_groups(len(sequences), lower[values >= threshold], higher[values >= threshold])


def separate_test(data: Labelled, is_test: Bools) -> Protocol:
    """Train on one set and test on another."""
    fold = _fold(is_test)
    if not len(fold.test):
        raise ProtsvmError("none of the test sequences has a label and can be scored")
    text = f"Trained on {len(fold.train):,} sequences, and tested on {len(fold.test):,} others."
    identical = data.sequences.identity_groups()
    if copies := np.isin(identical[fold.test], identical[fold.train]).sum():
        text += f" {copies:,} test sequences are identical to a training sequence."
    return Protocol("separate test file", text, [fold])


def with_background(protocol: Protocol, background: Bools, origin: str, seed: int) -> Protocol:
    """Add non-members, which follow the sequences of a protocol. Each is tested at most once."""
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(background))
    parts = np.array_split(rows, max(len(protocol.folds), 2))
    folds = [
        Fold(np.append(fold.train, np.setdiff1d(rows, part)), np.append(fold.test, np.sort(part)))
        for fold, part in zip(protocol.folds, parts, strict=False)
    ]
    text = f"{protocol.description} The non-members are {len(rows):,} {origin}."
    return replace(protocol, description=text, folds=folds, background=background)


def membership(data: Labelled, families: Sequence[str], roles: Ints) -> Protocol:
    """The splits of a Liao & Noble table, as they are."""
    kinds = ("positive training", "negative training", "positive test", "negative test")
    identical = data.sequences.identity_groups()
    tasks, skipped, copies = [], {}, 0
    for family, role in zip(families, roles.T, strict=True):
        if absent := [kind for code, kind in enumerate(kinds, 1) if code not in role]:
            skipped[family] = f"no {absent[0]} sequences"
            continue
        train, test = np.flatnonzero((role == 1) | (role == 2)), np.flatnonzero(role > 2)
        tasks.append(Task(family, train, test, role % 2 == 1))
        copies += int(np.isin(identical[test], identical[train]).sum())
    text = "Each family has its own training and test set, as the table gives them."
    if copies:
        share = copies / sum(len(task.test) for task in tasks)
        text += f" {share:.0%} of the test entries have an identical sequence in training."
    return Protocol("Liao & Noble table", text, [], tasks, skipped=skipped)


def remote_homology(data: Labelled, codes: Sequence[str], count: int, seed: int) -> Protocol:
    """Hold out one SCOP family, and train on the rest of its superfamily.

    ``data`` is labelled by superfamily, and ``codes`` are the four-part codes. Negatives come from
    other folds, and are split by family in the same proportion as the positives.
    """
    random = np.random.default_rng(seed)
    identical = data.sequences.identity_groups()
    family_names, families = np.unique(codes, return_inverse=True)
    scop_folds = np.array([at_level(code, "fold") for code in codes])
    # A ".0" family is not assigned: its members may be in any family of the superfamily.
    assigned = np.array([at_level(code, "family") is not None for code in codes])
    units = merged_groups(identical, families)
    tasks, skipped, turns = [], {}, Counter[int]()
    held_in = np.full(len(data), -1)
    for number, family in enumerate(family_names.tolist()):
        held = families == number
        first = int(held.argmax())
        related = (data.codes == data.codes[first]) & assigned
        kept = related & ~np.isin(identical, identical[held])
        foreign = (scop_folds != scop_folds[first]) & ~np.isin(identical, identical[related])
        chosen = random.random(units.max() + 1)[units] < held.sum() / max(related.sum(), 1)
        if not assigned[first]:
            skipped[family] = "not assigned to a family"
        elif held.sum() < _FEWEST_HELD_OUT:
            skipped[family] = f"fewer than {_FEWEST_HELD_OUT} members"
        elif kept.sum() < _FEWEST_KEPT:
            skipped[family] = f"fewer than {_FEWEST_KEPT} others in its superfamily"
        elif not (foreign & chosen).any() or not (foreign & ~chosen).any():
            skipped[family] = "too few negatives from other folds"
        else:
            train, test = kept | (foreign & ~chosen), held | (foreign & chosen)
            tasks.append(Task(family, np.flatnonzero(train), np.flatnonzero(test), related))
            held_in[held] = turns[data.codes[first]] % count
            turns[data.codes[first]] += 1
    folds = []
    for turn in np.unique(held_in[held_in >= 0]):
        test = held_in == turn
        unsure = ~assigned & np.isin(data.codes, data.codes[test])
        train = ~np.isin(identical, identical[test]) & ~unsure
        folds.append(Fold(np.flatnonzero(train), np.flatnonzero(test)))
    text = (
        "One family of a superfamily is held out, and the SVM learns from the others; negatives "
        "come from other SCOP folds. The overall figures are for naming the superfamily of the "
        "held-out families."
    )
    strangers = _strangers(data, identical, seed)
    return Protocol("SCOP remote homology", text, folds, tasks, strangers, skipped)


def _fold(is_test: Bools) -> Fold:
    return Fold(np.flatnonzero(~is_test), np.flatnonzero(is_test))


def _strangers(data: Labelled, groups: Ints, seed: int) -> Fold | None:
    """Leave out a fifth of the families, with every sequence that is grouped with them."""
    labels, count = data.labels, len(data.families)
    left_out = np.random.default_rng(seed).permutation(count)[: -(-count // 5)]
    lost = np.bincount(labels.owners, np.isin(labels.codes, left_out))
    train = np.flatnonzero(~np.isin(groups, groups[lost > 0]))
    test = np.flatnonzero(lost == np.diff(labels.starts))
    return Fold(train, test) if len(test) and len(set(data.codes[train])) > 1 else None
