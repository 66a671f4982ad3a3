#include "report/digest.h"

#include "base/terminal_text.h"
#include "report/call_tree.h"
#include "report/columns.h"
#include "report/json_text.h"
#include "report/ranking.h"
#include "report/summary.h"
#include "report/table.h"

#include <inttypes.h>

#define LINES_OF_ALL_TREES 45
#define MOST_LINES_OF_TREE 30
#define MOST_TREES 3
#define LEAST_PERCENT_OF_BUSIEST 20
#define LINE_WIDTH 120
#define LEAST_NAME_WIDTH 40

typedef struct {
    const ReportEntry *entry;
    Event event;
    uint64_t weight;
    GArray *lines; /* of CallLine */
} TreeOfEntry;

static void tree_clear(gpointer tree)
{
    g_array_unref(((TreeOfEntry *)tree)->lines);
}

/* Wall has the stacks of the locks, and their table has the holders. */
static bool deserves_tree(const Ranking *ranking, guint rank)
{
    if (rank >= ranking->detailed)
        return false;
    const EventEntry *events = ranking_entry(ranking, rank)->events;
    uint64_t weight = ranking_stats(ranking, rank)->weight;
    return !(ranking->event == EVENT_LOCK && events[EVENT_WALL].stats.by_state[STATE_LOCK]) &&
           !(ranking->event == EVENT_HOLDER && events[EVENT_LOCK].profile) && weight > 0 &&
           weight * 100 >= ranking_stats(ranking, 0)->weight * LEAST_PERCENT_OF_BUSIEST;
}

/* The busiest container of each event has one, and the next ones while there is room. */
static GArray *make_trees(const GPtrArray *entries, bool with_idle)
{
    GArray *trees = g_array_new(false, false, sizeof(TreeOfEntry));
    for (guint rank = 0; rank < MOST_TREES; rank++) {
        for (Event event = 0; event < EVENT_COUNT; event++) {
            g_auto(Ranking) ranking = ranking_make(entries, event, with_idle);
            if (!deserves_tree(&ranking, rank) || (rank > 0 && trees->len >= MOST_TREES))
                continue;
            TreeOfEntry tree = {ranking_entry(&ranking, rank), event,
                                ranking_stats(&ranking, rank)->weight, NULL};
            g_array_append_val(trees, tree);
        }
    }
    for (guint i = 0; i < trees->len; i++) {
        TreeOfEntry *tree = &g_array_index(trees, TreeOfEntry, i);
        tree->lines = call_tree_prune(tree->entry->events[tree->event].profile, with_idle,
                                      MIN(LINES_OF_ALL_TREES / trees->len, MOST_LINES_OF_TREE));
    }
    g_array_set_clear_func(trees, tree_clear);
    return trees;
}

static void append_facts(GString *text, const Recording *recording)
{
    const RecordingFacts *facts = &recording->facts;
    uint64_t count = 0;
    uint64_t lost = 0;
    for (Event event = 0; event < EVENT_COUNT; event++) {
        count += recording->totals[event].count;
        lost += recording_lost_count(recording, event);
    }
    g_autofree char *events = event_set_format(recording_events(recording));
    g_string_append_printf(text, "Profile of %s", events);
    if (facts->duration_seconds > 0)
        g_string_append_printf(text, ", over %.1f s", facts->duration_seconds);
    g_autoptr(GDateTime) start =
        facts->start_unix_seconds ? g_date_time_new_from_unix_utc(facts->start_unix_seconds) : NULL;
    g_autofree char *time = start ? g_date_time_format(start, " from %F %T UTC") : NULL;
    g_string_append(text, time ?: "");
    if (recording->totals[EVENT_CPU].count > 0 && facts->frequency_hz > 0)
        g_string_append_printf(text, ", with %" PRIu64 " CPU samples at %u Hz",
                               recording->totals[EVENT_CPU].count, facts->frequency_hz);
    if (lost > 0) {
        g_autofree char *share = share_format_nearest(lost, MIN(lost + count, MAX_SAMPLE_COUNT));
        g_string_append_printf(text, "; %s of the samples were lost", share);
    }
    g_string_append(text, ". A method's share includes its callees.\n\n");
}

static char *fit_name(const char *name, size_t width, size_t head_width)
{
    g_autofree char *clean = terminal_text_clean(name);
    return terminal_text_elide(clean, width, head_width);
}

static void append_tree(GString *text, const TreeOfEntry *tree)
{
    g_autofree char *container =
        fit_name(tree->entry->first->identity.name, LEAST_NAME_WIDTH * 2, LEAST_NAME_WIDTH);
    g_string_append_printf(text, "Largest calls in %s, by %s:\n", container,
                           EVENTS[tree->event].name);
    for (guint i = 0; i < tree->lines->len; i++) {
        const CallLine *line = &g_array_index(tree->lines, CallLine, i);
        g_autofree char *share = share_format_nearest(line->weight, tree->weight);
        g_autofree char *start = g_strdup_printf("%6s  %*s%s", share, 2 * (int)line->depth, "",
                                                 line->skips_callers ? "... " : "");
        size_t room = LINE_WIDTH - MIN(strlen(start), LINE_WIDTH - LEAST_NAME_WIDTH);
        g_autofree char *name = fit_name(line->name, room, 0);
        g_string_append_printf(text, "%s%s\n", start, name);
    }
}

char *digest_format_text(Recording *recording, const GPtrArray *entries, bool with_idle)
{
    GString *text = g_string_new(NULL);
    append_facts(text, recording);
    tables_append(text, entries, with_idle);
    g_autoptr(GArray) trees = make_trees(entries, with_idle);
    for (guint i = 0; i < trees->len; i++) {
        g_string_append(text, g_str_has_suffix(text->str, "\n\n") ? "" : "\n");
        append_tree(text, &g_array_index(trees, TreeOfEntry, i));
    }
    return g_string_free(text, false);
}

static json_t *describe_calls(const GArray *lines)
{
    json_t *calls = json_array();
    for (guint i = 0; i < lines->len; i++) {
        const CallLine *line = &g_array_index(lines, CallLine, i);
        json_array_append_new(calls, json_pack("{s:s, s:i, s:I, s:b}", "name", line->name, "depth",
                                               (int)line->depth, "total", (json_int_t)line->weight,
                                               "skips_callers", line->skips_callers));
    }
    return calls;
}

/* The files that a summary names are those of a report, and here none is written. */
static void remove_files(json_t *profile)
{
    json_object_del(profile, "files");
    const char *name;
    json_t *event;
    json_object_foreach(json_object_get(profile, "events"), name, event)
        json_object_del(event, "files");
}

char *digest_format_json(Recording *recording, const GPtrArray *entries, bool with_idle)
{
    json_auto_t *summary = summary_describe(recording, entries);
    json_t *profiles = json_object_get(summary, "profiles");
    for (guint i = 0; i < entries->len; i++)
        remove_files(json_array_get(profiles, i));
    g_autoptr(GArray) trees = make_trees(entries, with_idle);
    for (guint i = 0; i < trees->len; i++) {
        const TreeOfEntry *tree = &g_array_index(trees, TreeOfEntry, i);
        guint index = 0;
        g_ptr_array_find((GPtrArray *)entries, tree->entry, &index);
        json_t *events = json_object_get(json_array_get(profiles, index), "events");
        json_object_set_new(json_object_get(events, EVENTS[tree->event].name), "calls",
                            describe_calls(tree->lines));
    }
    return json_text(summary, false);
}
