# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False
"""A search by spaced seeds.

The index lists where each word of six classes of residue, read under a pattern, stands in the
targets. Beside each place it holds a *print*: the classes of the 16 residues around the word. So a
word's list is read in order, and only the few places whose prints are like the query's are visited.
Those are checked by the identical and the similar residues in a window of 32, and then extended
without gaps. A target's merit is its best segment's score, plus what its others score above chance.

Targets are laid end to end as *letters*, in which similar residues share all but the two lowest
bits. At least a half window of padding lies between two, so nothing has to test for an end.
"""

from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

import numpy as np

cdef extern from "window.h" nogil:
    enum:
        WINDOW, PRINTS
    int window_score(const uint8_t *query, const uint8_t *weights, const uint8_t *target)
    unsigned alike_prints(const uint64_t *prints, uint64_t own, int least)
    int lowest_bit(unsigned bits)
    void prefetch(const void *address)

cdef enum:
    RESIDUES = 20
    CLASSES = 10
    WORD = 6
    WORD_COUNT = 1000000
    COMMON = 110  # a word that is less rare is left out: a tenth of them make half of the work
    LETTERS = 64
    PADDING = 63
    BLOCK = 16  # each target starts at a multiple of this
    BEFORE = 12  # of a window's letters, that come before the word
    AHEAD = 6  # words, whose lists are fetched while one is read
    HITS = 1024  # that are checked together, so that their memory is fetched together
    DROP = 20  # an extension ends this far below its best
    FAIR = 28  # a segment with this score widens the band
    FARTHEST = 160  # from the best segment
    MARGIN = 23  # of a band, on either side
    CHANCE = 32  # a segment's score that says nothing more, once the best is counted

cdef int PATTERN[WORD]
PATTERN[:] = [0, 1, 3, 4, 7, 8]
# Of each class: ten times minus the logarithm of its usual share. The rest is in no word.
cdef int RARITY[16]
RARITY[:] = [25, 42, 18, 25, 27, 38, 14, 19, 30, 21] + [-1000] * 6
cdef int AROUND[16]
AROUND[:] = [-7, -6, -5, -4, -3, -2, -1, 2, 5, 6, 9, 10, 11, 12, 13, 14]

# In the order of the codes: ACDEFGHIKLMNPQRSTVWY, and the unknown residue.
_CLASSES = "A C DEN FWY G H ILMV KRQ P ST X".split()
_LETTERS = np.array(
    [
        4 * number + group.index(residue)
        for residue in "ACDEFGHIKLMNPQRSTVWYX"
        for number, group in enumerate(_CLASSES)
        if residue in group
    ],
    np.uint8,
)
cdef const uint8_t[::1] LETTER_OF = _LETTERS


