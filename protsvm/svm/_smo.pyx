# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False
"""The soft-margin dual, by sequential minimal optimisation over small working sets.

With c = y * alpha, it minimises c'Kc / 2 - y'c, where sum(c) = 0 and each c lies between 0 and its
limit, +C or -C. The error e = Kc - y is the gradient. The optimum is reached when no c that may
rise has a lower error than any c that may fall: libsvm's test, so the solution is libsvm's.

Each round takes the worst violators on either side. Pairs among them are chosen by second-order
gain (Fan, Chen and Lin, JMLR 2005) and solved on a block of K that stays in cache. Only then are
the errors of all sequences updated, with one pass over each row that moved. K is only ever read by
rows, so it may be dense, memory-mapped or sparse, and all families and threads share one copy.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memset

import numpy as np

cdef extern from "rows.h" nogil:
    void add_rows(double *out, const float **rows, const double *weights, Py_ssize_t size)

cdef enum:
    BINS = 1024

cdef double FLAT = 1e-12  # the curvature assumed between duplicates


cdef class Gram:
    """A symmetric matrix, with ``ridge`` added to its diagonal while solving."""

    cdef const float[:, ::1] dense
    cdef const float[::1] values
    cdef const int32_t[::1] columns
    cdef const int64_t[::1] starts
    cdef double[::1] diagonal
    cdef bint sparse
    cdef readonly double ridge

    def __init__(self, matrix, double ridge=0):
        self.ridge = ridge
        self.diagonal = matrix.diagonal().astype(np.float64) + ridge
        self.sparse = not isinstance(matrix, np.ndarray)
        if self.sparse:
            self.values, self.columns = matrix.data, matrix.indices.astype(np.int32, copy=False)
            self.starts = matrix.indptr.astype(np.int64)
        else:
            self.dense = matrix


cdef class Solver:
    """Room to solve one problem after another on a Gram matrix. Not to be shared by threads."""

    cdef Gram gram
    cdef Py_ssize_t size, capacity, count
    cdef const double[::1] limits
    cdef double[::1] coefficients, errors
    cdef int32_t[::1] slot_of, members, previous
    cdef uint8_t[::1] loaded
    cdef float[:, ::1] block
    cdef double[::1] value, error, low, high, curve, rise_bar, fall_bar
    # Side 0 is the coefficients that may rise and side 1 those that may fall. A sequence's key on
    # a side is its signed error, plus a bar of infinity if it cannot move that way. Sequence i is
    # in lane i % lanes, and only a lane's lowest key competes, which lets the search vectorise.
    cdef double[:, ::1] bars, keys
    cdef double lowest[2]
    cdef Py_ssize_t lanes

    def __init__(self, Gram gram, Py_ssize_t capacity):
        self.gram, self.size, self.capacity = gram, gram.diagonal.shape[0], capacity
        self.slot_of = np.full(self.size, capacity, np.int32)
        self.members, self.previous = np.empty((2, capacity + 1), np.int32)
        self.lanes = min(self.size, 8 * capacity + 1)
        self.keys = np.empty((2, self.lanes))
        self.loaded = np.empty(capacity, np.uint8)
        self.block = np.empty((capacity, capacity + 16), np.float32)
        self.value, self.error, self.low, self.high, self.curve, self.rise_bar, self.fall_bar = (
            np.empty((7, capacity))
        )

    def solve(
        self, const double[::1] limits, double tolerance, int64_t max_steps, const uint8_t[::1] stop
    ):
        """Return the coefficients, the bias, whether they converged, and the steps taken.

        ``limits`` is +C for a positive, -C for a negative and 0 for a sequence that is left out.
        """
        coefficients = np.zeros(self.size)
        self.limits, self.coefficients, self.errors = limits, coefficients, -np.sign(limits)
        self.bars = np.where([np.greater(limits, 0), np.less(limits, 0)], 0, np.inf)
        cdef int64_t steps = 0, taken = 1
        cdef double gap
        with nogil:
            while True:
                gap = self.measure()
                if not gap >= tolerance or steps >= max_steps or not taken or stop[0]:
                    break
                self.select(gap)
                taken = self.optimise(max(0.5 * tolerance, 0.1 * gap))
                steps += taken
                self.spread()
            self.release()
        return coefficients, self.bias(), gap < tolerance, steps

    cdef double measure(self) noexcept nogil:
        """Find each lane's lowest keys, and return the largest violation."""
        cdef Py_ssize_t side, slab, start, k
        cdef const double *errors
        cdef const double *bars
        cdef double *keys
        cdef double sign, lowest
        for side in range(2):
            keys, sign, lowest = &self.keys[side, 0], 1 - 2 * side, INFINITY
            for k in range(self.lanes):
                keys[k] = INFINITY
            for slab in range((self.size + self.lanes - 1) // self.lanes):
                start = slab * self.lanes
                errors, bars = &self.errors[start], &self.bars[side, start]
                for k in range(min(self.lanes, self.size - start)):
                    keys[k] = min(keys[k], sign * errors[k] + bars[k])
            for k in range(self.lanes):
                lowest = min(lowest, keys[k])
            self.lowest[side] = lowest
        return -self.lowest[0] - self.lowest[1]

    cdef inline void admit(self, Py_ssize_t i) noexcept nogil:
        if self.slot_of[i] == self.capacity and self.count < self.capacity:
            self.slot_of[i] = <int32_t>self.count
            self.members[self.count] = <int32_t>i
            self.count += 1

    cdef void release(self) noexcept nogil:
        cdef Py_ssize_t slot
        for slot in range(self.count):
            self.slot_of[self.members[slot]] = <int32_t>self.capacity
        self.count = 0

    cdef void select(self, double gap) noexcept nogil:
        """Choose the working set: the worst violators, and free vectors of the last set."""
        cdef Py_ssize_t i, slot, kept = 0
        for slot in range(self.count):
            if self.low[slot] < self.value[slot] < self.high[slot] and 4 * kept < self.capacity:
                self.previous[kept] = self.members[slot]
                kept += 1
        self.release()
        if self.size <= self.capacity:
            for i in range(self.size):
                self.admit(i)
            return
        self.admit_worst(0, gap, (self.capacity - kept - 2) // 2)
        self.admit_worst(1, gap, (self.capacity - kept - 2) // 2)
        for slot in range(kept):
            self.admit(self.previous[slot])

    cdef void admit_worst(self, Py_ssize_t side, double gap, Py_ssize_t room) noexcept nogil:
        """Admit a side's very worst violator, and up to ``room`` more, by a histogram of keys."""
        cdef int32_t tally[BINS]
        cdef const double *keys = &self.keys[side, 0]
        cdef Py_ssize_t lane, i, place, cut = 0
        cdef double lowest = self.lowest[side], scale = (BINS - 1) / gap, sign = 1 - 2 * side
        cdef bint worst_in = False
        memset(tally, 0, sizeof(tally))
        for lane in range(self.lanes):
            if keys[lane] - lowest <= gap:
                tally[<int>((keys[lane] - lowest) * scale)] += 1
        while cut < BINS - 1 and tally[cut] < room:
            room -= tally[cut]
            cut += 1
        for lane in range(self.lanes):
            if not keys[lane] - lowest <= min(gap, (cut + 1.5) / scale):
                continue
            place = <int>((keys[lane] - lowest) * scale)
            if place < cut + (room > 0) or (keys[lane] == lowest and not worst_in):
                room -= place == cut
                worst_in |= keys[lane] == lowest
                i = lane
                while sign * self.errors[i] + self.bars[side, i] != keys[lane]:
                    i += self.lanes
                self.admit(i)

    cdef const float *row(self, Py_ssize_t slot) noexcept nogil:
        """A row of the block, fetched when first used."""
        cdef float *out = &self.block[slot, 0]
        cdef Py_ssize_t k, i = self.members[slot]
        cdef const float *source
        if self.loaded[slot]:
            return out
        self.loaded[slot] = 1
        if self.gram.sparse:
            memset(out, 0, self.count * sizeof(float))
            for k in range(self.gram.starts[i], self.gram.starts[i + 1]):
                out[self.slot_of[self.gram.columns[k]]] = self.gram.values[k]
        else:
            source = &self.gram.dense[i, 0]
            for k in range(self.count):
                # By symmetry, a row that is already here saves a cache miss.
                out[k] = self.block[k, slot] if self.loaded[k] else source[self.members[k]]
        out[slot] = <float>self.curve[slot]
        return out

    cdef inline void set_value(self, Py_ssize_t slot, double value) noexcept nogil:
        self.value[slot] = value
        self.rise_bar[slot] = 0 if value < self.high[slot] else INFINITY
        self.fall_bar[slot] = 0 if value > self.low[slot] else INFINITY

    cdef int64_t optimise(self, double tolerance) noexcept nogil:
        cdef Py_ssize_t k, i, up = 0, down, count = self.count
        cdef double *error = &self.error[0]
        cdef const double *curve = &self.curve[0]
        cdef const double *rise_bar = &self.rise_bar[0]
        cdef const double *fall_bar = &self.fall_bar[0]
        cdef const float *row_up
        cdef const float *row_down
        cdef double lowest, gap, slope, bend, best_gain, best_bend, step, room_up, room_down
        cdef int64_t steps = 0
        for k in range(count):
            i = self.members[k]
            self.low[k], self.high[k] = min(self.limits[i], 0.0), max(self.limits[i], 0.0)
            self.set_value(k, self.coefficients[i])
            error[k], self.curve[k], self.loaded[k] = self.errors[i], self.gram.diagonal[i], 0
        while steps < 50 * self.capacity:
            lowest = INFINITY
            for k in range(count):
                if error[k] + rise_bar[k] < lowest:
                    lowest, up = error[k], k
            if lowest == INFINITY:
                break
            row_up = self.row(up)
            gap, best_gain, best_bend, down = 0, 0, 1, -1
            for k in range(count):
                slope = max(error[k] - fall_bar[k] - lowest, 0.0)
                bend = max(curve[up] + curve[k] - 2 * row_up[k], FLAT)
                if slope * slope * best_bend > best_gain * bend:
                    best_gain, best_bend, down = slope * slope, bend, k
                if slope > gap:
                    gap = slope
            if gap < tolerance or down < 0:
                break
            row_down = self.row(down)
            room_up, room_down = self.high[up] - self.value[up], self.value[down] - self.low[down]
            step = min((error[down] - lowest) / best_bend, room_up, room_down)
            self.set_value(up, self.high[up] if step == room_up else self.value[up] + step)
            self.set_value(down, self.low[down] if step == room_down else self.value[down] - step)
            for k in range(count):
                error[k] += step * (<double>row_up[k] - row_down[k])
            steps += 1
        return steps

    cdef void spread(self) noexcept nogil:
        """Carry the working set's changes to the errors of all sequences."""
        cdef const float *rows[8]
        cdef double changes[8]
        cdef Py_ssize_t slot, i, k, waiting = 0
        cdef double change
        for slot in range(self.count):
            i = self.members[slot]
            change = self.value[slot] - self.coefficients[i]
            if change == 0:
                continue
            self.coefficients[i] = self.value[slot]
            self.bars[0, i], self.bars[1, i] = self.rise_bar[slot], self.fall_bar[slot]
            self.errors[i] += change * self.gram.ridge
            if self.gram.sparse:
                for k in range(self.gram.starts[i], self.gram.starts[i + 1]):
                    self.errors[self.gram.columns[k]] += change * self.gram.values[k]
                continue
            rows[waiting], changes[waiting] = &self.gram.dense[i, 0], change
            waiting = (waiting + 1) % 8
            if not waiting:
                add_rows(&self.errors[0], rows, changes, self.size)
        if waiting:
            for k in range(waiting, 8):
                rows[k], changes[k] = rows[0], 0
            add_rows(&self.errors[0], rows, changes, self.size)

    cdef double bias(self):
        """Minus the mean error of the free vectors or, with none, the middle of the range left."""
        values, limits = np.abs(self.coefficients), np.abs(self.limits)
        free = (values > 1e-12 * limits) & (values < (1 - 1e-12) * limits)
        if free.any():
            return -np.asarray(self.errors)[free].mean()
        errors = np.asarray(self.errors)[limits > 0]
        rising = ((values < 0.5 * limits) == (np.asarray(self.limits) > 0))[limits > 0]
        ends = [errors[rising].min(initial=np.inf), errors[~rising].max(initial=-np.inf)]
        return -np.mean([end for end in ends if np.isfinite(end)] or [1.0])
