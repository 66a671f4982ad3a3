#include "report/columns.h"

#include "base/terminal_text.h"
#include "profile/sample.h"

#include <inttypes.h>

#define TABLE_WIDTH 120
#define GAP "  "

/* Pods' names are long, and often differ only in their middle. */
#define MIN_WIDTH_WITHOUT_MIDDLE 52
#define MIN_WIDTH_WITHOUT_START 20

static GPtrArray *clean_lines(const Column *columns, size_t count, const GPtrArray *rows)
{
    GPtrArray *lines = rows_new();
    for (guint i = 0; i <= rows->len; i++) {
        GStrv row = i ? g_ptr_array_index(rows, i - 1) : NULL;
        GStrv line = g_new0(char *, count + 1);
        for (size_t j = 0; j < count; j++)
            line[j] = terminal_text_clean(row ? row[j] : columns[j].heading);
        g_ptr_array_add(lines, line);
    }
    return lines;
}

/* A column that is left out has the width 0. */
static size_t measure(const GPtrArray *lines, const Column *column, size_t index)
{
    size_t width = 0;
    bool is_needed = !column->is_optional;
    for (guint i = 0; i < lines->len; i++) {
        GStrv line = g_ptr_array_index(lines, i);
        width = MAX(width, terminal_text_width(line[index]));
        is_needed |= i > 0 && *line[index] && !g_str_equal(line[index], NO_VALUE);
    }
    return is_needed ? width : 0;
}

/* NULL if none may get narrower. */
static size_t *widest_elidable(const Column *columns, size_t count, size_t *widths)
{
    size_t *widest = NULL;
    for (size_t i = 0; i < count; i++) {
        bool may_narrow =
            (columns[i].elision == ELIDE_START && widths[i] > MIN_WIDTH_WITHOUT_START) ||
            (columns[i].elision == ELIDE_MIDDLE && widths[i] > MIN_WIDTH_WITHOUT_MIDDLE);
        if (may_narrow && (!widest || widths[i] >= *widest))
            widest = &widths[i];
    }
    return widest;
}

static size_t *choose_widths(const Column *columns, size_t count, const GPtrArray *lines)
{
    size_t *widths = g_new(size_t, count);
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        widths[i] = measure(lines, &columns[i], i);
        total += widths[i] ? widths[i] + strlen(GAP) : 0;
    }
    for (; total > TABLE_WIDTH + strlen(GAP); total--) {
        size_t *widest = widest_elidable(columns, count, widths);
        if (!widest)
            break;
        (*widest)--;
    }
    return widths;
}

/* In `Cart.add /app/shop.py` the folders give way, and in `[lock shop.Cart]` the package. */
static size_t head_to_keep(const char *content, Elision elision, size_t width)
{
    const char *space = strstr(content, *content == '[' ? " " : " /");
    if (elision == ELIDE_START && space)
        return MIN((size_t)g_utf8_pointer_to_offset(content, space) + 1, width * 2 / 3);
    return elision == ELIDE_MIDDLE ? width / 2 : 0;
}

static void append_cell(GString *text, const char *content, const Column *column, size_t width,
                        bool is_last)
{
    size_t head_width = head_to_keep(content, column->elision, width);
    g_autofree char *cell = terminal_text_elide(content, width, head_width);
    int padding = (int)(width - terminal_text_width(cell));

    if (column->is_number)
        g_string_append_printf(text, "%*s%s", padding, "", cell);
    else
        g_string_append_printf(text, "%s%*s", cell, is_last ? 0 : padding, "");
    g_string_append(text, is_last ? "\n" : GAP);
}

void columns_append(GString *text, const Column *columns, size_t count, const GPtrArray *rows)
{
    g_autoptr(GPtrArray) lines = clean_lines(columns, count, rows);
    g_autofree size_t *widths = choose_widths(columns, count, lines);
    for (guint i = 0; i < lines->len; i++) {
        GStrv line = g_ptr_array_index(lines, i);
        size_t last = count - 1;
        while (last > 0 && (widths[last] == 0 || !*line[last]))
            last--;
        for (size_t j = 0; j <= last; j++) {
            if (widths[j] > 0)
                append_cell(text, line[j], &columns[j], widths[j], j == last);
        }
    }
}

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

G_STATIC_ASSERT(MAX_SAMPLE_COUNT <= UINT64_MAX / 2000);

char *share_format(uint64_t part, uint64_t whole)
{
    unsigned permille = part * 1000 / whole;
    if (permille == 0 && part > 0)
        return g_strdup("<0.1%");
    return g_strdup_printf("%u.%u%%", permille / 10, permille % 10);
}

char *share_format_nearest(uint64_t part, uint64_t whole)
{
    uint64_t permille = (2000 * part / whole + 1) / 2;
    if (permille == 0)
        return share_format(part, whole);
    return share_format(MIN(permille, part < whole ? 999 : 1000), 1000);
}
