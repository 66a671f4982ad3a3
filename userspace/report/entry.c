#include "report/entry.h"

#include "base/hash.h"
#include "base/interner.h"
#include "profile/replicas.h"
#include "report/columns.h"
#include "report/file_stems.h"

#include <math.h>

#define HTML_ENDING ".html"

/* No stem starts with `_`, so these files neither meet a profile's nor change its name. */
#define ALL_FILE "_all.html"
#define REPLICAS_FILE "_replicas_%s.html"

static ReportEntry *entry_new(const Profile *profile, const RecordingFacts *facts, FileStems *stems)
{
    g_autofree char *stem = file_stems_claim(stems, profile->identity.name);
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
    Measure measure = part->profile->measure;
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
    Event event = profile->measure.event;
    EventEntry *part = &entry->events[event];
    *part = (EventEntry){.profile = profile, .stats = profile_stats_compute(profile)};
    if (part->stats.by_state[STATE_IDLE] > 0)
        part->without_idle = profile_stats_compute_without_idle(profile);
    name_files(part, entry->html_file);
    double samples_per_core = facts->frequency_hz * profile_duration_seconds(profile);
    if (event == EVENT_CPU && samples_per_core > 0)
        entry->cores_used = (double)profile->totals.weight / samples_per_core;
}

static void entry_free(gpointer data)
{
    ReportEntry *entry = data;
    for (EventEntry *part = entry->events; part < entry->events + EVENT_COUNT; part++) {
        profile_stats_clear(&part->stats);
        profile_stats_clear(&part->without_idle);
        g_free(part->folded_file);
        g_free(part->pprof_file);
    }
    g_free(entry->html_file);
    g_free(entry);
}

char *report_entry_format_whole(const ReportEntry *entry, const ProfileStats *stats)
{
    if (stats->weight == 0 || (!entry->truncation_is_known && stats->truncated_weight == 0))
        return g_strdup(NO_VALUE);
    return share_format(stats->weight - stats->truncated_weight, stats->weight);
}

static void add_loads(EventEntry *part, uint64_t grain_ns)
{
    part->load = load_compute(part->profile, grain_ns, true);
    if (part->stats.by_state[STATE_IDLE] > 0)
        part->load_without_idle = load_compute(part->profile, grain_ns, false);
}

GPtrArray *report_entries_new(Recording *recording)
{
    const RecordingFacts *facts = &recording->facts;
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(recording);
    g_autoptr(FileStems) stems = file_stems_new();
    g_autoptr(Interner) identities = interner_new(); /* equal strings are equal pointers in them */
    g_autofree ReportEntry **by_identity = g_new0(ReportEntry *, profiles->len);
    GPtrArray *entries = g_ptr_array_new_with_free_func(entry_free);
    uint64_t grain_ns = recording_time_grain_ns(recording);
    for (guint i = 0; i < profiles->len; i++) {
        const Profile *profile = g_ptr_array_index(profiles, i);
        uint32_t id = interner_add(identities, &profile->identity, sizeof(ProfileIdentity));
        ReportEntry *entry = by_identity[id];
        if (!entry || entry->events[profile->measure.event].profile) {
            entry = entry_new(profile, facts, stems);
            g_ptr_array_add(entries, entry);
        }
        by_identity[id] = by_identity[id] ?: entry;
        entry_add(entry, profile, facts);
        add_loads(&entry->events[profile->measure.event], grain_ns);
    }
    return entries;
}

static MergedPage *page_new(MergedKind kind, const char *name)
{
    MergedPage *page = g_new(MergedPage, 1);
    *page = (MergedPage){.kind = kind, .name = g_strdup(name), .entries = g_ptr_array_new()};
    return page;
}

static void page_free(gpointer data)
{
    MergedPage *page = data;
    g_free(page->name);
    g_ptr_array_unref(page->entries);
    g_free(page->html_file);
    g_free(page);
}

static MergedPage *page_of_all(const GPtrArray *entries)
{
    MergedPage *page = page_new(MERGED_ALL, "All profiles");
    g_ptr_array_extend(page->entries, (GPtrArray *)entries, NULL, NULL);
    page->html_file = g_strdup(ALL_FILE);
    return page;
}

/* A new array that does not own its pages, some of which have one entry. */
static GPtrArray *group_replicas(const GPtrArray *entries)
{
    GPtrArray *sets = g_ptr_array_new();
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < entries->len; i++) {
        ReportEntry *entry = g_ptr_array_index(entries, i);
        g_auto(ReplicaSetId) id = replica_set_of(&entry->first->identity);
        if (!id.key)
            continue;
        MergedPage *set = g_hash_table_lookup(by_key, id.key);
        if (!set) {
            set = page_new(MERGED_REPLICAS, id.name);
            g_hash_table_insert(by_key, g_steal_pointer(&id.key), set);
            g_ptr_array_add(sets, set);
        }
        g_ptr_array_add(set->entries, entry);
    }
    return sets;
}

static char *claim_file(FileStems *stems, const MergedPage *set)
{
    g_autoptr(GString) name = g_string_new(set->name);
    g_string_replace(name, "-*", "", 0);
    g_string_replace(name, "_*", "", 0);
    g_autofree char *stem = file_stems_claim(stems, name->str);
    return g_strdup_printf(REPLICAS_FILE, stem);
}

GPtrArray *merged_pages_new(const GPtrArray *entries)
{
    GPtrArray *pages = g_ptr_array_new_with_free_func(page_free);
    if (entries->len > 1)
        g_ptr_array_add(pages, page_of_all(entries));

    g_autoptr(FileStems) stems = file_stems_new();
    g_autoptr(GPtrArray) sets = group_replicas(entries);
    for (guint i = 0; i < sets->len; i++) {
        MergedPage *set = g_ptr_array_index(sets, i);
        if (set->entries->len > 1) {
            set->html_file = claim_file(stems, set);
            g_ptr_array_add(pages, set);
        } else {
            page_free(set);
        }
    }
    return pages;
}
