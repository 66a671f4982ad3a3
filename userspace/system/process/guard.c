#include "system/process/guard.h"

#include "base/clock.h"
#include "base/fd.h"
#include "system/container/share.h"
#include "system/process/access.h"
#include "system/process/child_call.h"
#include "system/process/proc_text.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define REVIEW_INTERVAL_NS (30 * SECOND_NS)
#define MAX_MOUNTINFO_BYTES (1 << 20)
#define FIRST_PAUSE_NS (5 * SECOND_NS)
#define MAX_PAUSE_DOUBLINGS 7
#define FORGIVEN_AFTER_NS (3600 * SECOND_NS)

/* Calls of one kind, which tend to stall together. */
typedef struct {
    TokenBucket delays; /* by calls that did return */
    uint64_t paused_until_ns;
    unsigned pauses;
    int stuck_fd;
} Lane;

struct Stalls {
    Lane paths;
    Lane proc;
    Review last_review; /* reused for other processes in the same mount namespace */
};

Stalls *stalls_new(void)
{
    Stalls *stalls = g_new(Stalls, 1);
    Lane lane = {.delays = {.burst_ns = SECOND_NS, .one_part_in = 20}, .stuck_fd = -1};
    *stalls = (Stalls){.paths = lane, .proc = lane};
    return stalls;
}

void stalls_free(Stalls *stalls)
{
    fd_clear(&stalls->paths.stuck_fd);
    fd_clear(&stalls->proc.stuck_fd);
    g_free(stalls);
}

bool stalls_have_occurred(const Stalls *stalls)
{
    return stalls->paths.pauses || stalls->proc.pauses;
}

static bool is_local(const Mount *mount)
{
    static const char *const local[] = {
        "bcachefs", "binfmt_misc", "bpf",      "btrfs",     "cgroup",     "cgroup2",   "configfs",
        "debugfs",  "devpts",      "devtmpfs", "efivarfs",  "erofs",      "ext2",      "ext3",
        "ext4",     "f2fs",        "fusectl",  "hugetlbfs", "mqueue",     "nsfs",      "overlay",
        "proc",     "pstore",      "ramfs",    "rootfs",    "securityfs", "selinuxfs", "squashfs",
        "sysfs",    "tmpfs",       "tracefs",  "vfat",      "xfs",        "zfs",       NULL,
    };
    return g_strv_contains(local, mount->type) ||
           g_str_equal(mount->point, "/proc/sys/fs/binfmt_misc"); /* systemd's automount */
}

MountTraits mount_traits(const char *mountinfo)
{
    g_autoptr(GPtrArray) mounts = mounts_parse(mountinfo);
    MountTraits traits = {.are_local = true};
    bool has_root = false; /* after a chroot into a folder, its filesystem is not listed */
    for (guint i = 0; i < mounts->len; i++) {
        const Mount *mount = mounts->pdata[i];
        traits.are_local &= is_local(mount);
        has_root |= g_str_equal(mount->point, "/");
        if (g_str_equal(mount->point, "/dev"))
            traits.has_host_devices = g_str_equal(mount->type, "devtmpfs");
    }
    traits.are_local &= has_root;
    return traits;
}

/* NULL if the process is gone. Empty, which counts as not local, if the list is too long. */
static char *read_mountinfo(int proc_fd)
{
    FILE *file = guard_stream_proc(&(Guard){0}, proc_fd, "mountinfo");
    if (!file)
        return NULL;
    char *text = g_malloc(MAX_MOUNTINFO_BYTES + 1);
    size_t length = fread(text, 1, MAX_MOUNTINFO_BYTES, file);
    text[feof(file) ? length : 0] = '\0';
    fclose(file);
    return text;
}

static FileRisk assess(Stalls *stalls, int proc_fd, const char *mountinfo)
{
    MountTraits mounts = mount_traits(mountinfo);
    Guard guard = {.stalls = stalls, .risk = mounts.are_local ? FILES_LOCAL : FILES_SERVED};
    if (mounts.has_host_devices) /* the host's /dev always has fuse, and is trusted */
        return guard.risk;
    scoped_fd int root_fd = proc_open_root(proc_fd, NULL);
    scoped_fd int device = root_fd < 0 ? -1 : guard_open_path(&guard, root_fd, "/dev/fuse");
    return device >= 0 || errno == ETIMEDOUT ? FILES_FORGEABLE : guard.risk;
}

static bool is_current(const Review *review, ino_t namespace)
{
    return review->namespace == namespace && clock_now_ns() < review->time_ns + REVIEW_INTERVAL_NS;
}

void guard_review(Guard *guard, int proc_fd)
{
    struct stat namespace;
    if (!guard->stalls || guard->risk == FILES_FORGEABLE ||
        fstatat(proc_fd, "ns/mnt", &namespace, 0) < 0)
        return;
    Review *shared = &guard->stalls->last_review;
    if (is_current(&guard->review, namespace.st_ino))
        return;
    if (!is_current(shared, namespace.st_ino)) {
        g_autofree char *mountinfo = read_mountinfo(proc_fd);
        if (!mountinfo)
            return;
        *shared =
            (Review){namespace.st_ino, clock_now_ns(), assess(guard->stalls, proc_fd, mountinfo)};
    }
    guard->review = *shared;
    guard->risk = MAX(guard->risk, shared->risk);
}

/* No new child is started while the last is stuck: it would hang too, and cannot be killed. */
static bool lane_is_open(Lane *lane)
{
    if (lane->stuck_fd >= 0 && poll(&(struct pollfd){.fd = lane->stuck_fd}, 1, 0) > 0)
        fd_clear(&lane->stuck_fd);
    errno = ETIMEDOUT;
    return lane->stuck_fd < 0 && clock_now_ns() >= lane->paused_until_ns;
}

