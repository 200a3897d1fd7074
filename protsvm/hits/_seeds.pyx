# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False
"""A search by spaced seeds.

The index lists where each word of five residues, read under the pattern 1101011, stands in the
targets. Each place at which a query's word is found is checked by the identical and the similar
residues in a window of 32 around it. The few that pass are extended without gaps. A target's merit
is its best segment's score, plus what its other segments score above chance.

A query with no overwhelming target is searched again, with the words that are similar to its own.

Targets are laid end to end as *letters*, in which similar residues share all but the two lowest
bits. At least a half window of padding lies between two, so nothing has to test for an end.
"""

from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memset

import numpy as np

cdef extern from "window.h" nogil:
    enum:
        WINDOW
    int window_score(const uint8_t *query, const uint8_t *weights, const uint8_t *target)
    void prefetch(const void *address)

cdef enum:
    RESIDUES = 20
    WORD = 5
    SPAN = 7
    WORD_COUNT = 3200000
    LETTERS = 64
    PADDING = 63
    BLOCK = 16  # each target starts at a multiple of this
    BEFORE = 13  # of a window's letters, that come before the word
    QUEUE = 2048  # words that are looked up together, so that their memory is fetched together
    HITS = 4096
    MOST_SIMILAR = 128
    DROP = 20  # an extension ends this far below its best
    CHANCE = 32  # a segment's score that says nothing more, once the best is counted

cdef int PATTERN[WORD]
PATTERN[:] = [0, 1, 3, 5, 6]

WORDS = WORD_COUNT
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


cdef inline int32_t word_at(const uint8_t *codes) noexcept nogil:
    cdef int32_t word = 0
    cdef int k
    for k in range(WORD):
        if codes[PATTERN[k]] >= RESIDUES:
            return -1
        word = word * RESIDUES + codes[PATTERN[k]]
    return word


def build(const uint8_t[::1] codes, const int64_t[::1] offsets):
    """The targets' letters, the bounds of each word's places, and those places."""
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
            for at in range(offsets[i], offsets[i + 1] - SPAN + 1):
                word = word_at(&codes[at])
                if word >= 0:
                    starts[word + 2] += 1
    np.cumsum(all_starts, out=all_starts)
    all_places = np.empty(starts[WORD_COUNT + 1], np.int32)
    cdef int32_t[::1] places = all_places
    with nogil:
        for i in range(count):
            for at in range(offsets[i], offsets[i + 1] - SPAN + 1):
                word = word_at(&codes[at])
                if word >= 0:
                    places[starts[word + 1]] = <int32_t>(firsts[i] + at - offsets[i])
                    starts[word + 1] += 1
    return all_letters, all_starts[:WORD_COUNT + 1], all_places


cdef struct Target:
    int32_t best, extra
    int32_t diagonal, reached  # of its last segment, which is not extended twice


cdef struct Entry:
    int32_t key, position  # a word or a place, and where it stands in the query


