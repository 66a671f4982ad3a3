#include "capture/waits/sweep.h"

#include "base/clock.h"
#include "capture/collector_state.h"
#include "capture/still_threads.h"
#include "capture/waits/sleeper.h"

#define LONG_WAIT_NS SECOND_NS

/* A listing takes 1.5 µs for each thread of the host. It may have a thousandth of a CPU. */
#define LISTING_ONE_PART_IN 1000
#define MAX_INTERVAL_NS (5 * SECOND_NS)

#define HELD_UNTIL_LIFE_NS (600 * SECOND_NS)

/* How many of a container's sleepers are idle, and how many are not. */
typedef struct {
    uint64_t counts[2];
} Census;

struct Sweep {
    Collector *collector;
    GHashTable *sleepers;   /* by key_of() */
    GHashTable *held_until; /* by waiter_key(): up to when the holders of its locks are filed */
    uint64_t sampled_ns;    /* waits that began up to then have been listed with a sample */
    uint64_t listed_ns;     /* the last listing's time */
    uint64_t whole_ns;      /* that of the last one that did not fail */
    uint64_t next_ns;       /* of a regular pass */
    GPtrArray *listed;      /* the Sleepers of the pass that is under way */
    GHashTable *censuses;   /* likewise, by container */
    bool lacks_sample;      /* a thread was selected only after its wait was due for one */
    bool has_warned_of_room;
};

static void *key_of(const struct wait *wait)
{
    return GSIZE_TO_POINTER(wait->since_ns ^ (uint64_t)wait->grid.seed << 32);
}

/* It is the same for all waits of a thread. */
static void *waiter_key(uint32_t pid, const struct wait *wait)
{
    return GSIZE_TO_POINTER((uint64_t)pid << 32 | wait->grid.seed);
}

static void *thread_key(uint32_t pid, uint32_t own_tid)
{
    return GSIZE_TO_POINTER((uint64_t)pid << 32 | own_tid);
}

Sweep *sweep_new(Collector *collector)
{
    Sweep *sweep = g_new(Sweep, 1);
    *sweep = (Sweep){.collector = collector,
                     .sleepers = g_hash_table_new_full(NULL, NULL, NULL, sleeper_free),
                     .held_until = g_hash_table_new(NULL, NULL),
                     .listed = g_ptr_array_new(),
                     .censuses = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return sweep;
}

void sweep_free(Sweep *sweep)
{
    g_hash_table_unref(sweep->sleepers);
    g_ptr_array_unref(sweep->listed);
    g_hash_table_unref(sweep->censuses);
    g_hash_table_unref(sweep->held_until);
    g_free(sweep);
}

/* What is too long ago to be remembered may have been filed. */
static uint64_t held_until(const Sweep *sweep, uint32_t pid, const struct wait *wait)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(sweep->held_until, waiter_key(pid, wait)))
               ?: sweep->listed_ns - MIN(sweep->listed_ns, HELD_UNTIL_LIFE_NS);
}

uint64_t sweep_filed_until(const Sweep *sweep, const struct sample_record *record)
{
    if (record->event == EVENT_HOLDER)
        return held_until(sweep, record->pid, &record->wait);
    const Sleeper *sleeper = g_hash_table_lookup(sweep->sleepers, key_of(&record->wait));
    return sleeper ? sleeper->filed_until_ns : 0;
}

static void on_thread(const struct listed_thread *listed, void *context)
{
    Sweep *sweep = context;
    const struct thread_record *thread = &listed->thread;
    Sleeper *sleeper = g_hash_table_lookup(sweep->sleepers, key_of(&thread->wait));
    if (!sleeper && !thread->has_sample) {
        sweep->lacks_sample = true;
        return;
    }
    if (!sleeper) {
        sleeper = g_new(Sleeper, 1);
        *sleeper = (Sleeper){.listed = g_memdup2(listed, listed_thread_size(listed)),
                             .found_ns = sweep->listed_ns,
                             .filed_until_ns = thread->wait.since_ns};
        g_hash_table_insert(sweep->sleepers, key_of(&thread->wait), sleeper);
    }
    struct listed_thread *kept = sleeper->listed;
    kept->thread.wait = thread->wait;
    kept->thread.wait.grid.finest_bits = 0; /* its time is filed exactly */
    kept->sample.time_ns = sleeper->seen_ns = sweep->listed_ns;
    kept->thread.cgroup_id = thread->cgroup_id;
    sleeper->named.container = still_thread_container(sweep->collector, thread);
    if (sleeper->named.container)
        g_ptr_array_add(sweep->listed, sleeper);
}

/* A woken thread's sample needs its Sleeper, and has been taken from the ring a listing later. */
static gboolean has_long_ended(void *key, void *sleeper, void *earlier_listing_ns)
{
    return ((Sleeper *)sleeper)->seen_ns + LONG_WAIT_NS < *(uint64_t *)earlier_listing_ns;
}

