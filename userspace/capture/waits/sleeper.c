#include "capture/waits/sleeper.h"

#include "base/clock.h"
#include "capture/collector_state.h"
#include "capture/still_threads.h"

#define CATCH_UP_NS (20 * MILLISECOND_NS)
#define MAX_TABLE_WAIT_NS (20 * SECOND_NS)
#define MAX_LATENESS_NS (10 * SECOND_NS) /* of time that a window leaves to the next */

static void forget_names(Sleeper *sleeper)
{
    kept_sample_clear(&sleeper->named.sample);
    g_free((void *)sleeper->named.lock_class);
}

void sleeper_free(void *data)
{
    g_autofree Sleeper *sleeper = data;
    forget_names(sleeper);
    g_free(sleeper->listed);
}

bool sleeper_is_named(const Collector *collector, const Sleeper *sleeper)
{
    return sleeper->id_round == collector->symbolizer->naming.id_round;
}

static void keep_names(Collector *collector, Sleeper *sleeper, const StillThread *found)
{
    NamedWait named = intake_explain_wait(&collector->intake, &sleeper->listed->sample,
                                          found->process, &found->named);
    named.container = sleeper->named.container;
    named.sample = sample_keep(&named.sample);
    named.lock_class = g_strdup(named.lock_class);
    forget_names(sleeper);
    sleeper->named = named;
    sleeper->tried_ns = 0;
    sleeper->id_round = collector->symbolizer->naming.id_round;
}

/* A container's time for walks may run out, but a window must have its threads' time. */
static bool may_walk(const Sleeper *sleeper, Pass pass, uint64_t now_ns)
{
    bool is_overdue = sleeper->filed_until_ns + MAX_LATENESS_NS < sleeper->seen_ns;
    return pass >= PASS_FINAL || (pass == PASS_WINDOW_END && is_overdue) ||
           !token_bucket_is_empty(&sleeper->named.container->sweep_time, now_ns);
}

/* For a table, or for a collection to end. One that has a stack already can wait for ever. */
static bool may_wait_for(const Collector *collector, Sleeper *sleeper, Pass pass, uint64_t now_ns)
{
    if (sleeper_is_named(collector, sleeper))
        return true;
    sleeper->tried_ns = sleeper->tried_ns ?: now_ns;
    return pass < PASS_LAST_CHANCE && now_ns < sleeper->tried_ns + MAX_TABLE_WAIT_NS;
}

/* A wait can last for weeks, so a poor walk is made again each time that its age has doubled. */
static StillOutcome name_sleeper(Collector *collector, StillReader *reader, Sleeper *sleeper,
                                 Pass pass)
{
    Container *container = sleeper->named.container;
    uint64_t began_ns = clock_now_ns();
    if (!may_walk(sleeper, pass, began_ns))
        return STILL_LATER;
    bool may_wait = may_wait_for(collector, sleeper, pass, began_ns);
    StillThread found;
    StillOutcome outcome = still_thread_read(reader, sleeper->listed, container, may_wait, &found);
    if (outcome == STILL_READ)
        keep_names(collector, sleeper, &found);
    uint64_t now_ns = clock_now_ns();
    bool is_good = outcome == STILL_READ && may_wait && !found.named.truncation;
    sleeper->retry_ns = is_good ? 0 : now_ns + (now_ns - sleeper->found_ns);
    if (!token_bucket_is_empty(&container->sweep_time, now_ns)) /* a debt could last for days */
        token_bucket_spend(&container->sweep_time, now_ns - began_ns, now_ns);
    return outcome;
}

/* The longest waits are likely to last, so they come first. Among about equal ones, by process. */
static int compare_turns(const void *left, const void *right)
{
    const Sleeper *a = *(Sleeper *const *)left;
    const Sleeper *b = *(Sleeper *const *)right;
    int by_age = (int)g_bit_storage(b->seen_ns - b->listed->thread.wait.since_ns) -
                 (int)g_bit_storage(a->seen_ns - a->listed->thread.wait.since_ns);
    return by_age ?: (int)a->listed->thread.pid - (int)b->listed->thread.pid;
}

bool sleepers_name(Collector *collector, GPtrArray *unnamed, GPtrArray *named, Pass pass)
{
    g_auto(StillReader) reader = {.collector = collector};
    bool has_all = true;
    uint64_t caught_up_ns = 0;
    g_ptr_array_sort(unnamed, compare_turns);
    for (guint i = 0; i < unnamed->len; i++) {
        if (clock_now_ns() > caught_up_ns + CATCH_UP_NS) {
            main_loop_catch_up(collector);
            caught_up_ns = clock_now_ns();
        }
        StillOutcome outcome = name_sleeper(collector, &reader, unnamed->pdata[i], pass);
        has_all &= outcome != STILL_LATER;
        if (outcome == STILL_READ)
            g_ptr_array_add(named, unnamed->pdata[i]);
    }
    return has_all;
}

void sleepers_retry_poor_walks(Collector *collector, const GPtrArray *listed)
{
    g_autoptr(GPtrArray) due = g_ptr_array_new();
    for (guint i = 0; i < listed->len; i++) {
        Sleeper *sleeper = listed->pdata[i];
        if (sleeper_is_named(collector, sleeper) && sleeper->retry_ns &&
            sleeper->retry_ns < sleeper->seen_ns)
            g_ptr_array_add(due, sleeper);
    }
    g_autoptr(GPtrArray) renamed = g_ptr_array_new();
    sleepers_name(collector, due, renamed, PASS_REGULAR);
}
