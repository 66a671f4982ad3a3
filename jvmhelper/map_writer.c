#include "jvmhelper/map_writer.h"

#include "jvmhelper/system.h"

/* Whoever else can write to /tmp may have put a link, a FIFO or a terminal at the map's name. */
#define OPEN_SAFELY (O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)

/* Never held across a call into the JVM, which could wait there for a safepoint. */
static Mutex lock;

static struct {
    char path[32];
    uint64_t size;
    /*
     * Held while the JVM lists its code, and for good under -agentpath. Otherwise each line opens
     * the map anew: an idle JVM never learns that the collector has left, and must keep nothing
     * open.
     */
    long held_fd;
} map = {.held_fd = -1};

/* The lines that wait for the collector's listing. Only the pages that are used take memory. */
static struct {
    bool is_on;
    size_t length;
    char bytes[1 << 20];
} held_back;

static void spell_number(Spelling *out, uint64_t number, unsigned base)
{
    uint64_t weight = 1;
    while (number / weight >= base)
        weight *= base;
    for (; weight; weight /= base)
        spell_byte(out, "0123456789abcdef"[number / weight % base]);
}

bool writer_is_active(const ControlPage *control)
{
    WriterStatus status = control->status;
    return status == WRITER_LISTING || status == WRITER_CURRENT;
}

static bool lease_has_ended(const ControlPage *control)
{
    return !control->is_permanent && realtime_ns() > control->lease_end_ns;
}

static void release_held_fd(void)
{
    if (map.held_fd >= 0)
        SYSTEM_CALL(close, map.held_fd);
    map.held_fd = -1;
}

/* The size tells our map from a later file that was given the same inode number. */
static bool is_own_map(const ControlPage *control, const struct stat *file)
{
    return file->st_ino == control->map_inode && (uint64_t)file->st_size == map.size;
}

static bool starts_with_marker(long fd)
{
    char start[MAP_MARKER_LENGTH] = {0};
    if (SYSTEM_CALL(pread64, fd, start, sizeof start, 0) != sizeof start)
        return false;
    for (size_t i = 0; i < sizeof start; i++)
        if (start[i] != MAP_MARKER[i])
            return false;
    return true;
}

/* Takes the map back from the collector, with all that it has appended. */
static void stop_holding_back(const ControlPage *control)
{
    if (!held_back.is_on)
        return;
    held_back.is_on = false;
    long fd = SYSTEM_CALL(openat, AT_FDCWD, map.path, O_RDONLY | OPEN_SAFELY);
    if (fd < 0)
        return;
    struct stat file = {0};
    if (SYSTEM_CALL(fstat, fd, &file) == 0 && file.st_ino == control->map_inode &&
        starts_with_marker(fd))
        map.size = file.st_size;
    SYSTEM_CALL(close, fd);
}

static void remove_own_map(const ControlPage *control)
{
    struct stat file = {0};
    if (SYSTEM_CALL(newfstatat, AT_FDCWD, map.path, &file, AT_SYMLINK_NOFOLLOW) == 0 &&
        is_own_map(control, &file))
        SYSTEM_CALL(unlinkat, AT_FDCWD, map.path);
}

static bool stop_locked(ControlPage *control, WriterStatus cause, long error_number)
{
    stop_holding_back(control);
    /* Without a lease there may be no collector left to clean up. */
    if (lease_has_ended(control))
        remove_own_map(control);
    release_held_fd();
    control->error_number = error_number;
    control->stopped_at_ns = realtime_ns();
    control->status = cause;
    return false;
}

void writer_stop(ControlPage *control, WriterStatus cause, int error_number)
{
    mutex_lock(&lock);
    if (writer_is_active(control) || control->status == WRITER_IDLE)
        stop_locked(control, cause, error_number);
    mutex_unlock(&lock);
}

static bool write_line(ControlPage *control, long fd, const char *line, size_t length)
{
    struct stat file = {0};
    long result = SYSTEM_CALL(fstat, fd, &file);
    if (result < 0)
        return stop_locked(control, WRITER_IO_FAILED, -result);
    if (file.st_nlink == 0 || file.st_ino != control->map_inode)
        return stop_locked(control, WRITER_MAP_REMOVED, 0);
    if (!is_own_map(control, &file))
        return stop_locked(control, WRITER_MAP_FOREIGN, 0);
    if (map.size + length > control->size_limit)
        return stop_locked(control, WRITER_MAP_FULL, 0);

    result = SYSTEM_CALL(write, fd, line, length);
    if (result == (long)length) {
        map.size += length;
        return true;
    }
    SYSTEM_CALL(ftruncate, fd, map.size); /* half a line would be a wrong name */
    return stop_locked(control, WRITER_IO_FAILED, result < 0 ? -result : ENOSPC);
}

