#include "capture/dump/reading.h"

#include "capture/collector_state.h"

#include <sys/resource.h>

#define MAX_TITLE_BYTES 96

static const DumpedWait WAITS[] = {
    [JAVA_WAIT_NONE] = DUMPED_WAIT_NONE,     [JAVA_WAIT_ENTER] = DUMPED_WAIT_ENTER,
    [JAVA_WAIT_NOTIFY] = DUMPED_WAIT_NOTIFY, [JAVA_WAIT_RELOCK] = DUMPED_WAIT_RELOCK,
    [JAVA_WAIT_PARK] = DUMPED_WAIT_PARK,
};

/* The JVM has "OpenJDK 64-Bit Server VM (17.0.19+10) for linux-amd64 JRE (...". */
static char *read_title(const Jvm *jvm)
{
    char info[MAX_TITLE_BYTES + 1] = {0};
    memory_read(jvm->memory, vm_read(jvm->memory, 0, jvm->layout.vm_info), info, MAX_TITLE_BYTES);
    const char *end = strstr(info, " for ");
    return end ? g_strndup(info, end - info) : g_strdup_printf("HotSpot (%s)", jvm->facts.version);
}

static DumpedJvm *add_jvm(ThreadDump *dump, const Process *process, const Jvm *jvm)
{
    g_autofree char *title = read_title(jvm);
    DumpedJvm *dumped = thread_dump_add_jvm(dump);
    dumped->pid = process->space.pid;
    dumped->profile = thread_dump_text(dump, process->container->name);
    dumped->version = thread_dump_text(dump, jvm->facts.version);
    dumped->title = thread_dump_text(dump, title);
    dumped->has_virtual_threads = jvm_has_virtual_threads(jvm);
    return dumped;
}

static void add_thread(JvmReading *jvm, JavaThread *java, struct listed_thread *listed)
{
    DumpedThread *dumped = dumped_jvm_add_thread(jvm->dumped);
    dumped->tid = listed->thread.tid;
    dumped->own_tid = java->own_tid;
    dumped->address = java->address;
    dumped->nice = getpriority(PRIO_PROCESS, dumped->tid);
    dumped->name = thread_dump_text(jvm->dump, java->name ?: listed->sample.thread_name);

    ThreadReading *thread = g_new(ThreadReading, 1);
    *thread = (ThreadReading){jvm, dumped, java, listed, .has_java = java->name};
    g_ptr_array_add(jvm->threads, thread);
    g_hash_table_insert(jvm->by_own_tid, GUINT_TO_POINTER(java->own_tid), thread);
}

JvmReading *jvm_reading_new(ThreadDump *dump, Process *process, const Jvm *jvm, GHashTable *listed)
{
    JvmReading *reading = g_new(JvmReading, 1);
    *reading = (JvmReading){.dump = dump,
                            .dumped = add_jvm(dump, process, jvm),
                            .process = process,
                            .jvm = jvm,
                            .java_threads = java_threads_read(jvm),
                            .threads = g_ptr_array_new_with_free_func(g_free),
                            .by_own_tid = g_hash_table_new(NULL, NULL)};
    process->held_samples++;
    for (guint i = 0; i < reading->java_threads->len; i++) {
        JavaThread *java = reading->java_threads->pdata[i];
        void *key = GUINT_TO_POINTER(java->own_tid);
        struct listed_thread *found = g_hash_table_lookup(listed, key);
        if (found && !g_hash_table_contains(reading->by_own_tid, key))
            add_thread(reading, java, found);
    }
    return reading;
}

void jvm_reading_free(JvmReading *jvm)
{
    g_hash_table_unref(jvm->by_own_tid);
    g_ptr_array_unref(jvm->threads);
    g_ptr_array_unref(jvm->java_threads);
    jvm->process->held_samples--;
    g_free(jvm);
}

void thread_reading_look_again(ThreadReading *thread, Collector *collector)
{
    thread_look_again(collector->sampler, thread->listed);
    sampler_drain(collector->sampler);
    process_events_deliver(collector->events, thread->listed->sample.time_ns);
}

void thread_reading_renew_java(ThreadReading *thread)
{
    const JvmReading *jvm = thread->jvm;
    thread->has_java = java_thread_read_again(jvm->jvm, jvm->java_threads, thread->java);
}

static DumpedObject copy_object(ThreadDump *dump, const JavaObject *object)
{
    return (DumpedObject){object->address, thread_dump_text(dump, object->class_name),
                          object->monitor, object->is_synchronizer};
}

static const DumpedThread *find_dumped(const JvmReading *jvm, const JavaThread *java)
{
    const ThreadReading *found = java ? jvm_reading_thread(jvm, java->own_tid) : NULL;
    return found ? found->dumped : NULL;
}

