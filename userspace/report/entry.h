/* A container's place in a report: its profiles, one for each event, with their figures and files.
 */
#pragma once

#include "profile/stats.h"

/* All zero if the container has no sample of the event. */
typedef struct {
    const Profile *profile;
    ProfileStats stats;
    char *folded_file;
    char *pprof_file;
} EventEntry;

typedef struct {
    const Profile *first; /* its identity, throttling and JVMs are the container's */
    EventEntry events[EVENT_COUNT];
    double cores_used; /* NAN without samples of the CPU, a rate and a duration */
    bool truncation_is_known;
    char *html_file;
} ReportEntry;

/* A new array with an entry for each container that has samples, in their profiles' rank order. */
GPtrArray *report_entries_new(Recording *recording);
