/* Decides whether loading the helper into a JVM is safe, and says why not. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* A newer one gets a warning, and the helper only with --helper always. */
#define NEWEST_TESTED_RELEASE 27

/* Beyond this, the helper is not loaded, and one that runs is stopped. Likewise fine inlining. */
#define MAX_CODE_CACHE_FULLNESS (2.0 / 3)

typedef enum {
    HELPER_MODE_AUTO,
    HELPER_MODE_ALWAYS,
    HELPER_MODE_NEVER,
} HelperMode;

typedef enum {
    FLAG_BY_DEFAULT,
    FLAG_ON_COMMAND_LINE, /* to which the launcher adds JDK_JAVA_OPTIONS and @files */
    FLAG_FROM_ELSEWHERE,  /* such as JAVA_TOOL_OPTIONS, _JAVA_OPTIONS or -XX:Flags */
} FlagSource;

/* What the JVM's own memory says about it. */
typedef struct {
    bool known;       /* false if it is not HotSpot, or the rest could not be read */
    char version[32]; /* "8u472", "17.0.15", "25" */
    int feature;      /* 8, 17, 25 */
    int update;       /* 472, 15, 0 */
    bool disable_attach_mechanism;
    bool reduce_signal_usage; /* -Xrs */
    bool start_attach_listener;
    bool dynamic_agent_loading; /* true where the flag does not exist */
    FlagSource dynamic_agent_loading_source;
    double code_cache_fullness; /* 0 to 1 */
} JvmFacts;

/* The rules that need only the facts. Those about the running process are in headroom.h. */
bool gate_admits(const JvmFacts *facts, HelperMode mode, GError **error);

/* The rule among those for anything that makes compiled code larger, which `cause` names. */
bool gate_admits_larger_code(double code_cache_fullness, const char *cause, GError **error);

/* How an attach ended. It travels as a GError, of which any other kind is a failure. */
typedef enum {
    VERDICT_FAILED, /* first, so that a job without a result has failed */
    VERDICT_LOADED,
    VERDICT_SKIPPED,
    VERDICT_NOT_YET, /* try again; skipped, if it stays that way */
} Verdict;

/* The checks that a forecast had to leave out, because the JVM or a collector would notice. */
typedef struct {
    bool seccomp;  /* reading the filter stops a thread */
    bool map_lock; /* only taking the lock of a map that jprof-bpf left tells if it is in use */
} Unchecked;

/* As fail(). The text follows "skipped: ", and names the cause and what to do about it. */
bool verdict_set(GError **error, Verdict verdict, const char *format, ...) G_GNUC_PRINTF(3, 4);
#define verdict_skip(error, ...) verdict_set(error, VERDICT_SKIPPED, __VA_ARGS__)
#define verdict_not_yet(error, ...) verdict_set(error, VERDICT_NOT_YET, __VA_ARGS__)

/* No error means loaded. */
Verdict verdict_of(const GError *error);

/* What a JVM can have in common with one that was harmed. */
typedef struct {
    guint cgroup;  /* a hash */
    guint command; /* a hash of the command line, which the replicas of a service share */
    int release;   /* 8, 17, 25 */
} JvmTraits;

/*
 * Once the helper may have harmed a JVM, it is not loaded into similar ones for the rest of the
 * run. Any container can crash its own JVM, so it takes victims in two cgroups to stop all loads.
 */
typedef struct {
    pid_t pid; /* of the victim; 0 if there is none */
    JvmTraits traits;
    bool has_crashed; /* else it ended or hung in mid-attach, which is mostly chance */
    pid_t pid_in_other_cgroup;
} CircuitBreaker;

void circuit_breaker_trip(pid_t pid, const JvmTraits *traits, bool has_crashed);
CircuitBreaker circuit_breaker_state(void);

/* For a child only, as reading a command line can block. Leaves `release` as it is. */
void jvm_traits_read(int proc_fd, JvmTraits *traits);

bool circuit_breaker_admits(const CircuitBreaker *breaker, const JvmTraits *traits, GError **error);