static bool hold_line_back(ControlPage *control, const char *line, size_t length)
{
    if (length > sizeof held_back.bytes - held_back.length)
        return stop_locked(control, WRITER_LISTING_LATE, 0);
    for (size_t i = 0; i < length; i++)
        held_back.bytes[held_back.length++] = line[i];
    return true;
}

static bool append_locked(ControlPage *control, const char *line, size_t length)
{
    if (lease_has_ended(control))
        return stop_locked(control, WRITER_LEASE_ENDED, 0);
    if (held_back.is_on)
        return hold_line_back(control, line, length);
    if (map.held_fd >= 0)
        return write_line(control, map.held_fd, line, length);

    long fd = SYSTEM_CALL(openat, AT_FDCWD, map.path, O_WRONLY | O_APPEND | OPEN_SAFELY);
    if (fd < 0)
        return stop_locked(control, fd == -ENOENT ? WRITER_MAP_REMOVED : WRITER_IO_FAILED, -fd);
    bool written = write_line(control, fd, line, length);
    SYSTEM_CALL(close, fd);
    return written;
}

void writer_append(ControlPage *control, const void *code, int32_t size, const Spelling *name)
{
    char bytes[MAX_NAME_LENGTH + 32];
    Spelling line = {.bytes = bytes, .capacity = sizeof bytes};
    spell_number(&line, (uintptr_t)code, 16);
    spell_byte(&line, ' ');
    spell_number(&line, size, 16);
    spell_byte(&line, ' ');
    /* Code without a name still gets a line, which casts doubt on older ones at its address. */
    if (name->length == 0 || name->overflowed)
        spell_text(&line, "[unknown java]");
    else
        for (size_t i = 0; i < name->length; i++)
            spell_byte(&line, name->bytes[i]);
    spell_byte(&line, '\n');

    mutex_lock(&lock);
    if (writer_is_active(control))
        append_locked(control, line.bytes, line.length);
    mutex_unlock(&lock);
}

/* A map of ours is locked while it is in use, so one without a lock is a leftover. */
static bool remove_leftover_map(ControlPage *control)
{
    long fd = SYSTEM_CALL(openat, AT_FDCWD, map.path, O_RDONLY | OPEN_SAFELY);
    if (fd == -ENOENT)
        return true;
    if (fd < 0)
        return stop_locked(control, fd == -EMFILE ? WRITER_IO_FAILED : WRITER_MAP_FOREIGN, -fd);
    bool is_ours = starts_with_marker(fd);
    bool is_unused = is_ours && SYSTEM_CALL(flock, fd, LOCK_EX | LOCK_NB) == 0;
    if (is_unused)
        SYSTEM_CALL(unlinkat, AT_FDCWD, map.path);
    SYSTEM_CALL(close, fd);
    return is_unused || stop_locked(control, is_ours ? WRITER_MAP_IN_USE : WRITER_MAP_FOREIGN, 0);
}

static bool create_map(ControlPage *control)
{
    long flags = O_WRONLY | O_APPEND | O_CREAT | O_EXCL | OPEN_SAFELY;
    long fd = SYSTEM_CALL(openat, AT_FDCWD, map.path, flags, 0600);
    if (fd < 0)
        return stop_locked(control, fd == -EEXIST ? WRITER_MAP_FOREIGN : WRITER_IO_FAILED, -fd);

    struct stat file = {0};
    SYSTEM_CALL(fstat, fd, &file);
    SYSTEM_CALL(flock, fd, LOCK_SH | LOCK_NB);
    control->map_inode = file.st_ino;
    map.held_fd = fd;
    map.size = 0;
    if (append_locked(control, MAP_MARKER, MAP_MARKER_LENGTH))
        return true;
    remove_own_map(control); /* without the marker it would pass for another tool's */
    return false;
}

static void name_map(void)
{
    Spelling path = {.bytes = map.path, .capacity = sizeof map.path};
    spell_text(&path, "/tmp/perf-");
    spell_number(&path, SYSTEM_CALL(getpid, 0), 10);
    spell_text(&path, ".map");
    spell_byte(&path, '\0');
}

bool writer_begin(ControlPage *control, bool collector_lists)
{
    mutex_lock(&lock);
    control->generation++;
    control->status = WRITER_IDLE;
    held_back.is_on = false;
    held_back.length = 0;
    release_held_fd();
    name_map();
    control->map_inode = 0;
    bool created = remove_leftover_map(control) && create_map(control);
    held_back.is_on = created && collector_lists;
    if (held_back.is_on)
        release_held_fd();
    if (created)
        control->status = WRITER_LISTING;
    mutex_unlock(&lock);
    return created;
}

void writer_end_listing(ControlPage *control)
{
    mutex_lock(&lock);
    stop_holding_back(control);
    if (!control->is_permanent)
        release_held_fd();
    if (control->status == WRITER_LISTING &&
        append_locked(control, held_back.bytes, held_back.length))
        control->status = WRITER_CURRENT;
    mutex_unlock(&lock);
}
