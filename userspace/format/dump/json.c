#include "format/dump/writers.h"

#include <jansson.h>

#define DUMP_FORMAT 1

/* Many threads have the same frames, so each one's text is made once. */
typedef struct {
    const Recording *recording;
    GHashTable *texts; /* json_t, by FrameId */
} FrameTexts;

static void release_json(void *json)
{
    json_decref(json);
}

static json_t *describe_frames(const FrameTexts *known, const GArray *ids)
{
    json_t *frames = json_array();
    for (guint i = 0; i < ids->len; i++) {
        FrameId id = g_array_index(ids, FrameId, i);
        json_t *text = g_hash_table_lookup(known->texts, GUINT_TO_POINTER(id));
        if (!text) {
            const Frame *frame = recording_frame(known->recording, id);
            text = frame->line ? json_sprintf("%s:%u", frame->name, frame->line)
                               : json_string(frame->name);
            g_hash_table_insert(known->texts, GUINT_TO_POINTER(id), text);
        }
        json_array_append(frames, text);
    }
    return frames;
}

static json_t *id_or_null(uint64_t id)
{
    return id ? json_integer((json_int_t)id) : json_null();
}

/* A condition or a latch is no lock. A thread that was just woken may still wait for one. */
static json_t *describe_lock(const DumpedThread *thread)
{
    const DumpedThread *owner = thread->owner;
    if (thread->state != STATE_LOCK && !owner)
        return json_null();
    return json_pack("{s:s?, s:s?, s:o}", "class", thread->awaited.class_name, "owner",
                     owner ? owner->name : NULL, "owner_tid", id_or_null(owner ? owner->tid : 0));
}

static json_t *describe_thread(const FrameTexts *known, const DumpedThread *thread)
{
    json_t *json = json_pack("{s:I, s:s, s:s, s:s?}", "tid", (json_int_t)thread->tid, "name",
                             thread->name, "state", STATE_NAMES[thread->state], "java_state",
                             thread->mounted_id ? NULL : thread->java_state);
    json_object_set_new(json, "virtual_thread", id_or_null(thread->mounted_id));
    json_object_set_new(json, "lock", describe_lock(thread));
    json_object_set_new(json, "frames", describe_frames(known, thread->frames));
    json_object_set_new(json, "truncated", json_pack("s?", thread->truncation));
    return json;
}

static json_t *describe_deadlock(const GPtrArray *cycle)
{
    json_t *names = json_array();
    for (guint i = 0; i < cycle->len; i++)
        json_array_append_new(names, json_string(((const DumpedThread *)cycle->pdata[i])->name));
    return names;
}

static json_t *describe_jvm(const FrameTexts *known, const DumpedJvm *jvm)
{
    json_t *threads = json_array();
    for (guint i = 0; i < jvm->threads->len; i++)
        json_array_append_new(threads, describe_thread(known, jvm->threads->pdata[i]));
    json_t *deadlocks = json_array();
    for (guint i = 0; i < jvm->deadlocks->len; i++)
        json_array_append_new(deadlocks, describe_deadlock(jvm->deadlocks->pdata[i]));
    return json_pack("{s:i, s:s, s:s, s:b, s:o, s:o}", "pid", jvm->pid, "profile", jvm->profile,
                     "version", jvm->version, "has_virtual_threads", jvm->has_virtual_threads,
                     "threads", threads, "deadlocks", deadlocks);
}

/* jansson escapes all that a terminal could act on, but for DEL, which terminals ignore. */
void thread_dump_write_json(const ThreadDump *dump, FILE *out)
{
    g_autoptr(GHashTable) texts = g_hash_table_new_full(NULL, NULL, NULL, release_json);
    FrameTexts known = {dump->recording, texts};
    json_t *processes = json_array();
    for (guint i = 0; i < dump->jvms->len; i++)
        json_array_append_new(processes, describe_jvm(&known, dump->jvms->pdata[i]));
    json_auto_t *json = json_pack("{s:i, s:o}", "format", DUMP_FORMAT, "processes", processes);
    json_dumpf(json, out, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    fputc('\n', out);
}
