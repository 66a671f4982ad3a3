/* Naming against a made-up JVM, whose memory changes between a sample and the look at it. */
#include "base/clock.h"
#include "base/java_spelling.h"
#include "bpf/method_stamp.h"
#include "profile/recording.h"
#include "runtime/hotspot/java_frames.h"
#include "runtime/hotspot/methods.h"

#include <criterion/criterion.h>
#include <sys/mman.h>
#include <unistd.h>

#define SLOTS 4096
#define SEGMENT_BITS 7
#define FIRST_EPOCH (EPOCH_COUNTED | 1)
#define LINKED(member) ((uint64_t)((char *)&(member) - (char *)world))
#define FIELD(type, member)                                                                        \
    {                                                                                              \
        offsetof(type, member), sizeof(((type *)0)->member)                                        \
    }

size_t __sanitizer_get_current_allocated_bytes(void); /* NOLINT: ASan's name */

typedef struct {
    uint16_t length;
    char body[30];
} FakeSymbol;

typedef struct {
    uint64_t constants;
    uint16_t name_index, signature_index, code_size;
} FakeConstMethod;

typedef struct {
    uint64_t holder;
    uint16_t length, source_index;
} FakePool;

typedef struct {
    uint64_t name;
    uint16_t source_index;
} FakeClass;

/* A Method, with all that leads to its names. */
typedef struct {
    uint64_t const_method;
    FakeConstMethod constant;
    FakePool pool;
    uint64_t pool_entries[3];
    FakeClass holder;
    FakeSymbol of_class, of_method, of_source, of_signature;
} FakeMethod;

typedef struct {
    uint64_t method;
    uint32_t compile_id, size, no_positions, level;
} FakeNmethod;

typedef struct {
    _Alignas(1 << SEGMENT_BITS) uint64_t used;
    FakeNmethod nmethod;
} FakeBlock;

static struct {
    uint64_t nothing; /* at address 0 */
    uint32_t safepoints, unloaded, collections;
    bool can_redefine;
    uint64_t heap;
    uint8_t segment_map[SLOTS];
    FakeMethod methods[SLOTS];
    FakeBlock blocks[SLOTS];
} * world;

static int world_fd;
static Jvm jvm;
static Recording *recording;
static JavaFrames *java;

static HotspotLayout fake_layout(void)
{
    return (HotspotLayout){
        .const_method = FIELD(FakeMethod, const_method),
        .const_method_size = sizeof(FakeConstMethod),
        .constants = FIELD(FakeConstMethod, constants),
        .name_index = FIELD(FakeConstMethod, name_index),
        .signature_index = FIELD(FakeConstMethod, signature_index),
        .code_size = FIELD(FakeConstMethod, code_size),
        .pool_holder = FIELD(FakePool, holder),
        .pool_length = FIELD(FakePool, length),
        .pool_source_index = FIELD(FakePool, source_index),
        .constant_pool_size = sizeof(FakePool),
        .class_name = FIELD(FakeClass, name),
        .symbol_length = FIELD(FakeSymbol, length),
        .symbol_body = {offsetof(FakeSymbol, body), 1},
        .block_header_size = offsetof(FakeBlock, nmethod),
        .block_used = {0, 1},
        .nmethod_size = sizeof(FakeNmethod),
        .method = FIELD(FakeNmethod, method),
        .compile_id = FIELD(FakeNmethod, compile_id),
        .compile_level = FIELD(FakeNmethod, level),
        .blob_size = FIELD(FakeNmethod, size),
        .pc_descs = FIELD(FakeNmethod, no_positions),
        .dependencies = FIELD(FakeNmethod, no_positions),
        .pc_desc_size = WORD,
        .can_redefine = {LINKED(world->can_redefine), 1},
        .collected_heap = {LINKED(world->heap), WORD},
        .collection_count = {0, sizeof(uint32_t)},
    };
}

static void start_jvm(void)
{
    world_fd = memfd_create("jvm", 0);
    cr_assert_eq(ftruncate(world_fd, sizeof *world), 0);
    world = mmap(NULL, sizeof *world, PROT_READ | PROT_WRITE, MAP_SHARED, world_fd, 0);
    world->safepoints = 1;
    world->heap = LINKED(world->collections);
    jvm = (Jvm){.memory = memory_from_fd(world_fd),
                .layout = fake_layout(),
                .unload_counter = LINKED(world->unloaded)};
    jvm.entry.safepoint_counter = LINKED(world->safepoints);
    jvm.entry.segment_bits = SEGMENT_BITS;
    jvm.entry.heaps[0].reserved = (struct address_range){LINKED(world->blocks), sizeof *world};
    jvm.entry.heaps[0].segment_map = LINKED(world->segment_map);
    recording = recording_new();
    recording->facts.frequency_hz = 99;
    static uint64_t unnamed_ns;
    java = java_frames_new(recording, &jvm, NULL, &unnamed_ns);
}

