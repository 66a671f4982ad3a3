#include "runtime/hotspot/attach/exit_clock.h"

#include "base/clock.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

Test(exit_clock, keeps_the_time_of_a_kill)
{
    pid_t pid = fork();
    if (pid == 0)
        _exit(pause());
    ExitClock *clock = exit_clock_new(pid);
    uint64_t while_alive_ns = exit_clock_read_ns(clock);
    uint64_t before_ns = clock_now_ns();
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
    uint64_t after_ns = clock_now_ns();
    if (!clock)
        cr_skip_test("perf events need privileges");

    cr_expect_eq(while_alive_ns, 0);
    cr_expect_geq(exit_clock_read_ns(clock), before_ns);
    cr_expect_leq(exit_clock_read_ns(clock), after_ns);
    exit_clock_free(clock);
}
