/* A JVM's seccomp filter. If running it kills for some arguments, the analysis must say so. */

#include "runtime/hotspot/attach/seccomp.h"
#include "tests/fuzz/fuzz.h"

#include <linux/audit.h>
#include <linux/seccomp.h>

#define MAX_STEPS 12

typedef struct {
    struct seccomp_data call;
    struct sock_filter filter[MAX_STEPS];
} Input;

static bool is_fatal(uint32_t result)
{
    uint32_t action = result & SECCOMP_RET_ACTION_FULL;
    return action == SECCOMP_RET_KILL_PROCESS || action == SECCOMP_RET_KILL_THREAD ||
           action == SECCOMP_RET_TRAP;
}

static uint32_t skipped_by(struct sock_filter jump, uint32_t value)
{
    const bool holds[] = {[BPF_JEQ] = value == jump.k,
                          [BPF_JGT] = value > jump.k,
                          [BPF_JGE] = value >= jump.k,
                          [BPF_JSET] = value & jump.k};
    if (jump.code == BPF_JMP + BPF_JA)
        return jump.k;
    return holds[BPF_OP(jump.code)] ? jump.jt : jump.jf;
}

/* False also where it comes to an instruction that common filters lack. */
static bool kills(const Input *input)
{
    uint32_t value = 0;
    for (size_t at = 0; at < MAX_STEPS; at++) {
        struct sock_filter step = input->filter[at];
        if (step.code == (BPF_LD | BPF_W | BPF_ABS) && step.k % 4 == 0 &&
            step.k < sizeof input->call)
            memcpy(&value, (const char *)&input->call + step.k, sizeof value);
        else if (step.code == (BPF_ALU | BPF_AND))
            value &= step.k;
        else if (BPF_CLASS(step.code) == BPF_JMP && step.code <= (BPF_JMP | BPF_JSET) &&
                 BPF_SRC(step.code) == BPF_K)
            at += skipped_by(step, value);
        else
            return (step.code == (BPF_RET | BPF_K) && is_fatal(step.k)) ||
                   (step.code == (BPF_RET | BPF_A) && is_fatal(value));
    }
    return false;
}

static void run(const uint8_t *data, size_t size)
{
    Input input = {0};
    memcpy(&input, data, MIN(size, sizeof input));
    input.call.arch = AUDIT_ARCH_X86_64;
    bool may_kill = seccomp_filter_may_kill(input.filter, MAX_STEPS, input.call.nr);
    if (kills(&input)) {
        g_assert(may_kill);
        fuzz_reached_depth();
    }
}

static void write_seeds(void)
{
    const Input input = {
        {.nr = 41, .args = {1}},
        {
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
            BPF_JUMP(BPF_JMP | BPF_JEQ, AUDIT_ARCH_X86_64, 0, 8),
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
            BPF_JUMP(BPF_JMP | BPF_JGE, 41, 0, 6),
            BPF_JUMP(BPF_JMP | BPF_JGT, 41, 5, 0),
            BPF_JUMP(BPF_JMP | BPF_JSET, 1, 0, 4),
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
            BPF_STMT(BPF_ALU | BPF_AND, 0xff),
            BPF_JUMP(BPF_JMP | BPF_JEQ, 1, 0, 1),
            BPF_STMT(BPF_JMP | BPF_JA, 1),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        },
    };
    fuzz_seed(&input, sizeof input);
}

FUZZ_TARGET(seccomp, .ci_runs = 10000, .is_image = true)
