#include "runtime/hotspot/attach/seccomp.h"

#include "system/process/access.h"
#include "system/process/proc_text.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* clang-format off */
#define CALL(name) {SYS_##name, #name}

#ifdef __x86_64__
#define OWN_ARCHITECTURE AUDIT_ARCH_X86_64
#define CALLS_ON_PATHS CALL(chmod), CALL(chown), CALL(rename), CALL(unlink), CALL(stat), CALL(open)
#else
#define OWN_ARCHITECTURE AUDIT_ARCH_AARCH64
#define CALLS_ON_PATHS CALL(fchmodat), CALL(fchownat), CALL(renameat)
#endif

/* Those of HotSpot's attach listener, of a new thread, of dlopen(), and then the helper's. */
static const struct {
    uint32_t number;
    const char *name;
} calls[] = {
    CALL(socket), CALL(bind), CALL(listen), CALLS_ON_PATHS,
    CALL(geteuid), CALL(getegid), CALL(accept), CALL(getsockopt), CALL(shutdown),
    CALL(clone), CALL(clone3), CALL(rseq), CALL(set_robust_list), CALL(rt_sigprocmask),
    CALL(gettid), CALL(sched_getaffinity), CALL(prctl),
    CALL(read), CALL(lseek), CALL(mprotect), CALL(munmap),
    CALL(memfd_create), CALL(ftruncate), CALL(fcntl), CALL(openat), CALL(fstat), CALL(newfstatat),
    CALL(pread64), CALL(flock), CALL(unlinkat), CALL(getpid), CALL(clock_gettime), CALL(mmap),
    CALL(write), CALL(close), CALL(futex),
};
/* clang-format on */

/* What a filter's accumulator can hold. As bits, so that an instruction has a set of them. */
typedef enum {
    HOLDS_CALL = 1,
    HOLDS_ARCHITECTURE = 2,
    HOLDS_UNKNOWN = 4,
} Content;

static Content content_after(const struct sock_filter *step, Content before)
{
    bool loads_input = step->code == (BPF_LD | BPF_W | BPF_ABS);
    if (loads_input && step->k == offsetof(struct seccomp_data, nr))
        return HOLDS_CALL;
    if (loads_input && step->k == offsetof(struct seccomp_data, arch))
        return HOLDS_ARCHITECTURE;
    return BPF_CLASS(step->code) == BPF_JMP ? before : HOLDS_UNKNOWN;
}

static bool condition_holds(const struct sock_filter *jump, uint32_t value)
{
    switch (BPF_OP(jump->code)) {
    case BPF_JEQ:
        return value == jump->k;
    case BPF_JGT:
        return value > jump->k;
    case BPF_JGE:
        return value >= jump->k;
    default:
        return (value & jump->k) != 0;
    }
}

/* How many instructions `step` skips. The two differ where that depends on the arguments. */
static void find_skips(const struct sock_filter *step, Content content, uint32_t call,
                       size_t skips[2])
{
    if (BPF_CLASS(step->code) != BPF_JMP) {
        skips[0] = skips[1] = 0;
    } else if (BPF_OP(step->code) == BPF_JA) {
        skips[0] = skips[1] = step->k;
    } else if (content == HOLDS_UNKNOWN || BPF_SRC(step->code) == BPF_X) {
        skips[0] = step->jt;
        skips[1] = step->jf;
    } else {
        uint32_t value = content == HOLDS_CALL ? call : OWN_ARCHITECTURE;
        skips[0] = skips[1] = condition_holds(step, value) ? step->jt : step->jf;
    }
}

static bool may_be_fatal(const struct sock_filter *result)
{
    uint32_t action = result->k & SECCOMP_RET_ACTION_FULL;
    return BPF_RVAL(result->code) != BPF_K ||
           !(action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG ||
             action == SECCOMP_RET_ERRNO || action == SECCOMP_RET_TRACE ||
             action == SECCOMP_RET_USER_NOTIF);
}

