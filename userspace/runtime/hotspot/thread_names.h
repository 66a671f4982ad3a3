/* The whole Java names of a JVM's sampled threads. */
#pragma once

#include "bpf/records.h"
#include "runtime/hotspot/jvm.h"

typedef struct ThreadNames ThreadNames;

ThreadNames *thread_names_new(const Jvm *jvm);
void thread_names_free(ThreadNames *names);

/* Valid until the next call. NULL if it is no Java thread, or its name then is in doubt. */
const char *thread_names_find(ThreadNames *names, const struct sample_record *sample,
                              uint64_t now_ns);

/* Whether a collection keeps the thread's name from being read, but may end soon enough. */
bool thread_names_are_worth_waiting_for(ThreadNames *names, const struct sample_record *sample,
                                        uint64_t now_ns);
