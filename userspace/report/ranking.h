/* The containers that the terminal lists for one event. However many there are, it fits a screen.
 */
#pragma once

#include "report/entry.h"

typedef struct {
    Event event;
    bool with_idle;
    GPtrArray *entries; /* all that have the event, the heaviest first */
    guint listed;       /* so many get a row */
    guint detailed;     /* and so many of those get more than one line below it */
} Ranking;

/* `entries` is from report_entries_new(). */
Ranking ranking_make(const GPtrArray *entries, Event event, bool with_idle);
void ranking_clear(Ranking *ranking);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ranking, ranking_clear)

/* A line for those that get no row, if there are any. */
void ranking_append_rest(const Ranking *ranking, GString *text);

static inline const ReportEntry *ranking_entry(const Ranking *ranking, guint rank)
{
    return ranking->entries->pdata[rank];
}

static inline const ProfileStats *ranking_stats(const Ranking *ranking, guint rank)
{
    return event_entry_stats(&ranking_entry(ranking, rank)->events[ranking->event],
                             ranking->with_idle);
}
