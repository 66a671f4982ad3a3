/* The kernel's function names. */
#pragma once

#include "system/host/finding.h"

#include <stdint.h>

#define KALLSYMS_BPF_NAME "[bpf]" /* stands for all BPF programs */

typedef struct Kallsyms Kallsyms;

/* Reads a file like /proc/kallsyms. Returns NULL if it is unreadable or hides the addresses. */
Kallsyms *kallsyms_read(const char *path);
void kallsyms_free(Kallsyms *kallsyms);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Kallsyms, kallsyms_free)

/* For when kallsyms_read() has failed on `proc`/kallsyms: the loss, cause and fix. */
Finding *kallsyms_explain(const char *proc);

/* The message of that finding. */
char *kallsyms_warning(const char *proc);

/*
 * A module's function is followed by a tab and "[module]". NULL for code that was loaded after the
 * file was read, as far as that can be told. One symbol always gives the same pointer.
 */
const char *kallsyms_name(const Kallsyms *kallsyms, uint64_t address);
