/* The one byte that is written to a JVM. This process plays the JVM, and its program the libjvm. */
#include "runtime/hotspot/fine_inlining.h"
#include "system/process/access.h"

#include <criterion/criterion.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE_BYTES (64 << 10) /* the largest that there is */
#define FIELD(member)                                                                              \
    {                                                                                              \
        offsetof(Flag, member), sizeof flag.member                                                 \
    }

extern const char __ehdr_start[]; /* NOLINT: the linker's name */

typedef struct {
    const char *name;
    const volatile void *value;
    uint32_t origin;
} Flag;

static Flag flag;
static volatile uint8_t bytes[3];
static Guard guard;
static Jvm jvm;
static FineInlining *fine;

static void start_jvm(void)
{
    flag = (Flag){POSITIONS_FLAG, &bytes[1], 0};
    int proc_fd = proc_open(getpid(), NULL);
    jvm = (Jvm){
        .memory = memory_open(&guard, proc_fd),
        .layout = {.flag_name = FIELD(name),
                   .flag_value = {offsetof(Flag, value), sizeof(void *)},
                   .flag_origin = FIELD(origin)},
        .entry.code_cache.end = 1,
        .positions_flag = (uintptr_t)&flag,
        .facts.feature = NEWEST_TESTED_RELEASE,
    };
    fine = fine_inlining_new(&jvm, &guard, proc_fd, (uintptr_t)__ehdr_start);
}

TestSuite(fine_inlining, .init = start_jvm);

static void expect_trouble(const char *words)
{
    g_autofree char *trouble = fine_inlining_take_trouble(fine);
    cr_assert_not_null(trouble);
    cr_expect_not_null(strstr(trouble, words), "%s", trouble);
}

static void expect_refusal_at(const volatile uint8_t *address)
{
    uint8_t before = *address;
    flag.value = address;
    fine_inlining_update(fine);
    cr_expect_eq(*address, before);
    expect_trouble("is not certain");
}

Test(fine_inlining, one_byte_is_set_and_cleared)
{
    fine_inlining_update(fine);
    cr_expect(bytes[0] == 0 && bytes[1] == 1 && bytes[2] == 0);
    fine_inlining_stop(fine);
    fine_inlining_update(fine);
    cr_expect_eq(bytes[1], 0);
    cr_expect_null(fine_inlining_take_trouble(fine));
}

Test(fine_inlining, a_flag_that_another_has_set_stays_set)
{
    bytes[1] = 1;
    fine_inlining_update(fine);
    fine_inlining_stop(fine);
    cr_expect_eq(bytes[1], 1);
    cr_expect_null(fine_inlining_take_trouble(fine));
}

Test(fine_inlining, a_byte_that_holds_no_flag_is_not_written)
{
    bytes[1] = 2;
    expect_refusal_at(&bytes[1]);
}

Test(fine_inlining, another_flag_is_not_written)
{
    flag.name = "UseG1GC";
    expect_refusal_at(&bytes[1]);
}

Test(fine_inlining, data_outside_the_library_is_not_written)
{
    volatile uint8_t on_stack = 0;
    expect_refusal_at(&on_stack);
}

static uint8_t *page_of_data(void)
{
    static uint8_t data[2 * PAGE_BYTES];
    return data + -(uintptr_t)data % PAGE_BYTES;
}

Test(fine_inlining, data_that_was_made_read_only_is_not_written)
{
    cr_assert_eq(mprotect(page_of_data(), PAGE_BYTES, PROT_READ), 0);
    expect_refusal_at(page_of_data());
}

Test(fine_inlining, shared_memory_in_place_of_the_data_is_not_written)
{
    int flags = MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED;
    expect_refusal_at(mmap(page_of_data(), PAGE_BYTES, PROT_READ | PROT_WRITE, flags, -1, 0));
}

Test(fine_inlining, clearing_is_checked_as_setting_is)
{
    fine_inlining_update(fine);
    flag.name = "UseG1GC";
    fine_inlining_stop(fine);
    cr_expect_eq(bytes[1], 1);
    expect_trouble("keeps DebugNonSafepoints set");
}
