#include "agent/metrics/counters.h"

#include "base/clock.h"
#include "base/fd.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define STALL_WINDOWS 3
#define STALL_GRACE_NS (5 * SECOND_NS)

int counters_create(GError **error)
{
    int fd = memfd_create("counters", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd >= 0 && ftruncate(fd, sizeof(Counters)) == 0 &&
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        return fd;
    fail_errno(error, "cannot make the agent's counters");
    if (fd >= 0)
        close(fd);
    return -1;
}

static void *map(int fd, int protection, GError **error)
{
    void *counters =
        fd < 0 ? MAP_FAILED : mmap(NULL, sizeof(Counters), protection, MAP_SHARED, fd, 0);
    if (counters != MAP_FAILED)
        return counters;
    fail_errno(error, "cannot make the agent's counters");
    return NULL;
}

Counters *counters_map(int fd, GError **error)
{
    return map(fd, PROT_READ | PROT_WRITE, error);
}

/* mprotect() could make a mapping of `fd` itself writable. */
const Counters *counters_map_read_only(int fd, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    scoped_fd int read_only = open(path, O_RDONLY | O_CLOEXEC);
    return map(read_only, PROT_READ, error);
}

void counters_add_window(Counters *counters, Recording *window)
{
    for (size_t i = 0; i < window->profiles->len; i++) {
        const Profile *profile = recording_profile(window, i);
        uint64_t truncated = 0;
        for (size_t k = 0; k < profile->samples->len; k++) {
            const StoredSample *sample = profile_sample(profile, k);
            truncated += profile_labels(profile, sample)->truncation ? sample->count : 0;
        }
        Event event = profile->measure.event;
        counters->samples[event][SAMPLES_TAKEN] += profile->totals.count;
        counters->samples[event][SAMPLES_TRUNCATED] += truncated;
    }
    for (Event event = 0; event < EVENT_COUNT; event++) {
        for (LossCause cause = 0; cause < AGENT_LOSS_CAUSES; cause++)
            counters->samples[event][SAMPLES_LOST + cause] +=
                window->facts.losses[event].by_cause[cause];
    }
}

uint64_t counters_window_age_ns(const Counters *counters)
{
    uint64_t last_ns = counters->collector.last_window_ns; /* before the clock, so never after it */
    return last_ns ? clock_now_ns() - last_ns : 0;
}

bool counters_show_stall(const Counters *counters)
{
    return counters_window_age_ns(counters) >
           STALL_WINDOWS * counters->collector.window_ns + STALL_GRACE_NS;
}
