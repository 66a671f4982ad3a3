#include "report/diff/diff.h"

#include "report/columns.h"

#include <math.h>

#define MAX_ROWS 10

enum {
    CHANGE,
    BEFORE,
    AFTER,
    PERCENT,
    METHOD,
    CHANCE,
    COLUMN_COUNT
};

/* Cores and threads all have the decimals that give the larger side four digits, so that they line
 * up. */
static char *format_amount(const Comparison *comparison, double amount)
{
    if (comparison->basis == BASIS_SHARES)
        return g_strdup_printf("%.2f%%", amount);
    if (comparison->measure.unit == UNIT_BYTES)
        return amount_format((uint64_t)MIN(amount + 0.5, 0x1p63), UNIT_BYTES);
    if (comparison->basis == BASIS_TOTALS)
        return amount_format((uint64_t)MIN(amount * G_USEC_PER_SEC + 0.5, 0x1p63),
                             UNIT_MICROSECONDS);
    double larger_side = MAX(comparison->whole.before, comparison->whole.after);
    int decimals = 3 - (int)floor(log10(larger_side));
    return g_strdup_printf("%.*f", CLAMP(decimals, 0, 9), amount);
}

static char *format_percent(const Comparison *comparison, const Change *change)
{
    return g_strdup_printf("%+.1f%%", 100 * change_size(change) / comparison->whole.before);
}

static GStrv row_of(const Comparison *comparison, const Change *change)
{
    bool is_of_shares = comparison->basis == BASIS_SHARES;
    g_autofree char *size = format_amount(comparison, fabs(change_size(change)));
    GStrv row = g_new0(char *, COLUMN_COUNT + 1);
    row[CHANGE] = is_of_shares ? g_strdup_printf("%+.2f", change_size(change))
                               : g_strconcat(change_size(change) > 0 ? "+" : "-", size, NULL);
    row[BEFORE] =
        change->before > 0 ? format_amount(comparison, change->before) : g_strdup(NO_VALUE);
    row[AFTER] = change->after > 0 ? format_amount(comparison, change->after) : g_strdup(NO_VALUE);
    row[PERCENT] = is_of_shares ? g_strdup("") : format_percent(comparison, change);
    row[METHOD] = g_strdup(change->name);
    row[CHANCE] = g_strdup(change_may_be_chance(change) ? "may be chance" : "");
    return row;
}

static void append_changes(GString *text, const Comparison *comparison, const GArray *changes,
                           const char *heading)
{
    const Column columns[COLUMN_COUNT] = {
        [CHANGE] = {"CHANGE", .is_number = true},
        [BEFORE] = {"BEFORE", .is_number = true},
        [AFTER] = {"AFTER", .is_number = true},
        [PERCENT] = {"OF ALL BEFORE", .is_number = true, .is_optional = true},
        [METHOD] = {heading, .elision = ELIDE_START},
        [CHANCE] = {"", .is_optional = true},
    };
    g_autoptr(GPtrArray) rows = rows_new();
    for (guint i = 0; i < MIN(changes->len, MAX_ROWS); i++)
        g_ptr_array_add(rows, row_of(comparison, &g_array_index(changes, Change, i)));
    if (rows->len == 0)
        return;
    columns_append(text, columns, COLUMN_COUNT, rows);
    g_string_append_c(text, '\n');
}

static void append_whole(GString *text, const Comparison *comparison)
{
    const char *event = EVENTS[comparison->measure.event].name;
    if (comparison->basis == BASIS_SHARES) {
        g_string_append_printf(
            text, "Shares of %s are compared, so a slowdown of everything does not show.\n\n",
            event);
        return;
    }
    g_autofree char *before = format_amount(comparison, comparison->whole.before);
    g_autofree char *after = format_amount(comparison, comparison->whole.after);
    g_autofree char *percent = format_percent(comparison, &comparison->whole);
    g_string_append_printf(text, "In all, %s went from %s to %s", event, before, after);
    if (comparison->basis == BASIS_RATES)
        g_string_append_printf(
            text, " %s", comparison->measure.unit == UNIT_BYTES ? "a second" : comparison->unit);
    if (comparison->basis == BASIS_TOTALS &&
        MAX(comparison->sides[0].runs, comparison->sides[1].runs) > 1)
        g_string_append(text, " a run");
    g_string_append_printf(text, ": %s%s.\n\n", percent,
                           change_may_be_chance(&comparison->whole) ? ", which may be chance" : "");
}

static void append_sides(GString *text, const Comparison *comparison)
{
    const ComparedSide *sides = comparison->sides;
    Unit unit = comparison->measure.unit;
    g_autofree char *before = amount_format(sides[0].weight, unit);
    g_autofree char *after = amount_format(sides[1].weight, unit);
    g_string_append_printf(text, "This is from %s%s before and %s after", before,
                           unit == UNIT_SAMPLES ? " samples" : "", after);
    if (sides[0].seconds > 0 && sides[1].seconds > 0)
        g_string_append_printf(text, ", in %.1f s and %.1f s", sides[0].seconds, sides[1].seconds);
    g_string_append(text, ".\n");
    if (sides[0].idle_weight + sides[1].idle_weight == 0)
        return;
    g_autofree char *idle_before = amount_format(sides[0].idle_weight, unit);
    g_autofree char *idle_after = amount_format(sides[1].idle_weight, unit);
    g_string_append_printf(
        text, "Idle threads are left out: %s before and %s after; --idle counts them.\n",
        idle_before, idle_after);
}

char *change_table_format(const Comparison *comparison)
{
    GString *text = g_string_new(NULL);
    append_whole(text, comparison);
    if (comparison->methods->len == 0)
        g_string_append(text, "No method has changed.\n\n");
    append_changes(text, comparison, comparison->methods, "METHOD, WITH ITS CALLEES");
    append_changes(text, comparison, comparison->endings, "STACKS THAT END IN");
    append_sides(text, comparison);
    return g_string_free(text, false);
}