def layout(lengths):
    """Where each target starts among the letters, and then their total."""
    room = (lengths + WINDOW // 2 + 4 + BLOCK - 1) // BLOCK * BLOCK
    return WINDOW + np.append(0, np.cumsum(room)).astype(np.int64)


cdef inline int32_t word_at(const uint8_t *letters) noexcept nogil:
    cdef int32_t word = 0, rarity = 0
    cdef int k
    for k in range(WORD):
        word = word * CLASSES + (letters[PATTERN[k]] >> 2)
        rarity += RARITY[letters[PATTERN[k]] >> 2]
    return word if rarity >= COMMON else -1


cdef inline uint64_t print_at(const uint8_t *letters) noexcept nogil:
    cdef uint64_t found = 0
    cdef int k
    for k in range(16):
        found = found << 4 | letters[AROUND[k]] >> 2
    return found


def build(const uint8_t[::1] codes, const int64_t[::1] offsets):
    """The targets' letters, the bounds of each word's places, those places, and their prints."""
    cdef const int64_t[::1] firsts = layout(np.diff(offsets))
    cdef Py_ssize_t count = offsets.shape[0] - 1, i, at
    all_letters = np.full(firsts[count] + WINDOW, PADDING, np.uint8)
    all_starts = np.zeros(WORD_COUNT + 2, np.int32)
    cdef uint8_t[::1] letters = all_letters
    cdef int32_t[::1] starts = all_starts
    cdef int32_t word
    with nogil:
        for i in range(count):
            for at in range(offsets[i], offsets[i + 1]):
                letters[firsts[i] + at - offsets[i]] = LETTER_OF[min(codes[at], RESIDUES)]
        for at in range(WINDOW, firsts[count]):
            word = word_at(&letters[at])
            if word >= 0:
                starts[word + 2] += 1
    np.cumsum(all_starts, out=all_starts)
    all_places = np.zeros(starts[WORD_COUNT + 1] + PRINTS, np.int32)
    all_prints = np.zeros(len(all_places), np.int64)
    cdef int32_t[::1] places = all_places
    cdef int64_t[::1] prints = all_prints
    with nogil:
        for at in range(WINDOW, firsts[count]):
            word = word_at(&letters[at])
            if word >= 0:
                places[starts[word + 1]] = <int32_t>at
                prints[starts[word + 1]] = <int64_t>print_at(&letters[at])
                starts[word + 1] += 1
    return all_letters, all_starts[:WORD_COUNT + 1], all_places, all_prints


cdef struct Target:
    int32_t best, extra
    int32_t diagonal, reached  # of its last segment, which is not extended twice
    int32_t low, high, centre  # the diagonals of its fair segments, and that of the best


cdef struct Entry:
    int32_t key, position  # an entry of the index or a place, and where it stands in the query


cdef class Index:
    """The arrays of :func:`build`. Their values are not checked, so each use is kept in range."""

    cdef const uint8_t[::1] letters
    cdef const int32_t[::1] starts, places, owners
    cdef const int32_t[::1] handicaps, firsts
    cdef const int64_t[::1] prints
    cdef uint32_t crowded
    cdef int8_t scores[LETTERS * LETTERS]

    def __init__(self, letters, starts, places, prints, lengths, matrix):
        firsts = layout(lengths)
        if (
            len(letters) != firsts[len(lengths)] + WINDOW or len(starts) != WORD_COUNT + 1
            or not len(places) == len(prints) >= PRINTS
        ):
            raise ValueError("the seed index does not match the sequences")
        self.letters, self.starts, self.places, self.prints = letters, starts, places, prints
        self.firsts = firsts.astype(np.int32)
        blocks = np.diff(firsts) // BLOCK
        blocks[0] += WINDOW // BLOCK
        blocks[len(blocks) - 1] += WINDOW // BLOCK
        self.owners = np.repeat(np.arange(len(lengths), dtype=np.int32), blocks)
        # A longer target has more chances, by about this much of a score.
        self.handicaps = np.round(3 * np.log(np.maximum(lengths, 1))).astype(np.int32)
        self.crowded = max(20_000, len(places) // 2000)
        memset(self.scores, 0x80, sizeof(self.scores))
        padded = np.pad(matrix, (0, 1), constant_values=-1).astype(np.int8)
        for a in range(RESIDUES + 1):
            for b in range(RESIDUES + 1):
                self.scores[LETTER_OF[a] * LETTERS + LETTER_OF[b]] = padded[a, b]


cdef class Search:
    """Room to search one query after another. Not to be shared by threads."""

    cdef Index index
    cdef const uint8_t[::1] allowed
    cdef Target[::1] targets
    cdef int32_t[::1] touched
    cdef Py_ssize_t count, waiting
    cdef uint8_t *query
    cdef uint8_t *weights
    cdef int least_print, least_window, barred
    cdef Entry hits[HITS + PRINTS]

    def __init__(self, Index index, const uint8_t[::1] allowed):
        self.index, self.allowed = index, allowed
        self.targets = np.zeros(allowed.shape[0], "i4," * 7)
        self.touched = np.empty(allowed.shape[0], np.int32)

    def run(
        self, const uint8_t[::1] codes, const int64_t[::1] offsets, const int32_t[::1] barred,
        Py_ssize_t width, tuning, const uint8_t[::1] stop
    ):
        """Each query's ``width`` best targets or -1, their merits, and their bands' two ends."""
        cdef Py_ssize_t queries = offsets.shape[0] - 1, i, at
        found = np.full((queries, width), -1, np.int32)
        merits = np.zeros((queries, width), np.int32)
        bands = np.zeros((queries, width, 2), np.int32)
        cdef int32_t[:, ::1] out = found, out_merits = merits
        cdef int32_t[:, :, ::1] out_bands = bands
        cdef Py_ssize_t room = np.diff(offsets).max(initial=0) + 2 * WINDOW
        cdef uint8_t[:, ::1] work = np.zeros((2, room), np.uint8)
        cdef uint32_t[:, ::1] lists = np.zeros((room, 2), np.uint32)
        cdef Py_ssize_t length
        cdef int least_print = tuning[0], least_window = tuning[1], few = tuning[2]
        self.query, self.weights = &work[0, WINDOW], &work[1, WINDOW]
        with nogil:
            for i in range(queries):
                if stop[0]:
                    break
                length, self.barred = offsets[i + 1] - offsets[i], barred[i]
                self.least_print = least_print - (length <= few)
                self.least_window = least_window - 8 * (length <= few)
                # The query's padding differs from the targets', so that the two never match.
                memset(&work[0, 0], PADDING - 4, length + 2 * WINDOW)
                for at in range(length):
                    self.query[at] = LETTER_OF[codes[offsets[i] + at]]
                    self.weights[at] = max(self.index.scores[self.query[at] * (LETTERS + 1)] - 1, 0)
                self.look_up(length, &lists[0, 0])
                self.collect(&out[i, 0], &out_merits[i, 0], &out_bands[i, 0, 0], width)
        return found, merits, bands

    cdef void look_up(self, Py_ssize_t length, uint32_t *lists) noexcept nogil:
        """Read the list of each of the query's words."""
        cdef const uint32_t *starts = <const uint32_t *>&self.index.starts[0]
        cdef const uint64_t *prints = <const uint64_t *>&self.index.prints[0]
        cdef uint32_t total = self.index.prints.shape[0] - PRINTS, first, last, entry, alike
        cdef uint64_t own
        cdef Py_ssize_t at
        cdef int32_t word
        for at in range(length + AHEAD):
            word = word_at(self.query + at)
            first, last = starts[max(word, 0)], starts[max(word, 0) + 1]
            last *= word >= 0 and last <= total and last - first <= self.index.crowded
            lists[2 * at], lists[2 * at + 1] = first, last
        for at in range(length):
            first, last = lists[2 * (at + AHEAD)], lists[2 * (at + AHEAD) + 1]
            while first < min(last, lists[2 * (at + AHEAD)] + 256):
                prefetch(prints + first)
                first += 8
            first, last, own = lists[2 * at], lists[2 * at + 1], print_at(self.query + at)
            while first < last:
                alike = alike_prints(prints + first, own, self.least_print)
                alike &= (1u << min(last - first, <uint32_t>PRINTS)) - 1
                while alike:
                    entry, alike = first + lowest_bit(alike), alike & (alike - 1)
                    prefetch(&self.index.places[entry])
                    self.hits[self.waiting] = Entry(entry, <int32_t>at)
                    self.waiting += 1
                if self.waiting >= HITS:
                    self.check()
                first += PRINTS
        self.check()

    cdef void check(self) noexcept nogil:
        cdef const uint8_t *letters = &self.index.letters[0]
        cdef uint32_t room = self.index.letters.shape[0] - 2 * WINDOW, place
        cdef Py_ssize_t k, first, passed = 0
        for k in range(self.waiting):
            place = WINDOW + min(<uint32_t>self.index.places[self.hits[k].key] - WINDOW, room)
            prefetch(letters + place - BEFORE)
            prefetch(letters + place - BEFORE + WINDOW - 1)
            self.hits[k].key = place
        for k in range(self.waiting):
            first = self.hits[k].position - BEFORE
            self.hits[passed] = self.hits[k]
            passed += self.least_window <= window_score(
                self.query + first, self.weights + first, letters + self.hits[k].key - BEFORE
            )
        for k in range(passed):
            prefetch(&self.index.owners[self.hits[k].key // BLOCK])
        for k in range(passed):
            self.extend(self.hits[k].key, self.hits[k].position)
        self.waiting = 0

    cdef inline int reach(
        self, const uint8_t *query, const uint8_t *target, int step, int most, int *length
    ) noexcept nogil:
        """The best score of an extension in one direction."""
        cdef int run = 0, best = 0, k
        length[0] = 0
        for k in range(most):
            run += self.index.scores[query[k * step] * LETTERS + (target[k * step] & PADDING)]
            length[0] = k if run > best else length[0]
            best = max(best, run)
            if run < best - DROP:
                break
        return best

    cdef void extend(self, int32_t place, int32_t position) noexcept nogil:
        cdef int32_t owner = self.index.owners[place // BLOCK]
        cdef Target *target = &self.targets[owner]
        cdef const uint8_t *letters = &self.index.letters[place]
        cdef int score, length
        if owner == self.barred or not self.allowed[owner]:
            return
        if target.best and target.diagonal == place - position and position <= target.reached:
            return
        score = self.reach(self.query + position - 1, letters - 1, -1, place, &length)
        score += self.reach(
            self.query + position, letters, 1, <int>(self.index.letters.shape[0] - place), &length
        )
        if score <= 0 or score == target.best:  # most likely the same segment again
            return
        if not target.best:
            self.touched[self.count] = owner
            self.count += 1
            target.low = target.high = position - place
        if score > target.best:
            target.centre = position - place
        if score >= FAIR or score > target.best:
            target.low = min(target.low, position - place)
            target.high = max(target.high, position - place)
        target.diagonal, target.reached = place - position, position + length
        target.extra += max(min(score, target.best) - CHANCE, 0)
        target.best = max(score, target.best)

    cdef void collect(
        self, int32_t *found, int32_t *merits, int32_t *bands, Py_ssize_t width
    ) noexcept nogil:
        """Keep the best targets in order, and clear the room for the next query."""
        cdef Py_ssize_t k, slot
        cdef int32_t owner, merit, first
        cdef Target *target
        for k in range(self.count):
            owner = self.touched[k]
            target = &self.targets[owner]
            merit = target.best + min(target.extra, 2 * target.best) - self.index.handicaps[owner]
            target.best = target.extra = 0
            slot = width
            while slot and merits[slot - 1] < merit:
                slot -= 1
                if slot + 1 < width:
                    found[slot + 1], merits[slot + 1] = found[slot], merits[slot]
            if slot < width:
                found[slot], merits[slot] = owner, merit
        for slot in range(min(width, self.count)):
            if found[slot] >= 0:
                target, first = &self.targets[found[slot]], self.index.firsts[found[slot]]
                bands[2 * slot] = first + max(target.low, target.centre - FARTHEST) - MARGIN
                bands[2 * slot + 1] = first + min(target.high, target.centre + FARTHEST) + MARGIN
        self.count = 0