static gboolean is_long_ago(void *key, void *time_ns, void *now_ns)
{
    return GPOINTER_TO_SIZE(time_ns) + HELD_UNTIL_LIFE_NS < *(uint64_t *)now_ns;
}

static bool list_sleepers(Sweep *sweep, uint64_t began_until_ns, GError **error)
{
    g_hash_table_foreach_remove(sweep->held_until, is_long_ago, &sweep->listed_ns);
    g_hash_table_foreach_remove(sweep->sleepers, has_long_ended, &sweep->whole_ns);
    g_ptr_array_set_size(sweep->listed, 0);
    TimeSpan began = {sweep->lacks_sample ? 0 : sweep->sampled_ns, began_until_ns};
    sweep->lacks_sample = false;
    sweep->sampled_ns = began_until_ns;
    sweep->listed_ns = clock_now_ns();
    bool is_listed = threads_list(sweep->collector->sampler, began, on_thread, sweep, error);
    if (is_listed)
        sweep->whole_ns = sweep->listed_ns;
    uint64_t interval_ns = (clock_now_ns() - sweep->listed_ns) * LISTING_ONE_PART_IN;
    sweep->next_ns = sweep->listed_ns + MIN(interval_ns, MAX_INTERVAL_NS);
    return is_listed;
}

bool sweep_start(Sweep *sweep, GError **error)
{
    bool is_listed = list_sleepers(sweep, 0, error);
    sweep->next_ns = 0;
    return is_listed;
}

const NamedWait *sweep_recall(const Sweep *sweep, const struct sample_record *record)
{
    const Sleeper *sleeper = g_hash_table_lookup(sweep->sleepers, key_of(&record->wait));
    return record->event == EVENT_WALL && sleeper && sleeper_is_named(sweep->collector, sleeper)
               ? &sleeper->named
               : NULL;
}

static uint64_t *count_of_its_kind(Sweep *sweep, const Sleeper *sleeper)
{
    Census *census = g_hash_table_lookup(sweep->censuses, sleeper->named.container);
    if (!census)
        g_hash_table_insert(sweep->censuses, sleeper->named.container, census = g_new0(Census, 1));
    return &census->counts[sleeper->named.state == STATE_IDLE];
}

/* Many sleepers get fewer and heavier samples each. Idle ones do not make the others' coarser. */
static uint64_t piece_ns(Sweep *sweep, const Sleeper *sleeper)
{
    unsigned frequency_hz = sweep->collector->recording->facts.frequency_hz;
    return MAX(filing_grain_ns(sleeper->named.state),
               *count_of_its_kind(sweep, sleeper) * SECOND_NS / frequency_hz);
}

/* Since when it has done nothing but wait for the same thing. */
static uint64_t stuck_since(const Sleeper *sleeper)
{
    const struct listed_thread *listed = sleeper->listed;
    return listed->thread.wait.since_ns -
           rechecked_ns(&listed->thread.rechecks, &listed->sample.awaited);
}

/*
 * A sleeper that owns the waiter's lock has held it for as long as it has slept. Returns false if a
 * collection keeps the owner from being read.
 */
static bool file_holder(Sweep *sweep, const Sleeper *waiter, GHashTable *by_thread)
{
    const struct thread_record *thread = &waiter->listed->thread;
    Sampler *sampler = sweep->collector->sampler;
    Process *process = tracker_find(sweep->collector->tracker, (pid_t)thread->pid);
    struct awaited awaited;
    uint32_t owner = 0;
    if (process && !process_read_awaited(process, &waiter->listed->sample, &awaited, &owner))
        return false;
    const Sleeper *holder = g_hash_table_lookup(by_thread, thread_key(thread->pid, owner));
    if (!holder || !thread_has_stood_still(sampler, &holder->listed->thread) ||
        !thread_has_stood_still(sampler, thread))
        return true;
    NamedWait named = holder->named;
    named.lock_class = waiter->named.lock_class;
    struct wait wait = thread->wait;
    wait.since_ns = MAX(stuck_since(waiter), stuck_since(holder));
    TimeSpan span = {held_until(sweep, thread->pid, &wait), waiter->filed_until_ns};
    filing_add_holder(&sweep->collector->intake.filing, &named, &wait, span,
                      piece_ns(sweep, waiter), 0);
    g_hash_table_insert(sweep->held_until, waiter_key(thread->pid, &wait),
                        GSIZE_TO_POINTER(span.until_ns));
    return true;
}

