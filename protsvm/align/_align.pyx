# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False
"""Feeds the vector code in ``simd/``: a query against as many targets as a vector has lanes.

Every pair is first aligned in narrow numbers: single precision for the sum over alignments, and
16 bits for the best alignment. The few that do not fit, which are close homologues, are aligned
again in wide ones.

Located alignments are made one pair at a time, in a band of diagonals.
"""

from libc.math cimport INFINITY, exp
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t
from libc.string cimport memcpy, memset

import numpy as np

cdef extern from "simd/simd.h" nogil:
    enum:
        LETTERS, PAD, ROW, MAX_LANES, SCREEN_LANES, SCREEN_STEP, PAIR, QUERY_ONLY

    ctypedef struct Scoring:
        double *odds
        float *narrow_odds
        double open, extend
        int tile
        int8_t *scores
        int16_t whole_open, whole_extend

    ctypedef void (*Align)(
        const Scoring *, const uint8_t *, int, const uint8_t *, int, void *, double *,
        const uint8_t *
    ) noexcept nogil

    ctypedef void (*Screen)(
        const int8_t *, const uint8_t *, const int64_t *, int, const uint8_t *, int, void *,
        uint8_t *, Py_ssize_t
    ) noexcept nogil

    ctypedef struct Pair:
        const int8_t *scores
        const uint8_t *target
        const uint8_t *query
        int rows, length, low, high, open, extend

    ctypedef struct Located:
        int32_t score, start, stop, target_start, target_stop, columns

    ctypedef int (*Locate)(
        Pair, void *, size_t, uint8_t *, Located *, const uint8_t *
    ) noexcept nogil

    ctypedef struct Path:
        const char *name
        int narrow_lanes, wide_lanes, best_lanes
        Align narrow, wide, best
        Screen screen
        Locate locate

    const Locate wide_locate
    size_t align_work(size_t length)
    int available_paths(Path *paths)

cdef enum:
    SCREEN_BATCH = 4096  # query residues whose diagonals stay in the second-level cache
    TABLE_BYTES = 1 << 25  # of one pair, unless its length calls for more
    FIELDS = 10

cdef Path AVAILABLE[3]
PATHS = [AVAILABLE[i].name.decode() for i in range(available_paths(AVAILABLE))]


cdef uint8_t[::1] aligned(size_t size):
    memory = np.empty(size + 128, np.uint8)
    return memory[-memory.ctypes.data % 64:]


cdef int64_t longest(const int64_t[::1] offsets):
    return np.diff(offsets).max(initial=0)


cdef int64_t longest_target(const int64_t[::1] offsets, const int32_t[:, :] targets):
    cdef int64_t most = 0
    cdef Py_ssize_t i, j
    with nogil:
        for i in range(targets.shape[0]):
            for j in range(targets.shape[1]):
                if targets[i, j] >= 0:
                    most = max(most, offsets[targets[i, j] + 1] - offsets[targets[i, j]])
    return most


cdef inline void interleave(
    const uint8_t *codes, const int64_t *offsets, const int32_t *targets, int count, int lanes,
    int width, uint8_t *columns
) noexcept nogil:
    cdef int lane
    cdef int64_t j
    cdef const uint8_t *target
    memset(columns, PAD, <size_t>width * lanes)
    for lane in range(count):
        target = codes + offsets[targets[lane]]
        for j in range(offsets[targets[lane] + 1] - offsets[targets[lane]]):
            columns[j * lanes + lane] = min(target[j], PAD)


cdef inline int padded_width(
    const int64_t *offsets, const int32_t *targets, int count, int step
) noexcept nogil:
    cdef int lane, width = 0
    for lane in range(count):
        width = max(width, <int>(offsets[targets[lane] + 1] - offsets[targets[lane]]))
    return (width + step - 1) // step * step


