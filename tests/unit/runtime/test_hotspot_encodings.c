#include "runtime/hotspot/jvm.h"
#include "runtime/hotspot/stream.h"

#include <criterion/criterion.h>

static void encode(GByteArray *bytes, uint32_t number, unsigned excluded)
{
    uint32_t last_values = 192 - excluded;
    for (int i = 0; i < 4 && number >= last_values; i++) {
        number -= last_values;
        g_byte_array_append(bytes, &(uint8_t){192 + number % 64}, 1);
        number /= 64;
    }
    g_byte_array_append(bytes, &(uint8_t){number + excluded}, 1);
}

Test(stream, numbers_of_both_encodings_are_decoded)
{
    const uint32_t numbers[] = {0,     1,     190,     191,     192,       255,
                                12479, 12480, 1 << 20, 1 << 27, UINT32_MAX};
    for (int release = 19; release <= 20; release++) {
        g_autoptr(GByteArray) bytes = g_byte_array_new();
        for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
            encode(bytes, numbers[i], release == 20);
        Stream stream = stream_over(bytes->data, bytes->len, release);
        for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
            cr_assert_eq(stream_number(&stream), numbers[i]);
        cr_assert_eq(stream_number(&stream), 0);
    }
}

Test(stream, a_line_lasts_until_the_next_one)
{
    /* Index 0 is line 50, 4 is 51, 20 is 48, and 10, out of order, is 49. */
    const uint8_t table[] = {0xff, 0, 100, 4 << 3 | 1, 0xff, 32, 5, 0xff, 19, 2, 0, 8 << 3};
    const uint32_t lines[][2] = {{0, 50}, {3, 50}, {4, 51}, {9, 51}, {10, 49}, {19, 49}, {99, 48}};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        cr_assert_eq(stream_find_line(stream_over(table, sizeof table, 17), lines[i][0]),
                     lines[i][1]);
}

Test(stream, a_table_that_is_cut_off_gives_no_line_that_its_rest_could_correct)
{
    const uint8_t table[] = {5, 4 << 3 | 1, 4 << 3 | 1, 0};
    cr_assert_eq(stream_find_line(stream_over(table, sizeof table, 17), 9), 7);
    cr_assert_eq(stream_find_line(stream_over(table, 2, 17), 9), 0);
}

Test(release, each_numbering_gives_the_jdks_version)
{
    const struct {
        const char *release;
        bool old;
        const char *version;
        int feature, update;
    } cases[] = {
        {"25.472-b08", true, "8u472", 8, 472},
        {"11.0.9.1+1-LTS", false, "11.0.9.1", 11, 9},
        {"21.0.10-internal-adhoc", false, "21.0.10", 21, 10},
        {"25+36", false, "25", 25, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        JvmFacts facts = {0};
        cr_assert(jvm_parse_release(cases[i].release, cases[i].old, &facts));
        cr_assert_str_eq(facts.version, cases[i].version);
        cr_assert_eq(facts.feature, cases[i].feature);
        cr_assert_eq(facts.update, cases[i].update);
    }
    cr_assert_not(jvm_parse_release("openj9", false, &(JvmFacts){0}));
}
