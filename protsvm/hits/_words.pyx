# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False
"""Close sequences, told by the words of five residues that they share, without aligning them.

Two sequences at 50% identity share about a twentieth of their words, and unrelated ones of usual
length less than a thousandth.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

import numpy as np

cdef enum:
    WORD = 5
    BITS = 25  # of a word: five for each residue
    UNKNOWN = 20
    SLOT_BITS = 15
    RECENT = 64  # of the representatives that hold a word, only so many are counted


cdef inline uint32_t rolled(uint32_t word, uint8_t code) noexcept nogil:
    return (word << 5 | code) & ((1u << BITS) - 1)


cdef inline uint32_t slot_of(uint32_t word, int bits) noexcept nogil:
    return <uint32_t>(word * 0x9E3779B1u) >> (32 - bits)


def shared(
    const uint8_t[::1] query_codes, const int64_t[::1] query_offsets, const uint8_t[::1] codes,
    const int64_t[::1] offsets, const int32_t[::1] targets, const int64_t[::1] starts
):
    """How many words of each of ``targets[starts[i]:starts[i + 1]]`` are in query ``i``."""
    result = np.zeros(targets.shape[0], np.int32)
    cdef int32_t[::1] out = result
    cdef int bits = SLOT_BITS + int(np.diff(query_offsets).max(initial=0) >> 11).bit_length()
    cdef uint32_t[::1] table = np.zeros(1 << bits, np.uint32)
    cdef uint32_t word, mark
    cdef int64_t query, entry, at
    cdef int32_t count
    with nogil:
        for query in range(starts.shape[0] - 1):
            if starts[query] == starts[query + 1]:
                continue
            # The table's size follows from this query alone, and so do its collisions.
            bits = SLOT_BITS
            while (query_offsets[query + 1] - query_offsets[query]) >> (bits - 4):
                bits += 1
            for mark in range(2):  # the second pass clears the table
                word = 0
                for at in range(query_offsets[query], query_offsets[query + 1]):
                    word = rolled(word, query_codes[at])
                    table[slot_of(word, bits)] = 0 if mark else word + 1
                if mark:
                    break
                for entry in range(starts[query], starts[query + 1]):
                    word = count = 0
                    for at in range(offsets[targets[entry]], offsets[targets[entry] + 1]):
                        word = rolled(word, codes[at])
                        count += table[slot_of(word, bits)] == word + 1
                    out[entry] = count
    return result


cdef struct Link:
    uint32_t word
    int32_t holder, next


def cluster(
    const uint8_t[::1] codes, const int64_t[::1] offsets, const int32_t[::1] order,
    Py_ssize_t settled, double share, int fewest, double length_ratio, const uint8_t[::1] stop
):
    """Greedy clusters of the sequences in ``order``: the representative of each.

    A sequence joins the representative with which it shares most words, if those are at least
    ``fewest`` and a ``share`` of the longer one's, and if their lengths are alike. Otherwise it
    becomes one, as the first ``settled`` do in any case.
    """
    result = np.array(order)
    cdef int32_t[::1] out = result
    cdef int64_t residues = 0, at, first, length, other
    cdef Py_ssize_t i, k, touched_count
    for i in range(order.shape[0]):
        residues += offsets[order[i] + 1] - offsets[order[i]]
    cdef int bits = min(int(residues).bit_length() + 1, 22), known, followed
    cdef int32_t[::1] heads = np.zeros(1 << bits, np.int32)
    cdef Link[::1] links = np.empty(residues + 1, "u4,i4,i4")
    cdef int32_t[::1] counts = np.zeros(order.shape[0], np.int32)
    cdef int32_t[::1] touched = np.empty(order.shape[0] + 1, np.int32)
    cdef int32_t used = 1, link, holder, most
    cdef uint32_t word
    with nogil:
        for i in range(order.shape[0]):
            if stop[0]:
                break
            first = offsets[order[i]]
            length = offsets[order[i] + 1] - first
            word = known = touched_count = 0
            for at in range(first, first + length * (i >= settled)):
                word, known = rolled(word, codes[at]), (known + 1) * (codes[at] < UNKNOWN)
                link, followed = heads[slot_of(word, bits)] * (known >= WORD), 0
                while link and followed < RECENT:
                    if links[link].word == word:
                        holder = links[link].holder
                        touched[touched_count] = holder
                        touched_count += not counts[holder]
                        counts[holder] += 1
                    link, followed = links[link].next, followed + 1
            most = fewest - 1
            for k in range(touched_count):
                holder = touched[k]
                other = offsets[order[holder] + 1] - offsets[order[holder]]
                if (
                    counts[holder] > most and counts[holder] >= share * max(length, other)
                    and min(length, other) >= length_ratio * max(length, other)
                ):
                    most, out[i] = counts[holder], order[holder]
                counts[holder] = 0
            if out[i] != order[i]:
                continue
            word = known = 0
            for at in range(first, first + length):
                word, known = rolled(word, codes[at]), (known + 1) * (codes[at] < UNKNOWN)
                link = heads[slot_of(word, bits)]
                if known < WORD or (link and links[link].holder == i and links[link].word == word):
                    continue
                links[used] = Link(word, <int32_t>i, link)
                heads[slot_of(word, bits)] = used
                used += 1
    return result
