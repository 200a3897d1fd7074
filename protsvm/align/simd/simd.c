/* Instantiates the other headers for each instruction set, and chooses among them at run time.
 * Nothing here needs a compiler flag, so a wheel does not depend on the machine that built it.
 * Vectors are also read as arrays of numbers: compile without strict aliasing. */
#include "simd.h"

#include <math.h>
#include <string.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX2(a, b) ((a) > (b) ? (a) : (b))
#define LN2 0.693147180559945309417
/* Single precision counts in units of 2^-90, which more than doubles the scores that fit. */
#define NARROW_ONE 8.0779356694631609e-28f
#define NARROW_LIMIT 1e30

#if defined(__GNUC__)
#define UNROLL _Pragma("GCC unroll 16")
#else
#define UNROLL
#endif

#if defined(__x86_64__) || defined(_M_X64)
#include <immintrin.h>
static inline unsigned int flush_denormals(void)
{
    unsigned int mode = _mm_getcsr();
    _mm_setcsr(mode | 0x8040);
    return mode;
}
static inline void restore_denormals(unsigned int mode) { _mm_setcsr(mode); }
#else
static inline unsigned int flush_denormals(void) { return 0; }
static inline void restore_denormals(unsigned int mode) { (void)mode; }
#endif

/* ---- Portable: plain loops over short arrays, which compilers vectorise ---- */

#define TARGET
#define PIN(vector)
#define ADDS_INTO(sum, a, b) sum = ADDS(a, b)
#define ARRAY(type, element, lanes)                \
    typedef struct { element v[lanes]; } type;     \
    static inline type type##_splat(element a)     \
    {                                              \
        type r;                                    \
        for (int i = 0; i < lanes; i++) r.v[i] = a; \
        return r;                                  \
    }
#define EACH(type, name, lanes, expression)                  \
    static inline type type##_##name(type a, type b)         \
    {                                                        \
        type r;                                              \
        for (int i = 0; i < lanes; i++) r.v[i] = expression; \
        return r;                                            \
    }
ARRAY(f32, float, 4)
EACH(f32, add, 4, a.v[i] + b.v[i])
EACH(f32, mul, 4, a.v[i] * b.v[i])
ARRAY(f64, double, 2)
EACH(f64, add, 2, a.v[i] + b.v[i])
EACH(f64, mul, 2, a.v[i] * b.v[i])
ARRAY(i8, int8_t, 16)
EACH(i8, max, 16, a.v[i] > b.v[i] ? a.v[i] : b.v[i])

static inline i8 i8_adds(i8 a, i8 b)
{
    i8 r;
    for (int i = 0; i < 16; i++) {
        int16_t sum = (int16_t)(a.v[i] + b.v[i]);
        sum = sum > 127 ? 127 : sum;
        r.v[i] = (int8_t)(sum < -128 ? -128 : sum);
    }
    return r;
}

static inline i8 i8_lookup(const int8_t *row, const uint8_t *codes)
{
    i8 r;
    for (int i = 0; i < 16; i++) r.v[i] = row[codes[i]];
    return r;
}

ARRAY(i16, int16_t, 8)
EACH(i16, max, 8, MAX2(a.v[i], b.v[i]))
EACH(i16, adds, 8, (int16_t)MIN(a.v[i] + b.v[i], INT16_MAX))
EACH(i16, subs, 8, (int16_t)(MAX2(a.v[i], b.v[i]) - b.v[i]))

static inline i16 i16_lookup(const int8_t *row, const uint8_t *codes)
{
    i16 r;
    for (int i = 0; i < 8; i++) r.v[i] = row[codes[i]];
    return r;
}

#define NAME(name) portable_narrow_##name
#define REAL float
#define VEC f32
#define LANES 4
#define SPLAT f32_splat
#define ADD f32_add
#define MUL f32_mul
#define FMA(a, b, c) f32_add(f32_mul(a, b), c)
#include "align.h"

#define NAME(name) portable_wide_##name
#define WIDE
#define REAL double
#define VEC f64
#define LANES 2
#define SPLAT f64_splat
#define ADD f64_add
#define MUL f64_mul
#define FMA(a, b, c) f64_add(f64_mul(a, b), c)
#include "align.h"

#define NAME(name) portable_##name
#define VEC i16
#define LANES 8
#define SPLAT i16_splat
#define ADDS i16_adds
#define SUBS i16_subs
#define MAX i16_max
#define LOOKUP i16_lookup
#include "best.h"

#define NAME(name) portable_##name
#define CELL int32_t
#define VEC int32_t
#define LANES 1
#define SPLAT(a) (a)
#define ADDS(a, b) ((a) + (b))
#define SUBS(a, b) MAX2((a) - (b), 0)
#define MAX MAX2
#define LOOKUP(row, codes) (row)[*(codes)]
#define RISING(a) (a)
#define LAST(a) (a)
#define NEXT(a, b) (b)
#include "band.h"

const Locate wide_locate = portable_locate;

#define NAME(name) portable_##name
#define VEC i8
#define LANES 16
#define STEP 8
#define SPLAT i8_splat
#define ADDS i8_adds
#define MAX i8_max
#define LOOKUP i8_lookup
#include "screen.h"

#if defined(__x86_64__) && defined(__GNUC__)
#define HAVE_X86
#include "x86.h"
#elif defined(__aarch64__)
#define HAVE_NEON
#include "neon.h"
#endif

#define PATH(name, lanes)                                                           \
    (Path){#name, lanes, lanes / 2, lanes * 2, name##_narrow_align, name##_wide_align, \
           name##_best, name##_screen, name##_locate}

int available_paths(Path paths[3])
{
    int count = 0;
#if defined(HAVE_X86)
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw"))
        paths[count++] = PATH(avx512, 16);
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        paths[count++] = PATH(avx2, 8);
#elif defined(HAVE_NEON)
    paths[count++] = PATH(neon, 4);
#endif
    paths[count++] = PATH(portable, 4);
    return count;
}
