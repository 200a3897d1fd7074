"""Evidence from located hits: a protein's regions, the best first, and the families in each.

Once a region is found its aligned residues are taken out, and the rest is searched again as one
piece. So a host closes up around a guest that has gone, and each repeat has its turn.
"""

from functools import cached_property

import numpy as np

from protsvm.align.aligner import Located, standard_aligner
from protsvm.annotate import _tally
from protsvm.annotate.search import Candidates, Regions, Searcher
from protsvm.annotate.terms import Terms
from protsvm.base.arrays import (
    Array,
    Bools,
    Floats,
    Ints,
    best_within,
    highest_of,
    owners_of,
    ranks_within,
    spans,
)
from protsvm.base.defaults import MAX_TOP
from protsvm.hits.clusters import MemberSearch
from protsvm.io.encoded import Sequences
from protsvm.model.trained import Model
from protsvm.regions.cores import reach
from protsvm.regions.pieces import Pieces
from protsvm.score.columns import LEAST_IDENTITY
from protsvm.score.evidence import SIGNIFICANT, Evidence, blank, joined

_SHORTEST, _SHORTEST_INSERT, _LONGEST_PIECE = 45, 25, 2500
_PULL_WEIGHT = 1.0  # nats, in choosing the families that are weighed
_FAMILIES_OPENED, _OPENED_SHARE = 5, 0.55
_PROFILED = 8  # families of a region
_MARGIN = 31  # diagonals
_HALVES_OVERLAP = 0.3  # of a core
_BY_SVM = 8  # families that a kernel's other parts propose


