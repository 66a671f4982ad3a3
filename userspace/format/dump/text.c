/* Other tools parse jstack's words and spaces, so they are kept exactly. */
#include "format/dump/writers.h"

#include "base/terminal_text.h"

#include <inttypes.h>

#define ADDRESS "0x%016" PRIx64
#define PAGE_MASK (~UINT64_C(0xfff))

static bool is_plain_ascii(const char *text)
{
    while (g_ascii_isprint(*text))
        text++;
    return !*text;
}

/* Writes `before`, a name that comes from the JVM, and `after`. */
static void write_name(FILE *out, const char *before, const char *name, const char *after)
{
    g_autofree char *clean = is_plain_ascii(name) ? NULL : terminal_text_clean(name);
    fputs(before, out);
    fputs(clean ?: name, out);
    fputs(after, out);
}

static void write_frame(FILE *out, const Frame *frame)
{
    write_name(out, "\tat ", frame->name, "(");
    if (frame->is_native_method || !frame->source_file) {
        fputs(frame->is_native_method ? "Native Method)\n" : "Unknown Source)\n", out);
        return;
    }
    const char *slash = strrchr(frame->source_file, '/');
    write_name(out, "", slash ? slash + 1 : frame->source_file, "");
    if (frame->line)
        fprintf(out, ":%u", frame->line);
    fputs(")\n", out);
}

static void write_object(FILE *out, const char *verb, const DumpedObject *object)
{
    if (object->address)
        fprintf(out, "\t- %s<" ADDRESS ">", verb, object->address);
    else
        fprintf(out, "\t- %s<no object reference available>", verb);
    if (object->class_name)
        write_name(out, " (a ", object->class_name, ")");
    fputc('\n', out);
}

static void write_wait(FILE *out, const DumpedThread *thread)
{
    static const char *const VERBS[] = {
        [DUMPED_WAIT_ENTER] = "waiting to lock ",
        [DUMPED_WAIT_NOTIFY] = "waiting on ",
        [DUMPED_WAIT_RELOCK] = "waiting to re-lock in wait() ",
        [DUMPED_WAIT_PARK] = "parking to wait for  ",
    };
    if (thread->wait != DUMPED_WAIT_NONE)
        write_object(out, VERBS[thread->wait], &thread->awaited);
    if (thread->owner)
        write_name(out, "\t- owned by \"", thread->owner->name, "\"\n");
}

/* Which frame took a monitor is not known, so they follow the last. */
static void write_stack(FILE *out, const ThreadDump *dump, const DumpedThread *thread)
{
    guint left = thread->frames->len;
    if (left)
        write_frame(out, dumped_frame(dump, thread, --left));
    write_wait(out, thread);
    while (left)
        write_frame(out, dumped_frame(dump, thread, --left));
    if (thread->truncation)
        write_name(out, "\t... (truncated: ", thread->truncation, ")\n");
    for (guint i = 0; i < thread->held->len; i++) {
        const DumpedObject *held = &g_array_index(thread->held, DumpedObject, i);
        if (!held->is_synchronizer)
            write_object(out, "locked ", held);
    }
}

/* jstack's "- None" would be a guess: a lock that nobody waits for is not seen. */
static void write_synchronizers(FILE *out, const DumpedThread *thread)
{
    const char *heading = "\n   Locked ownable synchronizers:\n";
    for (guint i = 0; i < thread->held->len; i++) {
        const DumpedObject *held = &g_array_index(thread->held, DumpedObject, i);
        if (!held->is_synchronizer)
            continue;
        fputs(heading, out);
        heading = "";
        write_object(out, "", held);
    }
}

static const char *status_words(const DumpedThread *thread)
{
    if (!thread->java_state)
        return "unknown state";
    if (thread->wait == DUMPED_WAIT_NOTIFY || thread->wait == DUMPED_WAIT_RELOCK)
        return "in Object.wait()";
    if (g_str_equal(thread->java_state, "BLOCKED"))
        return "waiting for monitor entry";
    /* One that waits within the JVM, as for a class's initialisation, stays RUNNABLE. */
    bool waits = g_str_has_suffix(thread->java_state, "WAITING") || thread->state == STATE_WAIT ||
                 thread->state == STATE_LOCK;
    return waits ? "waiting on condition" : "runnable";
}