/* Jumps only go forward, so one pass follows every path. */
bool seccomp_filter_may_kill(const struct sock_filter *filter, size_t length, uint32_t call)
{
    g_autofree uint8_t *contents = g_malloc0(length + 1);
    contents[0] = HOLDS_UNKNOWN;
    for (size_t at = 0; at < length; at++) {
        const struct sock_filter *step = &filter[at];
        if (BPF_CLASS(step->code) == BPF_RET) {
            if (contents[at] && may_be_fatal(step))
                return true;
            continue;
        }
        for (Content content = HOLDS_CALL; content <= HOLDS_UNKNOWN; content <<= 1) {
            size_t skips[2];
            find_skips(step, content, call, skips);
            for (size_t i = 0; i < 2 && (contents[at] & content); i++)
                contents[MIN(at + 1 + skips[i], length)] |= content_after(step, content);
        }
    }
    return false;
}

/* The kernel limits a thread's filters to 32,768 instructions in all. */
static bool copy_filters(pid_t tid, GPtrArray *filters)
{
    static struct sock_filter filter[BPF_MAXINSNS];
    long length = 0;
    while ((length = ptrace(PTRACE_SECCOMP_GET_FILTER, tid, (long)filters->len, filter)) > 0)
        g_ptr_array_add(filters, g_bytes_new(filter, length * sizeof *filter));
    return errno == ENOENT;
}

/* Only a tracer is shown the filters. On false, errno is set. */
static bool read_filters(pid_t tid, GPtrArray *filters)
{
    int status = 0;
    if (ptrace(PTRACE_SEIZE, tid, NULL, NULL) < 0 ||
        ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) < 0 || waitpid(tid, &status, __WALL) < 0)
        return false;
    bool copied = copy_filters(tid, filters);
    int cause = errno;
    /* It may have stopped on its way to handle a signal, which it must not lose. */
    long signal_number = status >> 16 == PTRACE_EVENT_STOP ? 0 : WSTOPSIG(status);
    ptrace(PTRACE_DETACH, tid, NULL, signal_number);
    errno = cause;
    return copied;
}

static bool filter_admits_calls(GBytes *filter, GError **error)
{
    size_t size = 0;
    const struct sock_filter *steps = g_bytes_get_data(filter, &size);
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        if (seccomp_filter_may_kill(steps, size / sizeof *steps, calls[i].number))
            return verdict_skip(error,
                                "its seccomp filter may kill it for calling %s, as the attach "
                                "would have it do; allow that call",
                                calls[i].name);
    return true;
}

static bool refuse_unread(int cause, GError **error)
{
    /* EPERM is also the answer while another collector is reading them. */
    return verdict_set(
        error, cause == EPERM ? VERDICT_NOT_YET : VERDICT_SKIPPED,
        "its seccomp filter, which may kill it for the attach, cannot be read (%s); detach any "
        "debugger, and run jprof-bpf with CAP_SYS_ADMIN and no filter of its own",
        g_strerror(cause));
}

bool seccomp_admits_attach(Job *job, pid_t tid, GError **error)
{
    g_autofree char *path = g_strdup_printf("task/%d/status", tid);
    g_autofree char *status = proc_read(job->fds[FD_PROC], path, error);
    if (!status || text_number(status, "Seccomp:", 0) == SECCOMP_MODE_DISABLED)
        return status != NULL;
    /* A thread has one tracer at most, and one with filters of its own is shown no others. */
    if (text_number(status, "TracerPid:", 0))
        return refuse_unread(EPERM, error);
    if (prctl(PR_GET_SECCOMP) != SECCOMP_MODE_DISABLED)
        return refuse_unread(EACCES, error);
    job->unchecked.seccomp = job->is_dry_run;
    if (job->is_dry_run)
        return true;

    g_autoptr(GPtrArray) filters = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    if (!read_filters(tid, filters))
        return refuse_unread(errno, error);
    for (guint i = 0; i < filters->len; i++)
        if (!filter_admits_calls(filters->pdata[i], error))
            return false;
    return true;
}