class LocatedEvidence:
    """For a kernel with an alignment in it. Only the sequences that are ``seen`` exist."""

    def __init__(self, model: Model, seen: Bools) -> None:
        assert model.targets is not None
        self._model, self._targets, self._seen = model, model.targets, seen
        self._cores, self._library = model.targets.cores, model.targets.library
        allowed, labels = seen[self._cores.members], self._cores.labels
        self._searcher, lengths = Searcher(model.targets, allowed), self._library.sequences.lengths
        self._clusters = np.bincount(labels.codes, allowed[labels.owners], len(labels.families))
        commonest = int((self._clusters * ~model.tree.inner).argmax())
        self._fallback = labels.members(commonest)[allowed[labels.members(commonest)].argmax()]
        svms = model.svms.part(0, 0) if model.index else model.svms
        self._svms, self._scales = svms.by_column(len(lengths)), self._library.described.own**-0.5
        self._shortest = min(_SHORTEST, int(np.quantile(lengths, 0.02)))
        self._longest = max(_LONGEST_PIECE, 2 * int(lengths.max()))
        self._members = MemberSearch(model.targets.clusters, model.targets.sketches, seen)
        self.batch_size = 128 if len(self._library.screened) or model.targets.profiles else 1024

    def gather(self, proteins: Sequences, terms: Terms | None = None) -> Evidence:
        """Every region's rows. ``terms`` is given what their scores are made of."""
        parts: list[Evidence] = []
        waiting = [Pieces.of(proteins, self._longest)]
        while waiting:
            pieces, rests = waiting.pop(), []
            for regions in self._searcher.regions(pieces.sequences) if len(pieces) else ():
                parts.append(self._weighed(proteins, pieces, regions, terms))
                rests.append(self._rest(pieces, regions))
            waiting += [Pieces.join(rests)] if rests else []
        evidence = self._with_halves_joined(proteins, joined(parts), terms)
        return with_repeats(evidence, len(self._clusters))

    def _rest(self, pieces: Pieces, regions: Regions) -> Pieces:
        """The pieces without their leaders, where enough is left outside the regions."""
        found, lengths = regions.leaders, pieces.sequences.lengths[regions.pieces]
        opened = found.insert_stop - found.insert_start >= _SHORTEST_INSERT
        hole = np.where(opened, [found.insert_start, found.insert_stop], found.stop)
        outside = np.maximum(regions.starts, lengths - regions.starts - regions.sequences.lengths)
        enough = (outside + (lengths - regions.sequences.lengths)) / 2 >= self._shortest * 0.8
        rows = (found.score > 0) & (enough | opened)
        starts, stops = (0 * lengths, hole[0], found.stop), (found.start, hole[1], lengths)
        return pieces.kept(regions.pieces[rows], *(np.transpose(e)[rows] for e in (starts, stops)))

    def _with_halves_joined(
        self, proteins: Sequences, evidence: Evidence, terms: Terms | None
    ) -> Evidence:
        """Two regions that hold the two ends of one core are judged again, as one."""
        top = evidence[best_within(evidence["region"], evidence["significance"])]
        top = top[top["significance"] > 0]
        top = top[np.lexsort((top["start"], top["family"], top["protein"]))]
        left, right = top[:-1], top[1:]
        halves = (left["protein"] == right["protein"]) & (left["family"] == right["family"])
        halves &= (left["tail"] + right["head"] >= 1 - _HALVES_OVERLAP) & (
            left["stop"] <= right["start"]
        )
        halves[1:] &= ~halves[:-1]
        if not halves.any():
            return evidence
        left, right = left[halves], right[halves]
        starts = np.column_stack([left["start"] - left["before"], right["start"]])
        stops = np.column_stack([left["stop"], right["stop"] + right["after"]])
        pieces = Pieces.of(proteins, 2**31).kept(left["protein"], starts, stops)
        parts = [evidence]
        for regions in self._searcher.regions(pieces.sequences):
            parts.append(self._weighed(proteins, pieces, regions, terms))
        evidence = joined(parts)
        return evidence[~np.isin(evidence["region"], [left["region"], right["region"]])]

    def _weighed(
        self,
        proteins: Sequences,
        pieces: Pieces,
        regions: Regions,
        terms: Terms | None,
    ) -> Evidence:
        """The rows of some regions."""
        model, searcher, library = self._model, self._searcher, self._library
        queries, (candidates, whole_rows, decisions) = regions.sequences, self._decided(regions)
        offsets, own = library.describe(queries)
        strengths = searcher.strengths(offsets, candidates)
        significance = searcher.significance(offsets, candidates)
        labels = self._cores.labels
        families, places, pulls, votes = _tally.tally(
            candidates.targets,
            strengths,
            np.maximum(significance, candidates.hints),
            self._scales,
            (labels.starts, labels.codes),
            self._svms,
            len(labels.families),
            _PULL_WEIGHT,
            MAX_TOP,
        )
        search = 0
        if terms is not None:
            values = strengths * self._scales[candidates.targets] / np.sqrt(own[:, None])
            own_terms = (candidates.targets, values) if whole_rows is None else (None, whole_rows)
            search = terms.add(*own_terms)
        rows, columns = np.nonzero(families >= 0)
        at, family, biases = (
            (rows, places[rows, columns]),
            families[rows, columns],
            model.svms.biases,
        )
        pull = pulls[rows, columns]
        if decisions is not None:
            pull = (decisions[rows, family] - biases[family]) * np.sqrt(own[rows])
        target = candidates.targets[at]
        evidence = blank(
            len(rows),
            region=rows,
            search=search + rows,
            protein=pieces.proteins[regions.pieces[rows]],
            family=family,
            target=target,
            nearest=self._cores.members[target],
            score=biases[family] + pull / np.sqrt(own[rows]),
            pull=pull,
            strength=strengths[at],
            significance=significance[at],
            vote=votes[rows, columns],
            inside=self._targets.closeness.inside[family],
            outside=self._targets.closeness.outside[target],
            clusters=self._clusters[family],
        )
        found = self._located(regions, *at, target)
        usual = self._invariant_shares[target] * (found.columns - found.identical)
        evidence["changed"] = found.marked / (usual + 2)
        self._with_members(queries, evidence, found, candidates.targets, strengths)
        self._without_bias(queries, evidence, found, offsets)
        self._with_columns(queries, evidence, found)
        found, lengths, whole = self._with_profiles(queries, evidence, found)
        searched = pieces.sequences.lengths[regions.pieces] / np.maximum(queries.lengths, 1)
        evidence["significance"] -= np.log(np.maximum(searched, 1))[rows]
        first = pieces.place(regions.pieces[rows], regions.starts[rows] + found.start)
        last = pieces.place(regions.pieces[rows], regions.starts[rows] + (found.stop - 1).clip(0))
        _cover(
            evidence, found, first, last + 1, proteins.lengths[evidence["protein"]], lengths, whole
        )
        return evidence

    def _decided(self, regions: Regions) -> tuple[Candidates, Floats | None, Floats | None]:
        """The candidates, with no empty row; and a whole matrix's rows and decision values."""
        model, queries, candidates = self._model, regions.sequences, regions.candidates
        if (empty := (candidates.targets < 0).all(axis=1)).any():
            spare = np.where(empty, self._fallback, -1)[:, None]
            candidates = candidates.beside(Candidates.of(spare, 0))
        if not model.index:
            return candidates, None, None
        promising = np.append(self._cores.members, -1)[candidates.targets]
        rows = model.index.compare(queries, np.float32, model.kernel.normalizable, promising)
        decisions = model.svms.decide(rows.values)
        best = np.argsort(np.where(self._clusters > 0, -decisions, np.inf), axis=1)[:, :_BY_SVM]
        proposed = self._searcher.members_of(best, np.inf)
        return self._searcher.scored(queries, candidates.beside(proposed)), rows.values, decisions

    def _located(self, regions: Regions, rows: Ints, places: Ints, targets: Ints) -> Located:
        """In the region. An alignment from the seeds serves if it lies inside."""
        table = np.zeros((len(rows), len(Located._fields)), np.int32)
        known = places < regions.located.shape[1]
        table[known] = regions.located[rows[known], places[known]]
        table[:, 1:3] -= regions.starts[rows, None].astype(np.int32)
        again = (
            (table[:, 0] == 0) | (table[:, 1] < 0) | (table[:, 2] > regions.sequences.lengths[rows])
        )
        found = standard_aligner().locate(
            regions.sequences,
            self._library.sequences,
            rows[again],
            targets[again],
            marks=self._targets.invariant,
        )
        return Located(*table.T).where(again, found)

    def _with_members(
        self, queries: Sequences, evidence: Evidence, found: Located, hits: Ints, strengths: Floats
    ) -> None:
        """Let whole members speak, within the region: the best hit's own, and the closest one.

        That is sought by shared words, in the clusters of the family's good hits.
        """
        data, library, regions = self._model.data, self._library, evidence["region"]
        least = _OPENED_SHARE * highest_of(regions, evidence["strength"], len(queries))
        worthy = np.flatnonzero(
            (evidence["significance"] > 0) & (evidence["strength"] >= least[regions])
        )
        worthy = worthy[
            best_within(regions[worthy], evidence["strength"][worthy], _FAMILIES_OPENED)
        ]
        rows, places = np.nonzero((strengths >= least[:, None]) & self._has_members[hits])
        closest, merits = self._members.closest(
            queries, rows, self._cores.members[hits[rows, places]]
        )
        pairs, bounds = spans(np.searchsorted(rows, np.arange(len(queries) + 1)), regions[worthy])
        owners = worthy[owners_of(bounds)]
        own = self._cores.labels.holds(hits[rows, places][pairs], evidence["family"][owners])
        own &= closest[pairs] >= 0
        owners, pairs = owners[own], pairs[own]
        best = best_within(owners, merits[pairs])
        cut = (
            library.sequences.lengths[evidence["target"]]
            < data.sequences.lengths[evidence["nearest"]]
        )
        owners = np.append(owners[best], worthy[cut[worthy]])
        members = np.append(closest[pairs[best]], evidence["nearest"][worthy[cut[worthy]]])
        longer = queries.lengths[regions[owners]] - data.sequences.lengths[members]
        band = longer.clip(None, 0) - _MARGIN, longer.clip(0) + _MARGIN
        other = standard_aligner().locate(queries, data.sequences, regions[owners], members, band)
        best = best_within(owners, other.score)
        best = best[other.score[best] > found.score[owners[best]]]
        owners, other = owners[best], other.take(best)
        evidence["nearest"][owners] = members[best]
        evidence["strength"][owners] += other.score - found.score[owners]
        evidence["significance"][owners] += library.null.decay * (other.score - found.score[owners])
        found = found.where(owners, other)
        density = (library.described.own / library.sequences.lengths)[evidence["target"]]
        span = np.maximum(
            found.target_stop - found.target_start,
            0.8
            * np.minimum(queries.lengths[regions], library.sequences.lengths[evidence["target"]]),
        )
        evidence["similarity"] = np.clip(evidence["strength"] / density / span.clip(30), 0, 1)

    def _without_bias(
        self, queries: Sequences, evidence: Evidence, found: Located, offsets: Floats
    ) -> None:
        """Take off what the region would earn if it were read backwards.

        A reversed sequence keeps its composition and its periodicity. So it matches as well as
        before in low-complexity stretches and coiled coils, but no longer matches its homologues.
        """
        library, doubted = self._library, np.flatnonzero(evidence["significance"] > -2)
        rows, targets, back = (
            evidence["region"][doubted],
            evidence["target"][doubted],
            queries.reversed(),
        )
        if library.aligner.standard:
            own = found.take(doubted)
            centre, width = (
                queries.lengths[rows] - own.stop - own.target_start,
                np.ptp(own.diagonals, axis=0) + _MARGIN,
            )
            scores: Array = library.aligner.locate(
                back, library.sequences, rows, targets, (centre - width, centre + width)
            ).score
        else:
            table = np.full((len(queries), MAX_TOP), -1)
            table[rows, ranks_within(rows)] = targets
            scores = library.aligner.align_any(back, library.sequences, table)[table >= 0]
        bias = _cost(
            library.null.decay * (scores - offsets[rows] - library.described.offsets[targets])
        )
        nats = evidence["significance"][doubted] + self._searcher.tries
        evidence["pull"][doubted] *= np.clip(1 - bias / nats.clip(1), 0, 1)
        evidence["significance"][doubted] -= bias

    def _with_columns(self, queries: Sequences, evidence: Evidence, found: Located) -> None:
        """Let the SVMs on columns speak, where a hit is close enough to be placed on them."""
        svms, library = self._targets.columns, self._library.sequences
        if svms is None:
            return
        rows, targets = evidence["region"], evidence["target"]
        close = (svms.starts[targets + 1] > svms.starts[targets]) & (
            evidence["significance"] > SIGNIFICANT
        )
        close = np.flatnonzero(close & (found.identical >= LEAST_IDENTITY * found.columns))
        rows, targets, (low, high) = rows[close], targets[close], found.take(close).diagonals
        places = standard_aligner().project(
            queries, library, rows, targets, (low - _MARGIN, high + _MARGIN)
        )[1]
        pairs, _, weights = svms.terms(queries, rows, targets, library.lengths[targets], places)
        evidence["columns"][close] = (
            np.bincount(pairs, weights, len(close)) + svms.biases[targets] - 1
        )

    def _with_profiles(
        self, queries: Sequences, evidence: Evidence, found: Located
    ) -> tuple[Located, Ints, Ints]:
        """Let each family's best profile speak. Gives the better hits and targets' lengths."""
        lengths = self._library.sequences.lengths[evidence["target"]]
        whole = self._cores.usual[evidence["target"]].astype(np.int64)
        if profiles := self._targets.profiles:
            leading = np.flatnonzero(ranks_within(evidence["region"]) < _PROFILED)
            rows, chosen = profiles.of_families(evidence["family"][leading])
            rows = leading[rows]
            hits, nats = profiles.locate(queries, evidence["region"][rows], chosen)
            best = best_within(rows, nats)
            rows, chosen, hits, nats = rows[best], chosen[best], hits.take(best), nats[best]
            doubted = np.flatnonzero(nats > np.log(len(profiles)) - 2)
            back = profiles.locate(
                queries.reversed(), evidence["region"][rows[doubted]], chosen[doubted]
            )
            nats[doubted] -= _cost(back[1] - 1)
            profiled = np.full(len(evidence), -np.inf)
            profiled[rows] = nats - np.log(len(profiles))
            ahead = profiled > evidence["significance"]
            evidence["significance"][ahead] = profiled[ahead]
            found = found.where(ahead, hits.take(ahead[rows]))
            lengths[ahead] = whole[ahead] = profiles.rows.lengths[chosen[ahead[rows]]]
        return found, lengths, whole

    @cached_property
    def _has_members(self) -> Bools:
        """For each target, and last for an empty place."""
        return np.append(np.diff(self._targets.clusters.members[0])[self._cores.members] > 0, False)

    @cached_property
    def _invariant_shares(self) -> Floats:
        sequences = self._library.sequences
        return (
            np.add.reduceat(self._targets.invariant, sequences.offsets[:-1], dtype=np.int32)
            / sequences.lengths
        )


