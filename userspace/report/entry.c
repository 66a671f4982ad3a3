#include "report/entry.h"

#include "base/interner.h"
#include "report/file_stems.h"

#include <math.h>

#define HTML_ENDING ".html"

static ReportEntry *entry_new(const Profile *profile, const RecordingFacts *facts, FileStems *stems)
{
    g_autofree char *stem = file_stems_claim(stems, profile_identity(profile)->name);
    ReportEntry *entry = g_new(ReportEntry, 1);
    *entry = (ReportEntry){
        .first = profile,
        .cores_used = NAN,
        .truncation_is_known = !facts->truncation_is_unknown,
        .html_file = g_strconcat(stem, HTML_ENDING, NULL),
    };
    return entry;
}

/* A folded file has only its name to say what it holds. */
static void name_files(EventEntry *part, const char *html_file)
{
    Measure measure = profile_measure(part->profile);
    g_autoptr(GString) stem = g_string_new_len(html_file, strlen(html_file) - strlen(HTML_ENDING));
    if (measure.event != EVENT_CPU)
        g_string_append_printf(stem, ".%s", EVENTS[measure.event].name);
    part->pprof_file = g_strconcat(stem->str, ".pb.gz", NULL);
    if (measure.unit != EVENTS[measure.event].unit)
        g_string_append_printf(stem, ".%s", UNIT_NAMES[measure.unit]);
    part->folded_file = g_strconcat(stem->str, ".folded", NULL);
}

static void entry_add(ReportEntry *entry, const Profile *profile, const RecordingFacts *facts)
{
    Event event = profile_measure(profile).event;
    entry->events[event] = (EventEntry){profile, profile_stats_compute(profile), NULL, NULL};
    name_files(&entry->events[event], entry->html_file);
    double samples_per_core = facts->frequency_hz * profile_duration_seconds(profile);
    if (event == EVENT_CPU && samples_per_core > 0)
        entry->cores_used = (double)profile_weight(profile) / samples_per_core;
}

static void entry_free(gpointer data)
{
    ReportEntry *entry = data;
    for (EventEntry *part = entry->events; part < entry->events + EVENT_COUNT; part++) {
        profile_stats_clear(&part->stats);
        g_free(part->folded_file);
        g_free(part->pprof_file);
    }
    g_free(entry->html_file);
    g_free(entry);
}

GPtrArray *report_entries_new(Recording *recording)
{
    const RecordingFacts *facts = recording_facts(recording);
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(recording);
    g_autoptr(FileStems) stems = file_stems_new();
    g_autoptr(Interner) identities = interner_new(); /* equal strings are equal pointers in them */
    g_autofree ReportEntry **by_identity = g_new0(ReportEntry *, profiles->len);
    GPtrArray *entries = g_ptr_array_new_with_free_func(entry_free);
    for (guint i = 0; i < profiles->len; i++) {
        const Profile *profile = g_ptr_array_index(profiles, i);
        uint32_t id = interner_add(identities, profile_identity(profile), sizeof(ProfileIdentity));
        ReportEntry *entry = by_identity[id];
        if (!entry || entry->events[profile_measure(profile).event].profile) {
            entry = entry_new(profile, facts, stems);
            g_ptr_array_add(entries, entry);
        }
        by_identity[id] = by_identity[id] ?: entry;
        entry_add(entry, profile, facts);
    }
    return entries;
}
