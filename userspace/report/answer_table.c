#include "report/answer_table.h"

#include "report/columns.h"

#include <math.h>

#define MOST_CAUSES 4

enum {
    CONTAINER,
    CORES,
    TOTAL,
    SHARE,
    LIMIT,
    THROTTLED,
    WHOLE,
    ACTIVITIES,
    ENDING = ACTIVITIES + ACTIVITY_COUNT,
    COLUMN_COUNT,
};

#define FIGURE(heading)                                                                            \
    {                                                                                              \
        heading, .is_number = true, .is_optional = true                                            \
    }

/* A name that is too long loses its middle, since both ends tell containers apart. */
static const Column COLUMNS[COLUMN_COUNT] = {
    [CONTAINER] = {"CONTAINER", .elision = ELIDE_MIDDLE},
    [CORES] = FIGURE("CORES"),
    [TOTAL] = FIGURE("SAMPLES"),
    [SHARE] = FIGURE("SHARE"),
    [LIMIT] = FIGURE("LIMIT"),
    [THROTTLED] = FIGURE("THROTTLED"),
    [WHOLE] = FIGURE("WHOLE"),
    [ACTIVITIES + ACTIVITY_JAVA] = FIGURE("JAVA"),
    [ACTIVITIES + ACTIVITY_GC] = FIGURE("GC"),
    [ACTIVITIES + ACTIVITY_JIT] = FIGURE("JIT"),
    [ACTIVITIES + ACTIVITY_JAVASCRIPT] = FIGURE("JS"),
    [ACTIVITIES + ACTIVITY_PYTHON] = FIGURE("PYTHON"),
    [ACTIVITIES + ACTIVITY_NATIVE] = FIGURE("NATIVE"),
    [ACTIVITIES + ACTIVITY_KERNEL] = FIGURE("KERNEL"),
    [ENDING] = {"LARGEST PART", .is_optional = true, .elision = ELIDE_START},
};

enum {
    CAUSE_SHARE,
    CAUSE_NAME,
    CAUSE_LINK,
    CAUSE_DETAIL,
    CAUSE_COLUMN_COUNT,
};

/* The headings are not shown. The first one's width indents the lines. */
static const Column CAUSE_COLUMNS[CAUSE_COLUMN_COUNT] = {
    [CAUSE_SHARE] = {"........", .is_number = true},
    [CAUSE_NAME] = {"", .elision = ELIDE_START},
    [CAUSE_LINK] = {"", .is_optional = true},
    [CAUSE_DETAIL] = {"", .is_optional = true, .elision = ELIDE_START},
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

static char *format_activity(uint64_t part, uint64_t whole)
{
    long percent = lround(100 * (double)part / (double)whole);
    if (percent == 0)
        return g_strdup(part > 0 ? "<1%" : NO_VALUE);
    return g_strdup_printf("%ld%%", part < whole ? MIN(percent, 99) : percent);
}

static char *format_ending(const ProfileStats *stats)
{
    if (!stats->endings || stats->endings->len == 0)
        return g_strdup(NO_VALUE);
    const Tally *ending = &g_array_index(stats->endings, Tally, 0);
    g_autofree char *share = share_format_nearest((uint64_t)ending->weight, stats->weight);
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
    row[SHARE] = has_cores ? g_strdup(NO_VALUE) : share_format_nearest(stats->weight, all);
    row[LIMIT] = format_cores(has_limit ? throttling.limit_cores : NAN);
    row[THROTTLED] =
        has_limit ? format_throttled(throttling.throttled_seconds) : g_strdup(NO_VALUE);
    row[WHOLE] = report_entry_format_whole(entry, stats);
    for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++)
        row[ACTIVITIES + activity] =
            format_activity(stats->activity.samples[activity], stats->weight);
    row[ENDING] = format_ending(stats);
    return row;
}

static GStrv row_of_cause(const Cause *cause, const Answer *answer)
{
    GStrv row = g_new0(char *, CAUSE_COLUMN_COUNT + 1);
    row[CAUSE_SHARE] = share_format_nearest(cause->weight, answer->weight);
    row[CAUSE_NAME] = g_strdup(cause->name);
    if (cause->weight < cause->total) {
        g_autofree char *total = share_format_nearest(cause->total, answer->weight);
        row[CAUSE_LINK] = g_strdup("is part of");
        row[CAUSE_DETAIL] = g_strdup_printf("its %s in all", total);
    } else {
        row[CAUSE_LINK] = g_strdup(cause->mostly ? "mostly in" : "");
        row[CAUSE_DETAIL] = g_strdup(cause->mostly ?: "");
    }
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

/* The headings come first. */
static GStrv format_lines(const Column *columns, size_t count, const GPtrArray *rows)
{
    g_autoptr(GString) text = g_string_new(NULL);
    columns_append(text, columns, count, rows);
    return g_strsplit(text->str, "\n", -1);
}

static GStrv format_containers(const Ranking *ranking)
{
    g_autoptr(GPtrArray) rows = rows_new();
    for (guint i = 0; i < ranking->listed; i++)
        g_ptr_array_add(rows, row_of(ranking_entry(ranking, i), ranking->event));
    g_autofree char *heading =
        heading_of(ranking_entry(ranking, 0)->events[ranking->event].profile->measure);
    g_autofree Column *columns = g_memdup2(COLUMNS, sizeof COLUMNS);
    columns[TOTAL].heading = heading;
    return format_lines(columns, COLUMN_COUNT, rows);
}

/* Each container's are laid out by themselves, so that one long name does not cut all others. */
static void append_causes(GString *text, const Answer *answer, guint most)
{
    g_autoptr(GPtrArray) causes = answer_pick(answer, most);
    g_autoptr(GPtrArray) rows = rows_new();
    for (guint i = 0; i < causes->len; i++)
        g_ptr_array_add(rows, row_of_cause(causes->pdata[i], answer));
    g_auto(GStrv) lines = format_lines(CAUSE_COLUMNS, CAUSE_COLUMN_COUNT, rows);
    for (guint i = 0; i < rows->len; i++)
        g_string_append_printf(text, "%s\n", lines[i + 1]);
}

void answer_table_append(GString *text, const Ranking *ranking)
{
    g_auto(GStrv) lines = format_containers(ranking);
    g_string_append_printf(text, "%s\n", lines[0]);
    for (guint i = 0; i < ranking->listed; i++) {
        g_string_append_printf(text, "%s\n", lines[i + 1]);
        append_causes(text, &ranking_stats(ranking, i)->answer,
                      i < ranking->detailed ? MOST_CAUSES : 1);
    }
    ranking_append_rest(ranking, text);
    g_string_append_c(text, '\n');
}
