/* out += the weighted sum of four rows: the solver's one long loop. */
#include <stddef.h>

#define ADD_ROWS(name)                                                                         \
    static void name(double *out, const float **rows, const double *weights, ptrdiff_t size)  \
    {                                                                                          \
        const float *a = rows[0], *b = rows[1], *c = rows[2], *d = rows[3];                    \
        const double u = weights[0], v = weights[1], w = weights[2], x = weights[3];           \
        for (ptrdiff_t j = 0; j < size; j++) out[j] += (u * a[j] + v * b[j]) + (w * c[j] + x * d[j]); \
    }

ADD_ROWS(add_rows_portable)

#if defined(__x86_64__) && defined(__GNUC__)
__attribute__((target("avx2"))) ADD_ROWS(add_rows_avx2)
#define add_rows (__builtin_cpu_supports("avx2") ? add_rows_avx2 : add_rows_portable)
#else
#define add_rows add_rows_portable
#endif
