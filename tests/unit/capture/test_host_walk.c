/* The walker, ELF reading and the tables together, on this very process's stack. */

#include "capture/unwind/host_walk.h"

#include "base/fd.h"
#include "runtime/tables/tables.h"
#include "system/process/access.h"

#include <criterion/criterion.h>
#include <execinfo.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

#define MAX_EXPECTED 4096
#define COPY_BYTES (1 << 20)

static struct {
    struct sample_record record;
    char stack[COPY_BYTES];
} captured;
static void *expected[MAX_EXPECTED];
static int expected_count;

static Memory *memory;
static Mappings *mappings;
static UnwindTables tables;
static struct process_entry entry;
static HostWalker *walker;

/* Each goes through its serialized form, as from a worker. */
static Module *load(const char *path)
{
    scoped_fd int fd = open(path, O_RDONLY);
    g_autoptr(ElfDigest) digest = fd < 0 ? NULL : elf_digest_read(fd, NULL, 0);
    Module *module = g_new0(Module, 1);
    module->state = digest ? MODULE_READY : MODULE_FAILED;
    if (digest) {
        g_autoptr(GBytes) bytes = elf_digest_serialize(digest);
        module->digest = elf_digest_deserialize(bytes);
        unwind_tables_add_module(&tables, module);
    }
    return module;
}

static void describe(void)
{
    unwind_tables_describe(&tables, &(ProcessLayout){.generation = 1, .mappings = mappings},
                           &entry);
}

static void set_up(void)
{
    scoped_fd int proc_fd = proc_open(getpid(), NULL);
    backtrace(expected, 1); /* which loads a library */
    static Guard guard;
    memory = memory_open(&guard, proc_fd);
    mappings = mappings_read(&guard, proc_fd);
    tables.arena = arena_new(-1);
    walker = host_walker_new(tables.arena);
    for (guint i = 0; i < mappings->len; i++) {
        mappings_at(mappings, i)->module = load(mappings_at(mappings, i)->path);
        mappings_at(mappings, i)->debug_files_sought = true;
    }
    describe();
}

TestSuite(host_walk, .init = set_up);

static __attribute__((noinline)) void capture(void)
{
    ucontext_t context;
    getcontext(&context);
    const greg_t *regs = context.uc_mcontext.gregs;
    struct sample_record *record = &captured.record;
    *record = (struct sample_record){
        .stack_address = regs[REG_RSP],
        .cursor.registers = {.pc = regs[REG_RIP], .sp = regs[REG_RSP], .fp = regs[REG_RBP]},
    };
    while (record->stack_size < COPY_BYTES &&
           memory_read(memory, record->stack_address + record->stack_size,
                       captured.stack + record->stack_size, WORD))
        record->stack_size += WORD;
    expected_count = backtrace(expected, MAX_EXPECTED);
}

static UserStack walk(void)
{
    return host_walker_resume(walker, &captured.record, &(WalkedProcess){.process = &entry});
}

static const char *name_of(const struct raw_frame *frame)
{
    const Mapping *mapping = mappings_find(mappings, frame->address);
    uint64_t bias = 0;
    cr_assert(mapping && mapping_bias(mapping, &bias));
    const SymbolTable *functions = mapping->module->digest->functions;
    return symbol_table_name(functions, symbol_table_find(functions, frame->address - bias));
}

/* Compares from the root, since backtrace() is called from another place in capture(). */
static void assert_walk_matches_backtrace(void)
{
    UserStack stack = walk();
    cr_assert_eq(stack.end, WALK_WHOLE, "%s", walk_end_cause(stack.end));
    cr_assert_str_eq(name_of(&stack.frames[0]), "capture");
    cr_assert_str_eq(name_of(&stack.frames[stack.count - 1]), "_start");
    cr_assert_leq(expected_count - stack.count, 1); /* the sanitizer's wrapper */
    for (uint32_t i = 1; i < stack.count; i++) {
        uint64_t address = (uint64_t)expected[expected_count - i];
        cr_assert_leq(address - stack.frames[stack.count - i].address, 1, "frame %u from the root",
                      i);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static __attribute__((noinline)) int recurse(int depth)
{
    if (depth == 0)
        capture();
    volatile int result = depth ? recurse(depth - 1) : 0;
    return result;
}

static int capture_while_comparing(const void *a, const void *b)
{
    capture();
    return 0;
}

static void capture_in_handler(int signal)
{
    capture();
}

Test(host_walk, through_a_library_without_frame_pointers)
{
    int numbers[2] = {0};
    g_qsort_with_data(numbers, 2, sizeof(int), (GCompareDataFunc)(void *)capture_while_comparing,
                      NULL);
    assert_walk_matches_backtrace();
}

Test(host_walk, through_a_signal_frame)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = capture_in_handler}, NULL);
    raise(SIGUSR1);
    assert_walk_matches_backtrace();
}