TestSuite(java_frames, .init = start_jvm);

static void set_symbol(FakeSymbol *symbol, const char *text)
{
    symbol->length = g_strlcpy(symbol->body, text, sizeof symbol->body);
}

/* Returns a frame as the sampler would send it now. */
static struct raw_frame load(int slot, const char *class_name, const char *method_name)
{
    FakeMethod *method = &world->methods[slot];
    *method = (FakeMethod){
        .const_method = LINKED(method->constant),
        .constant = {.constants = LINKED(method->pool), .code_size = 1},
        .pool = {.holder = LINKED(method->holder), .length = 2},
        .pool_entries = {LINKED(method->of_method), LINKED(method->of_source)},
        .holder.name = LINKED(method->of_class),
    };
    set_symbol(&method->of_class, class_name);
    set_symbol(&method->of_method, method_name);
    g_autoptr(JavaMethod) read = method_read(&jvm, LINKED(*method));
    return (struct raw_frame){LINKED(*method), 0, RAW_INTERPRETED, read->stamp};
}

static struct raw_frame compile(int slot, struct raw_frame method, uint32_t compile_id)
{
    FakeBlock *block = &world->blocks[slot];
    *block = (FakeBlock){true, {method.address, compile_id, sizeof *block, 0, 0}};
    return (struct raw_frame){LINKED(block->nmethod) + 64, compile_id, RAW_COMPILED_EDGE, 64};
}

static const Frame *frame_in(uint32_t epoch, struct raw_frame frame)
{
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(FrameId));
    java_frames_append(java, &(struct sample_record){.epoch = epoch}, &frame, false, ids);
    cr_assert_eq(ids->len, 1);
    return recording_frame(recording, g_array_index(ids, FrameId, 0));
}

static const char *name_in(uint32_t epoch, struct raw_frame frame)
{
    return frame_in(epoch, frame)->name;
}

static struct raw_frame unstamped(struct raw_frame frame)
{
    frame.blob_offset = NO_STAMP;
    return frame;
}

static const char *signature_of(const char *class_name, const char *signature, uint16_t length)
{
    static int slot;
    struct raw_frame frame = load(slot, class_name, "run");
    FakeMethod *method = &world->methods[slot++];
    method->constant.signature_index = 2;
    method->pool_entries[2] = LINKED(method->of_signature);
    set_symbol(&method->of_signature, signature);
    if (length) { /* the text runs on over the next slots */
        char *text = (char *)world + LINKED(method->of_signature) + offsetof(FakeSymbol, body);
        memset(text + strlen(signature), 'I', length);
        method->of_signature.length = length;
    }
    return frame_in(EPOCH_UNCOUNTED, frame)->signature;
}

Test(java_frames, a_signature_is_kept_only_if_it_is_whole_and_the_same_in_each_run)
{
    cr_expect_str_eq(signature_of("shop/Cart", "(ILshop/Item;)V", 0), "(ILshop/Item;)V");
    cr_expect_str_eq(signature_of("shop/Cart", "(La\n;)V", 0), "(La_;)V");
    cr_expect_null(signature_of("shop/Cart", "no descriptor", 0));
    cr_expect_null(signature_of("jdk/proxy2/$Proxy12", "(I)V", 0));
    cr_expect_null(signature_of("Cart$$Lambda+0x0007f00", "(I)V", 0));
    cr_expect_null(signature_of("java/lang/invoke/A$Holder", "(I)V", 0));
    cr_expect_not_null(signature_of("shop/Cart", "(", MAX_JAVA_NAME_BYTES));
    cr_expect_null(signature_of("shop/Cart", "(", MAX_JAVA_NAME_BYTES + 1));
}

Test(java_frames, a_method_takes_no_name_from_before_or_after_it)
{
    struct raw_frame first = load(0, "A", "run");
    cr_assert_str_eq(name_in(EPOCH_UNCOUNTED, first), "A.run");
    struct raw_frame second = load(0, "B", "run");
    struct raw_frame third = load(0, "B", "fly");
    cr_assert_str_eq(name_in(EPOCH_UNCOUNTED, first), "A.run");
    cr_assert_str_eq(name_in(EPOCH_UNCOUNTED, second), UNKNOWN_JAVA_NAME);
    cr_assert_str_eq(name_in(EPOCH_UNCOUNTED, third), "B.fly");
}

Test(java_frames, without_a_stamp_a_method_is_named_only_within_its_epoch)
{
    struct raw_frame frame = unstamped(load(0, "A", "run"));
    cr_assert_str_eq(name_in(FIRST_EPOCH, frame), "A.run");
    cr_assert_str_eq(name_in(EPOCH_UNCOUNTED, frame), UNKNOWN_JAVA_NAME);
    world->safepoints += 2;
    load(0, "B", "run");
    cr_assert_str_eq(name_in(FIRST_EPOCH + 1, frame), UNKNOWN_JAVA_NAME);
    cr_assert_str_eq(name_in(FIRST_EPOCH + 2, frame), "B.run");
}

