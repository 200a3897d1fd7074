/* The vector code of the language model: one set of functions for each instruction set. */
#ifndef PROTSVM_STEPS_H
#define PROTSVM_STEPS_H

#include <stddef.h>
#include <stdint.h>

#define MAX_LANES 16
#define MAX_HEAD 128   /* the most dimensions of a head, a multiple of 8; with VNNI, 32 */
#define ROTATED 32     /* inputs that one Hadamard rotation mixes */
#define TILE_ROWS 8    /* the int8 product works on tiles of this many rows ... */
#define TILE_WIDTH 48  /* ... and outputs */
#define COMPONENTS 64  /* bytes in a residue's vector */

/* The limits of int8_avx2.h, on each number and on the length of each group of 16. Rounding adds
 * up to 2 to a length. 2 * (2 * 105) * 78 and (198 + 2) * (161 + 2) are both under 2^15. */
#define MOST_WEIGHT 105
#define MOST_INPUT 78
#define WEIGHT_NORM 198
#define INPUT_NORM 161

/* A dense layer in int8, with a multiple of TILE_WIDTH outputs. The weight from input k to output
 * n is weights[n / TILE_WIDTH][k / 4][n % TILE_WIDTH][k % 4] * scales[n], and sums[n] is the sum
 * of those over k. Without VNNI, a weight is stored with MOST_WEIGHT added. */
typedef struct {
    const int8_t *weights;
    const float *scales, *sums, *bias;
    int inputs, outputs;
} Dense;

/* A pair of residues scores the dot product of their vectors plus letters[32 * a + b]. */
typedef struct {
    const float *letters;
    float open, extend;
} Costs;

/* A sequence's residues. */
typedef struct {
    const int8_t *vectors;
    const uint8_t *codes;
    int length;
} Chain;

/* Every `work` is 64-byte aligned, with the room that the function of that name asks for. */
typedef struct {
    const char *name;
    int lanes;
    /* Give each row a mean of 0 and a variance of 1. */
    void (*normalise)(const float *rows, int count, int width, float epsilon, float *out);
    void (*gelu)(float *values, size_t count);
    /* Rotary self-attention. A row of `rows` holds a token's queries, keys and values, and
     * one of `turns` its cosines and sines. The softmax is in base 2. */
    void (*attend)(const float *rows, int count, int heads, int size, const float *turns,
                   void *work, float *out);
    /* Write the best local alignment score of a query and each of up to `lanes` targets. */
    void (*align)(const Costs *costs, Chain query, const Chain *targets, int count, void *work,
                  float *out);
    /* NULL without int8 instructions. */
    void (*multiply)(const Dense *dense, const float *rows, int count, void *work, float *out);
} Steps;

static inline size_t attend_work(size_t count) { return 8 * (MAX_LANES + MAX_HEAD) * (count + 8); }
static inline size_t align_work(size_t length) { return (4 * COMPONENTS + 128) * (length + 4); }
static inline size_t multiply_work(size_t count, size_t inputs)
{
    return (count + TILE_ROWS) * (inputs / 4 * 5 + 8) + 5 * inputs;
}

/* Fill `paths` with those that this processor can run, the fastest first. Returns their count. */
int available_steps(Steps paths[5]);

#endif
