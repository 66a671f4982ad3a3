/* Whether a JVM's seccomp filters would kill it for a system call that an attach has it make. */
#pragma once

#include "runtime/hotspot/attach/job.h"

#include <linux/filter.h>

/*
 * If the thread has filters, this stops it for as long as it takes to copy them. A dry job stops no
 * thread, so it only refuses filters that could not be read, and leaves the others unchecked.
 */
bool seccomp_admits_attach(Job *job, pid_t tid, GError **error);

/* Whether any arguments make this filter answer the call with a fatal signal. */
bool seccomp_filter_may_kill(const struct sock_filter *filter, size_t length, uint32_t call);