Test(java_frames, a_new_jvm_is_believed_until_it_may_have_freed_a_method)
{
    struct raw_frame frame = unstamped(load(0, "A", "run"));
    world->can_redefine = true;
    cr_assert_str_eq(name_in(EPOCH_OF_NEW_JVM, frame), "A.run");
    world->collections++;
    cr_assert_str_eq(name_in(EPOCH_OF_NEW_JVM, frame), UNKNOWN_JAVA_NAME);
    world->can_redefine = false;
    cr_assert_str_eq(name_in(EPOCH_OF_NEW_JVM, frame), "A.run");
    world->unloaded++;
    cr_assert_str_eq(name_in(EPOCH_OF_NEW_JVM, frame), UNKNOWN_JAVA_NAME);
}

Test(java_frames, compiled_code_takes_no_name_from_before_or_after_it)
{
    struct raw_frame first = compile(0, load(0, "A", "run"), 1);
    cr_assert_str_eq(name_in(EPOCH_UNCOUNTED, first), "A.run");
    struct raw_frame second = compile(0, load(0, "B", "run"), 2);
    struct raw_frame third = compile(0, load(0, "C", "run"), 3);
    cr_assert_str_eq(name_in(EPOCH_UNCOUNTED, first), "A.run");
    cr_assert_str_eq(name_in(EPOCH_UNCOUNTED, second), UNKNOWN_JAVA_NAME);
    cr_assert_str_eq(name_in(EPOCH_UNCOUNTED, third), "C.run");
}

/* Compiles the method in slot 0 anew, and samples it now, in an epoch of its own. */
static const char *name_of_new_compilation(void)
{
    static uint32_t compile_id;
    struct raw_frame frame =
        compile(0, (struct raw_frame){.address = LINKED(world->methods[0])}, ++compile_id);
    struct sample_record sample = {.epoch = FIRST_EPOCH + compile_id, .time_ns = clock_now_ns()};
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(FrameId));
    java_frames_append(java, &sample, &frame, false, ids);
    return recording_frame(recording, g_array_index(ids, FrameId, 0))->name;
}

Test(java_frames, a_method_is_read_again_only_if_one_can_have_been_freed)
{
    load(0, "A", "run");
    cr_assert_str_eq(name_of_new_compilation(), "A.run");
    cr_assert_str_eq(name_of_new_compilation(), "A.run");
    cr_assert_str_eq(name_of_new_compilation(), "A.run");
    load(0, "B", "run"); /* which no JVM does unannounced */
    cr_assert_str_eq(name_of_new_compilation(), "A.run");
    world->unloaded++;
    cr_assert_str_eq(name_of_new_compilation(), "B.run");

    /* That sample was before the count was read, so its class may have been among the unloaded. */
    load(0, "C", "run");
    cr_assert_str_eq(name_of_new_compilation(), "C.run");
    world->can_redefine = true;
    load(0, "D", "run");
    cr_assert_str_eq(name_of_new_compilation(), "D.run");
}

Test(java_frames, the_remains_of_a_header_name_nothing)
{
    struct raw_frame frame = compile(0, load(0, "A", "run"), 1);
    load(0, "B", "run");
    world->blocks[0].used = false;
    cr_assert_str_eq(name_in(FIRST_EPOCH, frame), UNKNOWN_JAVA_NAME);
    world->blocks[0].used = true; /* by a later blob, whose end covers it */
    world->segment_map[0] = 1;
    cr_assert_str_eq(name_in(FIRST_EPOCH, frame), UNKNOWN_JAVA_NAME);
}

/* Each call compiles the same method to the same address. */
static Tier tier_at_level(uint32_t level)
{
    static uint32_t compile_id;
    struct raw_frame frame = compile(0, load(0, "A", "run"), ++compile_id);
    world->blocks[0].nmethod.level = level;
    cr_assert_str_eq(name_in(FIRST_EPOCH, frame), "A.run");
    return frame_in(FIRST_EPOCH, frame)->tier;
}

Test(java_frames, a_compiler_is_named_only_if_the_level_proves_it)
{
    const Tier by_level[] = {TIER_COMPILED, TIER_C1, TIER_C1, TIER_C1, TIER_C2, TIER_COMPILED};
    for (uint32_t level = 0; level < G_N_ELEMENTS(by_level); level++)
        cr_assert_eq(tier_at_level(level), by_level[level]);
    jvm.may_use_jvmci = true;
    cr_assert_eq(tier_at_level(3), TIER_C1);
    cr_assert_eq(tier_at_level(4), TIER_COMPILED);
    jvm.layout.compile_level = (VmField){0};
    cr_assert_eq(tier_at_level(3), TIER_COMPILED);
}

