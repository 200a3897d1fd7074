/* The NEON path, which every 64-bit Arm processor has. */

#include <arm_neon.h>

static inline int8x16_t neon_lookup(const int8_t *row, const uint8_t *codes)
{
    const int8x16x2_t table = {{vld1q_s8(row), vld1q_s8(row + 16)}};
    return vqtbl2q_s8(table, vld1q_u8(codes));
}

static inline int16x8_t neon_lookup_words(const int8_t *row, const uint8_t *codes)
{
    const int8x16x2_t table = {{vld1q_s8(row), vld1q_s8(row + 16)}};
    return vmovl_s8(vqtbl2_s8(table, vld1_u8(codes)));
}

static inline int16x8_t neon_subs(int16x8_t a, int16x8_t b)
{
    return vreinterpretq_s16_u16(vqsubq_u16(vreinterpretq_u16_s16(a), vreinterpretq_u16_s16(b)));
}

static inline int16x8_t neon_rising(int16x8_t a)
{
    a = vmaxq_s16(a, vextq_s16(vdupq_n_s16(0), a, 7));
    a = vmaxq_s16(a, vextq_s16(vdupq_n_s16(0), a, 6));
    return vmaxq_s16(a, vextq_s16(vdupq_n_s16(0), a, 4));
}

#define NAME(name) neon_narrow_##name
#define REAL float
#define VEC float32x4_t
#define LANES 4
#define SPLAT vdupq_n_f32
#define ADD vaddq_f32
#define MUL vmulq_f32
#define FMA(a, b, c) vfmaq_f32(c, a, b)
#include "align.h"

#define NAME(name) neon_wide_##name
#define WIDE
#define REAL double
#define VEC float64x2_t
#define LANES 2
#define SPLAT vdupq_n_f64
#define ADD vaddq_f64
#define MUL vmulq_f64
#define FMA(a, b, c) vfmaq_f64(c, a, b)
#include "align.h"

#define NAME(name) neon_##name
#define VEC int16x8_t
#define LANES 8
#define SPLAT vdupq_n_s16
#define ADDS vqaddq_s16
#define SUBS neon_subs
#define MAX vmaxq_s16
#define LOOKUP neon_lookup_words
#include "best.h"

#define NAME(name) neon_##name
#define CELL int16_t
#define VEC int16x8_t
#define LANES 8
#define SPLAT vdupq_n_s16
#define ADDS vqaddq_s16
#define SUBS neon_subs
#define MAX vmaxq_s16
#define LOOKUP neon_lookup_words
#define RISING neon_rising
#define LAST(a) vdupq_laneq_s16(a, 7)
#define NEXT(a, b) vextq_s16(a, b, 1)
#include "band.h"

#define NAME(name) neon_##name
#define VEC int8x16_t
#define LANES 16
#define STEP 16
#define SPLAT vdupq_n_s8
#define ADDS vqaddq_s8
#define MAX vmaxq_s8
#define LOOKUP neon_lookup
#include "screen.h"
