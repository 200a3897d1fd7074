# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False
"""From a region's hits to its best few families, touching only the families that are hit."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t

import numpy as np

cdef struct Family:
    int32_t row, place  # the row, from 1, that the rest is of; the place of the best hit
    double pull, vote, priority


def tally(
    const int32_t[:, ::1] targets, const double[:, ::1] strengths, const double[:, ::1] priorities,
    const double[::1] scales, labels, svms, Py_ssize_t count, double pull_weight, Py_ssize_t width
):
    """For each row, up to ``width`` of ``count`` families or -1, their best hits, pulls and votes.

    A family's pull is the sum of its SVM's coefficients times the strengths and the ``scales``. It
    is chosen by that and by the best priority of its members. A target counts once in a row.
    """
    cdef const int64_t[::1] starts = labels[0], svm_starts = svms[0]
    cdef const int32_t[::1] codes = labels[1], classes = svms[1]
    cdef const double[::1] coefficients = svms[2]
    shape = targets.shape[0], width
    results = np.full(shape, -1, np.int32), np.zeros(shape, np.int32), *np.zeros((2, *shape))
    cdef int32_t[:, ::1] chosen = results[0], places = results[1]
    cdef double[:, ::1] pulls = results[2], votes = results[3]
    cdef Family[::1] families = np.zeros(count, "i4,i4,f8,f8,f8")
    cdef int32_t[::1] touched = np.empty(count, np.int32), met = np.zeros(len(scales), np.int32)
    cdef Py_ssize_t i, j, k, size, slot, target
    cdef double best, total, weight
    cdef Family *family
    with nogil:
        for i in range(targets.shape[0]):
            size, best, total = 0, 1e-9, 1e-9
            for j in range(targets.shape[1]):
                target = targets[i, j]
                if target < 0:
                    continue
                best, met[target] = max(best, strengths[i, j]), <int32_t>j
                for k in range(starts[target], starts[target + 1]):
                    family = &families[codes[k]]
                    if family.row != i + 1:
                        family[0] = Family(<int32_t>i + 1, <int32_t>j, 0, 0, -INFINITY)
                        touched[size], size = codes[k], size + 1
                    if strengths[i, j] > strengths[i, family.place]:
                        family.place = <int32_t>j
                    family.priority = max(family.priority, priorities[i, j])
            for j in range(targets.shape[1]):
                target = targets[i, j]
                if target < 0 or met[target] != j:
                    continue
                weight = max(strengths[i, j], 0) / best
                for _ in range(3):
                    weight *= weight
                total += weight
                for k in range(starts[target], starts[target + 1]):
                    families[codes[k]].vote += weight
                for k in range(svm_starts[target], svm_starts[target + 1]):
                    families[classes[k]].pull += coefficients[k] * strengths[i, j] * scales[target]
            for k in range(size):
                family, slot = &families[touched[k]], min(k, width)
                family.priority += pull_weight * family.pull
                while slot and families[chosen[i, slot - 1]].priority < family.priority:
                    slot -= 1
                    if slot + 1 < width:
                        chosen[i, slot + 1] = chosen[i, slot]
                if slot < width:
                    chosen[i, slot] = touched[k]
            for k in range(min(size, width)):
                family = &families[chosen[i, k]]
                places[i, k], pulls[i, k] = family.place, family.pull
                votes[i, k] = family.vote / total
    return results
