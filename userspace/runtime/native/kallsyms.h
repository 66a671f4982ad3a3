/* What names the kernel's code: its functions, its modules and their build ids. */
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

/* Whether it is in one of the functions that the kernel leaves out of a sleeping thread's stack. */
bool kallsyms_is_in_scheduler(const Kallsyms *kallsyms, uint64_t address);

/* New text that stays the same while the same modules are loaded at the same addresses. */
char *kernel_modules_describe(const char *proc);

/* The GNU build id in a file of bare ELF notes, such as /sys/kernel/notes; or NULL. */
char *build_id_from_notes(const char *path);
