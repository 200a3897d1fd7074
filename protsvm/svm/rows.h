/* out += the weighted sum of eight rows: the solver's one long loop. */
#include <stddef.h>

#define ADD_ROWS(name)                                                                            \
    static void name(double *out, const float **rows, const double *weights, ptrdiff_t size)      \
    {                                                                                             \
        const float *r[8];                                                                        \
        double w[8];                                                                              \
        for (int k = 0; k < 8; k++) r[k] = rows[k], w[k] = weights[k];                            \
        for (ptrdiff_t j = 0; j < size; j++)                                                      \
            out[j] += ((w[0] * r[0][j] + w[1] * r[1][j]) + (w[2] * r[2][j] + w[3] * r[3][j])) +   \
                      ((w[4] * r[4][j] + w[5] * r[5][j]) + (w[6] * r[6][j] + w[7] * r[7][j]));    \
    }

ADD_ROWS(add_rows_portable)

#if defined(__x86_64__) && defined(__GNUC__)
__attribute__((target("avx2"))) ADD_ROWS(add_rows_avx2)
#define add_rows (__builtin_cpu_supports("avx2") ? add_rows_avx2 : add_rows_portable)
#else
#define add_rows add_rows_portable
#endif
