#include "runtime/hotspot/positions.h"

#include "runtime/native/instruction.h"

#include <criterion/criterion.h>

Test(positions, a_sample_counts_for_the_instruction_before_it_if_that_must_have_run)
{
    const Position all[] = {{4, 1, false}, {8, 2, true}, {12, 3, false}};
    g_autoptr(GArray) positions =
        g_array_append_vals(g_array_new(false, false, sizeof(Position)), all, G_N_ELEMENTS(all));
    cr_expect_eq(positions_blame(positions, 0), 1);
    cr_expect_eq(positions_blame(positions, 4), 1);
    cr_expect_eq(positions_blame(positions, 5), 2);
    cr_expect_eq(positions_blame(positions, 8), 3);
    cr_expect_eq(positions_blame(positions, 13), 0);
}

Test(positions, each_place_that_the_code_before_need_not_lead_to_is_found)
{
    const uint8_t code[] = {
        0x90,                            /* 0: nop */
        0x0f, 0x84, 1,    0,    0,    0, /* 1: je 8 */
        0x90,                            /* 7: nop */
        0x90,                            /* 8: nop */
        0xeb, 0xf6,                      /* 9: jmp 1 */
        0x90,                            /* 11: nop */
        0x75, 0x02,                      /* 12: jne 16 */
        0xc3,                            /* 14: ret */
        0x90, 0x90, 0x90, 0x90, 0x90,    /* 15 */
    };
    bool found[sizeof code] = {false};
    const bool expected[sizeof code] = {
        [1] = true, [8] = true, [11] = true, [15] = true, [16] = true};
    instructions_flag_jump_targets(code, sizeof code, found);
    cr_expect_arr_eq(found, expected, sizeof found);
}