cdef class Aligner:
    """A substitution matrix and gap costs, on one vector path."""

    cdef Scoring scoring
    cdef Path path
    cdef double beta
    cdef bint summing

    def __init__(self, const double[:, ::1] matrix, open, extend, beta, tile, path):
        cdef int a, b
        self.path = AVAILABLE[PATHS.index(path)]
        self.summing = beta is not None
        self.beta = beta = beta or 0.5
        # Whole scores are in the units that BLOSUM62 has at a beta of 0.5.
        self.scoring.whole_open = round(2 * beta * open)
        self.scoring.whole_extend = round(2 * beta * min(open, extend))
        self.scoring.open, self.scoring.extend = exp(-beta * open), exp(-beta * extend)
        self.scoring.tile = tile
        memset(self.scoring.scores, 0x80, LETTERS * ROW)
        for a in range(LETTERS):
            for b in range(LETTERS):
                self.scoring.odds[a * ROW + b] = exp(beta * matrix[a, b])
                self.scoring.narrow_odds[a * ROW + b] = <float>exp(beta * matrix[a, b])
                self.scoring.scores[a * ROW + b] = round(2 * beta * matrix[a, b])

    def align(
        self, const uint8_t[::1] query_codes, const int64_t[::1] query_offsets,
        const uint8_t[::1] codes, const int64_t[::1] offsets, const int32_t[:, :] targets,
        const uint8_t[::1] stop
    ):
        """Score query ``i`` against ``targets[i]``, which are best given in order of length.

        A negative target is skipped, and scores 0. A best alignment past 16 bits gives infinity.
        """
        result = np.zeros((targets.shape[0], targets.shape[1]), np.float32)
        cdef float[:, ::1] out = result
        cdef uint8_t[::1] work = aligned(align_work(longest(query_offsets)))
        cdef uint8_t[::1] columns = aligned(MAX_LANES * (longest_target(offsets, targets) + 4))
        cdef int32_t[::1] places = np.empty(targets.shape[1] + 1, np.int32)
        cdef int32_t group[MAX_LANES]
        cdef double found[MAX_LANES]
        cdef Py_ssize_t query, place, todo, done, left
        cdef int wide, lanes, lane, count, width
        cdef double unit = self.beta if self.summing else 1
        cdef Align run
        with nogil:
            for query in range(targets.shape[0]):
                todo = 0
                for place in range(targets.shape[1]):
                    places[todo] = <int32_t>place
                    todo += targets[query, place] >= 0
                for wide in range(1 + self.summing):
                    lanes = self.path.wide_lanes if wide else self.path.narrow_lanes
                    run = self.path.wide if wide else self.path.narrow
                    if not self.summing:
                        lanes, run = self.path.best_lanes, self.path.best
                    done = left = 0
                    while done < todo and not stop[0]:
                        count = <int>min(lanes, todo - done)
                        for lane in range(count):
                            group[lane] = targets[query, places[done + lane]]
                        width = padded_width(&offsets[0], group, count, 4)
                        interleave(&codes[0], &offsets[0], group, count, lanes, width, &columns[0])
                        run(
                            &self.scoring, &query_codes[query_offsets[query]],
                            <int>(query_offsets[query + 1] - query_offsets[query]),
                            &columns[0], width, &work[0], found, &stop[0]
                        )
                        for lane in range(count):
                            place = places[done + lane]
                            out[query, place] = <float>(found[lane] / unit)
                            if found[lane] == INFINITY:
                                places[left] = <int32_t>place
                                left += 1
                        done += count
                    todo = left
        return result

    def screen(
        self, const uint8_t[::1] codes, const int64_t[::1] offsets, Panel panel,
        Py_ssize_t count, const uint8_t[::1] stop
    ):
        """The best ungapped score, up to 255, of each query and the first ``count`` targets."""
        cdef Py_ssize_t queries = offsets.shape[0] - 1
        cdef Py_ssize_t groups = (min(count, panel.count) + SCREEN_LANES - 1) // SCREEN_LANES
        result = np.empty((queries, groups * SCREEN_LANES), np.uint8)
        cdef uint8_t[:, ::1] out = result
        cdef uint8_t[::1] work = aligned(SCREEN_LANES * max(SCREEN_BATCH, longest(offsets)))
        cdef Py_ssize_t group, first = 0, last
        cdef const int8_t *scores = self.scoring.scores
        if panel.column_bytes > SCREEN_LANES:
            scores = NULL
        with nogil:
            while first < queries:
                last = first + 1
                while last < queries and offsets[last + 1] - offsets[first] <= SCREEN_BATCH:
                    last += 1
                for group in range(groups):
                    if stop[0]:
                        break
                    self.path.screen(
                        scores, &codes[0], &offsets[first], <int>(last - first),
                        &panel.columns[panel.starts[group] * panel.column_bytes],
                        <int>(panel.starts[group + 1] - panel.starts[group]), &work[0],
                        &out[first, group * SCREEN_LANES], out.shape[1]
                    )
                first = last
        return result[:, :count]

    def own_best(self, const uint8_t[::1] codes, const int64_t[::1] offsets):
        """The best ungapped score of each sequence along its own diagonal."""
        result = np.zeros(offsets.shape[0] - 1)
        cdef double[::1] out = result
        cdef int64_t i, at, run, best
        with nogil:
            for i in range(out.shape[0]):
                run = best = 0
                for at in range(offsets[i], offsets[i + 1]):
                    run = max(run + self.scoring.scores[codes[at] * (ROW + 1)], 0)
                    best = max(best, run)
                out[i] = best
        return result

    def locate(
        self, const uint8_t[::1] query_codes, const int64_t[::1] query_offsets,
        const uint8_t[::1] codes, const int64_t[::1] offsets, bint profiles,
        const int32_t[:, ::1] pairs, const uint8_t[::1] marks, int32_t[::1] places,
        const uint8_t[::1] stop
    ):
        """Align pairs, each given as its query, its target and the ends of its band.

        Each gets a ``Located``, its identical pairs, those of its other pairs that ``marks`` marks
        in the target, and the bounds of its largest insert. ``places`` is filled target after
        target, with the place in the query of each aligned residue. With ``profiles``, ``codes``
        holds their rows of scores.
        """
        result = np.zeros((pairs.shape[0], FIELDS), np.int32)
        cdef int32_t[:, ::1] out = result
        cdef int64_t length = longest(query_offsets), rows, first, filled = 0
        rows = longest_target(offsets, pairs[:, 1:2])
        cdef size_t room = min(4 * (rows + 4) * (length + 64), TABLE_BYTES)
        room = max(room, 1024 * (rows + 4)) + 16 * (length + 64)
        cdef uint8_t[::1] work = aligned(room), steps = np.empty(length + rows + 1, np.uint8)
        cdef uint8_t[::1] padded = np.full(length + 2 * MAX_LANES, PAD, np.uint8)
        cdef Pair pair
        cdef Located *found
        cdef Py_ssize_t n
        pair.query, pair.scores = &padded[MAX_LANES], self.scoring.scores
        pair.open, pair.extend = self.scoring.whole_open, self.scoring.whole_extend
        with nogil:
            for n in range(pairs.shape[0]):
                if not n or pairs[n, 0] != pairs[n - 1, 0]:
                    first = query_offsets[pairs[n, 0]]
                    pair.length = <int>(query_offsets[pairs[n, 0] + 1] - first)
                    memcpy(&padded[MAX_LANES], &query_codes[0] + first, pair.length)
                    memset(&padded[MAX_LANES + pair.length], PAD, MAX_LANES)
                first, found = offsets[pairs[n, 1]], <Located *>&out[n, 0]
                pair.rows = <int>(offsets[pairs[n, 1] + 1] - first)
                pair.target, pair.low, pair.high = &codes[0] + first, pairs[n, 2], pairs[n, 3]
                if profiles:
                    pair.scores, pair.target = <const int8_t *>&codes[0] + first * ROW, NULL
                if not self.path.locate(pair, &work[0], room, &steps[0], found, &stop[0]):
                    wide_locate(pair, &work[0], room, &steps[0], found, &stop[0])
                walk(
                    &pair, found, &steps[0], &marks[first] if marks.shape[0] else NULL,
                    &places[filled] if places.shape[0] else NULL, &out[n, 6]
                )
                filled += pair.rows
        return result


