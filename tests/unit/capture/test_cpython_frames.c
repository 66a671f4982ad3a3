/* A sample at each instruction of each form of CPython's trampoline. */

#include "capture/unwind/host_walk.h"

#include <criterion/criterion.h>
#include <sys/mman.h>

#define CODE_START 0x10000
#define CODE_END 0x20000
#define STACK 0x50000
#define CALLER 0x70000 /* in no mapping, so the walk ends there */
#define CALLERS_SP (STACK + 2 * WORD)
#define CALLERS_FP 0x60000
#define CLOBBERED 0xbad0

enum {
    NO_FRAME = 0,
    FRAME = 1,
    OWN_FP = 2,
    AFTER_CALL = 4,
};

typedef struct {
    uint32_t code;
    unsigned size;
    unsigned state; /* before it runs */
} Step;

#define MAX_STEPS 8

/* clang-format off */
#if HAS_LINK_REGISTER
#define BODY {0xa9bf7bfd, 4, NO_FRAME}, {0x910003fd, 4, FRAME}, {0xd63f0060, 4, FRAME | OWN_FP}, \
             {0xa8c17bfd, 4, FRAME | OWN_FP | AFTER_CALL}
#define RETURN {0xd65f03c0, 4, NO_FRAME}
static const Step FORMS[][MAX_STEPS] = {
    {BODY, RETURN},
    {{0xd503233f, 4, NO_FRAME}, BODY, {0xd50323bf, 4, NO_FRAME}, RETURN},
};
static const Step LARGER_FRAME[MAX_STEPS] = {{0xd63f0060, 4, FRAME}, {0xa8c27bfd, 4, FRAME}, RETURN};
#else
#define ENDBR64 {0xfa1e0ff3, 4, NO_FRAME}
#define RETURN {0xc3, 1, NO_FRAME}
#define WITHOUT_FP {0x08ec8348, 4, NO_FRAME}, {0xd1ff, 2, FRAME}, {0x08c48348, 4, FRAME | AFTER_CALL}
#define WITH_FP {0x55, 1, NO_FRAME}, {0xe58948, 3, FRAME}, {0xd1ff, 2, FRAME | OWN_FP}, \
                {0x5d, 1, FRAME | OWN_FP | AFTER_CALL}
static const Step FORMS[][MAX_STEPS] = {
    {WITHOUT_FP, RETURN},
    {WITH_FP, RETURN},
    {ENDBR64, WITHOUT_FP, RETURN},
    {ENDBR64, WITH_FP, RETURN},
};
static const Step LARGER_FRAME[MAX_STEPS] = {{0xd1ff, 2, FRAME}, {0x18c48348, 4, FRAME}, RETURN};
#endif
/* clang-format on */

/* The code ends with the last byte that can be read. Sets *pc to the address of `step`. */
static Memory *code_new(const Step *form, const Step *step, uint64_t *pc)
{
    int fd = memfd_create("code", 0);
    uint64_t address = CODE_END;
    for (const Step *each = form + MAX_STEPS; each-- > form;) {
        address -= each->size;
        cr_assert_eq(pwrite(fd, &each->code, each->size, (off_t)address), each->size);
        if (each == step)
            *pc = address;
    }
    return memory_from_fd(fd);
}

static UserStack walk_from(HostWalker *walker, Arena *arena, const Step *form, const Step *step,
                           bool interrupted)
{
    const uint64_t mapping[MAPPING_WORDS] = {CODE_START, CODE_END, 0, ROWS_ANONYMOUS};
    struct process_entry process = {
        .generation = 1, .generator = GENERATOR_CPYTHON, .mappings.count = 1};
    cr_assert(arena_store(arena, mapping, MAPPING_WORDS, &process.mappings.first));
    struct {
        struct sample_record record;
        uint64_t stack[2];
    } sample = {{.stack_address = STACK,
                 .stack_size = sizeof sample.stack,
                 .cursor.interrupted = interrupted},
                {(step->state | step[1].state) & OWN_FP ? CALLERS_FP : CLOBBERED, CALLER}};
    struct registers *regs = &sample.record.cursor.registers;
    regs->sp = step->state & FRAME ? STACK : CALLERS_SP - !HAS_LINK_REGISTER * WORD;
    regs->fp = step->state & OWN_FP ? STACK : CALLERS_FP;
#if HAS_LINK_REGISTER
    regs->lr = step->state & AFTER_CALL ? CLOBBERED : CALLER;
    regs->address_mask = UINT64_MAX;
#endif
    uint64_t pc = 0;
    g_autoptr(Memory) code = code_new(form, step, &pc);
    regs->pc = pc;
    return host_walker_resume(walker, &sample.record, &(WalkedProcess){&process, NULL, code});
}

static void expect_caller(const Step *form, const Step *step, bool interrupted)
{
    g_autoptr(Arena) arena = arena_new(-1);
    g_autoptr(HostWalker) walker = host_walker_new(arena);
    UserStack stack = walk_from(walker, arena, form, step, interrupted);
    const struct sample_record *walked = (const struct sample_record *)stack.frames - 1;
    const struct registers *regs = &walked->cursor.registers;
    cr_expect(stack.count == 1 && stack.end == WALK_PENDING && regs->pc == CALLER &&
                  regs->sp == CALLERS_SP && regs->fp == CALLERS_FP,
              "form %td, instruction %td", (form - FORMS[0]) / MAX_STEPS, step - form);
}

Test(cpython_frames, the_callers_registers_are_found_from_every_instruction)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FORMS); i++) {
        for (const Step *step = FORMS[i]; step->size; step++) {
            expect_caller(FORMS[i], step, true);
            if (step->state & AFTER_CALL)
                expect_caller(FORMS[i], step, false);
        }
    }
}

Test(cpython_frames, other_generated_code_ends_the_stack)
{
    g_autoptr(Arena) arena = arena_new(-1);
    g_autoptr(HostWalker) walker = host_walker_new(arena);
    for (int i = 0; i < 2; i++)
        cr_expect_eq(walk_from(walker, arena, LARGER_FRAME, &LARGER_FRAME[i], true).end,
                     WALK_NO_UNWIND_RULE);
}