cdef class Index:
    """The arrays of :func:`build`. They may be mapped and unread, so each use is kept in range."""

    cdef const uint8_t[::1] letters
    cdef const int32_t[::1] starts, places, owners
    cdef const int32_t[::1] handicaps
    cdef uint32_t crowded
    cdef int8_t scores[LETTERS * LETTERS]
    cdef int8_t ranked_scores[RESIDUES][RESIDUES]
    cdef uint8_t ranked[RESIDUES][RESIDUES]  # each residue's substitutes, the best first

    def __init__(self, letters, starts, places, lengths, matrix):
        firsts = layout(lengths)
        if len(letters) != firsts[len(lengths)] + WINDOW or len(starts) != WORD_COUNT + 1:
            raise ValueError("the seed index does not match the sequences")
        self.letters, self.starts, self.places = letters, starts, places
        blocks = np.diff(firsts) // BLOCK
        blocks[0] += WINDOW // BLOCK
        blocks[len(blocks) - 1] += WINDOW // BLOCK
        self.owners = np.repeat(np.arange(len(lengths), dtype=np.int32), blocks)
        # A longer target has more chances, by about this much of a score.
        self.handicaps = np.round(3 * np.log(np.maximum(lengths, 1))).astype(np.int32)
        self.crowded = max(2000, len(places) // 5000)
        memset(self.scores, 0x80, sizeof(self.scores))
        padded = np.pad(matrix, (0, 1), constant_values=-1).astype(np.int8)
        for a in range(RESIDUES + 1):
            for b in range(RESIDUES + 1):
                self.scores[LETTER_OF[a] * LETTERS + LETTER_OF[b]] = padded[a, b]
        for a in range(RESIDUES):
            for rank, b in enumerate(np.argsort(-matrix[a], kind="stable")):
                self.ranked[a][rank], self.ranked_scores[a][rank] = b, padded[a, b]


cdef class Search:
    """Room to search one query after another. Not to be shared by threads."""

    cdef Index index
    cdef const uint8_t[::1] allowed
    cdef Target[::1] targets
    cdef int32_t[::1] touched
    cdef Py_ssize_t count, queued, waiting, length
    cdef uint8_t *query
    cdef uint8_t *weights
    cdef int passing, top
    cdef Entry words[QUEUE + MOST_SIMILAR]
    cdef Entry hits[HITS]

    def __init__(self, Index index, const uint8_t[::1] allowed):
        self.index, self.allowed = index, allowed
        fields = [(name, np.int32) for name in ("best", "extra", "diagonal", "reached")]
        self.targets = np.zeros(allowed.shape[0], fields)
        self.touched = np.empty(allowed.shape[0], np.int32)

    def run(
        self, const uint8_t[::1] codes, const int64_t[::1] offsets, Py_ssize_t width, tuning,
        const uint8_t[::1] stop
    ):
        """Each query's ``width`` best targets, or -1, and their merits."""
        cdef Py_ssize_t queries = offsets.shape[0] - 1, i, at
        found = np.full((queries, width), -1, np.int32)
        merits = np.zeros((queries, width), np.int32)
        cdef int32_t[:, ::1] out = found, out_merits = merits
        cdef Py_ssize_t room = np.diff(offsets).max(initial=0) + 2 * WINDOW
        cdef uint8_t[:, ::1] work = np.zeros((2, room), np.uint8)
        cdef int overwhelming = tuning.overwhelming, similar = tuning.similar_word
        cdef int exact_window = tuning.exact_window, similar_window = tuning.similar_window
        cdef const uint8_t *own
        cdef int32_t word
        self.query, self.weights = &work[0, WINDOW], &work[1, WINDOW]
        with nogil:
            for i in range(queries):
                if stop[0]:
                    break
                own, self.length = &codes[0] + offsets[i], offsets[i + 1] - offsets[i]
                # The query's padding differs from the targets', so that the two never match.
                memset(&work[0, 0], PADDING - 4, self.length + 2 * WINDOW)
                for at in range(self.length):
                    self.query[at] = LETTER_OF[own[at]]
                    self.weights[at] = max(self.index.scores[self.query[at] * (LETTERS + 1)] - 1, 0)
                self.top, self.passing = 0, exact_window
                for at in range(self.length - SPAN + 1):
                    word = word_at(own + at)
                    if word >= 0:
                        self.queue(word, at)
                    if self.queued >= QUEUE:
                        self.look_up()
                self.look_up()
                if self.top < overwhelming:
                    self.passing = similar_window
                    for at in range(self.length - SPAN + 1):
                        self.queue_similar(own + at, at, similar)
                        if self.queued >= QUEUE:
                            self.look_up()
                    self.look_up()
                self.collect(&out[i, 0], &out_merits[i, 0], width)
        return found, merits

    cdef inline void queue(self, int32_t word, Py_ssize_t position) noexcept nogil:
        prefetch(&self.index.starts[word])
        self.words[self.queued] = Entry(word, <int32_t>position)
        self.queued += 1

    cdef void queue_similar(self, const uint8_t *codes, Py_ssize_t at, int least) noexcept nogil:
        """Queue the other words that score at least ``least`` against the word at ``codes``."""
        cdef int32_t own = word_at(codes)
        cdef int k, best = 0
        if own < 0:
            return
        for k in range(WORD):
            best += self.index.ranked_scores[codes[PATTERN[k]]][0]
        self.descend(codes, at, own, 0, 0, min(best - least, 9), self.queued + MOST_SIMILAR)

    cdef void descend(
        self, const uint8_t *codes, Py_ssize_t at, int32_t own, int depth, int32_t word, int slack,
        Py_ssize_t full
    ) noexcept nogil:
        cdef int residue = codes[PATTERN[depth]], rank, loss
        cdef int32_t longer
        for rank in range(RESIDUES):
            loss = self.index.ranked_scores[residue][0] - self.index.ranked_scores[residue][rank]
            if loss > slack or self.queued == full:
                return
            longer = word * RESIDUES + self.index.ranked[residue][rank]
            if depth < WORD - 1:
                self.descend(codes, at, own, depth + 1, longer, slack - loss, full)
            elif longer != own:
                self.queue(longer, at)

    cdef void look_up(self) noexcept nogil:
        """Turn the queued words into hits, and check them."""
        cdef const int32_t *starts = &self.index.starts[0]
        cdef const int32_t *places = &self.index.places[0]
        cdef const uint8_t *letters = &self.index.letters[0]
        cdef uint32_t total = self.index.places.shape[0], first, last, place, entry
        cdef uint32_t room = self.index.letters.shape[0] - 2 * WINDOW
        cdef Py_ssize_t k
        for k in range(self.queued):
            prefetch(places + <uint32_t>starts[self.words[min(k + 12, self.queued - 1)].key])
            first, last = starts[self.words[k].key], starts[self.words[k].key + 1]
            if last > total or last - first > self.index.crowded:
                continue
            for entry in range(first, last):
                place = WINDOW + min(<uint32_t>places[entry] - WINDOW, room)
                prefetch(letters + place - BEFORE)
                prefetch(letters + place - BEFORE + WINDOW - 1)
                self.hits[self.waiting] = Entry(place, self.words[k].position)
                self.waiting += 1
                if self.waiting == HITS:
                    self.check()
        self.queued = 0
        self.check()

    cdef void check(self) noexcept nogil:
        cdef const uint8_t *letters = &self.index.letters[0]
        cdef Py_ssize_t k, first, passed = 0
        for k in range(self.waiting):
            first = self.hits[k].position - BEFORE
            self.hits[passed] = self.hits[k]
            passed += self.passing <= window_score(
                self.query + first, self.weights + first, letters + self.hits[k].key - BEFORE
            )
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
        if not self.allowed[owner]:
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
        target.diagonal, target.reached = place - position, position + length
        target.extra += max(min(score, target.best) - CHANCE, 0)
        target.best = max(score, target.best)
        self.top = max(self.top, target.best)

    cdef void collect(self, int32_t *found, int32_t *merits, Py_ssize_t width) noexcept nogil:
        """Keep the best targets in order, and clear the room for the next query."""
        cdef Py_ssize_t k, slot
        cdef int32_t owner, merit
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
        self.count = 0
