/* A sample at the return of a JavaScript function, where fp is its caller's already. */

#include "capture/unwind/host_walk.h"

#include <criterion/criterion.h>
#include <sys/mman.h>
#include <unistd.h>

#define CODE_START 0x10000
#define READABLE_END 0x20000
#define CODE_END 0x40000
#define CALLEE_RETURN 0x10100
#define IN_CALLER 0x10200
#define IN_UNREADABLE_CALLER 0x30200
#define IN_CALLERS_CALLER 0x10300
#define STACK 0x50000

#if HAS_LINK_REGISTER
static const uint8_t RETURN[] = {0xc0, 0x03, 0x5f, 0xd6};
static const uint8_t CALL[] = {0x40, 0x00, 0x3f, 0xd6}; /* blr x2 */
#else
static const uint8_t RETURN[] = {0xc3};
static const uint8_t CALL[] = {0xe8, 0, 0, 0, 0};
#endif

static Memory *code_new(void)
{
    int fd = memfd_create("code", 0);
    cr_assert_eq(ftruncate(fd, READABLE_END), 0);
    cr_assert_gt(pwrite(fd, RETURN, sizeof RETURN, CALLEE_RETURN), 0);
    cr_assert_gt(pwrite(fd, CALL, sizeof CALL, IN_CALLER - sizeof CALL), 0);
    return memory_from_fd(fd);
}

static struct raw_frame second_frame(Memory *code, uint64_t return_address)
{
    g_autoptr(Arena) arena = arena_new(-1);
    const uint64_t mapping[MAPPING_WORDS] = {CODE_START, CODE_END, 0, ROWS_ANONYMOUS};
    struct process_entry process = {
        .generation = 1, .generator = GENERATOR_V8, .mappings.count = 1};
    cr_assert(arena_store(arena, mapping, MAPPING_WORDS, &process.mappings.first));
    struct {
        struct sample_record record;
        uint64_t stack[4];
    } sample = {{.stack_address = STACK, .stack_size = sizeof sample.stack},
                {return_address, 0, 0, IN_CALLERS_CALLER}};
    struct walk_cursor *cursor = &sample.record.cursor;
    *cursor = (struct walk_cursor){
        .registers = {.pc = CALLEE_RETURN, .sp = STACK, .fp = STACK + 2 * WORD},
        .interrupted = true};
#if HAS_LINK_REGISTER
    cursor->registers.lr = return_address;
    cursor->registers.address_mask = UINT64_MAX;
#endif
    HostWalker *walker = host_walker_new(arena);
    UserStack stack =
        host_walker_resume(walker, &sample.record, &(WalkedProcess){&process, NULL, code});
    cr_assert_eq(stack.count, 3);
    cr_assert_eq(stack.frames[2].address, IN_CALLERS_CALLER - 1);
    struct raw_frame second = stack.frames[1];
    host_walker_free(walker);
    return second;
}

Test(v8_frames, the_caller_is_found)
{
    g_autoptr(Memory) code = code_new();
    cr_expect_eq(second_frame(code, IN_CALLER).address, IN_CALLER - 1);
}

Test(v8_frames, a_late_walk_has_no_code_and_marks_the_callers_place)
{
    cr_expect_eq(second_frame(NULL, IN_CALLER).kind, RAW_NATIVE_GAP);
}

Test(v8_frames, the_place_of_a_caller_that_cannot_be_read_is_marked)
{
    g_autoptr(Memory) code = code_new();
    cr_expect_eq(second_frame(code, IN_UNREADABLE_CALLER).kind, RAW_NATIVE_GAP);
}
