/* The walker at each instruction of Levels.java and Foreign.java, as real JVMs ran them. */

#include "tests/captures/format.h"

#include <criterion/criterion.h>
#include <glob.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <zlib.h>

#define CAPTURES (HAS_LINK_REGISTER ? 14 : 22)
#define MIN_SAMPLES 200
#define UPCALL_LEVEL 3

typedef struct Replay Replay;
typedef void (*Check)(Replay *replay, struct registers registers);

struct Replay {
    const char *path;
    struct jvm_entry jvm;
    int memory_fd;
    Memory *memory;
    GHashTable *names;
    HostWalker *walker;
    Check check;
    int library_callers; /* the lowest level that calls the JDK */
    unsigned samples, walked;
    unsigned deepest_level;
};

/* -1 for the JDK's own methods, such as those of a method handle. */
static int level_of(const char *name)
{
    const char *level = strstr(name, ".level");
    if (level)
        return g_ascii_digit_value(level[strlen(".level")]);
    return g_str_has_suffix(name, ".main") ? 0 : -1;
}

static bool is_library_code(const Replay *replay, const struct raw_frame *frame, const char *name)
{
    if (frame->kind != RAW_STUB)
        return name && *name && level_of(name) < 0;
    g_autofree char *stub = memory_string(replay->memory, frame->address);
    return stub && (g_str_has_prefix(stub, "StubRout") || g_str_has_prefix(stub, "nep_invoker") ||
                    g_str_has_suffix(stub, "(stub gen)"));
}

/* The level of the oldest Java frame before the walk's end in native code; -1 if it is false. */
static int first_level(UserStack stack)
{
    const struct raw_frame *entry = &stack.frames[stack.count - 2];
    if (entry->kind == RAW_CALL_STUB)
        return 0;
    return entry->kind == RAW_STUB && entry->blob_offset == BLOB_UPCALL ? UPCALL_LEVEL : -1;
}

static void check_levels(Replay *replay, UserStack stack, uint64_t pc)
{
    int expected = first_level(stack);
    cr_assert_geq(expected, 0, "%s at %" PRIx64 ": a false root", replay->path, pc);
    for (uint32_t i = stack.count; i-- > 0;) {
        uint64_t key = captured_name_key(&stack.frames[i]);
        const char *name = key ? g_hash_table_lookup(replay->names, GSIZE_TO_POINTER(key)) : "";
        cr_expect(name, "%s at %" PRIx64 ": %" PRIx64 " is no method", replay->path, pc, key);
        cr_expect(expected > replay->library_callers ||
                      !is_library_code(replay, &stack.frames[i], name),
                  "%s at %" PRIx64 ": the library's caller is missing", replay->path, pc);
        if (!name || level_of(name) < 0)
            continue;
        cr_expect_eq(level_of(name), expected, "%s at %" PRIx64 ": %s is at level %d", replay->path,
                     pc, name, expected);
        replay->deepest_level = MAX(replay->deepest_level, (unsigned)level_of(name));
        expected = level_of(name) + 1;
    }
    cr_expect_gt(expected, 0, "%s at %" PRIx64 ": main is missing", replay->path, pc);
}

static UserStack walk(Replay *replay, struct registers registers)
{
    UserStack stack = walk_captured(replay->walker, &replay->jvm, replay->memory, registers);
    replay->samples++;
    replay->walked += stack.end == WALK_WHOLE;
    return stack;
}

/* On arm64, the JVM's own code calls stubs for its atomic operations. */
static bool is_called_by_jvm(const Replay *replay, struct registers registers)
{
#if HAS_LINK_REGISTER
    uint64_t caller = unsigned_address(&registers, registers.lr);
    return caller < replay->jvm.code_cache.start || caller >= replay->jvm.code_cache.end;
#else
    return false;
#endif
}

static void check_sample(Replay *replay, struct registers registers)
{
    UserStack stack = walk(replay, registers);
    if (stack.end == WALK_WHOLE && first_level(stack) < 0 && stack.count == 2 &&
        is_called_by_jvm(replay, registers))
        return;
    if (stack.end == WALK_WHOLE)
        check_levels(replay, stack, registers.pc);
    else
        cr_log_info("%s at %llx: %s", replay->path, registers.pc, walk_end_cause(stack.end));
}

/*
 * The stub for AES-GCM with AVX-512 on JDK 21 makes a second, aligned frame within its first. Few
 * machines can run it, so each sample in the body of another intrinsic is given such a frame.
 */
G_GNUC_UNUSED static void check_with_second_frame(Replay *replay, struct registers registers)
{
    UserStack stack = walk_captured(replay->walker, &replay->jvm, replay->memory, registers);
    bool is_in_body = stack.end == WALK_WHOLE && stack.frames[0].kind == RAW_STUB &&
                      is_library_code(replay, stack.frames, NULL) && registers.fp == registers.sp;
    if (!is_in_body)
        return;
    uint64_t inner[] = {registers.fp, 1, 2, 3, 4, 5};
    uint64_t old[G_N_ELEMENTS(inner)] = {0};
    registers.fp -= sizeof inner;
    registers.sp = (registers.fp & -64) - 0x300;
    memory_read(replay->memory, registers.fp, old, sizeof old);
    cr_assert_gt(pwrite(replay->memory_fd, inner, sizeof inner, (off_t)registers.fp), 0);
    check_sample(replay, registers);
    cr_assert_gt(pwrite(replay->memory_fd, old, sizeof old, (off_t)registers.fp), 0);
}

