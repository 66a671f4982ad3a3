#include "profile/thread_dump.h"

static void free_thread(void *data)
{
    g_autofree DumpedThread *thread = data;
    g_array_unref(thread->held);
    g_array_unref(thread->frames);
}

static void free_jvm(void *data)
{
    g_autofree DumpedJvm *jvm = data;
    g_ptr_array_unref(jvm->threads);
    g_ptr_array_unref(jvm->deadlocks);
}

static GPtrArray *new_cycles(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
}

ThreadDump *thread_dump_new(const Recording *recording)
{
    ThreadDump *dump = g_new(ThreadDump, 1);
    *dump = (ThreadDump){.recording = recording,
                         .jvms = g_ptr_array_new_with_free_func(free_jvm),
                         .texts = g_string_chunk_new(4096)};
    return dump;
}

void thread_dump_free(ThreadDump *dump)
{
    g_ptr_array_unref(dump->jvms);
    g_string_chunk_free(dump->texts);
    g_free(dump);
}

DumpedJvm *thread_dump_add_jvm(ThreadDump *dump)
{
    DumpedJvm *jvm = g_new0(DumpedJvm, 1);
    jvm->threads = g_ptr_array_new_with_free_func(free_thread);
    jvm->deadlocks = new_cycles();
    g_ptr_array_add(dump->jvms, jvm);
    return jvm;
}

DumpedThread *dumped_jvm_add_thread(DumpedJvm *jvm)
{
    DumpedThread *thread = g_new0(DumpedThread, 1);
    thread->held = g_array_new(false, false, sizeof(DumpedObject));
    thread->frames = g_array_new(false, false, sizeof(FrameId));
    g_ptr_array_add(jvm->threads, thread);
    return thread;
}

const char *thread_dump_text(ThreadDump *dump, const char *bytes)
{
    g_autofree char *valid = bytes ? g_utf8_make_valid(bytes, -1) : NULL;
    return valid ? g_string_chunk_insert_const(dump->texts, valid) : NULL;
}

static GPtrArray *cycle_through(const DumpedThread *first)
{
    GPtrArray *cycle = g_ptr_array_new();
    const DumpedThread *thread = first;
    do
        g_ptr_array_add(cycle, (void *)thread);
    while ((thread = thread->owner) != first);
    return cycle;
}

/* A chain of owners has found a new cycle if it runs into itself, and not into an earlier chain. */
GPtrArray *dumped_jvm_find_cycles(const DumpedJvm *jvm)
{
    GPtrArray *cycles = new_cycles();
    g_autoptr(GHashTable) reached_from = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < jvm->threads->len; i++) {
        DumpedThread *start = jvm->threads->pdata[i];
        const DumpedThread *thread = start;
        if (g_hash_table_contains(reached_from, start))
            continue;
        for (; thread && !g_hash_table_contains(reached_from, thread); thread = thread->owner)
            g_hash_table_insert(reached_from, (void *)thread, start);
        if (thread && thread->owner != thread && g_hash_table_lookup(reached_from, thread) == start)
            g_ptr_array_add(cycles, cycle_through(thread));
    }
    return cycles;
}