/* For the waits for locks that this pass has filed. Returns false if some are left for later. */
static bool file_holders(Sweep *sweep)
{
    g_autoptr(GHashTable) by_thread = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) waiters = g_ptr_array_new();
    for (guint i = 0; i < sweep->listed->len; i++) {
        Sleeper *sleeper = sweep->listed->pdata[i];
        const struct sample_record *sample = &sleeper->listed->sample;
        if (!sleeper_is_named(sweep->collector, sleeper))
            continue;
        g_hash_table_insert(by_thread, thread_key(sample->pid, sample->own_tid), sleeper);
        if (sleeper->named.state == STATE_LOCK && sleeper->filed_until_ns == sweep->listed_ns)
            g_ptr_array_add(waiters, sleeper);
    }
    bool has_all = true;
    for (guint i = 0; i < waiters->len; i++)
        has_all &= file_holder(sweep, waiters->pdata[i], by_thread);
    return has_all;
}

static void file_sleeper(Sweep *sweep, Sleeper *sleeper, Pass pass)
{
    const struct thread_record *thread = &sleeper->listed->thread;
    TimeSpan span = {sleeper->filed_until_ns, sweep->listed_ns};
    uint64_t piece = piece_ns(sweep, sleeper);
    /* Only the end of a wait for a CPU tells how much of it was throttled. */
    bool is_woken = thread->wait.woken_ns < span.until_ns;
    if ((pass == PASS_REGULAR && span.from_ns + piece > span.until_ns) ||
        (pass < PASS_FINAL && is_woken))
        return;
    filing_add_wait(&sweep->collector->intake.filing, &sleeper->named, &thread->wait, span, piece);
    sleeper->filed_until_ns = span.until_ns;
}

/* One that has woken since the listing is left to BPF's sample, which may have been filed. */
static void file_sleepers(Sweep *sweep, const GPtrArray *named, bool may_have_woken, Pass pass)
{
    for (guint i = 0; i < named->len; i++) {
        Sleeper *sleeper = named->pdata[i];
        ++*count_of_its_kind(sweep, sleeper);
        profiles_note_sample(&sweep->collector->profiles, sleeper->named.container);
    }
    for (guint i = 0; i < named->len; i++) {
        Sleeper *sleeper = named->pdata[i];
        if (!may_have_woken ||
            thread_has_stood_still(sweep->collector->sampler, &sleeper->listed->thread))
            file_sleeper(sweep, sleeper, pass);
    }
}

static void warn_of_room(Sweep *sweep)
{
    if (sweep->has_warned_of_room || !threads_lacked_stamps(sweep->collector->sampler))
        return;
    sweep->has_warned_of_room = true;
    g_ptr_array_add(sweep->collector->warnings,
                    g_strdup_printf("more than %d threads are selected, and the waits of the rest "
                                    "are missing: select fewer",
                                    MAX_WAITING_THREADS));
}

/* Known sleepers are filed before any sample is taken from the ring, which may end their waits. */
static bool run_pass(Sweep *sweep, uint64_t began_until_ns, Pass pass)
{
    g_autoptr(GError) error = NULL;
    if (!list_sleepers(sweep, began_until_ns, &error))
        rare_warnings_add(&sweep->collector->services.warnings, error->message);
    warn_of_room(sweep);
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    g_autoptr(GPtrArray) unnamed = g_ptr_array_new();
    for (guint i = 0; i < sweep->listed->len; i++)
        g_ptr_array_add(sleeper_is_named(sweep->collector, sweep->listed->pdata[i]) ? named
                                                                                    : unnamed,
                        sweep->listed->pdata[i]);
    file_sleepers(sweep, named, false, pass);

    g_ptr_array_set_size(named, 0);
    bool has_all = sleepers_name(sweep->collector, unnamed, named, pass);
    file_sleepers(sweep, named, true, pass);
    has_all &= file_holders(sweep);
    g_hash_table_remove_all(sweep->censuses);
    return has_all && !sweep->lacks_sample;
}

void sweep_if_due(Sweep *sweep)
{
    uint64_t now_ns = clock_now_ns();
    if (now_ns < sweep->next_ns)
        return;
    run_pass(sweep, now_ns - LONG_WAIT_NS, PASS_REGULAR);
    sleepers_retry_poor_walks(sweep->collector, sweep->listed);
}

void sweep_for_window(Sweep *sweep)
{
    run_pass(sweep, clock_now_ns() - LONG_WAIT_NS, PASS_WINDOW_END);
}

/* A waiter that has looked at its monitor during the pass got no holder from it. */
static bool has_missed_a_holder(const Sweep *sweep, uint64_t end_ns)
{
    for (guint i = 0; i < sweep->listed->len; i++) {
        const Sleeper *sleeper = sweep->listed->pdata[i];
        const struct thread_record *thread = &sleeper->listed->thread;
        if (thread->rechecks.weight_ns && held_until(sweep, thread->pid, &thread->wait) < end_ns &&
            !thread_has_stood_still(sweep->collector->sampler, thread))
            return true;
    }
    return false;
}

bool sweep_finish(Sweep *sweep, uint64_t end_ns, bool may_wait)
{
    bool has_all = run_pass(sweep, end_ns, may_wait ? PASS_FINAL : PASS_LAST_CHANCE);
    return !may_wait || (has_all && !has_missed_a_holder(sweep, end_ns));
}
