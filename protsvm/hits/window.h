/* The first check of a seed: how alike two windows of letters are. */
#include <stdint.h>

#define WINDOW 32
#define SIMILAR 3 /* for two letters of one class; identical ones add the query's weight */

#if defined(__GNUC__)
#define prefetch(address) __builtin_prefetch(address)
#else
#define prefetch(address) ((void)(address))
#endif

#if defined(__x86_64__) || defined(_M_X64)
#include <emmintrin.h>

static inline int window_score(const uint8_t *query, const uint8_t *weights, const uint8_t *target)
{
    const __m128i zero = _mm_setzero_si128();
    __m128i sum = zero;
    for (int half = 0; half < 2; half++) {
        const __m128i differs = _mm_xor_si128(_mm_loadu_si128((const __m128i *)query + half),
                                              _mm_loadu_si128((const __m128i *)target + half));
        const __m128i same = _mm_cmpeq_epi8(differs, zero);
        const __m128i alike = _mm_cmpeq_epi8(_mm_and_si128(differs, _mm_set1_epi8(~3)), zero);
        sum = _mm_add_epi8(sum, _mm_and_si128(same, _mm_loadu_si128((const __m128i *)weights + half)));
        sum = _mm_add_epi8(sum, _mm_and_si128(alike, _mm_set1_epi8(SIMILAR)));
    }
    sum = _mm_sad_epu8(sum, zero);
    return _mm_cvtsi128_si32(sum) + _mm_extract_epi16(sum, 4);
}
#else
static inline int window_score(const uint8_t *query, const uint8_t *weights, const uint8_t *target)
{
    uint16_t sum = 0;
    for (int k = 0; k < WINDOW; k++) {
        const uint8_t differs = query[k] ^ target[k];
        sum += (uint8_t)((differs == 0 ? weights[k] : 0) + (differs < 4 ? SIMILAR : 0));
    }
    return sum;
}
#endif
