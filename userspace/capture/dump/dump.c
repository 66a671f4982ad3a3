/*
 * The kernel lists the threads, and most are read at once, where they stand. The rest are tried
 * again in rounds, while the CPUs' clocks tick to catch those that never leave their CPU.
 */
#include "capture/dump/dump.h"

#include "base/clock.h"
#include "capture/collector_state.h"
#include "capture/dump/reading.h"
#include "runtime/hotspot/java_process.h"

#define ROUND_MS 4
#define TRIES_PER_ROUND 3
#define MAX_TICKS 4 /* of one thread, in the hope of a whole stack */

#define ROUNDS_WITHOUT_TICKS 2
#define MAX_ROUNDS 250
#define MAX_ROUNDS_NS (60 * SECOND_NS)

typedef struct {
    unsigned count; /* without those in which files were being read */
    uint64_t began_ns;
} Rounds;

typedef struct {
    Collector *collector;
    ThreadDump *dump;
    GTree *listed;          /* by pid: a GHashTable of struct listed_thread, by own tid */
    GPtrArray *jvms;        /* of JvmReading */
    GHashTable *unread;     /* ThreadReadings, by tid */
    GHashTable *seen_ticks; /* how many samples have been looked at, by Profile */
} Dumping;

static void dumping_clear(Dumping *dumping)
{
    g_hash_table_unref(dumping->seen_ticks);
    g_hash_table_unref(dumping->unread);
    g_ptr_array_unref(dumping->jvms);
    g_tree_unref(dumping->listed);
    g_clear_pointer(&dumping->dump, thread_dump_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Dumping, dumping_clear)

static int compare_pids(const void *a, const void *b, void *unused)
{
    return GPOINTER_TO_INT(a) - GPOINTER_TO_INT(b);
}

static void on_thread(const struct listed_thread *listed, void *context)
{
    Dumping *dumping = context;
    void *pid = GINT_TO_POINTER(listed->thread.pid);
    GHashTable *threads = g_tree_lookup(dumping->listed, pid);
    if (!threads)
        g_tree_insert(dumping->listed, pid,
                      threads = g_hash_table_new_full(NULL, NULL, NULL, g_free));
    g_hash_table_insert(threads, GUINT_TO_POINTER(listed->sample.own_tid),
                        g_memdup2(listed, listed_thread_size(listed)));
}

static gboolean set_flag(void *flag)
{
    *(bool *)flag = true;
    return G_SOURCE_REMOVE;
}

/* Runs the main loop for a moment. Returns false instead if the rounds or the time are used up. */
static bool run_round(const Dumping *dumping, Rounds *rounds, unsigned limit)
{
    if (rounds->count >= limit || clock_now_ns() > rounds->began_ns + MAX_ROUNDS_NS)
        return false;
    bool has_ended = false;
    g_timeout_add(ROUND_MS, set_flag, &has_ended);
    while (!has_ended)
        g_main_context_iteration(NULL, true);
    main_loop_catch_up(dumping->collector);
    rounds->count += !module_cache_is_loading(dumping->collector->services.modules);
    return true;
}

/* NULL unless the process is a JVM. */
static const JavaProcess *java_of(const Process *process)
{
    const Runtime *runtime = process ? process->runtimes : NULL;
    while (runtime && runtime->ops != &HOTSPOT_RUNTIME)
        runtime = runtime->next;
    const JavaProcess *java = (const JavaProcess *)runtime;
    return java && !java->is_fork && !java->has_ended ? java : NULL;
}

/* A libjvm.so that was renamed or replaced is found only in a process that is active. */
static gboolean activate(void *pid, void *threads, void *context)
{
    Collector *collector = ((Dumping *)context)->collector;
    GHashTableIter iterator;
    struct listed_thread *listed = NULL;
    g_hash_table_iter_init(&iterator, threads);
    g_hash_table_iter_next(&iterator, NULL, (void **)&listed);
    Container *container = still_thread_container(collector, &listed->thread);
    if (!container || g_hash_table_size(threads) == 1) {
        g_hash_table_remove_all(threads);
        return false;
    }
    profiles_add(&collector->profiles, container);
    tracker_sampled(collector->tracker, GPOINTER_TO_INT(pid), listed->sample.time_ns, container);
    return false;
}

static Process *process_at(const Dumping *dumping, GTreeNode *node)
{
    pid_t pid = GPOINTER_TO_INT(g_tree_node_key(node));
    return g_hash_table_size(g_tree_node_value(node))
               ? tracker_find(dumping->collector->tracker, pid)
               : NULL;
}

static bool jvms_are_ready(const Dumping *dumping)
{
    for (GTreeNode *at = g_tree_node_first(dumping->listed); at; at = g_tree_node_next(at)) {
        const JavaProcess *java = java_of(process_at(dumping, at));
        if (java && java->state == JVM_STARTING)
            return false;
    }
    return !module_cache_is_loading(dumping->collector->services.modules);
}

static void warn(const Dumping *dumping, const Process *process, const char *text)
{
    g_ptr_array_add(
        dumping->collector->warnings,
        g_strdup_printf("JVM %d in %s %s", process->space.pid, process->container->name, text));
}

/* For one that has not moved since the listing, all that was read since is still true. */
static void read_first(Dumping *dumping, JvmReading *jvm)
{
    g_auto(StillReader) reader = {.collector = dumping->collector};
    for (guint i = 0; i < jvm->threads->len; i++) {
        ThreadReading *thread = jvm->threads->pdata[i];
        bool lacks_java = !thread->has_java && jvm_has_readable_objects(jvm->jvm);
        if (lacks_java || thread_reading_take_still(thread, &reader, true) != STILL_READ)
            g_hash_table_insert(dumping->unread, GUINT_TO_POINTER(thread->dumped->tid), thread);
    }
}

static void begin_jvms(Dumping *dumping)
{
    for (GTreeNode *at = g_tree_node_first(dumping->listed); at; at = g_tree_node_next(at)) {
        main_loop_catch_up(dumping->collector);
        Process *process = process_at(dumping, at);
        const JavaProcess *java = java_of(process);
        if (java && java->state == JVM_STARTING)
            warn(dumping, process, "is left out, as it is still starting, or cannot be read");
        if (!java || java->state != JVM_READY) /* an unsupported one gets its warning anyway */
            continue;
        JvmReading *jvm =
            jvm_reading_new(dumping->dump, process, &java->jvm, g_tree_node_value(at));
        g_ptr_array_add(dumping->jvms, jvm);
        read_first(dumping, jvm);
    }
}

/* Returns whether it is done with the thread. */
static bool read_again(const Dumping *dumping, ThreadReading *thread, bool may_wait)
{
    Collector *collector = dumping->collector;
    for (int i = 0; i < TRIES_PER_ROUND; i++) {
        thread_reading_look_again(thread, collector);
        if (thread->listed->thread.run == THREAD_GONE)
            return true;
        if (thread->listed->thread.run == THREAD_ON_CPU)
            return false;
        thread_reading_renew_java(thread);
        if (may_wait && !thread->has_java && jvm_has_readable_objects(thread->jvm->jvm))
            return false;
        g_auto(StillReader) reader = {.collector = collector};
        StillOutcome outcome = thread_reading_take_still(thread, &reader, may_wait);
        if (outcome != STILL_MOVED)
            return outcome == STILL_READ;
    }
    return false;
}

static void read_all_again(const Dumping *dumping, bool may_wait)
{
    for (guint i = 0; i < dumping->jvms->len; i++) {
        JvmReading *jvm = dumping->jvms->pdata[i];
        jvm->is_collecting = jvm_is_in_pause(jvm->jvm);
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, dumping->unread);
    for (ThreadReading *thread; g_hash_table_iter_next(&iterator, NULL, (void **)&thread);) {
        if (may_wait && thread->jvm->is_collecting)
            continue;
        if (read_again(dumping, thread, may_wait))
            g_hash_table_iter_remove(&iterator);
        else if (!may_wait && !thread->is_in_dump)
            thread_reading_give_up(thread);
    }
}

static void take_ticks(const Dumping *dumping, const Profile *profile)
{
    size_t seen = GPOINTER_TO_SIZE(g_hash_table_lookup(dumping->seen_ticks, profile));
    for (; seen < profile->samples->len; seen++) {
        const StoredSample *tick = profile_sample(profile, seen);
        void *tid = GUINT_TO_POINTER(profile_labels(profile, tick)->tid);
        ThreadReading *thread = g_hash_table_lookup(dumping->unread, tid);
        if (!thread)
            continue;
        thread_reading_take_tick(thread, profile, tick);
        if (++thread->ticks >= MAX_TICKS || (thread->has_java && !thread->dumped->truncation))
            g_hash_table_remove(dumping->unread, tid);
    }
    g_hash_table_insert(dumping->seen_ticks, (void *)profile, GSIZE_TO_POINTER(seen));
}

static void read_in_rounds(const Dumping *dumping, Rounds *rounds, unsigned limit)
{
    const Recording *recording = dumping->collector->recording;
    read_all_again(dumping, true);
    while (g_hash_table_size(dumping->unread) && run_round(dumping, rounds, limit)) {
        for (guint i = 0; i < recording->profiles->len; i++)
            take_ticks(dumping, recording_profile(recording, i));
        read_all_again(dumping, true);
    }
}

static bool read_the_rest(const Dumping *dumping, GError **error)
{
    Collector *collector = dumping->collector;
    Rounds rounds = {.began_ns = clock_now_ns()};
    read_in_rounds(dumping, &rounds, ROUNDS_WITHOUT_TICKS);
    if (g_hash_table_size(dumping->unread) && !sampler_start(collector->sampler, error))
        return false;
    read_in_rounds(dumping, &rounds, MAX_ROUNDS);
    sampler_stop(collector->sampler, ALL_EVENTS);
    read_all_again(dumping, false);
    return true;
}

static void finish_jvm(const Dumping *dumping, JvmReading *jvm)
{
    if (jvm->java_threads->len && !java_threads_are_all(jvm->jvm, jvm->java_threads))
        warn(dumping, jvm->process,
             "has more threads than are shown, so a deadlock may be missing: they are too many, or "
             "were starting and ending");
    jvm_reading_drop_ended(jvm);
    if (!jvm_reading_find_deadlocks(jvm, dumping->collector))
        warn(dumping, jvm->process,
             "may have a deadlock that could not be confirmed, as its threads or the garbage "
             "collector kept running: dump it again");
    const GPtrArray *threads = jvm->dumped->threads;
    guint unread = 0;
    for (guint i = 0; i < threads->len; i++)
        unread += !((const DumpedThread *)threads->pdata[i])->java_state;
    if (threads->len == 0) {
        warn(dumping, jvm->process,
             "is left out, as it has ended, or its threads cannot be listed");
        g_ptr_array_remove(dumping->dump->jvms, jvm->dumped);
    } else if (unread) {
        warn(dumping, jvm->process,
             jvm_has_readable_objects(jvm->jvm)
                 ? "has threads without Java states and locks, so a deadlock may be missing: they "
                   "were starting or ending, or a garbage collection did not end"
                 : "has a heap that cannot be read, so whole names, Java states, locks and "
                   "deadlocks are missing");
    }
}

static bool fill(Dumping *dumping, GError **error)
{
    if (!threads_list(dumping->collector->sampler, (TimeSpan){0}, on_thread, dumping, error))
        return false;
    g_tree_foreach(dumping->listed, activate, dumping);
    Rounds rounds = {.began_ns = clock_now_ns()};
    while (!jvms_are_ready(dumping) && run_round(dumping, &rounds, MAX_ROUNDS))
        continue;
    dumping->dump->unix_seconds = g_get_real_time() / G_USEC_PER_SEC;
    begin_jvms(dumping);
    if (!read_the_rest(dumping, error))
        return false;
    for (guint i = 0; i < dumping->jvms->len; i++)
        finish_jvm(dumping, dumping->jvms->pdata[i]);
    return true;
}

ThreadDump *dump_take(Collector *collector, GError **error)
{
    collector_prepare(collector);
    g_auto(Dumping) dumping = {
        .collector = collector,
        .dump = thread_dump_new(collector->recording),
        .listed = g_tree_new_full(compare_pids, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
        .jvms = g_ptr_array_new_with_free_func((GDestroyNotify)jvm_reading_free),
        .unread = g_hash_table_new(NULL, NULL),
        .seen_ticks = g_hash_table_new(NULL, NULL),
    };
    bool is_filled = fill(&dumping, error);
    collector_stop_runtimes(collector);
    return is_filled ? g_steal_pointer(&dumping.dump) : NULL;
}
