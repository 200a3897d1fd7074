/* One pair's best local alignment within a band of diagonals, included once for each kind of vector.
 *
 * A row of the table is a residue of the target, or a column of a profile, and cell k of row j is
 * query position j + low + k. So a pair stays in its lane, a gap in the query comes from the next
 * lane, and a gap in the target is a running maximum along the row. Only the cells are kept: the
 * trace finds each gap again by its cost.
 *
 * The includer defines NAME, CELL, VEC, LANES, SPLAT, ADDS, SUBS (which stops at zero), MAX, LOOKUP,
 * RISING (the running maximum), LAST (the last lane in all) and NEXT (lanes 1 to LANES of two).
 */

static inline const int8_t *NAME(row_of)(const Pair *pair, int j)
{
    return pair->scores + (size_t)(pair->target ? MIN(pair->target[j], PAD - 1) : j) * ROW;
}

/* The first vector of a row that reaches the query. */
static inline int NAME(first_of)(const Pair *pair, int j) { return MAX2(-j - pair->low, 0) / LANES; }

/* Fill rows up to `end`. Each is its best scores and then, unless `stride` is 1, its cells. */
TARGET static int NAME(fill)(const Pair *pair, int top, int end, VEC *cells, VEC *table, size_t stride,
                             const volatile uint8_t *stop)
{
    const int count = (pair->high - pair->low) / LANES + 1;
    VEC *gaps = cells + count, ramp, best = SPLAT(0), spare;
    const VEC extend = SPLAT(pair->extend), across = SPLAT(pair->extend * LANES);
    const VEC down = SPLAT(pair->open), along = SPLAT(pair->open - pair->extend);
    for (int k = 0; k < LANES; k++) ((CELL *)&ramp)[k] = (CELL)(k * pair->extend);
    memset(cells, 0, (2 * (size_t)count + 1) * sizeof(VEC));
    for (int j = top; j < end; j++, table += stride) {
        const int8_t *row = NAME(row_of)(pair, j);
        const uint8_t *query = pair->query + j + pair->low;
        const int last = *stop ? 0 : MIN(count, (pair->length - 1 - j - pair->low) / LANES + 1);
        VEC carry = SPLAT(0), *kept = stride > 1 ? table + 1 : &spare;
        for (int v = NAME(first_of)(pair, j); v < last; v++, kept += stride > 1) {
            const VEC gap = NEXT(gaps[v], gaps[v + 1]);
            VEC cell = MAX(ADDS(cells[v], LOOKUP(row, query + v * LANES)), gap);
            best = MAX(best, cell);
            const VEC opened = RISING(ADDS(SUBS(cell, along), ramp));
            *kept = cells[v] = cell = MAX(cell, SUBS(MAX(opened, carry), ramp));
            carry = SUBS(MAX(LAST(opened), carry), across);
            gaps[v] = MAX(SUBS(cell, down), SUBS(gap, extend));
        }
        *table = best;
    }
    int score = 0;
    for (int k = 0; k < LANES; k++) score = MAX2(score, ((CELL *)&best)[k]);
    return score;
}

/* The first of `rows` rows by which `score` is reached. */
static int NAME(row_with)(const VEC *table, size_t stride, int rows, int score)
{
    int low = 0;
    while (low < rows) {
        int middle = (low + rows) / 2, found = 0;
        for (int k = 0; k < LANES; k++) found |= ((const CELL *)(table + middle * stride))[k] == score;
        if (found) rows = middle;
        else low = middle + 1;
    }
    return low;
}

static inline int NAME(cell_at)(const Pair *pair, const VEC *table, size_t stride, int top, int j, int i)
{
    const int k = i - j - pair->low;
    if (j < top || i < 0 || k < 0 || k / LANES > (pair->high - pair->low) / LANES) return 0;
    return ((const CELL *)(table + (j - top) * stride + 1 - NAME(first_of)(pair, j)))[k];
}

TARGET static int NAME(locate)(Pair pair, void *work, size_t room, uint8_t *steps, Located *out,
                               const volatile uint8_t *stop)
{
    pair.low = MAX2(pair.low, 1 - pair.rows), pair.high = MIN(pair.high, pair.length - 1);
    memset(out, 0, sizeof *out);
    if (pair.low > pair.high) return 1;
    const int count = (pair.high - pair.low) / LANES + 1;
    const int top = MAX2(1 - count * LANES - pair.low, 0), end = MIN(pair.rows, pair.length - pair.low);
    VEC *cells = work, *table = cells + 2 * count + 1;
    size_t stride = 1 + MIN(count, pair.length / LANES + 2);
    if ((2 * count + 1 + stride * (end - top)) * sizeof(VEC) > room) stride = 1;
    const int score = NAME(fill)(&pair, top, end, cells, table, stride, stop);
    if (!score || *stop) return 1;
    if (sizeof(CELL) < 4 && score + (int64_t)LANES * pair.extend >= INT16_MAX) return 0;
    int j = top + NAME(row_with)(table, stride, end - top, score), i = MAX2(j + pair.low, 0), length = 0;
    if (stride == 1) { /* The table is too large to keep, so trace in a band around the end. */
        NAME(fill)(&pair, top, j + 1, cells, table, stride, stop);
        while (i < pair.length - 1 && ((CELL *)cells)[i - j - pair.low] != score && !*stop) i++;
        const int reach = (int)(room / sizeof(CELL) / (j + 4) / 2) - 3 * LANES;
        pair.rows = j + 1, pair.low = MAX2(pair.low, i - j - reach), pair.high = MIN(pair.high, i - j + reach);
        const int fits = NAME(locate)(pair, work, room, steps, out, stop);
        out->score = score;
        return fits;
    }
#define AT(j, i) NAME(cell_at)(&pair, table, stride, top, j, i)
    while (AT(j, i) != score) i++;
    out->score = score, out->stop = i + 1, out->target_stop = j + 1;
    for (int here = score; here;) {
        const int before = here - NAME(row_of)(&pair, j)[pair.query[i]];
        if (before == AT(j - 1, i - 1)) {
            steps[length++] = PAIR, here = before, i--, j--;
            continue;
        }
        for (int gap = 1;; gap++) {
            const int opened = here + pair.open + (gap - 1) * pair.extend;
            if (AT(j, i - gap) == opened)
                memset(steps + length, QUERY_ONLY, gap), i -= gap;
            else if (AT(j - gap, i) == opened)
                memset(steps + length, TARGET_ONLY, gap), j -= gap;
            else
                continue;
            length += gap, here = AT(j, i);
            break;
        }
    }
#undef AT
    out->start = i + 1, out->target_start = j + 1, out->columns = length;
    return 1;
}

#undef NAME
#undef CELL
#undef VEC
#undef LANES
#undef SPLAT
#undef ADDS
#undef SUBS
#undef MAX
#undef LOOKUP
#undef RISING
#undef LAST
#undef NEXT
