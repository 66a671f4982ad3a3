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

/* Appends `before`, a name that comes from the JVM, and `after`. */
static void append_name(GString *text, const char *before, const char *name, const char *after)
{
    g_autofree char *clean = is_plain_ascii(name) ? NULL : terminal_text_clean(name);
    g_string_append(g_string_append(g_string_append(text, before), clean ?: name), after);
}

static void append_frame(GString *text, const Frame *frame)
{
    append_name(text, "\tat ", frame->name, "(");
    if (frame->is_native_method || !frame->source_file) {
        g_string_append(text, frame->is_native_method ? "Native Method)\n" : "Unknown Source)\n");
        return;
    }
    const char *slash = strrchr(frame->source_file, '/');
    append_name(text, "", slash ? slash + 1 : frame->source_file, "");
    if (frame->line)
        g_string_append_printf(text, ":%u", frame->line);
    g_string_append(text, ")\n");
}

static void append_object(GString *text, const char *verb, const DumpedObject *object)
{
    if (object->address)
        g_string_append_printf(text, "\t- %s<" ADDRESS ">", verb, object->address);
    else
        g_string_append_printf(text, "\t- %s<no object reference available>", verb);
    if (object->class_name)
        append_name(text, " (a ", object->class_name, ")");
    g_string_append_c(text, '\n');
}

static void append_wait(GString *text, const DumpedThread *thread)
{
    static const char *const VERBS[] = {
        [DUMPED_WAIT_ENTER] = "waiting to lock ",
        [DUMPED_WAIT_NOTIFY] = "waiting on ",
        [DUMPED_WAIT_RELOCK] = "waiting to re-lock in wait() ",
        [DUMPED_WAIT_PARK] = "parking to wait for  ",
    };
    if (thread->wait != DUMPED_WAIT_NONE)
        append_object(text, VERBS[thread->wait], &thread->awaited);
    if (thread->owner)
        append_name(text, "\t- owned by \"", thread->owner->name, "\"\n");
}

/* Which frame took a monitor is not known, so they follow the last. */
static void append_stack(GString *text, const ThreadDump *dump, const DumpedThread *thread)
{
    guint left = thread->frames->len;
    if (left)
        append_frame(text, dumped_frame(dump, thread, --left));
    append_wait(text, thread);
    while (left)
        append_frame(text, dumped_frame(dump, thread, --left));
    if (thread->truncation)
        append_name(text, "\t... (truncated: ", thread->truncation, ")\n");
    for (guint i = 0; i < thread->held->len; i++) {
        const DumpedObject *held = &g_array_index(thread->held, DumpedObject, i);
        if (!held->is_synchronizer)
            append_object(text, "locked ", held);
    }
}

/* jstack's "- None" would be a guess: a lock that nobody waits for is not seen. */
static void append_synchronizers(GString *text, const DumpedThread *thread)
{
    size_t start = text->len;
    for (guint i = 0; i < thread->held->len; i++) {
        const DumpedObject *held = &g_array_index(thread->held, DumpedObject, i);
        if (!held->is_synchronizer)
            continue;
        if (text->len == start)
            g_string_append(text, "\n   Locked ownable synchronizers:\n");
        append_object(text, "", held);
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
    return g_str_has_suffix(thread->java_state, "WAITING") ? "waiting on condition" : "runnable";
}

static void append_heading(GString *text, const DumpedThread *thread)
{
    append_name(text, "\"", thread->name, "\" ");
    if (thread->java_state)
        g_string_append_printf(text, "#%" PRIu64 " %sprio=%d ", thread->id,
                               thread->is_daemon ? "daemon " : "", thread->priority);
    g_string_append_printf(text, "os_prio=%d tid=" ADDRESS " nid=0x%x %s [" ADDRESS "]\n",
                           thread->nice, thread->address, thread->own_tid, status_words(thread),
                           thread->stack_pointer & PAGE_MASK);
    if (thread->mounted_id)
        g_string_append_printf(text, "   Carrying virtual thread #%" PRIu64 "\n",
                               thread->mounted_id);
    else if (thread->java_state && thread->java_detail)
        g_string_append_printf(text, "   java.lang.Thread.State: %s (%s)\n", thread->java_state,
                               thread->java_detail);
    else if (thread->java_state)
        g_string_append_printf(text, "   java.lang.Thread.State: %s\n", thread->java_state);
}

static void append_link_of_deadlock(GString *text, const DumpedThread *thread)
{
    const DumpedObject *lock = &thread->awaited;
    append_name(text, "\"", thread->name, "\":\n");
    if (lock->is_synchronizer)
        g_string_append_printf(text, "  waiting for ownable synchronizer " ADDRESS ", (",
                               lock->address);
    else
        g_string_append_printf(text, "  waiting to lock monitor " ADDRESS " (object " ADDRESS ", ",
                               lock->monitor, lock->address);
    append_name(text, "a ", lock->class_name ?: UNKNOWN_NAME, "),\n");
    append_name(text, "  which is held by \"", thread->owner->name, "\"\n\n");
}

static void append_deadlock(GString *text, const ThreadDump *dump, const GPtrArray *cycle)
{
    g_string_append(text, "\nFound one Java-level deadlock:\n"
                          "=============================\n");
    for (guint i = 0; i < cycle->len; i++)
        append_link_of_deadlock(text, cycle->pdata[i]);
    g_string_append(text, "Java stack information for the threads listed above:\n"
                          "===================================================\n");
    for (guint i = 0; i < cycle->len; i++) {
        const DumpedThread *thread = cycle->pdata[i];
        append_name(text, "\"", thread->name, "\":\n");
        append_stack(text, dump, thread);
    }
}

static void append_title(GString *text, const ThreadDump *dump, const DumpedJvm *jvm)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(dump->unix_seconds);
    g_autofree char *date = g_date_time_format(time, "%F %T");
    g_string_append_printf(text, "%d: ", jvm->pid);
    append_name(text, "", jvm->profile, "\n");
    g_string_append(text, date);
    append_name(text, "\nFull thread dump ", jvm->title, ":\n\n");
    if (jvm->has_virtual_threads)
        g_string_append(text, "This JVM has virtual threads. Those that are not mounted are in no "
                              "stack.\n\n");
}

static void append_jvm(GString *text, const ThreadDump *dump, const DumpedJvm *jvm)
{
    append_title(text, dump, jvm);
    for (guint i = 0; i < jvm->threads->len; i++) {
        const DumpedThread *thread = jvm->threads->pdata[i];
        append_heading(text, thread);
        append_stack(text, dump, thread);
        append_synchronizers(text, thread);
        g_string_append_c(text, '\n');
    }
    guint deadlocks = jvm->deadlocks->len;
    for (guint i = 0; i < deadlocks; i++)
        append_deadlock(text, dump, jvm->deadlocks->pdata[i]);
    if (deadlocks)
        g_string_append_printf(text, "\nFound %u deadlock%s.\n\n", deadlocks,
                               deadlocks > 1 ? "s" : "");
}

char *thread_dump_as_text(const ThreadDump *dump)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < dump->jvms->len; i++)
        append_jvm(text, dump, dump->jvms->pdata[i]);
    return g_string_free(text, false);
}
