#include "agent/push/progress.h"

#include <jansson.h>
#include <zlib.h>

#define CHECKSUM_LENGTH 8
#define FIELDS_BEFORE_SERIES 4

static void range_clear(void *range)
{
    g_clear_pointer(&((UnsentRange *)range)->series, g_array_unref);
}

Progress progress_new(void)
{
    GArray *unsent = g_array_new(false, false, sizeof(UnsentRange));
    g_array_set_clear_func(unsent, range_clear);
    return (Progress){.unsent = unsent};
}

void progress_clear(Progress *progress)
{
    g_clear_pointer(&progress->unsent, g_array_unref);
}

static char *line_of(const char *json)
{
    return g_strdup_printf("%08lx%s\n", crc32_z(0, (const Bytef *)json, strlen(json)), json);
}

static char *format_line(const json_t *root)
{
    g_autofree char *json = json_dumps(root, JSON_COMPACT);
    return line_of(json);
}

/* NULL if it is damaged. */
static json_t *parse_line(const char *text)
{
    size_t length = strcspn(text, "\n");
    if (length < CHECKSUM_LENGTH)
        return NULL;
    g_autofree char *json = g_strndup(text + CHECKSUM_LENGTH, length - CHECKSUM_LENGTH);
    g_autofree char *sound_line = line_of(json);
    return g_str_has_prefix(text, sound_line) ? json_loads(json, 0, NULL) : NULL;
}

static UnsentRange *range_at(const Progress *progress, guint index)
{
    return &g_array_index(progress->unsent, UnsentRange, index);
}

/* NULL past the end. */
static const UnsentSeries *series_at(const GArray *series, guint index)
{
    return series && index < series->len ? &g_array_index(series, UnsentSeries, index) : NULL;
}

static void append_series(json_t *list, const UnsentSeries *series)
{
    json_array_append_new(
        list, json_pack("[II]", (json_int_t)series->key, (json_int_t)series->done_samples));
}

/* The two zeros are reserved: they are part of store format 1, and are not read. */
static json_t *format_range(const UnsentRange *range)
{
    json_t *fields = json_pack("[IIii]", (json_int_t)range->first, (json_int_t)range->last, 0, 0);
    for (guint i = 0; series_at(range->series, i); i++)
        append_series(fields, series_at(range->series, i));
    return fields;
}

char *progress_format(const char *store_id, const Progress *progress)
{
    json_t *ranges = json_array();
    for (guint i = 0; i < progress->unsent->len; i++)
        json_array_append_new(ranges, format_range(range_at(progress, i)));
    json_auto_t *root =
        json_pack("{sssIsIsIso}", "store", store_id, "serial", (json_int_t)progress->serial,
                  "newest", (json_int_t)progress->newest, "last_tried",
                  (json_int_t)progress->last_tried, "unsent", ranges);
    return format_line(root);
}

/* Leaves `series` NULL if there is none. */
static bool parse_series(json_t *list, size_t first, GArray **series)
{
    for (size_t i = first; i < json_array_size(list); i++) {
        json_int_t key, done_samples;
        if (json_unpack(json_array_get(list, i), "[II]", &key, &done_samples))
            return false;
        *series = *series ?: g_array_new(false, false, sizeof(UnsentSeries));
        g_array_append_vals(*series, &(UnsentSeries){key, done_samples}, 1);
    }
    return true;
}

static bool parse_ranges(json_t *ranges, Progress *progress)
{
    json_int_t previous = 0;
    for (size_t i = 0; i < json_array_size(ranges); i++) {
        json_t *fields = json_array_get(ranges, i);
        json_int_t first, last;
        if (json_unpack(fields, "[II]", &first, &last) || first <= previous || last < first ||
            (uint64_t)last > progress->newest)
            return false;
        g_array_append_vals(progress->unsent, &(UnsentRange){first, last, NULL}, 1);
        if (!parse_series(fields, FIELDS_BEFORE_SERIES, &range_at(progress, i)->series))
            return false;
        previous = last;
    }
    return json_is_array(ranges);
}

