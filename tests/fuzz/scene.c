#include "tests/fuzz/scene.h"

#include "base/clock.h"
#include "capture/unwind/host_walk.h"
#include "profile/recording.h"
#include "runtime/hotspot/java_frames.h"
#include "tests/fuzz/fuzz.h"

#include <unistd.h>

#define AT(member) (SCENE_BASE + offsetof(Scene, member))
#define CODE(block, offset) AT(jvm.data.blocks[block].code[offset])
#define NATIVE(function) AT(native_code[function][5]) /* after a call */
#define START_IN_PADDED_FRAME 10                      /* with two words pushed on it */
#define STACK(index) AT(stack[index])

enum {
    LEAF,
    WITHOUT_RULE,
    ROOT,
    WITH_FP,
    PLT,
    REALIGNED_BY_SP,
    REALIGNED_BY_FP,
    SIGNAL_RETURN,
};

/* The native code between the two call stubs is passed by the anchor. */
static const uint64_t stack[] = {
    [0] = STACK(1),
    [1] = CODE(BLOCK_RUNTIME_STUB, STUB_AFTER_CALL),
    [3] = CODE(BLOCK_NMETHOD, NMETHOD_AFTER_STUB_CALL),
    [7] = CODE(BLOCK_NMETHOD, NMETHOD_DEOPT_HANDLER),
    [8] = CODE(BLOCK_NMETHOD, NMETHOD_AFTER_JAVA_CALL),
    [10] = STACK(20),
    [11] = CODE(BLOCK_INTERPRETER, INTERPRETER_BODY),

    [12] = AT(jvm.data.methods[0].bytecodes[2]),
    [17] = AT(jvm.data.methods[0]),
    [19] = STACK(22),
    [20] = STACK(28),
    [21] = CODE(BLOCK_CALL_STUB, STUB_AFTER_CALL),
    [22] = STACK(30), /* the JavaCallWrapper */
    [29] = NATIVE(WITHOUT_RULE),
    [30] = STACK(34),
    [31] = STACK(42),
    [33] = CODE(BLOCK_INTERPRETER, INTERPRETER_BODY),

    [39] = AT(jvm.data.methods[1]),
    [41] = STACK(44),
    [42] = STACK(44),
    [43] = CODE(BLOCK_CALL_STUB, STUB_AFTER_CALL),
    [45] = NATIVE(ROOT),

    [46] = STACK(2), /* the last two of a signal's context */
    [47] = CODE(BLOCK_RUNTIME_STUB, 1),
};

static const struct registers starts[SCENE_STARTS] = {
    {.pc = NATIVE(LEAF), .sp = STACK(1)},
    {.pc = NATIVE(WITH_FP), .sp = STACK(0), .fp = STACK(0)},
    {.pc = NATIVE(PLT), .sp = STACK(1)},
    {.pc = CODE(BLOCK_RUNTIME_STUB, 1), .sp = STACK(2)},
    {.pc = CODE(BLOCK_RUNTIME_STUB, 4), .sp = STACK(2), .fp = STACK(2)},
    {.pc = CODE(BLOCK_VTABLE, 0), .sp = STACK(7)},
    {.pc = CODE(BLOCK_ADAPTER, 0), .sp = STACK(7)},
    {.pc = CODE(BLOCK_NMETHOD, 0), .sp = STACK(7)},
    {.pc = CODE(BLOCK_NMETHOD, 1), .sp = STACK(6)},
    {.pc = CODE(BLOCK_NMETHOD, NMETHOD_LOOP), .sp = STACK(4)},
    {.pc = CODE(BLOCK_NMETHOD, NMETHOD_LOOP), .sp = STACK(2)},
    {.pc = CODE(BLOCK_NMETHOD, NMETHOD_POP_FP), .sp = STACK(6)},
    {.pc = CODE(BLOCK_NMETHOD, NMETHOD_RETURN_POLL), .sp = STACK(7)},
    {.pc = CODE(BLOCK_NMETHOD, NMETHOD_TRAMPOLINE), .sp = STACK(7)},
    {.pc = CODE(BLOCK_INTERPRETER, INTERPRETER_ENTRY), .sp = STACK(7), .r13 = STACK(8)},
    {.pc = CODE(BLOCK_INTERPRETER, INTERPRETER_AFTER_LEAVE), .sp = STACK(7), .bx = STACK(8)},
    {.pc = CODE(BLOCK_INTERPRETER, INTERPRETER_BODY), .sp = STACK(12), .fp = STACK(20)},
    {.pc = NATIVE(REALIGNED_BY_SP), .sp = STACK(0)},
    {.pc = NATIVE(REALIGNED_BY_FP), .sp = STACK(0), .fp = STACK(46)},
    {.pc = NATIVE(SIGNAL_RETURN), .sp = STACK(46 - SIGNAL_SP)},
};

