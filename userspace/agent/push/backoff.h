/* How long to wait between requests. Each pause is partly random, which keeps a fleet out of step.
 */
#pragma once

#include <stdint.h>

/* Before any request, after that many have failed in a row. */
uint64_t pause_of_backend_ns(unsigned failures, uint64_t retry_after_seconds);

/* Before a window or a series that has failed that often is tried again. Others may go meanwhile.
 */
uint64_t pause_of_window_ns(unsigned failures);

/* After a window of that length was sent, so that a backlog does not flood the backend. */
uint64_t pause_after_window_ns(uint64_t duration_ms);
