#include "report/wait_table.h"

#include "report/columns.h"

#define MOST_WAITS 4
#define MOST_CALLERS 2
#define MOST_LOCKS 3
#define MOST_CONTAINERS_WITH_LOCKS 3
#define MOST_SITES_OF_LOCK 2
/* Only the first of its kind gets a line with a smaller share. */
#define LEAST_PERCENT 5

enum {
    CONTAINER,
    TOTAL,
    IDLE,
    WHOLE,
    SHARE,
    WAIT,
    SITE,
    COLUMN_COUNT,
};

static const Column COLUMNS[COLUMN_COUNT] = {
    [CONTAINER] = {"CONTAINER", .elision = ELIDE_MIDDLE},
    [TOTAL] = {"THREADS", .is_number = true},
    [IDLE] = {"IDLE", .is_number = true, .is_optional = true},
    [WHOLE] = {"WHOLE", .is_number = true, .is_optional = true},
    [SHARE] = {"SHARE", .is_number = true},
    [WAIT] = {"STATE", .elision = ELIDE_START},
    [SITE] = {"METHOD", .is_optional = true, .elision = ELIDE_START},
};

/* The lines of one container. */
typedef struct {
    GPtrArray *rows;
    guint first_row;
    uint64_t whole; /* what shares are of */
} Block;

static bool deserves_line(const Block *block, uint64_t weight, guint rank, guint most)
{
    return rank == 0 || (rank < most && weight * 100 >= block->whole * LEAST_PERCENT);
}

/* It takes `site`, which may be NULL. */
static void add_line(Block *block, uint64_t weight, const char *what, char *site)
{
    GStrv row = g_new0(char *, COLUMN_COUNT + 1);
    for (size_t column = 0; column < SHARE; column++)
        row[column] = g_strdup("");
    row[SHARE] = weight ? share_format_nearest(weight, block->whole) : g_strdup("");
    row[WAIT] = g_strdup(what);
    row[SITE] = site ?: g_strdup("");
    g_ptr_array_add(block->rows, row);
}

/* The time that makes one thread throughout, or 0 if that is not known. */
static double weight_of_thread(const Profile *profile)
{
    bool is_time = profile->measure.unit == UNIT_MICROSECONDS;
    return is_time ? profile_duration_seconds(profile) * G_USEC_PER_SEC : 0;
}

static bool can_count_threads(const GPtrArray *ranked, Event event)
{
    for (guint i = 0; i < ranked->len; i++) {
        if (weight_of_thread(((const ReportEntry *)ranked->pdata[i])->events[event].profile) == 0)
            return false;
    }
    return true;
}

static char *format_total(const Profile *profile, uint64_t weight, bool as_threads)
{
    if (!as_threads)
        return amount_format(weight, profile->measure.unit);
    double threads = (double)weight / weight_of_thread(profile);
    if (threads > 0 && threads < 0.005)
        return g_strdup("<0.01");
    return g_strdup_printf("%.*f", (threads < 9.995) + (threads < 99.95), threads);
}

/* Fills the start of the block's first line. */
static void label_block(Block *block, const ReportEntry *entry, const EventEntry *part,
                        const ProfileStats *stats, bool as_threads)
{
    uint64_t idle = part->stats.by_state[STATE_IDLE];
    GStrv row = block->rows->pdata[block->first_row];
    for (size_t column = 0; column < SHARE; column++)
        g_free(row[column]);
    row[CONTAINER] = g_strdup(entry->first->identity.name);
    row[TOTAL] = format_total(part->profile, stats->weight, as_threads);
    row[IDLE] = idle ? format_total(part->profile, idle, as_threads) : g_strdup(NO_VALUE);
    row[WHOLE] = report_entry_format_whole(entry, stats);
}

static void append_rows(GString *text, const GPtrArray *rows, const char *total, const char *wait)
{
    g_autofree Column *columns = g_memdup2(COLUMNS, sizeof COLUMNS);
    columns[TOTAL].heading = total;
    columns[WAIT].heading = wait;
    columns_append(text, columns, COLUMN_COUNT, rows);
}

static void add_waits(Block *block, const ProfileStats *stats, guint most)
{
    for (guint i = 0; i < stats->waits->len; i++) {
        const Wait *wait = &g_array_index(stats->waits, Wait, i);
        if (deserves_line(block, wait->weight, i, most))
            add_line(block, wait->weight, wait->ending, wait_format_site(wait));
    }
    if (stats->waits->len == 0)
        add_line(block, 0, stats->weight ? NO_VALUE : "only idle", NULL);
}

/* Whether a line has this method for its site, which has no parameters. */
static bool has_site(const Block *block, const char *method)
{
    for (guint i = block->first_row; i < block->rows->len; i++) {
        const char *site = ((GStrv)block->rows->pdata[i])[SITE];
        const char *rest = g_str_has_prefix(method, site) ? method + strlen(site) : method;
        if (!*rest || *rest == '(')
            return true;
    }
    return false;
}

