/* The ungapped prefilter, included once for each instruction set.
 *
 * Scores are saturating signed bytes in which -128 stands for zero, so one add both extends a
 * segment and drops it when it falls below zero. STEP target columns stay in registers, and each
 * query row moves them one place along their diagonals. All the queries share one profile.
 *
 * The includer defines NAME, VEC, LANES, STEP, SPLAT, ADDS, MAX and LOOKUP.
 */

TARGET static void NAME(screen)(const int8_t *scores, const uint8_t *codes, const int64_t *offsets,
                                int queries, const uint8_t *columns, int width, void *work,
                                uint8_t *out, ptrdiff_t stride)
{
    const VEC zero = SPLAT(-128);
    VEC profile[LETTERS * STEP], *edge = work;
    for (int lane = 0; lane < SCREEN_LANES; lane += LANES) {
        for (int64_t i = 0; i < offsets[queries] - offsets[0]; i++) edge[i] = zero;
        for (int q = 0; q < queries; q++) memcpy(out + q * stride + lane, &zero, LANES);
        for (int j = 0; j < width; j += STEP) {
            for (int c = 0; c < STEP; c++)
                for (int a = 0; a < LETTERS; a++)
                    if (scores)
                        profile[a * STEP + c] =
                            LOOKUP(scores + a * ROW, columns + (size_t)(j + c) * SCREEN_LANES + lane);
                    else
                        memcpy(profile + a * STEP + c,
                               columns + ((size_t)(j + c) * LETTERS + a) * SCREEN_LANES + lane, LANES);
            VEC *left = edge;
            for (int q = 0; q < queries; q++) {
                VEC h[STEP], best[4] = {zero, zero, zero, zero};
                UNROLL for (int c = 0; c < STEP; c++) h[c] = zero;
                for (const uint8_t *at = codes + offsets[q], *end = codes + offsets[q + 1]; at < end; at++) {
                    const VEC *score = profile + (size_t)*at * STEP;
                    VEC last = ADDS(h[STEP - 1], score[STEP - 1]);
                    PIN(last);
                    best[0] = MAX(best[0], last);
                    UNROLL for (int c = STEP - 1; c > 0; c--) {
                        ADDS_INTO(h[c], h[c - 1], score[c - 1]);
                        best[c % 4] = MAX(best[c % 4], h[c]);
                        PIN(best[c % 4]);
                    }
                    h[0] = *left;
                    *left++ = last;
                }
                VEC top;
                memcpy(&top, out + q * stride + lane, LANES);
                top = MAX(top, MAX(MAX(best[0], best[1]), MAX(best[2], best[3])));
                memcpy(out + q * stride + lane, &top, LANES);
            }
        }
    }
    for (int q = 0; q < queries; q++)
        for (int lane = 0; lane < SCREEN_LANES; lane++) out[q * stride + lane] ^= 0x80;
}

#undef NAME
#undef VEC
#undef LANES
#undef STEP
#undef SPLAT
#undef ADDS
#undef MAX
#undef LOOKUP