static const struct unwind_rule rules[SCENE_FUNCTIONS] = {
    [LEAF] = {.kind = RULE_SP, .offset = 1},
    [WITHOUT_RULE] = {.kind = RULE_NONE},
    [ROOT] = {.kind = RULE_ROOT},
    [WITH_FP] = {.kind = RULE_FP, .fp_slot = 2, .offset = 2},
    [PLT] = {.kind = RULE_PLT, .offset = 16},
    [REALIGNED_BY_SP] = {.kind = RULE_SAVED_NEAR_SP},
    [REALIGNED_BY_FP] = {.kind = RULE_SAVED_NEAR_FP},
    [SIGNAL_RETURN] = {.kind = RULE_SIGNAL},
};

/* Without a list, each run would spend nearly all its time on the search for one. */
static void fill_stub_list(ModelData *data, int release)
{
    data->stub_list = AT(jvm.data.stub_description);
    data->stub_description[2] =
        model_string(data->strings, sizeof data->strings, AT(jvm.data.strings), "call_stub");
    uint64_t *bounds = &data->stub_description[release == 8 ? 4 : 3];
    bounds[0] = CODE(BLOCK_CALL_STUB, 0);
    bounds[1] = CODE(BLOCK_CALL_STUB, STUB_AFTER_CALL + 1);
}

void scene_fill(Scene *scene, unsigned release_index, unsigned start)
{
    static const int releases[SCENE_RELEASES] = {8, 17, 23, 25};
    memset(scene, 0, sizeof *scene);
    scene->release_index = release_index;
    scene->epoch = start % 2 ? EPOCH_COUNTED : EPOCH_OF_NEW_JVM;
    scene->cursor.registers = starts[start];
    scene->cursor.registers.bx = starts[start].bx ?: AT(jvm.data.methods[0]);
    scene->cursor.interrupted = true;
    for (int i = 0; i < SCENE_FUNCTIONS; i++) {
        scene->rows[i] = (union unwind_row){.address = AT(native_code[i]), .rule = rules[i]};
        scene->native_code[i][0] = 0xe8;
    }
    memcpy(scene->stack, stack, sizeof stack);
    if (start == START_IN_PADDED_FRAME)
        scene->stack[3] = 0;
    model_fill_data(&scene->jvm, AT(jvm), releases[release_index]);
    model_fill_tables(&scene->jvm, AT(jvm), releases[release_index]);
    fill_stub_list(&scene->jvm.data, releases[release_index]);
}

static int memory_fd;
static Memory *memory;

Memory *scene_show(const void *bytes, size_t size)
{
    if (!memory) {
        memory = memory_from_fd(memory_fd = fuzz_file("", 0));
        g_assert(ftruncate(memory_fd, 2 * SCENE_BASE) == 0); /* memory comes in whole pages */
    }
    g_assert(pwrite(memory_fd, bytes, size, SCENE_BASE) == (ssize_t)size);
    return memory;
}