def _cost(reversed_nats: Floats) -> Floats:
    """What a hit loses. A large score of the reversed query varies much, and so counts double."""
    cost: Floats = 1.2 * (reversed_nats - 1.5).clip(0) + (reversed_nats - 6).clip(0)
    return cost


def _cover(
    evidence: Evidence,
    found: Located,
    start: Ints,
    stop: Ints,
    room: Ints,
    lengths: Ints,
    whole: Ints,
) -> None:
    """Where hits lie in proteins with so much ``room``, and how much of the cores they hold."""
    overhangs = np.array([found.target_start, lengths - found.target_stop])
    spare = np.minimum(overhangs + whole - lengths, [start, room - stop])
    beyond = np.minimum(spare, reach(found.score))
    aligned = found.target_stop - found.target_start
    evidence["start"], evidence["stop"], evidence["size"] = start, stop, aligned
    evidence["before"], evidence["after"] = np.minimum(beyond, overhangs)
    evidence["head"], evidence["tail"] = overhangs / lengths
    evidence["held"] = np.minimum((aligned + spare.sum(axis=0)) / whole, 1)
    evidence["complete"] = np.minimum((aligned + beyond.sum(axis=0)) / whole, 1)


def with_repeats(evidence: Evidence, families: int) -> Evidence:
    """Where a protein has a family once, another copy is no longer one guess among many.

    A copy lends its significance as far as it is whole, since chance hits are mostly scraps.
    """
    keys = evidence["protein"].astype(np.int64) << 32 | evidence["family"]
    groups, own = np.unique(keys, return_inverse=True)[1], evidence["significance"].clip(0)
    lent = own * (1 - evidence["head"] - evidence["tail"]).clip(0) ** 2
    others = np.bincount(groups, lent)[groups] - lent
    evidence["significance"] += np.minimum(others, own + np.log(families) * (own > 0))
    return evidence
