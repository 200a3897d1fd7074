# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False
"""Kernel rows to decision values.

Rows are interleaved in fours, so that one pass over the sparse coefficients serves them all. A
BLAS product would round a row differently with its place in the batch; this does not.
"""

from libc.stdint cimport int32_t, int64_t

import numpy as np

cdef enum:
    LANES = 4


def decision_values(
    const float[:, ::1] rows, const int64_t[::1] starts, const int32_t[::1] support,
    const double[::1] coefficients, const double[::1] biases
):
    """Class ``c`` has the entries ``starts[c]:starts[c + 1]`` of the support and coefficients."""
    result = np.empty((rows.shape[0], biases.shape[0]))
    cdef double[:, ::1] out = result
    cdef double[:, ::1] mixed = np.zeros((rows.shape[1], LANES))
    cdef double totals[LANES]
    cdef const double *column
    cdef double weight
    cdef Py_ssize_t group, first, count, lane, j, c, k
    with nogil:
        for group in range((rows.shape[0] + LANES - 1) // LANES):
            first = group * LANES
            count = min(LANES, rows.shape[0] - first)
            for lane in range(count):
                for j in range(rows.shape[1]):
                    mixed[j, lane] = rows[first + lane, j]
            for c in range(biases.shape[0]):
                for lane in range(LANES):
                    totals[lane] = biases[c]
                for k in range(starts[c], starts[c + 1]):
                    column, weight = &mixed[support[k], 0], coefficients[k]
                    for lane in range(LANES):
                        totals[lane] += weight * column[lane]
                for lane in range(count):
                    out[first + lane, c] = totals[lane]
    return result


def by_column(
    const int64_t[::1] starts, const int32_t[::1] support, const double[::1] coefficients,
    size
):
    """The same coefficients for each of ``size`` training sequences, with their classes."""
    firsts = np.concatenate([[0], np.bincount(support, minlength=size).cumsum()]).astype(np.int64)
    classes, moved = np.empty(support.shape[0], np.int32), np.empty(support.shape[0])
    cdef int64_t[::1] cursor = firsts.copy()
    cdef int32_t[::1] class_of = classes
    cdef double[::1] values = moved
    cdef Py_ssize_t c, k, at
    with nogil:
        for c in range(starts.shape[0] - 1):
            for k in range(starts[c], starts[c + 1]):
                at = cursor[support[k]]
                class_of[at], values[at], cursor[support[k]] = <int32_t>c, coefficients[k], at + 1
    return firsts, classes, moved
