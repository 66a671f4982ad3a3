/* Takes a thread dump of the selected JVMs, none of which notices. */
#pragma once

#include "capture/collector.h"
#include "profile/thread_dump.h"

/*
 * Call it once, in place of collector_start(). The collector must have `lists_threads` and
 * EVENT_CPU, and outlive the dump. A JVM that cannot be dumped gets a warning, and is left out.
 */
ThreadDump *dump_take(Collector *collector, GError **error);
