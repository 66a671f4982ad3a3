#include "capture/waits/releases.h"

#define KEPT_RELEASES 2048 /* those of ten seconds, at one container's default rate */

typedef struct {
    uint32_t pid;
    uint64_t lock;
    uint64_t time_ns;
} Release;

/* Two rings, so that a search reads little memory. */
struct Releases {
    Release releases[KEPT_RELEASES];
    Sample holders[KEPT_RELEASES];
    size_t count; /* ever */
};

Releases *releases_new(void)
{
    return g_new0(Releases, 1);
}

void releases_forget(Releases *releases)
{
    for (size_t i = 0; i < MIN(releases->count, KEPT_RELEASES); i++)
        kept_sample_clear(&releases->holders[i]);
    releases->count = 0;
}

void releases_free(Releases *releases)
{
    releases_forget(releases);
    g_free(releases);
}

static void add_release(Releases *releases, Release release, const Sample *holder)
{
    size_t i = releases->count++ % KEPT_RELEASES;
    kept_sample_clear(&releases->holders[i]);
    releases->releases[i] = release;
    releases->holders[i] = sample_keep(holder);
}

/* Whoever released the lock next after a moment held it then. NULL if none did before `last`. */
static const Sample *holder_at(const Releases *releases, Release last, uint64_t moment_ns)
{
    const Sample *holder = NULL;
    for (size_t i = 0; i < MIN(releases->count, KEPT_RELEASES); i++) {
        const Release *each = &releases->releases[i];
        if (each->lock == last.lock && each->pid == last.pid && each->time_ns > moment_ns &&
            each->time_ns < last.time_ns) {
            last = *each;
            holder = &releases->holders[i];
        }
    }
    return holder;
}

Sample releases_blame(Releases *releases, const struct sample_record *record, const Sample *waker,
                      uint64_t filed_until_ns)
{
    const struct wait *wait = &record->wait;
    Release release = {record->pid, record->awaited.monitor ?: record->awaited.blocker,
                       wait->woken_ns};
    add_release(releases, release, waker);

    uint64_t from_ns = wait->since_ns - MIN(record->weight, wait->since_ns);
    from_ns = CLAMP(filed_until_ns, from_ns, wait->woken_ns);
    uint64_t moment_ns =
        from_ns + (uint64_t)(g_random_double() * (double)(wait->woken_ns - from_ns));
    Sample holder = *(holder_at(releases, release, moment_ns) ?: waker);
    holder.process = waker->process;
    return holder;
}
