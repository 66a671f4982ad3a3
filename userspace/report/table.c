#include "report/table.h"

#include "report/terminal_text.h"

#include <math.h>

#define TABLE_WIDTH 120
#define GAP "  "
#define MIN_ELIDED_WIDTH 20
#define MAX_NOTE_NAME_WIDTH 40

enum {
    CONTAINER,
    CORES,
    WHOLE,
    HOTTEST,
    FILE_NAME,
    COLUMN_COUNT,
};

static const char *const HEADINGS[COLUMN_COUNT + 1] = {"CONTAINER", "CORES", "WHOLE",
                                                       "HOTTEST METHOD", "FILE"};

static char *format_cores(double cores)
{
    if (isnan(cores))
        return g_strdup("-");
    return cores < 0.005 ? g_strdup("<0.01") : g_strdup_printf("%.2f", cores);
}

/* Rounds down, so that 100% means every stack. */
static char *format_whole_share(const ProfileStats *stats)
{
    unsigned permille = (stats->samples - stats->truncated_samples) * 1000 / stats->samples;
    return g_strdup_printf("%u.%u%%", permille / 10, permille % 10);
}

static GStrv row_of(const ReportEntry *entry)
{
    const char *hottest = entry->stats.hottest.name;
    GStrv row = g_new0(char *, COLUMN_COUNT + 1);
    row[CONTAINER] = terminal_text_clean(profile_identity(entry->profile)->name);
    row[CORES] = format_cores(entry->cores_used);
    row[WHOLE] = format_whole_share(&entry->stats);
    row[HOTTEST] = terminal_text_clean(hottest ? hottest : "-");
    row[FILE_NAME] = g_strdup(entry->html_file);
    return row;
}

static void measure_columns(const GPtrArray *rows, size_t *widths)
{
    for (guint i = 0; i < rows->len; i++) {
        GStrv row = g_ptr_array_index(rows, i);
        for (int column = 0; column < COLUMN_COUNT; column++)
            widths[column] = MAX(widths[column], terminal_text_width(row[column]));
    }
}

/* Only the two columns of names give way: a file name has to work when it is copied. */
static void narrow_columns(size_t *widths)
{
    size_t total = (COLUMN_COUNT - 1) * strlen(GAP);
    for (int column = 0; column < COLUMN_COUNT; column++)
        total += widths[column];

    for (; total > TABLE_WIDTH; total--) {
        int wider = widths[CONTAINER] > widths[HOTTEST] ? CONTAINER : HOTTEST;
        if (widths[wider] <= MIN_ELIDED_WIDTH)
            return;
        widths[wider]--;
    }
}

static void append_cell(GString *text, const char *content, int column, size_t width)
{
    /* Both ends tell containers apart; of a method, the package matters least. */
    size_t head_width = column == CONTAINER ? width / 2 : 0;
    g_autofree char *cell = terminal_text_elide(content, width, head_width);
    int padding = width - terminal_text_width(cell);

    if (column == FILE_NAME)
        g_string_append_printf(text, "%s\n", cell);
    else if (column == CORES || column == WHOLE)
        g_string_append_printf(text, "%*s%s" GAP, padding, "", cell);
    else
        g_string_append_printf(text, "%s%*s" GAP, cell, padding, "");
}

static void append_profiles(GString *text, const GPtrArray *entries)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_ptr_array_add(rows, g_strdupv((GStrv)HEADINGS));
    for (guint i = 0; i < entries->len; i++)
        g_ptr_array_add(rows, row_of(g_ptr_array_index(entries, i)));

    size_t widths[COLUMN_COUNT] = {0};
    measure_columns(rows, widths);
    narrow_columns(widths);

    for (guint i = 0; i < rows->len; i++) {
        GStrv row = g_ptr_array_index(rows, i);
        for (int column = 0; column < COLUMN_COUNT; column++)
            append_cell(text, row[column], column, widths[column]);
    }
}

/* The JVMs that went without the helper for one reason. */
typedef struct {
    const JvmSummary *first_jvm;
    const Profile *first_profile;
    unsigned jvm_count;
} HelperNote;

static void count_in_note(GArray *notes, const Profile *profile, const JvmSummary *jvm)
{
    for (guint i = 0; i < notes->len; i++) {
        HelperNote *note = &g_array_index(notes, HelperNote, i);
        if (note->first_jvm->helper == jvm->helper &&
            g_strcmp0(note->first_jvm->reason, jvm->reason) == 0) {
            note->jvm_count++;
            return;
        }
    }
    HelperNote note = {.first_jvm = jvm, .first_profile = profile, .jvm_count = 1};
    g_array_append_val(notes, note);
}

static GArray *collect_helper_notes(const GPtrArray *entries)
{
    GArray *notes = g_array_new(false, false, sizeof(HelperNote));
    for (guint i = 0; i < entries->len; i++) {
        const ReportEntry *entry = g_ptr_array_index(entries, i);
        for (size_t j = 0; j < profile_jvm_count(entry->profile); j++) {
            const JvmSummary *jvm = profile_jvm(entry->profile, j);
            if (jvm->helper != HELPER_LOADED)
                count_in_note(notes, entry->profile, jvm);
        }
    }
    return notes;
}

static void append_helper_note(GString *text, const HelperNote *note)
{
    const JvmSummary *jvm = note->first_jvm;
    g_autofree char *name = terminal_text_clean(profile_identity(note->first_profile)->name);
    g_autofree char *short_name =
        terminal_text_elide(name, MAX_NOTE_NAME_WIDTH, MAX_NOTE_NAME_WIDTH / 2);
    g_autofree char *reason = terminal_text_clean(jvm->reason ? jvm->reason : "no reason given");
    unsigned others = note->jvm_count - 1;

    g_string_append_printf(text, "Helper %s in %s",
                           jvm->helper == HELPER_SKIPPED ? "skipped" : "failed", short_name);
    if (others > 0)
        g_string_append_printf(text, " and %u more JVM%s", others, others == 1 ? "" : "s");
    g_string_append_printf(text, ": %s\n", reason);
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

    g_autoptr(GArray) notes = collect_helper_notes(entries);
    for (guint i = 0; i < notes->len; i++)
        append_helper_note(text, &g_array_index(notes, HelperNote, i));

    append_file_to_open(text, entries, folder);
    return g_string_free(text, false);
}
