# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False
"""The best of a row of ungapped scores, by a histogram in place of a sort."""

from libc.stdint cimport int16_t, int32_t, uint8_t
from libc.string cimport memset

import numpy as np

cdef enum:
    BINS = 1024
    ZERO = 511


def choose(const uint8_t[:, :] scores, const int16_t[::1] background, Py_ssize_t count):
    """The ``count`` columns of each row that most exceed their background score, in column order.

    A background score is from 0 to 511.
    """
    result = np.empty((scores.shape[0], count + 1), np.int32)
    cdef int32_t[:, ::1] out = result
    cdef int32_t tally[BINS]
    cdef Py_ssize_t query, column, taken, ties
    cdef int cut, excess
    with nogil:
        for query in range(scores.shape[0]):
            memset(tally, 0, sizeof(tally))
            for column in range(scores.shape[1]):
                tally[ZERO + scores[query, column] - background[column]] += 1
            cut, ties = ZERO + 255, count
            while cut and tally[cut] < ties:
                ties -= tally[cut]
                cut -= 1
            taken = 0
            for column in range(scores.shape[1]):
                excess = ZERO + scores[query, column] - background[column]
                out[query, taken] = <int32_t>column
                taken += (excess > cut) | ((excess == cut) & (ties > 0))
                ties -= excess == cut
    return result[:, :count]
