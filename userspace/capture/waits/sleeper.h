/* Walks and names the long waits that the sweep has found. */
#pragma once

#include "capture/collector.h"
#include "capture/waits/filing.h"

/* One long wait of one thread. */
typedef struct {
    struct listed_thread *listed;
    uint64_t found_ns, seen_ns; /* by a listing */
    uint64_t filed_until_ns;
    uint64_t tried_ns; /* when the first attempt to name it was made; 0 once it is named */
    uint64_t retry_ns; /* when a better walk may be had; 0 if this one is good */
    uint32_t id_round; /* in which it was named; 0 before that */
    NamedWait named;   /* owns its frames, its thread's name and its class */
} Sleeper;

/* Of the sweep. The later ones are more pressing. */
typedef enum {
    PASS_REGULAR,
    PASS_WINDOW_END,
    PASS_FINAL,
    PASS_LAST_CHANCE,
} Pass;

void sleeper_free(void *data);

/* It is no longer named once the recording has forgotten its frames. */
bool sleeper_is_named(const Collector *collector, const Sleeper *sleeper);

/* Adds those that it could name to `named`. Returns false if some are left for later. */
bool sleepers_name(Collector *collector, GPtrArray *unnamed, GPtrArray *named, Pass pass);

void sleepers_retry_poor_walks(Collector *collector, const GPtrArray *listed);
