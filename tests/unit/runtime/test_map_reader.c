#include "runtime/hotspot/attach/map_file.h"

#include <criterion/criterion.h>
#include <glib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define LOADED_NS SECOND_NS
#define SAMPLED_NS (2 * SECOND_NS)
#define LATER_NS (3 * SECOND_NS)

static int fd;
static ControlPage control;
static MapReader *reader;

static void append(const char *text)
{
    cr_assert_eq(write(fd, text, strlen(text)), (ssize_t)strlen(text));
}

static void set_up(void)
{
    fd = memfd_create("map", 0);
    append(MAP_MARKER "100 10 Shop.sell\n200 10 [stub] Interpreter\n300 10 [unknown java]\n");
    control.status = WRITER_CURRENT;
    reader = map_reader_new(fd, &control, control.generation, LOADED_NS);
}

static void tear_down(void)
{
    map_reader_free(reader);
}

TestSuite(map_reader, .init = set_up, .fini = tear_down);

static const char *name_at(uint64_t address, uint64_t time_ns)
{
    return map_reader_name(reader, address, time_ns, time_ns + EVENT_LAG_NS);
}

Test(map_reader, names_only_methods)
{
    cr_expect_str_eq(name_at(0x100, SAMPLED_NS), "Shop.sell");
    cr_expect_null(name_at(0x200, SAMPLED_NS));
    cr_expect_null(name_at(0x300, SAMPLED_NS));
}

Test(map_reader, doubts_the_time_before_the_load_and_just_before_the_end)
{
    cr_expect_null(name_at(0x100, LOADED_NS - 1));
    cr_expect_null(map_reader_name(reader, 0x100, SAMPLED_NS + 1, SAMPLED_NS + EVENT_LAG_NS));
}

Test(map_reader, reads_on_for_later_samples)
{
    append("400 10 Shop.b");
    cr_expect_null(name_at(0x400, SAMPLED_NS));
    append("uy\n108 10 Shop.close\n");
    cr_expect_str_eq(name_at(0x400, LATER_NS), "Shop.buy");
    cr_expect_null(name_at(0x100, LATER_NS));
}

Test(map_reader, trusts_a_stopped_helper_only_until_it_stopped)
{
    uint64_t stop_ns = clock_now_ns();
    control.stopped_at_ns = g_get_real_time() * UINT64_C(1000);
    control.status = WRITER_MAP_FULL;
    cr_expect_null(name_at(0x100, stop_ns + 100 * SECOND_NS));
    cr_expect_str_eq(name_at(0x100, LOADED_NS), "Shop.sell");
}

Test(map_reader, does_not_take_a_restarted_helper_for_the_writer_of_the_old_map)
{
    cr_expect_not_null(name_at(0x100, SAMPLED_NS));
    control.generation++;
    cr_expect_null(name_at(0x100, LATER_NS));
    cr_expect_not_null(name_at(0x100, SAMPLED_NS));
}

Test(map_reader, gives_up_on_a_map_that_another_tool_rewrote)
{
    lseek(fd, 0, SEEK_SET);
    append("0x100 0x10 void Shop.sell()\n");
    cr_expect_null(name_at(0x100, SAMPLED_NS));
}

Test(map_reader, gives_up_on_a_truncated_map)
{
    cr_expect_not_null(name_at(0x100, SAMPLED_NS));
    cr_assert_eq(ftruncate(fd, MAP_MARKER_LENGTH), 0);
    cr_expect_null(name_at(0x100, LATER_NS));
}

Test(map_reader, gives_up_on_a_huge_sparse_map)
{
    cr_assert_eq(ftruncate(fd, INT64_C(1) << 40), 0);
    cr_expect_null(name_at(0x100, SAMPLED_NS));
}

static void append_times(const char *line, size_t count)
{
    g_autoptr(GString) text = g_string_new(NULL);
    while (count--)
        g_string_append(text, line);
    append(text->str);
}

Test(map_reader, reads_up_to_its_limit_of_lines_over_all_reads)
{
    append_times("900 1 x\n", MAP_SIZE_LIMIT / 32 - 4);
    cr_expect_str_eq(name_at(0x100, SAMPLED_NS), "Shop.sell");
    append("900 1 x\n");
    cr_expect_null(name_at(0x100, LATER_NS));
}

Test(map_reader, reads_up_to_its_limit_of_bytes)
{
    g_autofree char *line = g_strdup_printf("900 1 %01017d\n", 0);
    append_times(line, MAP_SIZE_LIMIT / strlen(line) - 1);
    append_times("\n", MAP_SIZE_LIMIT - lseek(fd, 0, SEEK_CUR));
    cr_expect_str_eq(name_at(0x100, SAMPLED_NS), "Shop.sell");
    append("\n");
    cr_expect_null(name_at(0x100, LATER_NS));
}

size_t __sanitizer_get_current_allocated_bytes(void); // NOLINT: AddressSanitizer's name

Test(map_reader, does_not_grow_while_addresses_are_reused)
{
    size_t allocated[10];
    for (size_t round = 0; round < G_N_ELEMENTS(allocated); round++) {
        append_times("900 10 Even.run\n904 10 Odd.run\n", 5000);
        cr_assert_str_eq(name_at(0x100, SAMPLED_NS + round), "Shop.sell");
        allocated[round] = __sanitizer_get_current_allocated_bytes();
    }
    cr_expect_lt(allocated[9], allocated[1] + (64 << 10));
}
