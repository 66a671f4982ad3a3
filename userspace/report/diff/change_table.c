#include "report/diff/change_table.h"

#include "base/hash.h"
#include "profile/model.h"
#include "report/columns.h"

#include <inttypes.h>
#include <math.h>

#define MAX_ROWS 10
#define LEAST_CHANGE 0.005 /* in percent: less would be shown as 0.00 */

enum {
    CHANGE,
    BEFORE,
    AFTER,
    METHOD,
    COLUMN_COUNT
};

static const Column COLUMNS[COLUMN_COUNT] = {
    [CHANGE] = {"CHANGE", .is_number = true},
    [BEFORE] = {"BEFORE", .is_number = true},
    [AFTER] = {"AFTER", .is_number = true},
    [METHOD] = {"SELF TIME OF", .elision = ELIDE_START},
};

typedef struct {
    const char *name;
    double percent[2]; /* before and after */
} Change;

static double difference(const Change *change)
{
    return change->percent[1] - change->percent[0];
}

/* `changes` is by name. */
static Change *find_change(GHashTable *changes, const char *name)
{
    Change *change = g_hash_table_lookup(changes, name);
    if (!change) {
        char *copy = g_strdup(name);
        change = g_memdup2(&(Change){.name = copy}, sizeof(Change));
        g_hash_table_insert(changes, copy, change);
    }
    return change;
}

static void add_side(GHashTable *changes, const Profile *profile, size_t side)
{
    const Recording *recording = profile_recording(profile);
    double percent_each = 100 / (double)profile_sample_count(profile);
    g_autofree uint64_t *self = g_new0(uint64_t, recording_frame_count(recording));
    for (size_t i = 0; i < profile_stored_count(profile); i++) {
        const StoredSample *sample = profile_sample(profile, i);
        const char *process = recording_name(recording, profile_labels(profile, sample)->process);
        if (sample->stack != EMPTY_STACK)
            self[stack_tree_top(profile_stacks(profile), sample->stack)] += sample->count;
        else if (process) /* a folded line of one word */
            find_change(changes, process)->percent[side] += (double)sample->count * percent_each;
    }
    for (FrameId id = 0; id < recording_frame_count(recording); id++) {
        if (self[id] == 0)
            continue;
        const Frame *frame = recording_frame(recording, id);
        g_autofree char *name =
            g_strconcat(frame->name, frame->language == LANGUAGE_KERNEL ? KERNEL_SUFFIX : "", NULL);
        find_change(changes, name)->percent[side] += (double)self[id] * percent_each;
    }
}

/* As shown, so that rounding errors do not decide between equal changes. */
static int compare_size(gconstpointer left, gconstpointer right)
{
    long a = lround(100 * fabs(difference(left)));
    long b = lround(100 * fabs(difference(right)));
    return a != b ? (int)(b - a)
                  : strcmp(((const Change *)left)->name, ((const Change *)right)->name);
}

static char *format_share(double percent)
{
    return percent > 0 ? g_strdup_printf("%.2f%%", percent) : g_strdup(NO_VALUE);
}

static GStrv row_of(const Change *change)
{
    GStrv row = g_new0(char *, COLUMN_COUNT + 1);
    row[CHANGE] = g_strdup_printf("%+.2f", difference(change));
    row[BEFORE] = format_share(change->percent[0]);
    row[AFTER] = format_share(change->percent[1]);
    row[METHOD] = g_strdup(change->name);
    return row;
}

char *change_table_format(const Profile *before, const Profile *after)
{
    g_autoptr(GHashTable) changes = g_hash_table_new_full(text_hash, g_str_equal, g_free, g_free);
    add_side(changes, before, 0);
    add_side(changes, after, 1);
    g_autoptr(GList) ranked = g_list_sort(g_hash_table_get_values(changes), compare_size);
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    for (GList *at = ranked; at && rows->len < MAX_ROWS; at = at->next) {
        if (fabs(difference(at->data)) >= LEAST_CHANGE)
            g_ptr_array_add(rows, row_of(at->data));
    }

    GString *text = g_string_new(NULL);
    if (rows->len > 0)
        columns_append(text, COLUMNS, COLUMN_COUNT, rows);
    else
        g_string_append(text, "No method's share of self time has changed.\n");
    g_string_append_printf(text,
                           "\nShares are of %" PRIu64 " samples before and %" PRIu64 " after.\n",
                           profile_sample_count(before), profile_sample_count(after));
    return g_string_free(text, false);
}
