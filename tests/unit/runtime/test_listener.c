#include "runtime/hotspot/attach/listener.h"

#include <criterion/criterion.h>

Test(listener, tells_a_load_that_worked_from_one_that_only_has_status_0)
{
    cr_expect(listener_reply_is_success("0\n0\n"));
    cr_expect(listener_reply_is_success("0\nreturn code: 0\n"));
    cr_expect_not(listener_reply_is_success("0\nreturn code: 22\n"));
    cr_expect_not(listener_reply_is_success("0\n/tmp/a.so was not loaded.\n"));
    cr_expect_not(listener_reply_is_success("0\n"));
    cr_expect_not(listener_reply_is_success("-1\n"));
}
