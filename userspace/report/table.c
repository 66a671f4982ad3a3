#include "report/table.h"

#include "report/columns.h"
#include "report/helper_notes.h"
#include "report/wait_table.h"

#include <math.h>

#define NOTED_COARSE_PERCENT 5

enum {
    CONTAINER,
    CORES,
    TOTAL,
    SHARE,
    LIMIT,
    THROTTLED,
    WHOLE,
    HOTTEST,
    ENDING,
    FILE_NAME,
    COLUMN_COUNT,
};

/*
 * In a table that is too wide, a container's name loses its middle, since both ends tell containers
 * apart, and a method its package. A shortened file name would be useless, so that column goes.
 */
static const Column COLUMNS[COLUMN_COUNT] = {
    [CONTAINER] = {"CONTAINER", .elision = ELIDE_MIDDLE},
    [CORES] = {"CORES", .is_number = true, .is_optional = true},
    [TOTAL] = {"SAMPLES", .is_number = true, .is_optional = true},
    [SHARE] = {"SHARE", .is_number = true, .is_optional = true},
    [LIMIT] = {"LIMIT", .is_number = true, .is_optional = true},
    [THROTTLED] = {"THROTTLED", .is_number = true, .is_optional = true},
    [WHOLE] = {"WHOLE", .is_number = true, .is_optional = true},
    [HOTTEST] = {"HOTTEST METHOD", .elision = ELIDE_START},
    [ENDING] = {"LARGEST PART", .is_optional = true, .elision = ELIDE_START},
    [FILE_NAME] = {"FILE", .elision = ELIDE_COLUMN},
};

static char *format_cores(double cores)
{
    if (isnan(cores))
        return g_strdup(NO_VALUE);
    return cores < 0.005 ? g_strdup("<0.01") : g_strdup_printf("%.2f", cores);
}

static char *format_throttled(double seconds)
{
    return seconds > 0 && seconds < 0.05 ? g_strdup("<0.1 s") : g_strdup_printf("%.1f s", seconds);
}

static char *format_ending(const ProfileStats *stats)
{
    if (!stats->endings || stats->endings->len == 0)
        return g_strdup(NO_VALUE);
    const Tally *ending = &g_array_index(stats->endings, Tally, 0);
    g_autofree char *share = share_format((uint64_t)ending->weight, stats->weight);
    return g_strdup_printf("%s (%s)", ending->name, share);
}

static GStrv row_of(const ReportEntry *entry, Event event)
{
    const Profile *profile = entry->events[event].profile;
    const ProfileStats *stats = &entry->events[event].stats;
    uint64_t all = profile->recording->totals[event].weight;
    bool has_cores = event == EVENT_CPU && !isnan(entry->cores_used);
    Throttling throttling = entry->first->throttling;
    bool has_limit = event == EVENT_CPU && throttling.limit_cores > 0;
    GStrv row = g_new0(char *, COLUMN_COUNT + 1);
    row[CONTAINER] = g_strdup(entry->first->identity.name);
    row[CORES] = format_cores(has_cores ? entry->cores_used : NAN);
    row[TOTAL] =
        has_cores ? g_strdup(NO_VALUE) : amount_format(stats->weight, profile->measure.unit);
    row[SHARE] = has_cores ? g_strdup(NO_VALUE) : share_format(stats->weight, all);
    row[LIMIT] = format_cores(has_limit ? throttling.limit_cores : NAN);
    row[THROTTLED] =
        has_limit ? format_throttled(throttling.throttled_seconds) : g_strdup(NO_VALUE);
    row[WHOLE] = report_entry_format_whole(entry, stats);
    row[HOTTEST] =
        g_strdup(stats->hottest->len ? g_array_index(stats->hottest, Tally, 0).name : NO_VALUE);
    row[ENDING] = format_ending(stats);
    row[FILE_NAME] = g_strdup(entry->html_file);
    return row;
}

/* `ALLOC`, or `WALL SAMPLES` for an event that was only counted. */
static char *heading_of(Measure measure)
{
    g_autofree char *name = g_ascii_strup(EVENTS[measure.event].name, -1);
    if (measure.event == EVENT_CPU)
        return g_strdup(COLUMNS[TOTAL].heading);
    return g_strconcat(name, measure.unit == UNIT_SAMPLES ? " SAMPLES" : "", NULL);
}

typedef struct {
    Event event;
    bool with_idle;
} Ranking;

static uint64_t weight_in(const Ranking *ranking, const ReportEntry *const *entry)
{
    return event_entry_stats(&(*entry)->events[ranking->event], ranking->with_idle)->weight;
}

