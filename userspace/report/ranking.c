#include "report/ranking.h"

#include "report/columns.h"

/* With several events, each has fewer. */
#define MOST_LISTED 10
#define MOST_DETAILED 5
#define MOST_LISTED_OF_SEVERAL 6
#define MOST_DETAILED_OF_SEVERAL 3
/* A container with less of the first one's weight gets no details. */
#define QUIET_PERCENT 1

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

Ranking ranking_make(const GPtrArray *entries, Event event, bool with_idle)
{
    Ranking ranking = {event, with_idle, .entries = g_ptr_array_new()};
    for (guint i = 0; i < entries->len; i++) {
        if (((const ReportEntry *)entries->pdata[i])->events[event].profile)
            g_ptr_array_add(ranking.entries, entries->pdata[i]);
    }
    if (ranking.entries->len == 0)
        return ranking;
    g_ptr_array_sort_with_data(ranking.entries, compare_weights, &ranking);
    bool is_alone =
        recording_events(ranking_entry(&ranking, 0)->first->recording) == EVENT_BIT(event);
    ranking.listed = MIN(ranking.entries->len, is_alone ? MOST_LISTED : MOST_LISTED_OF_SEVERAL);
    guint most = MIN(ranking.listed, is_alone ? MOST_DETAILED : MOST_DETAILED_OF_SEVERAL);
    while (ranking.detailed < most && ranking_stats(&ranking, ranking.detailed)->weight * 100 >=
                                          ranking_stats(&ranking, 0)->weight * QUIET_PERCENT)
        ranking.detailed++;
    return ranking;
}

void ranking_clear(Ranking *ranking)
{
    g_clear_pointer(&ranking->entries, g_ptr_array_unref);
}

void ranking_append_rest(const Ranking *ranking, GString *text)
{
    uint64_t all = 0;
    uint64_t rest = 0;
    for (guint i = 0; i < ranking->entries->len; i++) {
        all += ranking_stats(ranking, i)->weight;
        rest += i >= ranking->listed ? ranking_stats(ranking, i)->weight : 0;
    }
    if (ranking->entries->len == ranking->listed)
        return;
    g_autofree char *share = share_format_nearest(rest, MAX(all, 1));
    g_string_append_printf(text, "and %u more, with %s of all\n",
                           ranking->entries->len - ranking->listed, share);
}