cdef void walk(
    const Pair *pair, const Located *found, const uint8_t *steps, const uint8_t *marks,
    int32_t *places, int32_t *out
) noexcept nogil:
    """An insert is the stretch in which the query most outruns the target, chance pairs aside."""
    cdef int i = found.start, j = found.target_start, column, run = 0, most = 0, since = i
    for column in range(found.columns - 1, -1, -1):
        if steps[column] == QUERY_ONLY:
            since, run, i = (since if run else i), run + 3, i + 1
            if run > most:
                most, out[2], out[3] = run, since, i
            continue
        run = max(run - 3, 0) if steps[column] != PAIR else max(run - 1, 0)
        if steps[column] == PAIR:
            if pair.target and pair.query[i] < LETTERS - 1:
                out[0] += pair.query[i] == pair.target[j]
                if marks and pair.query[i] != pair.target[j]:
                    out[1] += marks[j]
            if places:
                places[j] = i
            i += 1
        j += 1


cdef class Panel:
    """Targets laid out for the prefilter, in the order given. They may be ``profiles``."""

    cdef uint8_t[::1] columns
    cdef int64_t[::1] starts
    cdef Py_ssize_t column_bytes
    cdef readonly Py_ssize_t count

    def __init__(
        self, const uint8_t[::1] codes, const int64_t[::1] offsets, bint profiles,
        const int32_t[::1] order
    ):
        self.count, self.column_bytes = order.shape[0], SCREEN_LANES * (LETTERS if profiles else 1)
        cdef Py_ssize_t group, groups = (self.count + SCREEN_LANES - 1) // SCREEN_LANES
        cdef Py_ssize_t width, lane, j, a
        cdef uint8_t *columns
        cdef const int32_t[::1] own
        self.starts = np.zeros(groups + 1, np.int64)
        for group in range(groups):
            self.starts[group + 1] = self.starts[group] + padded_width(
                &offsets[0], &order[group * SCREEN_LANES], self.size_of(group), SCREEN_STEP
            )
        self.columns = aligned(self.starts[groups] * self.column_bytes)
        for group in range(groups):
            columns = &self.columns[self.starts[group] * self.column_bytes]
            width, own = self.starts[group + 1] - self.starts[group], order[group * SCREEN_LANES:]
            if not profiles:
                interleave(
                    &codes[0], &offsets[0], &own[0], self.size_of(group), SCREEN_LANES, <int>width,
                    columns
                )
                continue
            memset(columns, 0x80, width * self.column_bytes)
            for lane in range(self.size_of(group)):
                for j in range(offsets[own[lane] + 1] - offsets[own[lane]]):
                    for a in range(LETTERS):
                        columns[(j * LETTERS + a) * SCREEN_LANES + lane] = codes[
                            (offsets[own[lane]] + j) * ROW + a
                        ]

    cdef int size_of(self, Py_ssize_t group) noexcept:
        return <int>min(SCREEN_LANES, self.count - group * SCREEN_LANES)