static GVariant *exports_new(void)
{
    GVariantBuilder exports = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a{st}"));
#define ADD_EXPORT(name, value)                                                                    \
    g_variant_builder_add(&exports, "{st}", "gHotSpotVM" #name, offsetof(Scene, jvm.exports.name));
    MODEL_EXPORTS(ADD_EXPORT)
    return g_variant_ref_sink(g_variant_builder_end(&exports));
}

bool scene_inspect(Jvm *jvm)
{
    static GVariant *exports;
    exports = exports ?: exports_new();
    *jvm = (Jvm){.memory = memory};
    g_autoptr(GError) error = NULL;
    JvmState state = jvm_inspect(jvm, exports, SCENE_BASE, &error);
    g_assert((state == JVM_UNSUPPORTED) == (error != NULL));
    return state == JVM_READY;
}

/* The words of the one mapping, then its rows. */
static struct process_entry store_tables(Arena *arena, const Scene *scene, uint32_t *first_row)
{
    g_assert(arena_store(arena, scene->rows, SCENE_FUNCTIONS, first_row));
    const uint64_t mapping[MAPPING_WORDS] = {
        [MAPPING_START] = AT(native_code),
        [MAPPING_END] = AT(stack),
        [MAPPING_ROWS] = (uint64_t)SCENE_FUNCTIONS << 32 | *first_row,
    };
    struct process_entry process = {.generation = 1, .is_jvm = true, .mappings.count = 1};
    g_assert(arena_store(arena, mapping, MAPPING_WORDS, &process.mappings.first));
    return process;
}

static UserStack walk(const Scene *scene, const Jvm *jvm, const struct sample_record *record)
{
    static Arena *arena;
    static HostWalker *walker;
    walker = walker ?: host_walker_new(arena = arena_new(-1));
    uint32_t first_row = 0;
    struct process_entry process = store_tables(arena, scene, &first_row);
    UserStack walked =
        host_walker_resume(walker, record, &(WalkedProcess){&process, &jvm->entry, jvm->memory});
    arena_release(arena, first_row, SCENE_FUNCTIONS);
    arena_release(arena, process.mappings.first, MAPPING_WORDS);
    arena_recycle(arena);
    return walked;
}

/* Returns whether the last is the model's outermost method, and all is known of each. */
static bool name_frames(JavaFrames *java, Recording *recording, const struct sample_record *record,
                        const UserStack *walked)
{
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(FrameId));
    bool called_java = false;
    for (const struct raw_frame *raw = walked->frames; raw < walked->frames + walked->count;
         raw++) {
        bool is_native = raw->kind == RAW_NATIVE || raw->kind == RAW_NATIVE_GAP;
        if (!is_native && !java_frames_append(java, record, raw, called_java, ids))
            return false;
        called_java = !is_native && raw->kind != RAW_STUB && raw->kind != RAW_CALL_STUB;
    }
    const char *last = NULL;
    bool are_known = true;
    for (guint i = 0; i < ids->len; i++) {
        const Frame *frame = recording_frame(recording, g_array_index(ids, FrameId, i));
        if (frame_is_java(frame)) {
            assert_one_line(last = frame->name);
            are_known &=
                g_strcmp0(frame->source_file, "Store.kt") == 0 && frame->tier != TIER_COMPILED;
        }
        if (frame->source_file)
            assert_one_line(frame->source_file);
        are_known &= !g_str_has_prefix(frame->name, "[unknown");
    }
    return are_known && g_strcmp0(last, "Shop.count") == 0;
}

bool scene_walk(const Scene *scene, const Jvm *jvm)
{
    struct {
        struct sample_record record;
        uint64_t stack[G_N_ELEMENTS(scene->stack)];
    } sample = {.record = {.epoch = scene->epoch,
                           .stack_address = STACK(0),
                           .stack_size = sizeof sample.stack,
                           .cursor = scene->cursor}};
    memcpy(sample.stack, scene->stack, sizeof sample.stack);
    UserStack walked = walk(scene, jvm, &sample.record);
    g_assert(walked.count <= MAX_USER_FRAMES && walked.end < WALK_END_COUNT);
    walked.count = MIN(walked.count, G_N_ELEMENTS(scene->stack)); /* more are a loop */

    /* From memory, from the caches, and once those have forgotten. */
    g_autoptr(Recording) recording = recording_new();
    uint64_t unnamed_ns = 0;
    JavaFrames *java = java_frames_new(recording, jvm, NULL, &unnamed_ns);
    bool is_named = true;
    for (int round = 0; round < 3; round++) {
        java_frames_age(java, clock_now_ns());
        is_named &= name_frames(java, recording, &sample.record, &walked);
        fuzz_pass_time(round * 100 * SECOND_NS);
    }
    java_frames_free(java);
    return walked.end == WALK_WHOLE && is_named;
}