/* A site may be a library's method, and running code has none. These say whose time it is. */
static void add_callers(Block *block, const Answer *answer, const char *what)
{
    for (guint i = 0, added = 0; i < answer->causes->len && added < MOST_CALLERS; i++) {
        const Cause *cause = &g_array_index(answer->causes, Cause, i);
        if (cause->kind != METHOD_APPLICATION || cause->weight < cause->total ||
            cause->weight * 100 < block->whole * LEAST_PERCENT || has_site(block, cause->name))
            continue;
        add_line(block, cause->weight, what, g_strdup(cause->name));
        added++;
    }
}

void wall_table_append(GString *text, const Ranking *ranking)
{
    g_autoptr(GPtrArray) rows = rows_new();
    bool as_threads = can_count_threads(ranking->entries, EVENT_WALL);
    bool hides_idle = false;
    for (guint i = 0; i < ranking->listed; i++) {
        const ReportEntry *entry = ranking_entry(ranking, i);
        const EventEntry *wall = &entry->events[EVENT_WALL];
        const ProfileStats *stats = ranking_stats(ranking, i);
        Block block = {rows, rows->len, stats->weight};
        add_waits(&block, stats, i < ranking->detailed ? MOST_WAITS : 1);
        if (i < ranking->detailed)
            add_callers(&block, &stats->answer, "any state");
        label_block(&block, entry, wall, stats, as_threads);
        hides_idle |= stats->weight < wall->stats.weight;
    }
    const char *total = as_threads ? "THREADS" : "WALL";
    append_rows(text, rows, total, "STATE");
    ranking_append_rest(ranking, text);
    if (hides_idle)
        g_string_append_printf(
            text, "%s and SHARE leave out idle threads, which wait for work; --idle counts them\n",
            total);
    g_string_append_c(text, '\n');
}

/*
 * A line for each of the chief sites of one lock. Returns the weight of all its sites. Holders are
 * sampled apart from waiters, so by chance they may weigh a little more than the lock.
 */
static uint64_t add_sites(Block *block, const GArray *waits, const Tally *lock, const char *what)
{
    uint64_t total = 0;
    for (guint i = 0, rank = 0; i < waits->len; i++) {
        const Wait *wait = &g_array_index(waits, Wait, i);
        if (!g_str_equal(wait->ending, lock->name))
            continue;
        if (deserves_line(block, wait->weight, rank++, MOST_SITES_OF_LOCK))
            add_line(block, MIN(wait->weight, (uint64_t)lock->weight), what,
                     wait_format_site(wait));
        total += wait->weight;
    }
    return total;
}

static void add_lock(Block *block, const ReportEntry *entry, const Tally *lock)
{
    uint64_t waited = (uint64_t)lock->weight;
    add_line(block, waited, lock->name, NULL);
    add_sites(block, entry->events[EVENT_LOCK].stats.waits, lock, "  waited for in");
    if (entry->first->recording->totals[EVENT_HOLDER].weight == 0)
        return;
    const GArray *holders = entry->events[EVENT_HOLDER].stats.waits;
    uint64_t held = holders ? add_sites(block, holders, lock, "  held in") : 0;
    if (held < waited && deserves_line(block, waited - held, held > 0, G_MAXUINT))
        add_line(block, waited - held, "  holder unknown", NULL);
}

/* Nearly every program waits for a lock now and then. */
static bool locks_matter(const ReportEntry *entry)
{
    const EventEntry *wall = &entry->events[EVENT_WALL];
    return !wall->profile || entry->events[EVENT_LOCK].stats.weight * 100 >=
                                 event_entry_stats(wall, false)->weight * LEAST_PERCENT;
}

void lock_table_append(GString *text, const Ranking *ranking)
{
    g_autoptr(GPtrArray) rows = rows_new();
    bool as_threads = can_count_threads(ranking->entries, EVENT_LOCK);
    guint with_locks = 0;
    for (guint i = 0; i < ranking->entries->len; i++) {
        const ReportEntry *entry = ranking_entry(ranking, i);
        if (!locks_matter(entry) || ++with_locks > MOST_CONTAINERS_WITH_LOCKS)
            continue;
        const ProfileStats *stats = &entry->events[EVENT_LOCK].stats;
        Block block = {rows, rows->len, stats->weight};
        for (guint j = 0; j < stats->endings->len; j++) {
            const Tally *lock = &g_array_index(stats->endings, Tally, j);
            if (deserves_line(&block, (uint64_t)lock->weight, j, with_locks == 1 ? MOST_LOCKS : 1))
                add_lock(&block, entry, lock);
        }
        if (stats->endings->len == 0)
            add_line(&block, 0, NO_VALUE, NULL);
        add_callers(&block, &stats->answer, "any lock");
        label_block(&block, entry, &entry->events[EVENT_LOCK], stats, as_threads);
    }
    if (rows->len == 0)
        return;
    append_rows(text, rows, as_threads ? "THREADS" : "WAITED", "LOCK");
    if (with_locks > MOST_CONTAINERS_WITH_LOCKS)
        g_string_append_printf(text, "and %u more\n", with_locks - MOST_CONTAINERS_WITH_LOCKS);
    g_string_append_c(text, '\n');
}
