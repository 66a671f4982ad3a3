/* Whether a JVM's seccomp filters would kill it for a system call that an attach has it make. */
#pragma once

#include "runtime/hotspot/attach/gate.h"

#include <linux/filter.h>
#include <stdint.h>
#include <sys/types.h>

/* If the thread has filters, this stops it for as long as it takes to copy them. */
bool seccomp_admits_attach(int proc_fd, pid_t tid, GError **error);

/* Stops no thread, so it only refuses filters that could not be read. */
bool seccomp_may_admit_attach(int proc_fd, pid_t tid, bool *has_filters, GError **error);

/* Whether any arguments make this filter answer the call with a fatal signal. */
bool seccomp_filter_may_kill(const struct sock_filter *filter, size_t length, uint32_t call);
