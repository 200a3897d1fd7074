"""Every domain of each protein."""

from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from protsvm.align.pairwise import Alignment
from protsvm.annotate.calls import DIGITS, Batch, Threshold, unscored
from protsvm.annotate.columns import ALIGNMENT_COLUMNS, label_column_names, label_columns
from protsvm.annotate.regions import HitFinder, Region, cut, window_regions
from protsvm.annotate.remote_regions import RemoteFinder
from protsvm.annotate.scorer import Scored, Scorer
from protsvm.annotate.table import Part, TableMaker
from protsvm.base.arrays import Floats
from protsvm.io.encoded import Sequences
from protsvm.io.fasta import Record
from protsvm.score.cascade import SURE

_MOST_OVERLAP = 0.3  # of a region, that may be trimmed away in favour of better ones
_COLUMNS = ("id", "status", "family", "confidence", "start", "end", "source")


class _Claim(NamedTuple):
    region: Region
    number: int
    """Of the region, as it was classified."""
    confidence: float
    merit: float


class _Domain(NamedTuple):
    protein: int
    cells: dict[str, Any]
    alignment: Alignment | None


class Scanner(TableMaker):
    """Makes the rows of the ``scan`` table."""

    description = "Scanning"
    batch_size = 32

    def __init__(self, scorer: Scorer, threshold: Threshold, nearest: bool = False) -> None:
        super().__init__(scorer, threshold, nearest)
        self._finder = HitFinder(scorer) if scorer.index.aligning else None
        self._remote = RemoteFinder(scorer.cascade.index) if scorer.cascade else None
        data = scorer.model.data
        lengths = data.sequences.lengths
        self._longest = np.full(len(data.families), np.quantile(lengths, 0.05) + 1)
        np.maximum.at(self._longest, data.labels.codes, 1.25 * lengths[data.labels.owners])
        self.columns = [
            *_COLUMNS,
            *["family_name"] * bool(data.descriptions),
            *("nearest", *ALIGNMENT_COLUMNS) * self.aligns,
            *label_column_names(scorer.model),
        ]

    def part(self, records: list[Record]) -> Part:
        """See :class:`TableMaker`."""
        batch = Batch.of(records, self.scorer.model.kernel.min_length)
        found: dict[int, list[_Domain]] = {position: [] for position in batch.scorable.tolist()}
        for domain in self._domains(batch.sequences):
            found[batch.scorable[domain.protein]].append(domain)
        part = Part([], {})
        for position, record in enumerate(records):
            status = "unassigned" if position in found else unscored(record)
            for _, cells, alignment in found.get(position) or [_Domain(0, {}, None)]:
                row = {"id": record.id, "status": status, "source": record.source} | cells
                part.alignments[len(part.rows)] = alignment
                part.rows.append([row.get(name) for name in self.columns])
        return part

    def _domains(self, proteins: Sequences) -> list[_Domain]:
        model, least = self.scorer.model, self.threshold.min_confidence
        regions = self._regions(proteins)
        parts = [self.scorer.score_all(cut(proteins, regions))] if regions else []
        if self._remote:
            sure = parts[0].ranking.confidence(model.prior)[:, 0] >= SURE if parts else ()
            found = self._remote.between(proteins, list(compress(regions, sure)))
            if more := sorted(set(found) - set(regions)):
                regions += more
                parts.append(self.scorer.score_all(cut(proteins, more)))
        if not regions:
            return []
        pieces, scored, tries = (
            cut(proteins, regions),
            Scored.join(parts),
            self._tries(proteins, regions),
        )
        evidence = scored.ranking.evidence
        confidence = scored.ranking.confidence(self.prior, tries)[:, 0].round(DIGITS)
        labels = label_columns(model, scored, self.prior, least, tries)
        assigned = (confidence >= least) & (evidence.sizes[:, 0] > 0)
        passed = assigned | np.array(labels.get("deepest", False), bool)
        if not self._finder:  # a window much longer than a family's members hides its neighbours
            passed &= pieces.lengths <= self._longest[evidence.families[:, 0]]
        claims = _resolve(
            [
                _Claim(regions[i], i, float(confidence[i]), evidence.strength[i, 0])
                for i in np.flatnonzero(passed).tolist()
            ]
        )
        if not claims:
            return []
        spans = [claim.region for claim in claims]
        checked = self.check(
            cut(proteins, spans),
            evidence.take(np.array([claim.number for claim in claims])),
            proteins.lengths[[span.protein for span in spans]],
        )
        domains = []
        for place, ((protein, start, stop), i, sureness, _) in enumerate(claims):
            cells: dict[str, Any] = {"confidence": sureness, "start": start + 1, "end": stop}
            cells |= {name: column[i] for name, column in labels.items()}
            cells |= {name: column[place] for name, column in checked.columns.items()}
            if assigned[i]:
                family = model.data.families[evidence.families[i, 0]]
                name = model.data.descriptions.get(family)
                cells |= {"status": "assigned", "family": family, "family_name": name}
            domains.append(
                _Domain(protein, cells, checked.alignments[place] if self.aligns else None)
            )
        return domains

    def _regions(self, proteins: Sequences) -> list[Region]:
        """The stretches to classify."""
        model = self.scorer.model
        if self._finder:
            regions = self._finder.regions(proteins)
        else:
            regions = window_regions(model.data.sequences.lengths, proteins)
        visible = cut(proteins, regions).longest_runs() >= model.kernel.min_length
        return [regions[i] for i in np.flatnonzero(visible)]

    def _tries(self, proteins: Sequences, regions: list[Region]) -> Floats:
        """For each region, the places of which it is the best."""
        owners, starts, stops = np.array(regions, np.int64).reshape(-1, 3).T
        if self._finder:  # a best hit is the best of all the places where it could have been
            places: Floats = proteins.lengths[owners] / (stops - starts)
            return places
        return np.bincount(owners)[owners].astype(float)


def _resolve(claims: list[_Claim]) -> list[_Claim]:
    """Keep the best calls. One that overlaps them a little is trimmed, and any other dropped."""
    ends = {claim.region.protein: 0 for claim in claims}
    for protein, _, stop in (claim.region for claim in claims):
        ends[protein] = max(ends[protein], stop)
    taken, kept = {protein: np.zeros(end, bool) for protein, end in ends.items()}, []
    for claim in sorted(claims, key=lambda each: (-round(each.confidence, 1), -each.merit)):
        protein, start, stop = claim.region
        free = np.flatnonzero(~taken[protein][start:stop]) + start
        if len(free) >= (1 - _MOST_OVERLAP) * (stop - start) and free[-1] - free[0] < len(free):
            taken[protein][free] = True
            kept.append(claim._replace(region=Region(protein, int(free[0]), int(free[-1]) + 1)))
    return sorted(kept)
