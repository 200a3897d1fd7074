/* The AVX2 and AVX-512 paths. */

/* Fixes the order of the statements, without which GCC spills and copies half the vectors. */
#undef PIN
#define PIN(vector) __asm__ volatile("" : "+v"(vector))
#undef ADDS_INTO
#define ADDS_INTO(sum, a, b) __asm__ volatile("vpaddsb %2, %1, %0" : "+v"(sum) : "v"(a), "m"(b))

#undef TARGET
#define TARGET __attribute__((target("avx2,fma")))

/* The odds are symmetric, so this transposes the rows of the lanes' letters, four at a time. */
TARGET static inline void avx2_profile(const float *odds, const uint8_t *codes, __m256 *profile)
{
    const float *rows[8];
    UNROLL for (int lane = 0; lane < 8; lane++) rows[lane] = odds + (size_t)codes[lane] * ROW;
    UNROLL for (int a = 0; a < LETTERS; a += 4) {
        __m256 r[4];
        UNROLL for (int i = 0; i < 4; i++)
            r[i] = _mm256_insertf128_ps(_mm256_castps128_ps256(_mm_loadu_ps(rows[i] + a)),
                                        _mm_loadu_ps(rows[i + 4] + a), 1);
        const __m256 low01 = _mm256_unpacklo_ps(r[0], r[1]), low23 = _mm256_unpacklo_ps(r[2], r[3]);
        profile[4 * a] = _mm256_shuffle_ps(low01, low23, 0x44);
        if (a + 1 == LETTERS) break;
        const __m256 high01 = _mm256_unpackhi_ps(r[0], r[1]), high23 = _mm256_unpackhi_ps(r[2], r[3]);
        profile[4 * a + 4] = _mm256_shuffle_ps(low01, low23, 0xee);
        profile[4 * a + 8] = _mm256_shuffle_ps(high01, high23, 0x44);
        profile[4 * a + 12] = _mm256_shuffle_ps(high01, high23, 0xee);
    }
}

TARGET static inline __m256i avx2_lookup(const int8_t *row, const uint8_t *codes)
{
    const __m256i index = _mm256_loadu_si256((const __m256i *)codes);
    const __m256i low = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)row));
    const __m256i high = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)row + 1));
    return _mm256_blendv_epi8(_mm256_shuffle_epi8(low, index), _mm256_shuffle_epi8(high, index),
                              _mm256_slli_epi16(index, 3));
}

TARGET static inline __m256i avx2_lookup_words(const int8_t *row, const uint8_t *codes)
{
    const __m128i index = _mm_loadu_si128((const __m128i *)codes), *table = (const __m128i *)row;
    return _mm256_cvtepi8_epi16(_mm_blendv_epi8(_mm_shuffle_epi8(_mm_loadu_si128(table), index),
                                                _mm_shuffle_epi8(_mm_loadu_si128(table + 1), index),
                                                _mm_slli_epi16(index, 3)));
}

TARGET static inline __m256i avx2_rising(__m256i a)
{
    a = _mm256_max_epi16(a, _mm256_slli_si256(a, 2));
    a = _mm256_max_epi16(a, _mm256_slli_si256(a, 4));
    a = _mm256_max_epi16(a, _mm256_slli_si256(a, 8));
    const __m256i lasts = _mm256_shuffle_epi8(a, _mm256_set1_epi16(0x0f0e));
    return _mm256_max_epi16(a, _mm256_permute2x128_si256(lasts, lasts, 0x08));
}

#define NAME(name) avx2_narrow_##name
#define REAL float
#define VEC __m256
#define LANES 8
#define SPLAT _mm256_set1_ps
#define ADD _mm256_add_ps
#define MUL _mm256_mul_ps
#define FMA _mm256_fmadd_ps
#define PROFILE avx2_profile
#include "align.h"

#define NAME(name) avx2_wide_##name
#define WIDE
#define REAL double
#define VEC __m256d
#define LANES 4
#define SPLAT _mm256_set1_pd
#define ADD _mm256_add_pd
#define MUL _mm256_mul_pd
#define FMA _mm256_fmadd_pd
#include "align.h"

#define NAME(name) avx2_##name
#define VEC __m256i
#define LANES 16
#define SPLAT _mm256_set1_epi16
#define ADDS _mm256_adds_epi16
#define SUBS _mm256_subs_epu16
#define MAX _mm256_max_epi16
#define LOOKUP avx2_lookup_words
#include "best.h"