static void write_heading(FILE *out, const DumpedThread *thread)
{
    write_name(out, "\"", thread->name, "\" ");
    if (thread->java_state)
        fprintf(out, "#%" PRIu64 " %sprio=%d ", thread->id, thread->is_daemon ? "daemon " : "",
                thread->priority);
    fprintf(out, "os_prio=%d tid=" ADDRESS " nid=0x%x %s [" ADDRESS "]\n", thread->nice,
            thread->address, thread->own_tid, status_words(thread),
            thread->stack_pointer & PAGE_MASK);
    if (thread->mounted_id)
        fprintf(out, "   Carrying virtual thread #%" PRIu64 "\n", thread->mounted_id);
    else if (thread->java_state && thread->java_detail)
        fprintf(out, "   java.lang.Thread.State: %s (%s)\n", thread->java_state,
                thread->java_detail);
    else if (thread->java_state)
        fprintf(out, "   java.lang.Thread.State: %s\n", thread->java_state);
}

static void write_link_of_deadlock(FILE *out, const DumpedThread *thread)
{
    const DumpedObject *lock = &thread->awaited;
    write_name(out, "\"", thread->name, "\":\n");
    if (lock->is_synchronizer)
        fprintf(out, "  waiting for ownable synchronizer " ADDRESS ", (", lock->address);
    else
        fprintf(out, "  waiting to lock monitor " ADDRESS " (object " ADDRESS ", ", lock->monitor,
                lock->address);
    write_name(out, "a ", lock->class_name ?: UNKNOWN_NAME, "),\n");
    write_name(out, "  which is held by \"", thread->owner->name, "\"\n\n");
}

static void write_deadlock(FILE *out, const ThreadDump *dump, const GPtrArray *cycle)
{
    fputs("\nFound one Java-level deadlock:\n"
          "=============================\n",
          out);
    for (guint i = 0; i < cycle->len; i++)
        write_link_of_deadlock(out, cycle->pdata[i]);
    fputs("Java stack information for the threads listed above:\n"
          "===================================================\n",
          out);
    for (guint i = 0; i < cycle->len; i++) {
        const DumpedThread *thread = cycle->pdata[i];
        write_name(out, "\"", thread->name, "\":\n");
        write_stack(out, dump, thread);
    }
}

static void write_title(FILE *out, const ThreadDump *dump, const DumpedJvm *jvm)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(dump->unix_seconds);
    g_autofree char *date = g_date_time_format(time, "%F %T");
    fprintf(out, "%d: ", jvm->pid);
    write_name(out, "", jvm->profile, "\n");
    fputs(date, out);
    write_name(out, "\nFull thread dump ", jvm->title, ":\n\n");
    if (jvm->has_virtual_threads)
        fputs("This JVM has virtual threads. Those that are not mounted are in no "
              "stack.\n\n",
              out);
}

static void write_jvm(FILE *out, const ThreadDump *dump, const DumpedJvm *jvm)
{
    write_title(out, dump, jvm);
    for (guint i = 0; i < jvm->threads->len; i++) {
        const DumpedThread *thread = jvm->threads->pdata[i];
        write_heading(out, thread);
        write_stack(out, dump, thread);
        write_synchronizers(out, thread);
        fputc('\n', out);
    }
    guint deadlocks = jvm->deadlocks->len;
    for (guint i = 0; i < deadlocks; i++)
        write_deadlock(out, dump, jvm->deadlocks->pdata[i]);
    if (deadlocks)
        fprintf(out, "\nFound %u deadlock%s.\n\n", deadlocks, deadlocks > 1 ? "s" : "");
}

void thread_dump_write_text(const ThreadDump *dump, FILE *out)
{
    for (guint i = 0; i < dump->jvms->len; i++)
        write_jvm(out, dump, dump->jvms->pdata[i]);
}