/* What was read at another time than the stack is left out, but for the name. */
static void copy_java(const ThreadReading *thread)
{
    static const JavaThread UNREAD;
    const JavaThread *java = thread->has_java ? thread->java : &UNREAD;
    ThreadDump *dump = thread->jvm->dump;
    DumpedThread *dumped = thread->dumped;
    dumped->name = thread_dump_text(dump, java->name) ?: dumped->name;
    dumped->java_state = java->state;
    dumped->java_detail = java->detail;
    dumped->id = java->id;
    dumped->priority = java->priority;
    dumped->is_daemon = java->is_daemon;
    dumped->mounted_id = java->mounted_id;
    dumped->wait = WAITS[java->wait];
    dumped->awaited = copy_object(dump, &java->awaited);
    dumped->owner = find_dumped(thread->jvm, java->owner);
    g_array_set_size(dumped->held, 0);
    for (guint i = 0; java->held && i < java->held->len; i++) {
        DumpedObject held = copy_object(dump, &g_array_index(java->held, JavaObject, i));
        g_array_append_val(dumped->held, held);
    }
}

/* A stub is no method, but the one that stands for a virtual thread's frozen frames marks a gap. */
static void copy_stack(ThreadReading *thread, const Sample *named)
{
    ThreadDump *dump = thread->jvm->dump;
    DumpedThread *dumped = thread->dumped;
    g_array_set_size(dumped->frames, 0);
    for (size_t i = 0; i < named->frame_count; i++) {
        const Frame *frame = recording_frame(dump->recording, named->frames[i]);
        if (frame_is_java(frame) || g_str_equal(frame->name, "[frozen frames]"))
            g_array_append_val(dumped->frames, named->frames[i]);
    }
    dumped->truncation = thread_dump_text(dump, named->truncation);
    thread->is_in_dump = true;
}

StillOutcome thread_reading_take_still(ThreadReading *thread, StillReader *reader, bool may_wait)
{
    struct listed_thread *listed = thread->listed;
    StillThread found;
    StillOutcome outcome =
        still_thread_read(reader, listed, thread->jvm->process->container, may_wait, &found);
    if (outcome != STILL_READ)
        return outcome;
    copy_java(thread);
    copy_stack(thread, &found.named);
    thread->dumped->stack_pointer = listed->sample.cursor.registers.sp;
    JavaWait wait = thread->has_java ? thread->java->wait : JAVA_WAIT_NONE;
    if (wait == JAVA_WAIT_ENTER || wait == JAVA_WAIT_RELOCK)
        listed->sample.awaited.kind = AWAITS_MONITOR;
    thread->dumped->state =
        listed->thread.run == THREAD_RUNNABLE
            ? STATE_RUNNABLE
            : reasons_state(reader->collector->intake.reasons, &found.named, &listed->sample);
    return STILL_READ;
}

static void take_moving(ThreadReading *thread, const Sample *named)
{
    thread_reading_renew_java(thread);
    copy_java(thread);
    copy_stack(thread, named);
}

/* Its locks are read just after the tick. What it waits for by then does not go with that stack. */
static void take_running(ThreadReading *thread, const Sample *named)
{
    take_moving(thread, named);
    DumpedThread *dumped = thread->dumped;
    dumped->state = STATE_RUNNING;
    dumped->java_state = thread->has_java ? "RUNNABLE" : NULL;
    dumped->java_detail = NULL;
    dumped->wait = DUMPED_WAIT_NONE;
    dumped->awaited = (DumpedObject){0};
    dumped->owner = NULL;
}

void thread_reading_take_tick(ThreadReading *thread, const Profile *profile,
                              const StoredSample *tick)
{
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(FrameId));
    for (StackId stack = tick->stack; stack != EMPTY_STACK;
         stack = stack_tree_parent(profile->stacks, stack))
        g_array_prepend_vals(frames, &(FrameId){stack_tree_top(profile->stacks, stack)}, 1);
    NameId truncation = profile_labels(profile, tick)->truncation;
    take_running(thread, &(Sample){.frames = (const FrameId *)frames->data,
                                   .frame_count = frames->len,
                                   .truncation = recording_name(profile->recording, truncation)});
}

void thread_reading_give_up(ThreadReading *thread)
{
    take_moving(thread, &(Sample){.truncation = "thread neither stood still nor met a CPU tick"});
    thread->dumped->state = STATE_OTHER;
}

static bool is_dropped(const JvmReading *jvm, const DumpedThread *dumped)
{
    return !jvm_reading_thread(jvm, dumped->own_tid)->is_in_dump;
}

void jvm_reading_drop_ended(JvmReading *jvm)
{
    GPtrArray *threads = jvm->dumped->threads;
    for (guint i = 0; i < threads->len; i++) {
        DumpedThread *thread = threads->pdata[i];
        if (thread->owner && is_dropped(jvm, thread->owner))
            thread->owner = NULL;
    }
    for (guint i = threads->len; i-- > 0;) {
        const DumpedThread *thread = threads->pdata[i];
        if (!is_dropped(jvm, thread))
            continue;
        g_hash_table_remove(jvm->by_own_tid, GUINT_TO_POINTER(thread->own_tid));
        g_ptr_array_remove_index(jvm->threads, i);
        g_ptr_array_remove_index(threads, i);
    }
}
