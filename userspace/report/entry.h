/* What a report holds, and in which files: an entry for each container, and merged pages. */
#pragma once

#include "profile/load.h"
#include "profile/stats.h"

/* All zero if the container has no sample of the event. */
typedef struct {
    const Profile *profile;
    ProfileStats stats;
    ProfileStats without_idle; /* private: all zero if no stack is idle */
    Load load;
    Load load_without_idle; /* all zero if no stack is idle */
    char *folded_file;
    char *pprof_file;
} EventEntry;

static inline const ProfileStats *event_entry_stats(const EventEntry *part, bool with_idle)
{
    return with_idle || part->stats.by_state[STATE_IDLE] == 0 ? &part->stats : &part->without_idle;
}

/* A container's profiles, one for each event, with their figures and files. */
typedef struct {
    const Profile *first; /* its identity, throttling and JVMs are the container's */
    EventEntry events[EVENT_COUNT];
    double cores_used; /* NAN without samples of the CPU, a rate and a duration */
    bool truncation_is_known;
    char *html_file;
} ReportEntry;

/* A new string for the terminal: the share of whole stacks, if that is known. */
char *report_entry_format_whole(const ReportEntry *entry, const ProfileStats *stats);

/* A new array with an entry for each container that has samples, in their profiles' rank order. */
GPtrArray *report_entries_new(Recording *recording);

typedef enum {
    MERGED_ALL,
    MERGED_REPLICAS,
} MergedKind;

/* Shows several entries as one. */
typedef struct {
    MergedKind kind;
    char *name;
    GPtrArray *entries; /* borrowed; two or more, the busiest first */
    char *html_file;
} MergedPage;

/* A new array: the page of all entries, then one for each set of replicas. Empty for one entry. */
GPtrArray *merged_pages_new(const GPtrArray *entries);
