#include "report/amounts.h"

#include <glib.h>
#include <inttypes.h>

typedef struct {
    const char *symbol;
    double size;
} Scale;

#define MOST_SCALES 6 /* with the empty one that ends them */
static const Scale SCALES[UNIT_COUNT][MOST_SCALES] = {
    [UNIT_MICROSECONDS] = {{"µs", 1}, {"ms", 1e3}, {"s", 1e6}, {"min", 60e6}, {"h", 3600e6}},
    [UNIT_BYTES] = {{"B", 1}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}},
};

/* With three digits, in the smallest scale in which they suffice. */
char *amount_format(uint64_t weight, Unit unit)
{
    const Scale *scale = SCALES[unit];
    if (!scale->symbol)
        return g_strdup_printf("%" PRIu64, weight);
    while (scale[1].symbol && (double)weight / scale->size >= 999.5)
        scale++;
    double value = (double)weight / scale->size;
    int decimals = scale->size == 1 ? 0 : (value < 9.995) + (value < 99.95);
    return g_strdup_printf("%.*f %s", decimals, value, scale->symbol);
}
