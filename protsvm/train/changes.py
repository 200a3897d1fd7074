"""A change to a training set: sequences that are added, labelled anew or removed."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from protsvm.base.arrays import Bools, Ints
from protsvm.base.errors import ProtsvmError, name_some
from protsvm.base.runtime import warn
from protsvm.io.encoded import Sequences
from protsvm.io.gaps import Gaps
from protsvm.io.labelled import Labelled
from protsvm.train.training_set import content_order


@dataclass(frozen=True)
class Change:
    """What a user asks for. Removal comes first, so an id can be removed and added again."""

    added: Labelled | None = None
    """One that has the id and the residues of an earlier sequence takes its place."""
    relabelled: Mapping[str, str | Iterable[str]] = field(default_factory=dict)
    """The new labels, by id."""
    removed: Collection[str] = ()
    removed_families: Collection[str] = ()
    """Their members go too, unless they have other labels."""


@dataclass(frozen=True)
class Revised:
    """A training set after a change, in the order of a model."""

    data: Labelled
    origin: Ints
    """Each sequence's earlier position, or -1."""
    unchanged: Bools
    """The sequences that were there before, with the same labels."""
    earlier_size: int

    @cached_property
    def destination(self) -> Ints:
        """Each earlier sequence's position now, or -1."""
        found, old = np.full(self.earlier_size, -1, np.int32), np.flatnonzero(self.origin >= 0)
        found[self.origin[old]] = old
        return found

    @property
    def counts(self) -> dict[str, int]:
        """How many sequences were added, relabelled and removed."""
        return {
            "added": int(np.sum(self.origin < 0)),
            "relabelled": int(np.sum((self.origin >= 0) & ~self.unchanged)),
            "removed": int(np.sum(self.destination < 0)),
        }


def revise(data: Labelled, change: Change) -> Revised:
    """Apply a change."""
    ids, before = list(data.ids), list(data.labels)
    _check_known(change.removed, ids, "ids to remove")
    _check_known(change.relabelled, ids, "ids to relabel")
    _check_known(change.removed_families, data.families, "families to remove")
    removed, dropped = set(change.removed), set(change.removed_families)
    cells: list[str | Iterable[str] | None] = [
        None if name in removed else change.relabelled.get(name, own)
        for name, own in zip(ids, before, strict=True)
    ]
    for position, own in enumerate(before if dropped else ()):
        if cells[position] is own:
            cells[position] = tuple(label for label in own if label not in dropped) or None
    parts, names = list(data.sequences.parts), dict(data.descriptions)
    sources = list(range(len(data)))
    if added := change.added:
        places = _earlier_copies(added, ids, parts, [cell is not None for cell in cells])
        entries = zip(added.ids, added.sequences.parts, added.labels, places, strict=True)
        for number, (name, part, own, place) in enumerate(entries, len(data)):
            if place < 0:
                sources.append(number)
                ids.append(name)
                parts.append(part)
                cells.append(own)
            else:
                cells[place] = own
        names |= added.descriptions
    kept = np.flatnonzero([cell is not None for cell in cells])
    if not len(kept):
        raise ProtsvmError("no sequence would be left in the model")
    labels = data.labels.like(cell for cell in cells if cell is not None)
    rows = kept.tolist()
    same = [i < len(before) and before[i] == own for i, own in zip(rows, labels, strict=True)]
    order = content_order([ids[i] for i in rows], [parts[i] for i in rows], labels)
    rows, origin = kept[order].tolist(), np.where(kept < len(data), kept, -1)
    sequences = Sequences.from_parts([parts[i] for i in rows])
    revised = Labelled([ids[i] for i in rows], sequences, labels.take(order), names)
    revised = replace(revised, **_marks(data, added, np.array(sources)[rows]))
    return Revised(revised, origin[order], np.array(same)[order], len(data))


def _marks(data: Labelled, added: Labelled | None, sources: Ints) -> dict[str, Any]:
    """The fragments and the gaps of some of the earlier and the added sequences."""
    both = [data, *filter(None, [added])]
    flags = [
        np.zeros(len(each), bool) if each.fragments is None else each.fragments for each in both
    ]
    fragments = np.concatenate(flags)[sources]
    gaps = Gaps.join([each.gaps or Gaps.none(len(each)) for each in both]).take(sources)
    return {
        "fragments": fragments if fragments.any() else None,
        "gaps": gaps if len(gaps.places) else None,
    }


def _check_known(asked: Collection[str], known: Iterable[str], what: str) -> None:
    if asked and (unknown := sorted(set(asked).difference(known))):
        if len(unknown) == len(set(asked)):
            raise ProtsvmError(f"the model has none of the {what}: {name_some(unknown)}")
        warn(f"the model lacks {len(unknown):,} of the {what}: {name_some(unknown)}")


def _earlier_copies(
    added: Labelled, ids: list[str], parts: list[bytes], staying: list[bool]
) -> list[int]:
    """For each added sequence, the earlier one with its id and residues, or -1."""
    wanted, copies = set(added.ids), dict[tuple[str, bytes], list[int]]()
    for position, name in enumerate(ids):
        if name in wanted:
            copies.setdefault((name, parts[position]), []).append(position)
    taken = {name for (name, _), found in copies.items() if any(staying[i] for i in found)}
    keys = list(zip(added.ids, added.sequences.parts, strict=True))
    if clashes := [name for name, part in keys if name in taken and (name, part) not in copies]:
        raise ProtsvmError(
            f"the model has other sequences under {len(clashes):,} of the ids: "
            f"{name_some(clashes)}. To replace them, also remove those ids. Otherwise rename them."
        )
    return [found.pop(0) if (found := copies.get(key)) else -1 for key in keys]


def describe(earlier: Labelled, revised: Revised) -> str:
    """A change in a line or two. It names new families, since a misspelt label makes one."""
    counts = ", ".join(f"{count:,} {verb}" for verb, count in revised.counts.items())
    before, after = set(earlier.families), set(revised.data.families)
    lines = [f"Sequences: {counts}."]
    for title, names in (("New families", after - before), ("Families that go", before - after)):
        lines += [f"{title}: {name_some(sorted(names))}."] if names else []
    return "\n".join(lines)
