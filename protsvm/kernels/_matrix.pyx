# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False
"""In-place passes over a Gram matrix, for which NumPy would need a second copy."""

cimport cython

cdef enum:
    TILE = 16


def scale(cython.floating[:, ::1] matrix, const double[::1] rows, const double[::1] columns):
    """Multiply each entry by its row's and its column's factor."""
    cdef Py_ssize_t i, j
    cdef double factor
    with nogil:
        for i in range(matrix.shape[0]):
            factor = rows[i]
            for j in range(matrix.shape[1]):
                matrix[i, j] = matrix[i, j] * (factor * columns[j])


def mirror(
    cython.floating[:, ::1] matrix, const double[::1] factors, Py_ssize_t start, Py_ssize_t stop
):
    """Scale rows ``start:stop`` of the lower triangle, and copy them into the upper one."""
    cdef Py_ssize_t i, j, tile, left
    cdef double factor
    with nogil:
        for tile in range((stop + TILE - 1) // TILE):
            left = tile * TILE
            for i in range(max(start, left), stop):
                factor = factors[i]
                for j in range(left, min(left + TILE, i + 1)):
                    matrix[i, j] = matrix[i, j] * (factor * factors[j])
            for j in range(left, min(left + TILE, stop)):
                for i in range(max(start, j + 1), stop):
                    matrix[j, i] = matrix[i, j]