Test(host_walk, up_to_the_depth_limit)
{
    recurse(MAX_USER_FRAMES - 50);
    assert_walk_matches_backtrace();
    recurse(MAX_USER_FRAMES);
    UserStack stack = walk();
    cr_assert_eq(stack.end, WALK_TOO_DEEP);
    cr_assert_eq(stack.count, MAX_USER_FRAMES);
}

Test(host_walk, a_missing_table_is_asked_for)
{
    capture();
    Mapping *own = mappings_find(mappings, captured.record.cursor.registers.pc);
    Module *module = g_steal_pointer(&own->module);
    describe();
    own->module = module;
    UserStack stack = walk();
    cr_assert_eq(stack.end, WALK_PENDING);
    cr_assert_eq(mappings_find(mappings, stack.end_address), own);
}

Test(host_walk, a_short_copy_is_never_whole)
{
    recurse(10);
    captured.record.stack_size = 64;
    cr_assert_eq(walk().end, WALK_BEYOND_COPY);
}

/* Its words are small numbers, or addresses within itself, so that walks get somewhere. */
static void fill_with_noise(GRand *random, uint64_t *words, size_t count, size_t address_limit)
{
    for (size_t i = 0; i < count; i++) {
        const uint64_t choices[] = {0,
                                    1,
                                    0x646f6874656d6e,
                                    g_rand_int_range(random, 0, 600),
                                    g_rand_int_range(random, 0, (int)address_limit),
                                    (uint64_t)g_rand_int(random) << 32};
        words[i] = choices[g_rand_int_range(random, 0, G_N_ELEMENTS(choices))];
    }
}

Test(host_walk, noise_in_place_of_a_jvm_gives_no_whole_stack)
{
    enum {
        SIZE = 1 << 16
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    fill_with_noise(random, (uint64_t *)captured.stack, SIZE / WORD, SIZE);
    int fd = memfd_create("noise", 0);
    cr_assert_eq(write(fd, captured.stack, SIZE), SIZE);
    g_autoptr(Memory) noise = memory_from_fd(fd);
    struct jvm_entry jvm = {
        .code_cache = {0, SIZE},
        .interpreter = {0x1000, 0x2000},
        .heaps = {{{0, SIZE}, 0}},
        .segment_bits = 7,
        .block_header_size = 16,
        .block_used_offset = 8,
        .bytecode_pointer_slot = 8,
        .nmethod_size = 200,
        .name = {0, 8},
        .size = {8, 4},
        .frame_size = {16, 4},
        .code_begin = {24, 4},
        .frame_complete = {32, 2},
        .compile_id = {40, 4},
    };
    bool seen[WALK_END_COUNT] = {false};
    for (int i = 0; i < 20000; i++) {
        captured.record = (struct sample_record){.stack_size = SIZE, .cursor.interrupted = i % 2};
        fill_with_noise(random, (uint64_t *)&captured.record.cursor.registers,
                        sizeof(struct registers) / WORD, SIZE);
        seen[host_walker_resume(walker, &captured.record, &(WalkedProcess){&entry, &jvm, noise})
                 .end] = true;
    }
    cr_assert(seen[WALK_LOST_IN_INTERPRETER] && seen[WALK_LOST_IN_STUB] && seen[WALK_NO_CODE_BLOB]);
    cr_assert_not(seen[WALK_WHOLE]);
}
