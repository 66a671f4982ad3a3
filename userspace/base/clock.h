/* All times are nanoseconds of CLOCK_MONOTONIC, the clock of BPF samples and perf records. */
#pragma once

#include <stdint.h>
#include <time.h>

#define MILLISECOND_NS UINT64_C(1000000)
#define SECOND_NS UINT64_C(1000000000)

uint64_t clock_now_ns(void);
