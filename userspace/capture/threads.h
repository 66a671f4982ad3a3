/* Asks the kernel about the selected threads, through bpf/threads.bpf.h. None of them notices. */
#pragma once

#include "capture/sampler.h"

/* Of CLOCK_MONOTONIC. */
typedef struct {
    uint64_t from_ns, until_ns;
} TimeSpan;

/* The thread is valid during the call, and only as long as listed_thread_size() says. */
typedef void (*ThreadHandler)(const struct listed_thread *listed, void *context);

/*
 * It needs CollectorOptions.lists_threads or EVENT_WALL. With the first alone, each thread is
 * listed with a sample, and `began` is not read. With EVENT_WALL, only those that have waited since
 * its end or longer are listed, and only those whose wait began within it have a sample.
 */
bool threads_list(Sampler *sampler, TimeSpan began, ThreadHandler handler, void *context,
                  GError **error);

/* Whether some threads' waits were not stamped, for want of room. */
bool threads_lacked_stamps(Sampler *sampler);

size_t listed_thread_size(const struct listed_thread *listed);

/* Whether it was off its CPU when it was listed or last looked at, and has been ever since. */
bool thread_has_stood_still(Sampler *sampler, const struct thread_record *thread);

/* Renews its run, and its sample's time and registers. It loses its kernel frames. */
void thread_look_again(Sampler *sampler, struct listed_thread *listed);
