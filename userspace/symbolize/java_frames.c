#include "symbolize/java_frames.h"

#include "hotspot/nmethod.h"

#define MAX_CACHED_PLACES 131072
#define UNKNOWN_STUB_NAME "[unknown stub]"

/* The names of one address in one compilation. They stay right after its code is gone. */
typedef struct {
    uint64_t key;
    bool can_call_java;
    uint32_t count;
    FrameId frames[]; /* innermost first */
} NamedPlace;

struct JavaFrames {
    Recording *recording;
    const Jvm *jvm;
    Methods *methods;
    Helper *helper;
    GHashTable *places; /* a set of NamedPlace */
    GHashTable *stubs;  /* address of a blob's name to its FrameId */
};

static guint hash_place(const void *place)
{
    return (((const NamedPlace *)place)->key * UINT64_C(0x9e3779b97f4a7c15)) >> 32;
}

JavaFrames *java_frames_new(Recording *recording, const Jvm *jvm, Methods *methods, Helper *helper)
{
    JavaFrames *java = g_new(JavaFrames, 1);
    *java = (JavaFrames){
        .recording = recording,
        .jvm = jvm,
        .methods = methods,
        .helper = helper,
        .places = g_hash_table_new_full(hash_place, g_int64_equal, g_free, NULL),
        .stubs = g_hash_table_new(NULL, NULL),
    };
    return java;
}

void java_frames_free(JavaFrames *java)
{
    g_hash_table_unref(java->places);
    g_hash_table_unref(java->stubs);
    g_free(java);
}

static FrameId interpreted_frame(JavaFrames *java, const struct sample_record *sample,
                                 const struct raw_frame *frame)
{
    const JavaMethod *method =
        methods_find(java->methods, frame->address, sample->unload_count, false);
    if (!method)
        return recording_intern_frame(java->recording, FRAME_JAVA_INTERPRETED, UNKNOWN_JAVA_NAME,
                                      0);
    uint32_t index = frame->detail ? frame->detail - (uint32_t)method->bytecodes : 0;
    return recording_intern_frame(java->recording, FRAME_JAVA_INTERPRETED, method->name,
                                  methods_line(java->methods, method, index));
}

/* Blobs are named by string constants, so an address keeps its meaning. */
static FrameId stub_frame(JavaFrames *java, uint64_t name_address)
{
    void *known = NULL;
    if (g_hash_table_lookup_extended(java->stubs, GSIZE_TO_POINTER(name_address), NULL, &known))
        return GPOINTER_TO_UINT(known);
    g_autofree char *name = memory_string(java->jvm->memory, name_address);
    FrameId id =
        recording_intern_frame(java->recording, FRAME_JVM_STUB, name ?: UNKNOWN_STUB_NAME, 0);
    if (name && g_hash_table_size(java->stubs) < MAX_CACHED_PLACES)
        g_hash_table_insert(java->stubs, GSIZE_TO_POINTER(name_address), GUINT_TO_POINTER(id));
    return id;
}

static NamedPlace *name_place(JavaFrames *java, const struct sample_record *sample,
                              const struct raw_frame *frame)
{
    NmethodPlace place = {
        .kind = frame->kind,
        .blob = frame->address - frame->blob_offset,
        .pc = frame->address,
        .compile_id = frame->detail,
        .unload_count = sample->unload_count,
    };
    bool can_call_java = false;
    g_autoptr(GArray) scopes = nmethod_scopes(java->jvm, java->methods, &place, &can_call_java);
    if (!scopes)
        return NULL;

    NamedPlace *named = g_malloc(sizeof *named + scopes->len * sizeof(FrameId));
    named->can_call_java = can_call_java;
    named->count = scopes->len;
    for (guint i = 0; i < scopes->len; i++) {
        const JavaScope *scope = &g_array_index(scopes, JavaScope, i);
        named->frames[scopes->len - 1 - i] =
            recording_intern_frame(java->recording, i ? FRAME_JAVA_INLINED : FRAME_JAVA_COMPILED,
                                   scope->name, scope->line);
    }
    return named;
}

static const NamedPlace *find_place(JavaFrames *java, const struct sample_record *sample,
                                    const struct raw_frame *frame)
{
    NamedPlace wanted = {.key = (uint64_t)frame->detail << 32 |
                                (uint32_t)frame->blob_offset << RAW_KIND_BITS | frame->kind};
    NamedPlace *named = g_hash_table_lookup(java->places, &wanted);
    if (named || !(named = name_place(java, sample, frame)))
        return named;
    if (g_hash_table_size(java->places) >= MAX_CACHED_PLACES)
        g_hash_table_remove_all(java->places);
    named->key = wanted.key;
    g_hash_table_add(java->places, named);
    return named;
}

static FrameId frame_from_perf_map(JavaFrames *java, const struct sample_record *sample,
                                   const struct raw_frame *frame)
{
    uint64_t address = frame->address - (frame->kind == RAW_COMPILED_CALL);
    const char *name =
        java->helper ? helper_name_code(java->helper, address, sample->time_ns) : NULL;
    return recording_intern_frame(java->recording, FRAME_JAVA_COMPILED, name ?: UNKNOWN_JAVA_NAME,
                                  0);
}

bool java_frames_append(JavaFrames *java, const struct sample_record *sample,
                        const struct raw_frame *frame, bool called_java, GArray *frames)
{
    FrameId id = 0;
    if (frame->kind == RAW_INTERPRETED) {
        id = interpreted_frame(java, sample, frame);
    } else if (frame->kind == RAW_STUB) {
        id = stub_frame(java, frame->address);
    } else if (frame->kind == RAW_CALL_STUB) {
        id = recording_intern_frame(java->recording, FRAME_JVM_STUB, "call_stub", 0);
    } else {
        const NamedPlace *named = find_place(java, sample, frame);
        if (named && called_java && frame->kind == RAW_COMPILED_CALL && !named->can_call_java)
            return false;
        if (named)
            return g_array_append_vals(frames, named->frames, named->count);
        id = frame_from_perf_map(java, sample, frame);
    }
    g_array_append_val(frames, id);
    return true;
}
