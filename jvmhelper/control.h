/*
 * The page that the helper shares with collectors: a sealed memfd, which they find in
 * /proc/PID/maps. Unlike a file in /tmp, it cannot belong to an earlier JVM with the same pid, and
 * using it never blocks. Times are CLOCK_REALTIME, which no time namespace shifts.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

/* The number changes with the layout of ControlPage. */
#define CONTROL_PAGE_NAME "jprof-helper-1"

/*
 * A load with the library's own path as its option only creates the page. A load with one of these
 * leaves its result in `status`.
 *
 * The code that exists already is listed by the collector, from the JVM's memory:
 *   1. FOLLOW starts a new map and switches events on, but holds their lines back.
 *   2. The collector appends its listing. Code that it misses is newer than step 1, so has an
 * event.
 *   3. RESUME appends the lines that were held back, so no line follows that of newer code.
 *
 * START does it all in one step, and has the JVM list its code. It is for a JVM whose memory cannot
 * name methods.
 */
#define HELPER_OPTION_FOLLOW "follow"
#define HELPER_OPTION_RESUME "resume"
#define HELPER_OPTION_START "start"

/* The first line of each map of ours; to perf, a symbol at an address that never runs. */
#define MAP_MARKER "0 1 [written by jprof-bpf]\n"
#define MAP_MARKER_LENGTH (sizeof MAP_MARKER - 1)
#define MAP_SIZE_LIMIT (UINT64_C(16) << 20)

/* A name that starts with this is not that of a method: `[stub] Interpreter`, `[unknown java]`. */
#define MAP_NOT_A_METHOD '['

typedef enum {
    WRITER_IDLE,
    WRITER_LISTING, /* the map still lacks some of the older code */
    WRITER_CURRENT,
    /* The rest say why it stopped, or did not start. */
    WRITER_LEASE_ENDED,
    WRITER_MAP_REMOVED,
    WRITER_MAP_FULL,
    WRITER_MAP_FOREIGN, /* another tool wrote it, or wrote into it */
    WRITER_MAP_IN_USE,  /* by a JVM with the same pid and the same /tmp */
    WRITER_IO_FAILED,   /* `error_number` is an errno */
    WRITER_JVM_REFUSED, /* `error_number` is a JVMTI error */
    WRITER_JVM_STARTING,
    WRITER_JVM_EXITING,
    WRITER_LISTING_LATE,    /* there were too many lines to hold back */
    WRITER_CODE_CACHE_FULL, /* only the collector can tell */
} WriterStatus;

typedef struct {
    /* Written by the collector that holds the page's flock. */
    _Atomic uint64_t lease_end_ns;
    _Atomic uint64_t size_limit;

    /* Written by the helper, `generation` first and `status` last. The owner may stop it. */
    _Atomic uint32_t generation; /* counts the maps that it has started */
    _Atomic uint32_t status;     /* WriterStatus */
    _Atomic uint32_t error_number;
    _Atomic uint64_t stopped_at_ns; /* it missed no event that came earlier */
    _Atomic uint64_t map_inode;
    _Atomic uint32_t is_permanent; /* loaded by -agentpath: no lease, no owner */
    _Atomic uint32_t saw_orderly_exit;
    char library_path[128]; /* as the JVM's loader knows it */
} ControlPage;
