/* The vector code of the alignment kernel: one set of functions for each instruction set. */
#ifndef PROTSVM_SIMD_H
#define PROTSVM_SIMD_H

#include <stddef.h>
#include <stdint.h>

#define LETTERS 21      /* 20 residues and "unknown" */
#define PAD 21          /* the code past a target's end; it aligns with nothing */
#define ROW 32          /* entries in a row of a score table */
#define MAX_LANES 32
#define SCREEN_LANES 64 /* targets in a group of the prefilter, on every path */
#define SCREEN_STEP 16  /* a group's length is padded to a multiple of this */

typedef struct {
    double odds[LETTERS * ROW]; /* exp(beta * score), and 0 for PAD */
    float narrow_odds[(PAD + 1) * ROW];
    double open, extend; /* exp(-beta * cost) */
    int tile;            /* a multiple of 4: the side of a square of cells that fits one scale */
    int8_t scores[LETTERS * ROW]; /* in whole numbers, and -128 for PAD */
    int16_t whole_open, whole_extend; /* the costs in the same units; opening costs no less */
} Scoring;

/* Write log(1 + the sum over all local alignments) of a query and each lane's target.
 * `columns` holds the targets interleaved, and padded to `width`, a multiple of 4.
 * `work` is 64-byte aligned, with room for align_work(length) bytes. */
typedef void (*Align)(const Scoring *scoring, const uint8_t *query, int length,
                      const uint8_t *columns, int width, void *work, double *out,
                      const volatile uint8_t *stop);

/* Write the best ungapped score, up to 255, of each query and each of a group's targets.
 * `work` is 64-byte aligned, with room for 64 bytes for each residue of the queries.
 * Without `scores`, `columns` holds profiles: each column's scores, letter by letter. */
typedef void (*Screen)(const int8_t *scores, const uint8_t *codes, const int64_t *offsets,
                       int queries, const uint8_t *columns, int width, void *work, uint8_t *out,
                       ptrdiff_t stride);

enum { PAIR, QUERY_ONLY, TARGET_ONLY }; /* the kinds of column in an alignment */

typedef struct {
    const int8_t *scores;  /* the matrix or, without a target, a row for each column of a profile */
    const uint8_t *target;
    const uint8_t *query;  /* with MAX_LANES of PAD on either side */
    int rows, length;      /* of the target and of the query */
    int low, high;         /* the band: a place in the query less one in the target */
    int open, extend;
} Pair;

typedef struct {
    int32_t score, start, stop, target_start, target_stop, columns;
} Located;

/* Find a pair's best local alignment, and write its columns to `steps`, the last first.
 * `work` is 64-byte aligned, with `room` for at least 1,024 bytes for each residue of the target and
 * 8 for each of the query. Returns 0 if the score does not fit. */
typedef int (*Locate)(Pair pair, void *work, size_t room, uint8_t *steps, Located *out,
                      const volatile uint8_t *stop);

typedef struct {
    const char *name;
    int narrow_lanes, wide_lanes, best_lanes;
    Align narrow; /* single precision; gives infinity where the sum does not fit */
    Align wide;   /* double precision with a scale for each tile; never overflows */
    Align best;   /* the best alignment's score, in place of the sum; infinity past 16 bits */
    Screen screen;
    Locate locate;
} Path;

static inline size_t align_work(size_t length) { return 256 * (length + 8); }

/* Fill `paths` with those that this processor can run, the fastest first. Returns their count. */
int available_paths(Path paths[3]);

/* A Locate in 32 bits, which always fits. */
extern const Locate wide_locate;

#endif