Test(java_frames, discarded_code_does_not_get_the_tier_of_its_successor)
{
    struct raw_frame discarded = compile(0, load(0, "A", "run"), 100);
    cr_assert_eq(tier_at_level(4), TIER_C2);
    cr_assert_eq(frame_in(FIRST_EPOCH, discarded)->tier, TIER_COMPILED);
}

static const char *source_with(uint16_t index_in_pool, uint16_t index_in_class,
                               uint16_t pool_length)
{
    static int slot;
    struct raw_frame frame = load(++slot, "shop/Cart$Item", "add.x");
    FakeMethod *method = &world->methods[slot];
    set_symbol(&method->of_source, "Orders.kt");
    method->pool.length = pool_length;
    method->pool.source_index = index_in_pool;
    method->holder.source_index = index_in_class;
    const char *source = frame_in(FIRST_EPOCH, frame)->source_file;
    cr_assert_eq(frame_in(FIRST_EPOCH, compile(slot, frame, slot))->source_file, source);
    return source;
}

Test(java_frames, a_source_file_is_read_from_wherever_the_release_keeps_it_and_never_guessed)
{
    cr_assert_str_eq(source_with(1, 0, 2), "shop/Orders.kt");
    cr_assert_null(source_with(0, 1, 2));
    jvm.layout.pool_source_index = (VmField){0};
    cr_assert_null(source_with(1, 1, 2));
    jvm.layout.class_source_index = (VmField)FIELD(FakeClass, source_index);
    cr_assert_str_eq(source_with(0, 1, 2), "shop/Orders.kt");
    cr_assert_null(source_with(0, 1, 1));
}

Test(java_frames, an_unnamed_frame_says_why)
{
    struct raw_frame interpreted = load(0, "A", "run");
    struct raw_frame compiled = compile(0, interpreted, 1);
    struct raw_frame successor = load(0, "B", "run");
    compile(0, successor, 2);
    cr_assert_null(frame_in(FIRST_EPOCH, successor)->unnamed_cause);
    cr_assert_str_eq(frame_in(FIRST_EPOCH, interpreted)->unnamed_cause,
                     "method unloaded or unreadable");
    cr_assert_str_eq(frame_in(FIRST_EPOCH, compiled)->unnamed_cause,
                     "compiled code discarded or unreadable");
    cr_assert_eq(ftruncate(world_fd, 0), 0);
    cr_assert_str_eq(frame_in(FIRST_EPOCH, compiled)->unnamed_cause,
                     "JVM ended before it was read");
    jvm.layout.missing_for_names = "Klass::_name";
    cr_assert_str_eq(frame_in(FIRST_EPOCH, compiled)->unnamed_cause,
                     "JDK release not fully supported");
}

static bool was_there(int release, uint32_t epoch)
{
    jvm.layout.feature_release = release;
    return java_frames_was_there(java, &(struct sample_record){.epoch = epoch},
                                 &(struct raw_frame){.kind = RAW_COMPILED_TOP});
}

Test(java_frames, code_that_a_late_walk_finds_counts_only_if_none_can_have_been_freed)
{
    cr_assert(was_there(11, FIRST_EPOCH) && was_there(21, FIRST_EPOCH));
    cr_assert(was_there(21, EPOCH_OF_NEW_JVM));
    cr_assert_not(was_there(17, FIRST_EPOCH) || was_there(11, EPOCH_OF_NEW_JVM));
    world->safepoints++;
    world->collections++;
    cr_assert_not(was_there(11, FIRST_EPOCH) || was_there(21, FIRST_EPOCH));
    cr_assert_not(was_there(21, EPOCH_OF_NEW_JVM));
}

/* Ten classes a second, each at other addresses than the last few thousand. */
static size_t bytes_after_churn(uint32_t seconds)
{
    static uint32_t turn = 1;
    for (uint32_t end = turn + 10 * seconds; turn < end; turn++) {
        java_frames_age(java, turn * (SECOND_NS / 10));
        int slot = (int)(turn % SLOTS);
        struct raw_frame method = load(slot, "Tenant", "run");
        cr_assert_str_eq(name_in(FIRST_EPOCH + turn, method), "Tenant.run");
        cr_assert_str_eq(name_in(FIRST_EPOCH + turn, compile(slot, method, turn)), "Tenant.run");
    }
    return __sanitizer_get_current_allocated_bytes();
}

Test(java_frames, memory_stays_flat_under_churn)
{
    size_t at_start = bytes_after_churn(0);
    size_t settled = bytes_after_churn(90) - at_start;
    cr_assert_leq(bytes_after_churn(900) - at_start, settled + settled / 20);
}
