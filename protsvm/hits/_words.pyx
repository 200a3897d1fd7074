# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False
"""Close sequences, told by the words of five residues that they share, without aligning them.

Two sequences at 50% identity share about a twentieth of their words, and unrelated ones of usual
length less than a thousandth.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

import numpy as np

cdef enum:
    WORD = 5
    BITS = 25  # of a word: five for each residue
    UNKNOWN = 20
    SKETCH_BITS = 11
    RECENT = 64  # of the representatives that hold a word, only so many are counted

SKETCH_BYTES = (1 << SKETCH_BITS) // 8


cdef inline uint32_t rolled(uint32_t word, uint8_t code) noexcept nogil:
    return (word << 5 | code) & ((1u << BITS) - 1)


cdef inline uint32_t slot_of(uint32_t word, int bits) noexcept nogil:
    return <uint32_t>(word * 0x9E3779B1u) >> (32 - bits)


def sketch(const uint8_t[::1] codes, const int64_t[::1] offsets):
    """For each sequence, ``SKETCH_BYTES`` in which each of its words sets a bit."""
    result = np.zeros((offsets.shape[0] - 1, SKETCH_BYTES), np.uint8)
    cdef uint8_t[:, ::1] out = result
    cdef uint32_t word, bit
    cdef int64_t i, at
    with nogil:
        for i in range(out.shape[0]):
            word = 0
            for at in range(offsets[i], offsets[i + 1]):
                word = rolled(word, codes[at])
                bit = slot_of(word, SKETCH_BITS)
                out[i, bit >> 3] |= 1 << (bit & 7)
    return result


cdef inline int common_bits(const uint64_t *ours, const uint64_t *theirs) noexcept nogil:
    cdef uint64_t bits, pairs = 0
    cdef int k
    for k in range((1 << SKETCH_BITS) // 64):
        bits = ours[k] & theirs[k]
        bits -= bits >> 1 & 0x5555555555555555ULL
        bits = (bits & 0x3333333333333333ULL) + (bits >> 2 & 0x3333333333333333ULL)
        bits = bits + (bits >> 4) & 0x0f0f0f0f0f0f0f0fULL
        pairs += bits + (bits >> 8) & 0x00ff00ff00ff00ffULL
    return <int>(pairs * 0x0001000100010001ULL >> 48)


def closest(
    const uint64_t[:, ::1] ours, const uint64_t[:, ::1] theirs, const int64_t[::1] rows,
    const int64_t[::1] firsts, const int64_t[::1] stops, const uint8_t[::1] allowed
):
    """For each of ``rows``, the allowed sketch among ``firsts:stops`` that is most like it, or -1.

    Its merit comes too. Bits are also shared by chance, the more so the fuller a sketch is.
    """
    result = np.full(rows.shape[0], -1, np.int64)
    merits = np.full(rows.shape[0], -(1 << 40), np.int64)
    cdef int64_t[::1] out = result, best = merits
    cdef int64_t i, k, own, full, merit
    with nogil:
        for i in range(rows.shape[0]):
            own = common_bits(&ours[rows[i], 0], &ours[rows[i], 0])
            for k in range(firsts[i], stops[i]):
                full = common_bits(&theirs[k, 0], &theirs[k, 0])
                merit = (common_bits(&ours[rows[i], 0], &theirs[k, 0]) << SKETCH_BITS) - own * full
                if allowed[k] and merit > best[i]:
                    best[i], out[i] = merit, k
    return result, merits


def fingerprints(const uint8_t[::1] codes, const int64_t[::1] offsets):
    """A number for each sequence, that others seldom share."""
    result = np.empty(offsets.shape[0] - 1, np.uint64)
    cdef uint64_t[::1] out = result
    cdef uint64_t value, eight
    cdef int64_t i, at
    with nogil:
        for i in range(out.shape[0]):
            value, at = offsets[i + 1] - offsets[i], offsets[i]
            while at < offsets[i + 1]:
                eight = 0
                if at + 8 <= offsets[i + 1]:
                    memcpy(&eight, &codes[at], 8)
                else:
                    memcpy(&eight, &codes[at], offsets[i + 1] - at)
                value, at = (value ^ value >> 29 ^ eight) * 0x9E3779B97F4A7C15ULL, at + 8
            out[i] = value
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
