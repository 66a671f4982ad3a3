#include "report/packed_samples.h"

#include "base/clock.h"
#include "report/packed_bytes.h"
#include "report/packed_tree.h"

#define SHORTEST_TICK_MS 10
/* About one for each pixel of a timeline. Only those with samples count, so gaps cost nothing. */
#define MOST_TICKS 2000

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

typedef struct {
    union {
        const Chain *chain; /* until the tree is packed */
        uint32_t node;
    };
    uint32_t thread;
    uint32_t side;
    uint64_t time_ns; /* or NO_TIME */
    uint64_t weight;
} SampleRow;

typedef struct {
    uint32_t stack;
    uint32_t time;
    uint64_t weight;
} PackedRow;

static int compare_stacks(const SampleRow *a, const SampleRow *b)
{
    return COMPARE(a->node, b->node) ?: COMPARE(a->thread, b->thread);
}

static int compare_rows(gconstpointer left, gconstpointer right)
{
    const SampleRow *a = left;
    const SampleRow *b = right;
    return compare_stacks(a, b) ?: COMPARE(a->time_ns, b->time_ns);
}

static int compare_times(gconstpointer a, gconstpointer b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static bool starts_stack(const SampleRow *rows, guint index)
{
    return index == 0 || compare_stacks(&rows[index - 1], &rows[index]) != 0;
}

static void pack_stacks(GString *bytes, const SampleRow *rows, guint count)
{
    uint32_t stack_count = 0;
    for (guint i = 0; i < count; i++)
        stack_count += starts_stack(rows, i);
    pack_number(bytes, stack_count);
    for (guint i = 0; i < count; i++) {
        if (starts_stack(rows, i))
            pack_number(bytes, rows[i].node - (i > 0 ? rows[i - 1].node : 0));
    }
    for (guint i = 0; i < count; i++) {
        if (starts_stack(rows, i))
            pack_number(bytes, rows[i].thread);
    }
}

/* The different ticks in which sorted times fall, or NULL if they are too many. */
static GArray *ticks_of(const GArray *times_ms, uint64_t tick_ms)
{
    g_autoptr(GArray) ticks = g_array_new(false, false, sizeof(uint64_t));
    for (guint i = 0; i < times_ms->len && ticks->len <= MOST_TICKS; i++) {
        uint64_t tick = g_array_index(times_ms, uint64_t, i) / tick_ms;
        if (ticks->len == 0 || tick != g_array_index(ticks, uint64_t, ticks->len - 1))
            g_array_append_val(ticks, tick);
    }
    return ticks->len <= MOST_TICKS ? g_steal_pointer(&ticks) : NULL;
}

/* Finds the shortest of 10, 20, 50, 100... ms that gives few enough ticks, and returns those. */
static GArray *choose_ticks(const SampleRow *rows, guint count, uint32_t side, uint64_t *tick_ms)
{
    static const unsigned ROUND_FACTORS[] = {1, 2, 5};
    g_autoptr(GArray) times_ms = g_array_new(false, false, sizeof(uint64_t));
    for (guint i = 0; i < count; i++) {
        uint64_t time_ms = rows[i].time_ns / MILLISECOND_NS;
        if (rows[i].side == side && rows[i].time_ns != NO_TIME)
            g_array_append_val(times_ms, time_ms);
    }
    g_array_sort(times_ms, compare_times);

    for (uint64_t decade = SHORTEST_TICK_MS;; decade *= 10) {
        for (size_t i = 0; i < G_N_ELEMENTS(ROUND_FACTORS); i++) {
            *tick_ms = decade * ROUND_FACTORS[i];
            GArray *ticks = ticks_of(times_ms, *tick_ms);
            if (ticks)
                return ticks;
        }
    }
}

static uint32_t packed_time(uint64_t time_ns, GArray *ticks, uint64_t tick_ms)
{
    uint64_t tick = time_ns / MILLISECOND_NS / tick_ms;
    guint index;
    bool known = time_ns != NO_TIME && g_array_binary_search(ticks, &tick, compare_times, &index);
    return known ? index + 1 : 0;
}

/* One side's rows, with those of one stack and one tick summed. */
static GArray *sum_rows(const SampleRow *rows, guint count, uint32_t side, GArray *ticks,
                        uint64_t tick_ms)
{
    GArray *sums = g_array_new(false, false, sizeof(PackedRow));
    uint32_t stacks_begun = 0;
    for (guint i = 0; i < count; i++) {
        stacks_begun += starts_stack(rows, i);
        if (rows[i].side != side)
            continue;
        PackedRow row = {stacks_begun - 1, packed_time(rows[i].time_ns, ticks, tick_ms),
                         rows[i].weight};
        PackedRow *last = sums->len > 0 ? &g_array_index(sums, PackedRow, sums->len - 1) : NULL;
        if (last && last->stack == row.stack && last->time == row.time)
            last->weight += row.weight;
        else
            g_array_append_val(sums, row);
    }
    return sums;
}

static void pack_side(GString *bytes, const SampleRow *rows, guint count, uint32_t side)
{
    uint64_t tick_ms;
    g_autoptr(GArray) chosen = choose_ticks(rows, count, side, &tick_ms);
    const uint64_t *ticks = (const uint64_t *)chosen->data;
    pack_number(bytes, tick_ms);
    pack_number(bytes, chosen->len);
    for (guint i = 0; i < chosen->len; i++)
        pack_number(bytes, ticks[i] - (i > 0 ? ticks[i - 1] : 0));

    g_autoptr(GArray) summed = sum_rows(rows, count, side, chosen, tick_ms);
    const PackedRow *sums = (const PackedRow *)summed->data;
    pack_number(bytes, summed->len);
    for (guint i = 0; i < summed->len; i++)
        pack_number(bytes, sums[i].stack - (i > 0 ? sums[i - 1].stack : 0));
    for (guint i = 0; i < summed->len; i++)
        pack_number(bytes, sums[i].time);
    for (guint i = 0; i < summed->len; i++)
        pack_number(bytes, sums[i].weight);
}

static void pack_rows(GArray *rows, const PageSubject *sides, size_t side_count, GString *bytes)
{
    g_array_sort(rows, compare_rows);
    const SampleRow *sorted = (const SampleRow *)rows->data;
    pack_stacks(bytes, sorted, rows->len);
    pack_number(bytes, side_count);
    for (uint32_t side = 0; side < side_count; side++) {
        pack_string(bytes, sides[side].title);
        pack_side(bytes, sorted, rows->len, side);
    }
}

/* All profiles of all sides, merged. */
typedef struct {
    const PageOptions *options;
    PackedTree *tree;
    Interner *threads; /* the first is "", for unknown */
    GArray *rows;      /* of SampleRow */
} Merger;

/* The rows that the frames of a sample with these labels stand on. */
static Chain *add_rows(Merger *merger, const Profile *profile, const Labels *labels)
{
    Chain *base = merged_tree_root(merger->tree->merged);
    if (merger->options->profile_rows)
        base = packed_tree_add_row(merger->tree, base, profile->identity.name, ROW_TASK);
    const char *process = recording_name(profile->recording, labels->process);
    if (process)
        base = packed_tree_add_row(merger->tree, base, process, ROW_TASK);
    if (labels->truncation != NO_NAME)
        base = packed_tree_add_row(merger->tree, base, "[truncated]", ROW_TRUNCATED);
    return base;
}

static void merge_profile(Merger *merger, const Profile *profile, uint32_t side)
{
    Chain *base = NULL;
    uint32_t thread = 0;
    for (size_t i = 0; i < profile->samples->len; i++) {
        const StoredSample *sample = profile_sample(profile, i);
        if (i == 0 || sample->labels != profile_sample(profile, i - 1)->labels) {
            const Labels *labels = profile_labels(profile, sample);
            const char *name = recording_name(profile->recording, labels->thread);
            base = add_rows(merger, profile, labels);
            thread = interner_add_text(merger->threads, name ?: "");
        }
        SampleRow row = {
            .chain = merged_tree_add_stack(merger->tree->merged, base, profile, sample->stack),
            .thread = thread,
            .side = side,
            .time_ns = sample->time_ns,
            .weight = sample->weight,
        };
        g_array_append_val(merger->rows, row);
    }
}

/* Returns the SampleRows. The tree is gone by then, which makes room for sorting them. */
static GArray *pack_tree_and_threads(GzipStream *stream, const PageSubject *sides,
                                     size_t side_count, Event event, const PageOptions *options)
{
    g_autoptr(GPtrArray) profiles = g_ptr_array_new();
    guint first_side_count = 0;
    for (uint32_t side = 0; side < side_count; side++) {
        for (size_t i = 0; i < sides[side].profile_count; i++) {
            if (sides[side].profiles[i]->measure.event == event)
                g_ptr_array_add(profiles, (gpointer)sides[side].profiles[i]);
        }
        first_side_count = first_side_count ?: profiles->len;
    }
    g_auto(PackedTree) tree;
    packed_tree_init(&tree, (const Profile *const *)profiles->pdata, profiles->len);
    g_autoptr(Interner) threads = interner_new();
    interner_add_text(threads, "");
    Merger merger = {options, &tree, threads, g_array_new(false, false, sizeof(SampleRow))};
    for (guint i = 0; i < profiles->len; i++)
        merge_profile(&merger, profiles->pdata[i], i >= first_side_count);
    packed_tree_write(&tree, stream);
    pack_strings(gzip_stream_bytes(stream), threads);
    for (guint i = 0; i < merger.rows->len; i++) {
        SampleRow *row = &g_array_index(merger.rows, SampleRow, i);
        row->node = (uint32_t)row->chain->value;
    }
    return merger.rows;
}

char *packed_samples_encode(const PageSubject *sides, size_t side_count, Event event,
                            const PageOptions *options)
{
    GzipStream *stream = gzip_stream_new(NULL, GZIP_USUAL);
    pack_number(gzip_stream_bytes(stream), options->threads);
    pack_number(gzip_stream_bytes(stream), options->lines);
    GArray *rows = pack_tree_and_threads(stream, sides, side_count, event, options);
    pack_rows(rows, sides, side_count, gzip_stream_bytes(stream));
    g_array_unref(rows);
    g_autoptr(GBytes) packed = gzip_stream_finish(stream);
    return g_base64_encode(g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
}
