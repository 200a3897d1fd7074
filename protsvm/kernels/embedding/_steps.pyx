# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False
"""Feeds the vector code in ``simd/``: the steps of a transformer layer, and the alignment of
residue vectors. Arrays come in the shapes that ``network.py`` and ``residues.py`` have checked.
"""

from libc.stdint cimport int8_t, int64_t, uint8_t

import numpy as np

cdef extern from "simd/steps.h" nogil:
    enum:
        MAX_LANES, MAX_HEAD, ROTATED, TILE_WIDTH, COMPONENTS, MOST_WEIGHT, WEIGHT_NORM

    ctypedef struct Dense:
        const int8_t *weights
        const float *scales
        const float *sums
        const float *bias
        int inputs, outputs

    ctypedef struct Costs:
        const float *letters
        float open, extend

    ctypedef struct Chain:
        const int8_t *vectors
        const uint8_t *codes
        int length

    ctypedef struct Steps:
        const char *name
        int lanes
        void (*normalise)(const float *, int, int, float, float *) noexcept nogil
        void (*gelu)(float *, size_t) noexcept nogil
        void (*attend)(const float *, int, int, int, const float *, void *, float *) noexcept nogil
        void (*align)(const Costs *, Chain, const Chain *, int, void *, float *) noexcept nogil
        void (*multiply)(const Dense *, const float *, int, void *, float *) noexcept nogil

    size_t attend_work(size_t count)
    size_t align_work(size_t length)
    size_t multiply_work(size_t count, size_t inputs)
    int available_steps(Steps *paths)

cdef Steps AVAILABLE[5]
PATHS = [AVAILABLE[i].name.decode() for i in range(available_steps(AVAILABLE))]
ROTATION, TILE, RESIDUE_BYTES = ROTATED, TILE_WIDTH, COMPONENTS
WIDEST_HEAD = MAX_HEAD
AVX2_LIMITS = MOST_WEIGHT, WEIGHT_NORM


cpdef aligned(size_t size):
    """Bytes that start on a cache line."""
    memory = np.empty(size + 64, np.uint8)
    cdef const uint8_t[::1] view = memory
    cdef size_t start = (64 - <size_t>&view[0] % 64) % 64
    return memory[start:start + size]


cdef class Path:
    """The code for one instruction set."""

    cdef Steps steps

    def __init__(self, str name):
        self.steps = AVAILABLE[<int>PATHS.index(name)]

    @property
    def name(self):
        return self.steps.name.decode()

    @property
    def int8(self):
        return self.steps.multiply != NULL

    def normalise(self, const float[:, ::1] rows, float epsilon, float[:, ::1] out):
        with nogil:
            self.steps.normalise(&rows[0, 0], rows.shape[0], rows.shape[1], epsilon, &out[0, 0])

    def gelu(self, float[:, ::1] rows):
        with nogil:
            self.steps.gelu(&rows[0, 0], rows.shape[0] * rows.shape[1])

    def attend(self, const float[:, ::1] rows, const float[:, ::1] turns, float[:, ::1] out):
        cdef int count = rows.shape[0], size = turns.shape[1]
        cdef uint8_t[::1] work = aligned(attend_work(count))
        with nogil:
            self.steps.attend(
                &rows[0, 0], count, out.shape[1] // size, size, &turns[0, 0], &work[0], &out[0, 0]
            )

    def multiply(
        self, const float[:, ::1] rows, const int8_t[::1] weights, const float[:, ::1] terms,
        float[:, ::1] out
    ):
        """``terms`` holds each output's scale, sum of weights and bias, in three rows."""
        cdef Dense dense = Dense(
            &weights[0], &terms[0, 0], &terms[1, 0], &terms[2, 0], rows.shape[1], out.shape[1]
        )
        cdef uint8_t[::1] work = aligned(multiply_work(rows.shape[0], rows.shape[1]))
        with nogil:
            self.steps.multiply(&dense, &rows[0, 0], rows.shape[0], &work[0], &out[0, 0])

    def align(
        self, const float[:, ::1] letters, float gap_open, float gap_extend,
        const int8_t[:, ::1] query_vectors, const uint8_t[::1] query_codes,
        const int8_t[:, ::1] vectors, const uint8_t[::1] codes, const int64_t[::1] starts,
        const int64_t[::1] stops, const uint8_t[::1] stop
    ):
        """A query's score against each target. Targets of like length should be neighbours."""
        cdef Costs costs = Costs(&letters[0, 0], gap_open, gap_extend)
        cdef Chain query = Chain(&query_vectors[0, 0], &query_codes[0], query_codes.shape[0])
        cdef Chain targets[MAX_LANES]
        cdef uint8_t[::1] work = aligned(align_work(query.length))
        scores = np.zeros(starts.shape[0], np.float32)
        cdef float[::1] out = scores
        cdef Py_ssize_t first = 0, start
        cdef int lane, count
        with nogil:
            while first < starts.shape[0] and not stop[0]:
                count = min(self.steps.lanes, starts.shape[0] - first)
                for lane in range(count):
                    start = starts[first + lane]
                    targets[lane].vectors = &vectors[start, 0]
                    targets[lane].codes = &codes[start]
                    targets[lane].length = stops[first + lane] - start
                self.steps.align(&costs, query, targets, count, &work[0], &out[first])
                first += count
        return scores


ctypedef struct Cell:
    float score
    int start, target_start


def span(
    const float[:, ::1] letters, float gap_open, float gap_extend,
    const int8_t[:, ::1] query_vectors, const uint8_t[::1] query_codes,
    const int8_t[:, ::1] vectors, const uint8_t[::1] codes, const uint8_t[::1] stop
):
    """One pair's score, and its start and stop in each. Every cell carries where it began."""
    cdef int i, j, d, dot, length = codes.shape[0], last = 0, target_last = 0
    cdef uint8_t[::1] work = aligned(2 * sizeof(Cell) * length + 1)
    cdef Cell *above = <Cell *>&work[0]
    cdef Cell *gapped = above + length
    cdef Cell best = Cell(0, 0, 0), nothing = best, diagonal, gap, cell
    with nogil:
        for j in range(2 * length):
            above[j] = nothing
        for i in range(query_codes.shape[0]):
            if stop[0]:
                break
            diagonal = gap = nothing
            for j in range(length):
                dot = 0
                for d in range(COMPONENTS):
                    dot += query_vectors[i, d] * vectors[j, d]
                cell = diagonal
                if cell.score <= 0:
                    cell.score, cell.start, cell.target_start = 0, i, j
                cell.score += dot + letters[query_codes[i], codes[j]]
                if cell.score > best.score:
                    best, last, target_last = cell, i + 1, j + 1
                cell = better(cell, better(gap, gapped[j], 0, 0), 0, 0)
                diagonal = above[j]
                above[j] = cell
                gap = better(gap, cell, gap_extend, gap_open)
                gapped[j] = better(gapped[j], cell, gap_extend, gap_open)
    return best.score, best.start, last, best.target_start, target_last


cdef inline Cell better(Cell a, Cell b, float a_cost, float b_cost) noexcept nogil:
    a.score -= a_cost
    b.score -= b_cost
    return a if a.score >= b.score else b
