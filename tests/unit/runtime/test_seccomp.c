#include "runtime/hotspot/attach/seccomp.h"

#include <criterion/criterion.h>
#include <linux/audit.h>
#include <linux/seccomp.h>

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define IF(test, value, skip_if_so, skip_if_not)                                                   \
    BPF_JUMP(BPF_JMP | BPF_##test | BPF_K, value, skip_if_so, skip_if_not)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_##action)
#define MAY_KILL(filter, call) seccomp_filter_may_kill(filter, G_N_ELEMENTS(filter), call)

Test(seccomp, a_kill_for_other_architectures_or_calls_does_not_count)
{
    const struct sock_filter filter[] = {
        LOAD(arch),
        IF(JEQ, AUDIT_ARCH_X86_64, 0, 6),
        LOAD(nr),
        IF(JGE, 300, 4, 0),
        IF(JGT, 200, 2, 0),
        IF(JSET, 64, 2, 0),
        BPF_STMT(BPF_JMP | BPF_JA, 0),
        RETURN(ALLOW),
        RETURN(KILL_PROCESS),
    };
    cr_expect_not(MAY_KILL(filter, 1));
    cr_expect(MAY_KILL(filter, 65));
    cr_expect(MAY_KILL(filter, 200));
    cr_expect_not(MAY_KILL(filter, 201));
    cr_expect(MAY_KILL(filter, 300));
}

Test(seccomp, a_kill_for_some_arguments_counts)
{
    const struct sock_filter filter[] = {
        LOAD(nr), IF(JEQ, 41, 0, 3), LOAD(args[0]), IF(JEQ, 41, 1, 0), RETURN(TRAP), RETURN(ALLOW),
    };
    cr_expect(MAY_KILL(filter, 41));
    cr_expect_not(MAY_KILL(filter, 42));
}

Test(seccomp, a_computed_number_or_action_may_be_anything)
{
    const struct sock_filter number[] = {
        LOAD(nr),         BPF_STMT(BPF_ALU | BPF_ADD | BPF_K, 1),
        IF(JEQ, 5, 0, 1), RETURN(KILL_THREAD),
        RETURN(ALLOW),
    };
    const struct sock_filter action[] = {LOAD(args[0]),
                                         BPF_STMT(BPF_RET | BPF_A, SECCOMP_RET_ALLOW)};
    cr_expect(MAY_KILL(number, 4));
    cr_expect(MAY_KILL(action, 4));
}

Test(seccomp, an_error_is_no_kill)
{
    const struct sock_filter filter[] = {RETURN(ERRNO | EPERM)};
    cr_expect_not(MAY_KILL(filter, 1));
}