bool progress_parse(const char *text, const char *store_id, Progress *progress)
{
    json_auto_t *root = parse_line(text);
    const char *id;
    json_int_t serial = 0, newest, last_tried;
    json_t *ranges;
    if (json_unpack(root, "{sss?IsIsIso}", "store", &id, "serial", &serial, "newest", &newest,
                    "last_tried", &last_tried, "unsent", &ranges) ||
        !g_str_equal(id, store_id) || newest < 0)
        return false;
    progress->serial = serial;
    progress->newest = newest;
    progress->last_tried = last_tried;
    return parse_ranges(ranges, progress);
}

int unsent_series_compare(const void *left, const void *right)
{
    const UnsentSeries *a = left, *b = right;
    if (!a || !b)
        return !a - !b;
    return a->key < b->key ? -1 : a->key > b->key;
}

static json_t *format_changes(const GArray *before, const GArray *after)
{
    json_t *changes = json_array();
    for (guint i = 0, j = 0; series_at(before, i) || series_at(after, j);) {
        const UnsentSeries *old = series_at(before, i), *new = series_at(after, j);
        int order = unsent_series_compare(old, new);
        if (order < 0)
            append_series(changes, &(UnsentSeries){old->key, ALL_SAMPLES});
        else if (order > 0 || old->done_samples != new->done_samples)
            append_series(changes, new);
        i += order <= 0;
        j += order >= 0;
    }
    return changes;
}

static GArray *apply_changes(const GArray *before, const GArray *changes)
{
    GArray *after = g_array_new(false, false, sizeof(UnsentSeries));
    for (guint i = 0, j = 0; series_at(before, i) || series_at(changes, j);) {
        int order = unsent_series_compare(series_at(before, i), series_at(changes, j));
        const UnsentSeries *series = order < 0 ? series_at(before, i) : series_at(changes, j);
        if (series->done_samples != ALL_SAMPLES)
            g_array_append_vals(after, series, 1);
        i += order <= 0;
        j += order >= 0;
    }
    return after;
}

char *progress_format_step(uint64_t serial, const ProgressStep *step)
{
    json_auto_t *root =
        json_pack("[IIIIIo]", (json_int_t)serial, (json_int_t)step->oldest,
                  (json_int_t)step->newest, (json_int_t)step->last_tried, (json_int_t)step->window,
                  step->after ? format_changes(step->before, step->after) : json_null());
    return format_line(root);
}

/* Makes a range begin at `sequence`, if one holds it. Returns how many ranges lie before it. */
static guint split_at(Progress *progress, uint64_t sequence)
{
    guint index = 0;
    while (index < progress->unsent->len && range_at(progress, index)->last < sequence)
        index++;
    if (index == progress->unsent->len || range_at(progress, index)->first >= sequence)
        return index;
    UnsentRange *range = range_at(progress, index);
    UnsentRange rest = {sequence, range->last, range->series ? g_array_ref(range->series) : NULL};
    range->last = sequence - 1;
    g_array_insert_val(progress->unsent, index + 1, rest);
    return index + 1;
}

static void move_ends(Progress *progress, uint64_t oldest, uint64_t newest)
{
    if (newest > progress->newest) {
        g_array_append_vals(progress->unsent, &(UnsentRange){progress->newest + 1, newest, NULL},
                            1);
        progress->newest = newest;
    }
    guint gone = split_at(progress, oldest);
    if (gone)
        g_array_remove_range(progress->unsent, 0, gone);
}

static void change_window(Progress *progress, uint64_t window, bool is_settled,
                          const GArray *changes)
{
    guint index = split_at(progress, window);
    if (split_at(progress, window + 1) == index)
        return;
    UnsentRange *range = range_at(progress, index);
    g_autoptr(GArray) before = range->series;
    range->series = apply_changes(before, changes);
    if (is_settled || !range->series->len)
        g_array_remove_index(progress->unsent, index);
}

bool progress_apply_step(const char *text, Progress *progress)
{
    json_auto_t *root = parse_line(text);
    json_int_t serial, oldest, newest, last_tried, window;
    json_t *list;
    g_autoptr(GArray) changes = NULL;
    if (json_unpack(root, "[IIIIIo]", &serial, &oldest, &newest, &last_tried, &window, &list) ||
        (uint64_t)serial != progress->serial || newest < 0 || window < 0 ||
        !parse_series(list, 0, &changes))
        return false;
    move_ends(progress, oldest, newest);
    change_window(progress, window, json_is_null(list), changes);
    progress->last_tried = last_tried;
    return true;
}
