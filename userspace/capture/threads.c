#include "capture/threads.h"

#include "base/clock.h"
#include "base/fd.h"
#include "capture/event_sources.h"
#include "runtime/raw_stack.h"

#include <bpf/bpf.h>

#define READ_BYTES 8192
_Static_assert(READ_BYTES > sizeof(struct listed_thread), "no room for a thread");

size_t listed_thread_size(const struct listed_thread *listed)
{
    return sizeof listed->thread + (listed->thread.has_sample ? record_size(&listed->sample) : 0);
}

static bool is_whole(const struct listed_thread *listed, size_t size)
{
    return size >= sizeof listed->thread &&
           (!listed->thread.has_sample || size >= sizeof listed->thread + sizeof listed->sample) &&
           size >= listed_thread_size(listed);
}

/* A read may end within a thread. EAGAIN only says that it has passed many without output. */
static bool read_threads(int fd, uint64_t time_ns, ThreadHandler handler, void *context)
{
    g_autofree char *bytes = g_malloc(READ_BYTES);
    size_t kept = 0;
    ssize_t size = 0;
    while ((size = read(fd, bytes + kept, READ_BYTES - kept)) > 0 ||
           (size < 0 && errno == EAGAIN)) {
        char *at = bytes;
        const char *end = bytes + kept + MAX(size, 0);
        for (; is_whole((void *)at, end - at); at += listed_thread_size((void *)at)) {
            struct listed_thread *listed = (void *)at;
            if (listed->thread.has_sample)
                listed->sample.time_ns = time_ns;
            handler(listed, context);
        }
        kept = end - at;
        memmove(bytes, at, kept);
    }
    return size == 0;
}

bool threads_list(Sampler *sampler, TimeSpan began, ThreadHandler handler, void *context,
                  GError **error)
{
    struct sampler_bpf *bpf = sampler_programs(sampler);
    bpf->bss->sampled_waits_from_ns = began.from_ns;
    bpf->bss->sampled_waits_until_ns = began.until_ns;
    if (!bpf->links.list_threads)
        bpf->links.list_threads = bpf_program__attach_iter(bpf->progs.list_threads, NULL);
    scoped_fd int fd =
        bpf->links.list_threads ? bpf_iter_create(bpf_link__fd(bpf->links.list_threads)) : -1;
    return (fd >= 0 && read_threads(fd, clock_now_ns(), handler, context)) ||
           fail_errno(error, "cannot list the threads");
}

bool threads_lacked_stamps(Sampler *sampler)
{
    return sampler_programs(sampler)->bss->unstamped_threads > 0;
}

/* The result lasts until BPF is next asked. */
static const struct listed_thread *look_at(Sampler *sampler, const struct thread_record *thread)
{
    struct sampler_bpf *bpf = sampler_programs(sampler);
    bpf->bss->listed.thread = *thread;
    bpf->bss->listed.thread.run = THREAD_GONE;
    LIBBPF_OPTS(bpf_test_run_opts, options);
    bpf_prog_test_run_opts(bpf_program__fd(bpf->progs.look_at_thread), &options);
    return &bpf->bss->listed;
}

static bool is_off_cpu(const struct thread_record *thread)
{
    return thread->run == THREAD_RUNNABLE || thread->run == THREAD_BLOCKED;
}

bool thread_has_stood_still(Sampler *sampler, const struct thread_record *thread)
{
    const struct thread_record *now = &look_at(sampler, thread)->thread;
    return is_off_cpu(thread) && is_off_cpu(now) && thread->switches == now->switches;
}

void thread_look_again(Sampler *sampler, struct listed_thread *listed)
{
    const struct listed_thread *now = look_at(sampler, &listed->thread);
    listed->sample.kernel_frame_count = 0;
    listed->thread = now->thread;
    listed->sample.time_ns = clock_now_ns();
    listed->sample.end = now->sample.end;
    listed->sample.cursor = now->sample.cursor;
    listed->sample.wait.is_for_io = now->sample.wait.is_for_io;
}