#define NAME(name) avx2_##name
#define CELL int16_t
#define VEC __m256i
#define LANES 16
#define SPLAT _mm256_set1_epi16
#define ADDS _mm256_adds_epi16
#define SUBS _mm256_subs_epu16
#define MAX _mm256_max_epi16
#define LOOKUP avx2_lookup_words
#define RISING avx2_rising
#define LAST(a) _mm256_permute4x64_epi64(_mm256_shufflehi_epi16(a, 0xff), 0xff)
#define NEXT(a, b) _mm256_alignr_epi8(_mm256_permute2x128_si256(a, b, 0x21), a, 2)
#include "band.h"

#define NAME(name) avx2_##name
#define VEC __m256i
#define LANES 32
#define STEP 8
#define SPLAT _mm256_set1_epi8
#define ADDS _mm256_adds_epi8
#define MAX _mm256_max_epi8
#define LOOKUP avx2_lookup
#include "screen.h"

#undef TARGET
#define TARGET __attribute__((target("avx512f,avx512bw")))

TARGET static inline void avx512_profile(const float *odds, const uint8_t *codes, __m512 *profile)
{
    const __m512i index = _mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)codes));
    for (int a = 0; a < LETTERS; a++, odds += ROW)
        profile[4 * a] = _mm512_permutex2var_ps(_mm512_loadu_ps(odds), index, _mm512_loadu_ps(odds + 16));
}

TARGET static inline void avx512_profile_wide(const double *odds, const uint8_t *codes, __m512d *profile)
{
    const __m512i index = _mm512_cvtepu8_epi64(_mm_loadl_epi64((const __m128i *)codes));
    const __mmask8 third = _mm512_test_epi64_mask(index, _mm512_set1_epi64(16));
    for (int a = 0; a < LETTERS; a++, odds += ROW) {
        const __m512d low = _mm512_permutex2var_pd(_mm512_loadu_pd(odds), index, _mm512_loadu_pd(odds + 8));
        profile[4 * a] = _mm512_mask_permutexvar_pd(low, third, index, _mm512_loadu_pd(odds + 16));
    }
}

TARGET static inline __m512i avx512_lookup(const int8_t *row, const uint8_t *codes)
{
    const __m512i index = _mm512_loadu_si512(codes);
    const __m512i low = _mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i *)row));
    const __m512i high = _mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i *)row + 1));
    return _mm512_mask_shuffle_epi8(_mm512_shuffle_epi8(low, index),
                                    _mm512_test_epi8_mask(index, _mm512_set1_epi8(16)), high, index);
}

TARGET static inline __m512i avx512_lookup_words(const int8_t *row, const uint8_t *codes)
{
    return _mm512_permutexvar_epi16(_mm512_cvtepu8_epi16(_mm256_loadu_si256((const __m256i *)codes)),
                                    _mm512_cvtepi8_epi16(_mm256_loadu_si256((const __m256i *)row)));
}

#define NAME(name) avx512_narrow_##name
#define REAL float
#define VEC __m512
#define LANES 16
#define SPLAT _mm512_set1_ps
#define ADD _mm512_add_ps
#define MUL _mm512_mul_ps
#define FMA _mm512_fmadd_ps
#define PROFILE avx512_profile
#include "align.h"

#define NAME(name) avx512_wide_##name
#define WIDE
#define REAL double
#define VEC __m512d
#define LANES 8
#define SPLAT _mm512_set1_pd
#define ADD _mm512_add_pd
#define MUL _mm512_mul_pd
#define FMA _mm512_fmadd_pd
#define PROFILE avx512_profile_wide
#include "align.h"

#define NAME(name) avx512_##name
#define VEC __m512i
#define LANES 32
#define SPLAT _mm512_set1_epi16
#define ADDS _mm512_adds_epi16
#define SUBS _mm512_subs_epu16
#define MAX _mm512_max_epi16
#define LOOKUP avx512_lookup_words
#include "best.h"

#define avx512_locate avx2_locate /* a band is too narrow to gain from wider vectors */

#define NAME(name) avx512_##name
#define VEC __m512i
#define LANES 64
#define STEP 16
#define SPLAT _mm512_set1_epi8
#define ADDS _mm512_adds_epi8
#define MAX _mm512_max_epi8
#define LOOKUP avx512_lookup
#include "screen.h"
