#include "report/table.h"

#include "report/answer_table.h"
#include "report/notices.h"
#include "report/wait_table.h"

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

/* A table of the entries that have this event, if there are any. That of lock has the holders. */
static void append_event(GString *text, const GPtrArray *entries, Event event, bool with_idle)
{
    g_auto(Ranking) ranking = ranking_make(entries, event, with_idle);
    if (ranking.listed == 0 || (event == EVENT_HOLDER && has_states(entries, EVENT_LOCK)))
        return;
    if (event == EVENT_WALL && has_states(entries, event))
        wall_table_append(text, &ranking);
    else if (event == EVENT_LOCK && has_states(entries, event))
        lock_table_append(text, &ranking);
    else
        answer_table_append(text, &ranking);
}

void tables_append(GString *text, const GPtrArray *entries, bool with_idle)
{
    for (Event event = 0; event < EVENT_COUNT; event++)
        append_event(text, entries, event, with_idle);
    g_auto(Ranking) cpu = ranking_make(entries, EVENT_CPU, with_idle);
    notices_append(text, &cpu);
}

char *table_format(const GPtrArray *entries, const char *folder, bool with_idle)
{
    GString *text = g_string_new(NULL);
    tables_append(text, entries, with_idle);
    /* An index of one profile would only cost a click. */
    const ReportEntry *only = entries->len == 1 ? g_ptr_array_index(entries, 0) : NULL;
    g_string_append_printf(text, "Open %s/%s\n", folder, only ? only->html_file : "index.html");
    return g_string_free(text, false);
}
