/* What a JVM's sampled threads wait for. */
#pragma once

#include "bpf/records.h"
#include "runtime/hotspot/jvm.h"

typedef struct JavaWaits JavaWaits;

JavaWaits *java_waits_new(const Jvm *jvm);
void java_waits_free(JavaWaits *waits);

/* See read_awaited and awaited_class in RuntimeOps. */
bool java_waits_read(JavaWaits *waits, const struct sample_record *sample, struct awaited *awaited,
                     uint32_t *owner_own_tid);
const char *java_waits_class_name(JavaWaits *waits, const struct sample_record *sample);
