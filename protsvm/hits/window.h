/* The checks of a seed: how alike two prints are, and two windows of letters. */
#include <stdint.h>

#define WINDOW 32
#define PRINTS 16 /* that are compared at once */
#define SIMILAR 3 /* for two letters of one class; identical ones add the query's weight */

#if defined(__GNUC__)
#define prefetch(address) __builtin_prefetch(address)
#define lowest_bit __builtin_ctz
#else
#define prefetch(address) ((void)(address))
static inline int lowest_bit(unsigned bits) { return bits & 1 ? 0 : 1 + lowest_bit(bits >> 1); }
#endif

#if defined(__x86_64__) || defined(_M_X64)
#include <emmintrin.h>

/* A bit for each print that has at least `least` of its 16 classes in common with `own`. */
static inline unsigned alike_prints(const uint64_t *prints, uint64_t own, int least)
{
    const __m128i low = _mm_set1_epi8(15), high = _mm_set1_epi8(-16), both = _mm_set1_epi64x((int64_t)own);
    __m128i counts[8];
    for (int k = 0; k < 8; k++) {
        const __m128i two = _mm_loadu_si128((const __m128i *)prints + k);
        const __m128i first = _mm_cmpeq_epi8(_mm_and_si128(two, low), _mm_and_si128(both, low));
        const __m128i second = _mm_cmpeq_epi8(_mm_and_si128(two, high), _mm_and_si128(both, high));
        counts[k] = _mm_sad_epu8(_mm_sub_epi8(_mm_sub_epi8(_mm_setzero_si128(), first), second), _mm_setzero_si128());
    }
    for (int k = 0; k < 4; k++) counts[k] = _mm_packs_epi32(counts[2 * k], counts[2 * k + 1]);
    const __m128i all = _mm_packs_epi16(_mm_packs_epi32(counts[0], counts[1]), _mm_packs_epi32(counts[2], counts[3]));
    return (unsigned)_mm_movemask_epi8(_mm_cmpgt_epi8(all, _mm_set1_epi8((char)(least - 1))));
}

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
static inline unsigned alike_prints(const uint64_t *prints, uint64_t own, int least)
{
    unsigned alike = 0;
    for (int k = 0; k < PRINTS; k++) {
        uint64_t differs = prints[k] ^ own;
        differs |= differs >> 1, differs |= differs >> 2;
        const uint64_t same = ~differs & 0x1111111111111111;
        alike |= (unsigned)((int)(((same + (same >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56) >= least) << k;
    }
    return alike;
}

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
