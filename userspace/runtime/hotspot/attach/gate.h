/* Decides whether loading the helper into a JVM is safe. */
#pragma once

#include "runtime/hotspot/attach/verdict.h"

/* A newer one gets a warning, and the helper only with --helper always. */
#define NEWEST_TESTED_RELEASE 27

/* Beyond this, the helper is not loaded, and one that runs is stopped. */
#define MAX_CODE_CACHE_FULLNESS (2.0 / 3)

typedef enum {
    HELPER_MODE_AUTO,
    HELPER_MODE_ALWAYS,
    HELPER_MODE_NEVER,
} HelperMode;

/* What the JVM's own memory says about it. */
typedef struct {
    bool known;       /* false if it is not HotSpot, or the rest could not be read */
    char version[32]; /* "8u472", "17.0.15", "25" */
    int feature;      /* 8, 17, 25 */
    int update;       /* 472, 15, 0 */
    bool disable_attach_mechanism;
    bool reduce_signal_usage; /* -Xrs */
    bool start_attach_listener;
    bool dynamic_agent_loading;        /* true where the flag does not exist */
    bool dynamic_agent_loading_is_set; /* by the user, not by default */
    double code_cache_fullness;        /* 0 to 1 */
} JvmFacts;

/* The rules that need only the facts. Those about the running process are in headroom.h. */
bool gate_admits(const JvmFacts *facts, HelperMode mode, GError **error);
