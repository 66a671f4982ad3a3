#include "report/diff/diff.h"

#include "base/hash.h"
#include "profile/waits.h"
#include "report/columns.h"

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

typedef struct {
    const Profile *profile;
    uint64_t hidden; /* the weight of its idle stacks, if they are left out */
} Side;

static uint64_t weigh_idle(const Profile *profile)
{
    uint64_t idle = 0;
    for (size_t i = 0; i < profile->samples->len; i++) {
        const StoredSample *sample = profile_sample(profile, i);
        idle += state_of_stack(profile, sample->stack) == STATE_IDLE ? sample->weight : 0;
    }
    return idle;
}

static uint64_t total_of(const Side *side)
{
    return side->profile->totals.weight - side->hidden;
}

/* An ending's weight also counts for the method that allocated, or for the site of a wait. */
static void add_side(GHashTable *methods, GHashTable *endings, const Side *sides, size_t side)
{
    const Profile *profile = sides[side].profile;
    const Recording *recording = profile->recording;
    const StackTree *stacks = profile->stacks;
    double percent_each = 100 / (double)total_of(&sides[side]);
    g_autofree uint64_t *self = g_new0(uint64_t, recording->frames->len);
    for (size_t i = 0; i < profile->samples->len; i++) {
        const StoredSample *sample = profile_sample(profile, i);
        const char *process = recording_name(recording, profile_labels(profile, sample)->process);
        StackId stack = sample->stack;
        if (sides[side].hidden && state_of_stack(profile, stack) == STATE_IDLE)
            continue;
        if (stack != EMPTY_STACK && frame_is_ending(profile_top_frame(profile, stack))) {
            self[stack_tree_top(stacks, stack)] += sample->weight;
            stack = stack_tree_parent(stacks, stack);
        }
        if (event_has_sites(profile->measure.event))
            stack = stack_up_to_site(profile, stack) ?: stack;
        if (stack != EMPTY_STACK)
            self[stack_tree_top(stacks, stack)] += sample->weight;
        else if (process) /* a folded line of one word */
            find_change(methods, process)->percent[side] += (double)sample->weight * percent_each;
    }
    for (FrameId id = 0; id < recording->frames->len; id++) {
        if (self[id] == 0)
            continue;
        const Frame *frame = recording_frame(recording, id);
        g_autofree char *name = g_strconcat(frame->name, frame_suffix(frame), NULL);
        find_change(frame_is_ending(frame) ? endings : methods, name)->percent[side] +=
            (double)self[id] * percent_each;
    }
}

/* Compares them as they are printed, so that equal changes are sorted by name. */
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

/* Returns whether any share has changed. */
static bool append_changes(GString *text, GHashTable *changes, const char *heading)
{
    const Column columns[COLUMN_COUNT] = {
        [CHANGE] = {"CHANGE", .is_number = true},
        [BEFORE] = {"BEFORE", .is_number = true},
        [AFTER] = {"AFTER", .is_number = true},
        [METHOD] = {heading, .elision = ELIDE_START},
    };
    g_autoptr(GList) ranked = g_list_sort(g_hash_table_get_values(changes), compare_size);
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    for (GList *at = ranked; at && rows->len < MAX_ROWS; at = at->next) {
        if (fabs(difference(at->data)) >= LEAST_CHANGE)
            g_ptr_array_add(rows, row_of(at->data));
    }
    if (rows->len == 0)
        return false;
    columns_append(text, columns, COLUMN_COUNT, rows);
    g_string_append_c(text, '\n');
    return true;
}

static void append_totals(GString *text, const Side sides[2])
{
    Measure measure = sides[0].profile->measure;
    g_autofree char *earlier = amount_format(total_of(&sides[0]), measure.unit);
    g_autofree char *later = amount_format(total_of(&sides[1]), measure.unit);
    g_string_append_printf(text, "Shares are of %s%s before and %s after", earlier,
                           measure.unit == UNIT_SAMPLES ? " samples" : "", later);
    if (measure.event != EVENT_CPU)
        g_string_append_printf(text, ", of the event %s", EVENTS[measure.event].name);
    g_string_append(text, ".\n");
    if (sides[0].hidden + sides[1].hidden == 0)
        return;
    g_autofree char *idle_before = amount_format(sides[0].hidden, measure.unit);
    g_autofree char *idle_after = amount_format(sides[1].hidden, measure.unit);
    g_string_append_printf(
        text, "Idle threads are left out: %s before and %s after; --idle counts them.\n",
        idle_before, idle_after);
}

char *change_table_format(const Profile *before, const Profile *after, bool with_idle)
{
    Side sides[] = {{before, weigh_idle(before)}, {after, weigh_idle(after)}};
    if (with_idle || total_of(&sides[0]) == 0 || total_of(&sides[1]) == 0)
        sides[0].hidden = sides[1].hidden = 0;
    g_autoptr(GHashTable) methods = g_hash_table_new_full(text_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) endings = g_hash_table_new_full(text_hash, g_str_equal, g_free, g_free);
    add_side(methods, endings, sides, 0);
    add_side(methods, endings, sides, 1);

    Measure measure = before->measure;
    bool is_time = measure.event == EVENT_CPU || measure.unit == UNIT_MICROSECONDS;
    const char *quantity = is_time ? "time" : UNIT_NAMES[measure.unit];
    const char *scope = event_has_sites(measure.event) ? "own" : "self";
    g_autofree char *words = g_strdup_printf("%s %s of", scope, quantity);
    g_autofree char *heading = g_ascii_strup(words, -1);
    GString *text = g_string_new(NULL);
    if (!append_changes(text, methods, heading))
        g_string_append_printf(text, "No method's share of %s %s has changed.\n\n", scope,
                               quantity);
    append_changes(text, endings, "STACKS THAT END IN");
    append_totals(text, sides);
    return g_string_free(text, false);
}