/* Changes some bits of a register, of the code around the pc, and of the stack. */
static void walk_damaged(Replay *replay, struct registers registers)
{
    const uint64_t places[] = {registers.pc - 64, registers.pc, registers.sp};
    uint8_t old[G_N_ELEMENTS(places)][64] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        uint8_t bytes[sizeof old[i]];
        memory_read(replay->memory, places[i], old[i], sizeof old[i]);
        for (size_t at = 0; at < sizeof bytes; at++)
            bytes[at] = g_random_int() % 8 ? old[i][at] : g_random_int();
        cr_assert_gt(pwrite(replay->memory_fd, bytes, sizeof bytes, (off_t)places[i]), 0);
    }
    ((uint8_t *)&registers)[g_random_int() % sizeof registers] ^= 1 << replay->samples % 8;
    walk(replay, registers);
    for (size_t i = G_N_ELEMENTS(places); i-- > 0;)
        cr_assert_gt(pwrite(replay->memory_fd, old[i], sizeof old[i], (off_t)places[i]), 0);
}

static void replay_line(Replay *replay, char *line)
{
    g_auto(GStrv) words = g_strsplit(g_strchomp(line), " ", 3);
    uint64_t number = g_ascii_strtoull(words[1], NULL, 16);
    if (g_str_equal(words[0], "name")) {
        g_hash_table_insert(replay->names, GSIZE_TO_POINTER(number), g_strdup(words[2]));
        return;
    }
    size_t size = 0;
    g_autofree void *bytes = g_base64_decode(words[2], &size);
    if (g_str_equal(words[0], "memory")) {
        cr_assert_eq(pwrite(replay->memory_fd, bytes, size, (off_t)number), (ssize_t)size);
    } else if (g_str_equal(words[0], "jvm")) {
        cr_assert_eq(size, sizeof replay->jvm, "jvm_entry has changed: run `make captures`");
        memcpy(&replay->jvm, bytes, size);
    } else {
        replay->check(replay, *(struct registers *)bytes);
    }
}

static bool is_foreign(const char *path)
{
    return strstr(path, "foreign");
}

/* Of the result, only the counts are left. */
static Replay replay_file(const char *path, Check check)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    int fd = memfd_create("jvm", 0);
    g_autoptr(Memory) memory = memory_from_fd(fd);
    Replay replay = {path,  .memory_fd = fd,         memory, names, captured_walker_new(),
                     check, is_foreign(path) ? 2 : 3};
    gzFile file = gzopen(path, "r");
    for (char line[4096]; gzgets(file, line, sizeof line);)
        replay_line(&replay, line);
    gzclose(file);
    host_walker_free(replay.walker);
    return replay;
}

static glob_t files;

static void find_files(void)
{
    cr_assert_eq(glob("tests/captures/" MACHINE_NAME "/*.txt.gz", 0, NULL, &files), 0);
    cr_assert_eq(files.gl_pathc, CAPTURES);
}

TestSuite(captured_stacks, .init = find_files);

/* What is left: the GC barrier of an adapter, x87 code, and on arm64 the end of unwinding. */
static unsigned min_walked_permille(const char *path)
{
    if (HAS_LINK_REGISTER)
        return 980;
    if (strstr(path, "shenandoah"))
        return 930;
    return strstr(path, "jdk8-c1") ? 960 : 1000;
}

Test(captured_stacks, no_instruction_has_a_wrong_stack_and_nearly_all_have_one)
{
    for (size_t i = 0; i < files.gl_pathc; i++) {
        Replay replay = replay_file(files.gl_pathv[i], check_sample);
        cr_expect_geq(replay.samples, MIN_SAMPLES, "%s", replay.path);
        cr_expect_eq(replay.deepest_level, is_foreign(replay.path) ? 4 : 5, "%s", replay.path);
        cr_log_info("%s: %u of %u walked", replay.path, replay.walked, replay.samples);
        cr_expect_geq(replay.walked * 1000, replay.samples * min_walked_permille(replay.path), "%s",
                      replay.path);
    }
}

#if !HAS_LINK_REGISTER
Test(captured_stacks, an_intrinsic_with_two_frames_is_left_by_the_outer_one)
{
    Replay replay = replay_file("tests/captures/x86_64/jdk17-c2.txt.gz", check_with_second_frame);
    cr_expect_geq(replay.samples, 100);
    cr_expect_eq(replay.walked, replay.samples);
}
#endif

/* The sanitizers do the checking. The counts show that the damage is neither none nor total. */
Test(captured_stacks, damaged_code_and_stacks_are_walked_safely)
{
    g_random_set_seed(1);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        Replay replay = replay_file(files.gl_pathv[i], walk_damaged);
        cr_expect_gt(replay.walked, 0, "%s", replay.path);
        cr_expect_lt(replay.walked * 100, replay.samples * 95, "%s", replay.path);
    }
}