static int compare_weights(gconstpointer left, gconstpointer right, gpointer ranking)
{
    uint64_t a = weight_in(ranking, left);
    uint64_t b = weight_in(ranking, right);
    return (a < b) - (a > b);
}

/* A new array of the entries that have the event, the heaviest first. */
static GPtrArray *rank_entries(const GPtrArray *entries, Ranking ranking)
{
    GPtrArray *ranked = g_ptr_array_new();
    for (guint i = 0; i < entries->len; i++) {
        if (((const ReportEntry *)entries->pdata[i])->events[ranking.event].profile)
            g_ptr_array_add(ranked, entries->pdata[i]);
    }
    g_ptr_array_sort_with_data(ranked, compare_weights, &ranking);
    return ranked;
}

/* The stacks of other profilers' files may end in none. */
static bool has_states(const GPtrArray *entries, Event event)
{
    for (guint i = 0; i < entries->len; i++) {
        const GArray *waits = ((const ReportEntry *)entries->pdata[i])->events[event].stats.waits;
        if (waits && waits->len > 0)
            return true;
    }
    return false;
}

static void append_plain_table(GString *text, const GPtrArray *ranked, Event event)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    for (guint i = 0; i < ranked->len; i++)
        g_ptr_array_add(rows, row_of(ranked->pdata[i], event));

    const ReportEntry *first = ranked->pdata[0];
    g_autofree char *heading = heading_of(first->events[event].profile->measure);
    g_autofree Column *columns = g_memdup2(COLUMNS, sizeof COLUMNS);
    columns[TOTAL].heading = heading;
    columns_append(text, columns, COLUMN_COUNT, rows);
    g_string_append_c(text, '\n');
}

/* A table of the entries that have this event, if there are any. That of lock has the holders. */
static void append_event(GString *text, const GPtrArray *entries, Event event, bool with_idle)
{
    g_autoptr(GPtrArray) ranked = rank_entries(entries, (Ranking){event, with_idle});
    if (ranked->len == 0 || (event == EVENT_HOLDER && has_states(entries, EVENT_LOCK)))
        return;
    if (event == EVENT_WALL && has_states(ranked, event))
        wall_table_append(text, ranked, with_idle);
    else if (event == EVENT_LOCK && has_states(ranked, event))
        lock_table_append(text, ranked);
    else
        append_plain_table(text, ranked, event);
}

static void append_helper_notes(GString *text, const GPtrArray *entries)
{
    g_autoptr(HelperNotes) notes = helper_notes_new();
    for (guint i = 0; i < entries->len; i++) {
        const ReportEntry *entry = g_ptr_array_index(entries, i);
        for (size_t j = 0; j < entry->first->jvms->len; j++) {
            const JvmSummary *jvm = profile_jvm(entry->first, j);
            if (jvm->helper != HELPER_LOADED)
                helper_notes_add(notes, jvm->helper == HELPER_SKIPPED ? "skipped" : "failed",
                                 entry->first->identity.name, jvm->reason);
        }
    }
    helper_notes_append(notes, text);
}

static void append_coarse_note(GString *text, const GPtrArray *entries)
{
    uint64_t coarse = 0;
    uint64_t of_jvms = 0;
    for (guint i = 0; i < entries->len; i++) {
        const ReportEntry *entry = g_ptr_array_index(entries, i);
        const ProfileStats *stats = &entry->events[EVENT_CPU].stats;
        coarse += stats->coarse_weight;
        of_jvms += stats->java_frames > 0 ? stats->weight : 0;
    }
    if (of_jvms == 0 || coarse * 100 < of_jvms * NOTED_COARSE_PERCENT)
        return;
    g_autofree char *share = share_format(coarse, of_jvms);
    g_string_append_printf(
        text,
        "In %s of the JVMs' samples, an inlined method may count for its caller;\n"
        "to see it, use -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints\n",
        share);
}

/* An index of one profile would only cost a click. */
static void append_file_to_open(GString *text, const GPtrArray *entries, const char *folder)
{
    const ReportEntry *only = entries->len == 1 ? g_ptr_array_index(entries, 0) : NULL;
    g_string_append_printf(text, "Open %s/%s\n", folder, only ? only->html_file : "index.html");
}

char *table_format(const GPtrArray *entries, const char *folder, bool with_idle)
{
    GString *text = g_string_new(NULL);
    for (Event event = 0; event < EVENT_COUNT; event++)
        append_event(text, entries, event, with_idle);
    append_helper_notes(text, entries);
    append_coarse_note(text, entries);
    append_file_to_open(text, entries, folder);
    return g_string_free(text, false);
}