/* Many slow answers count as much as one that never comes. */
static void lane_charge(Lane *lane, CallCost cost)
{
    uint64_t now = clock_now_ns();
    token_bucket_spend(&lane->delays, cost.delay_ns, now);
    if (cost.stuck_fd < 0 && !token_bucket_is_empty(&lane->delays, now))
        return;
    if (now > lane->paused_until_ns + FORGIVEN_AFTER_NS)
        lane->pauses = 0;
    lane->stuck_fd = cost.stuck_fd;
    lane->paused_until_ns = now + (FIRST_PAUSE_NS << MIN(lane->pauses, MAX_PAUSE_DOUBLINGS));
    lane->pauses++;
}

/* `lane` is NULL for a direct call. */
static int open_in(Lane *lane, int dir_fd, const char *path, const struct open_how *how,
                   OpenAs user)
{
    if (!lane)
        return (int)syscall(SYS_openat2, dir_fd, path, how, sizeof *how);
    if (!lane_is_open(lane))
        return -1;
    CallCost cost = {.stuck_fd = -1};
    int fd = child_call_open(dir_fd, path, how, user, &cost);
    lane_charge(lane, cost);
    return fd;
}

bool guard_is_paused(Guard *guard)
{
    return guard->risk && !lane_is_open(&guard->stalls->proc);
}

int guard_open_path(Guard *guard, int root_fd, const char *path)
{
    return open_in(guard->risk ? &guard->stalls->paths : NULL, root_fd, path,
                   &(struct open_how){.flags = O_PATH | O_CLOEXEC, .resolve = WITHIN_ROOT},
                   OPEN_AS_US);
}

/* Reading a file of /proc or the like can block, or use up what it gives. */
static bool holds_plain_files(const Guard *guard, const Mount *mount)
{
    static const char *const types[] = {"bcachefs", "btrfs",  "ext2",  "ext3", "ext4", "f2fs",
                                        "ramfs",    "rootfs", "tmpfs", "xfs",  "zfs",  NULL};
    return g_strv_contains(types, mount->type) ||
           (g_str_equal(mount->type, "overlay") && guard->risk < FILES_FORGEABLE);
}

/* A descriptor may have come from anywhere, so its own mount decides, and must be listed. */
bool guard_file_is_local(const Guard *guard, int proc_fd, int path_fd)
{
    struct statx file;
    g_autofree char *mountinfo = read_mountinfo(proc_fd);
    if (!mountinfo ||
        statx(path_fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_MNT_ID, &file) < 0)
        return false;
    g_autoptr(GPtrArray) mounts = mounts_parse(mountinfo);
    for (guint i = 0; i < mounts->len; i++) {
        const Mount *mount = mounts->pdata[i];
        if (mount->id == file.stx_mnt_id)
            return holds_plain_files(guard, mount);
    }
    return false;
}

int guard_open_proc(Guard *guard, int proc_fd, const char *name, int flags)
{
    return open_in(guard->risk ? &guard->stalls->proc : NULL, proc_fd, name,
                   &(struct open_how){.flags = flags | O_CLOEXEC}, OPEN_AS_US);
}

/* Always by the child, so that the collector's own user never changes. */
int guard_open_proc_as_owner(Guard *guard, int proc_fd, const char *name, int flags)
{
    return open_in(guard->stalls ? &guard->stalls->proc : NULL, proc_fd, name,
                   &(struct open_how){.flags = flags | O_CLOEXEC}, OPEN_AS_OWNER);
}

bool guard_write_proc(Guard *guard, int fd, uint8_t byte, off_t offset)
{
    if (!guard->risk)
        return pwrite(fd, &byte, 1, offset) == 1;
    if (!lane_is_open(&guard->stalls->proc))
        return false;
    CallCost cost = {.stuck_fd = -1};
    bool is_written = child_call_write(fd, byte, offset, &cost);
    lane_charge(&guard->stalls->proc, cost);
    return is_written;
}

ssize_t guard_read_proc(Guard *guard, int fd, void *to, size_t size, off_t offset)
{
    if (!guard->risk)
        return pread(fd, to, size, offset);
    size_t done = 0;
    for (ssize_t count = 1; done < size && count > 0; done += count) {
        if (!lane_is_open(&guard->stalls->proc))
            return -1;
        CallCost cost = {.stuck_fd = -1};
        count = child_call_read(fd, (char *)to + done, size - done, offset + (off_t)done, &cost);
        lane_charge(&guard->stalls->proc, cost);
        if (count < 0)
            return -1;
    }
    return (ssize_t)done;
}

typedef struct {
    Guard *guard;
    int fd;
    off_t offset;
} Stream;

static ssize_t read_stream(void *cookie, char *to, size_t size)
{
    Stream *stream = cookie;
    ssize_t count = guard_read_proc(stream->guard, stream->fd, to, size, stream->offset);
    stream->offset += MAX(count, 0);
    return count;
}

static int close_stream(void *cookie)
{
    g_autofree Stream *stream = cookie;
    return close(stream->fd);
}

FILE *guard_stream_proc(Guard *guard, int proc_fd, const char *name)
{
    Stream stream = {.guard = guard, .fd = guard_open_proc(guard, proc_fd, name, O_RDONLY)};
    if (stream.fd < 0)
        return NULL;
    return fopencookie(g_memdup2(&stream, sizeof stream), "r",
                       (cookie_io_functions_t){.read = read_stream, .close = close_stream});
}
