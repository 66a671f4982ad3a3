#include "report/table.h"

#include "report/columns.h"
#include "report/helper_notes.h"

#include <inttypes.h>
#include <math.h>

#define NOTED_COARSE_PERCENT 5

enum {
    CONTAINER,
    CORES,
    SAMPLES,
    SHARE,
    LIMIT,
    THROTTLED,
    WHOLE,
    HOTTEST,
    FILE_NAME,
    COLUMN_COUNT,
};

/*
 * Both ends tell containers apart; of a method, the package matters least. A file name has to work
 * when it is copied, and index.html links to it.
 */
static const Column COLUMNS[COLUMN_COUNT] = {
    [CONTAINER] = {"CONTAINER", .elision = ELIDE_MIDDLE},
    [CORES] = {"CORES", .is_number = true, .is_optional = true},
    [SAMPLES] = {"SAMPLES", .is_number = true, .is_optional = true},
    [SHARE] = {"SHARE", .is_number = true, .is_optional = true},
    [LIMIT] = {"LIMIT", .is_number = true, .is_optional = true},
    [THROTTLED] = {"THROTTLED", .is_number = true, .is_optional = true},
    [WHOLE] = {"WHOLE", .is_number = true, .is_optional = true},
    [HOTTEST] = {"HOTTEST METHOD", .elision = ELIDE_START},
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

G_STATIC_ASSERT(MAX_SAMPLE_COUNT <= UINT64_MAX / 1000);

/* Rounds down, so that 100% means every sample. */
static char *format_share(uint64_t part, uint64_t whole)
{
    unsigned permille = part * 1000 / whole;
    if (permille == 0 && part > 0)
        return g_strdup("<0.1%");
    return g_strdup_printf("%u.%u%%", permille / 10, permille % 10);
}

static char *format_whole_share(const ReportEntry *entry)
{
    const ProfileStats *stats = &entry->stats;
    if (!entry->truncation_is_known && stats->truncated_samples == 0)
        return g_strdup(NO_VALUE);
    return format_share(stats->samples - stats->truncated_samples, stats->samples);
}

static GStrv row_of(const ReportEntry *entry)
{
    const ProfileStats *stats = &entry->stats;
    uint64_t all_samples = recording_sample_count(profile_recording(entry->profile), EVENT_CPU);
    bool has_cores = !isnan(entry->cores_used);
    Throttling throttling = profile_throttling(entry->profile);
    bool has_limit = throttling.limit_cores > 0;
    GStrv row = g_new0(char *, COLUMN_COUNT + 1);
    row[CONTAINER] = g_strdup(profile_identity(entry->profile)->name);
    row[CORES] = format_cores(entry->cores_used);
    row[SAMPLES] = has_cores ? g_strdup(NO_VALUE) : g_strdup_printf("%" PRIu64, stats->samples);
    row[SHARE] = has_cores ? g_strdup(NO_VALUE) : format_share(stats->samples, all_samples);
    row[LIMIT] = format_cores(has_limit ? throttling.limit_cores : NAN);
    row[THROTTLED] =
        has_limit ? format_throttled(throttling.throttled_seconds) : g_strdup(NO_VALUE);
    row[WHOLE] = format_whole_share(entry);
    row[HOTTEST] =
        g_strdup(stats->hottest->len ? g_array_index(stats->hottest, Tally, 0).name : NO_VALUE);
    row[FILE_NAME] = g_strdup(entry->html_file);
    return row;
}

static void append_profiles(GString *text, const GPtrArray *entries)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    for (guint i = 0; i < entries->len; i++)
        g_ptr_array_add(rows, row_of(g_ptr_array_index(entries, i)));
    columns_append(text, COLUMNS, COLUMN_COUNT, rows);
}

static void append_helper_notes(GString *text, const GPtrArray *entries)
{
    g_autoptr(HelperNotes) notes = helper_notes_new();
    for (guint i = 0; i < entries->len; i++) {
        const ReportEntry *entry = g_ptr_array_index(entries, i);
        for (size_t j = 0; j < profile_jvm_count(entry->profile); j++) {
            const JvmSummary *jvm = profile_jvm(entry->profile, j);
            if (jvm->helper != HELPER_LOADED)
                helper_notes_add(notes, jvm->helper == HELPER_SKIPPED ? "skipped" : "failed",
                                 profile_identity(entry->profile)->name, jvm->reason);
        }
    }
    helper_notes_append(notes, text);
}

static void append_coarse_note(GString *text, const GPtrArray *entries)
{
    uint64_t coarse = 0;
    uint64_t of_jvms = 0;
    for (guint i = 0; i < entries->len; i++) {
        const ProfileStats *stats = &((const ReportEntry *)entries->pdata[i])->stats;
        coarse += stats->coarse_samples;
        of_jvms += stats->java_frames > 0 ? stats->samples : 0;
    }
    if (coarse == 0 || coarse * 100 < of_jvms * NOTED_COARSE_PERCENT)
        return;
    g_autofree char *share = format_share(coarse, of_jvms);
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

char *table_format(const GPtrArray *entries, const char *folder)
{
    GString *text = g_string_new(NULL);
    append_profiles(text, entries);
    g_string_append_c(text, '\n');
    append_helper_notes(text, entries);
    append_coarse_note(text, entries);
    append_file_to_open(text, entries, folder);
    return g_string_free(text, false);
}
