/* Keeps the walker's tables, in BPF maps, in step with what the collector knows. */
#pragma once

#include "bpf/java_layout.h"
#include "runtime/native/module.h"
#include "runtime/tables/arena.h"

#include <sys/types.h>

typedef struct {
    Arena *arena;
    int processes_fd;
    int jvms_fd;
    int java_layouts_fd;      /* -1 unless waits are sampled */
    volatile uint32_t *round; /* tells the sampler that its copies of entries are outdated */
} UnwindTables;

/* Moves the rows of a ready module from its digest into the arena, if they fit. */
bool unwind_tables_add_module(const UnwindTables *tables, Module *module);
void unwind_tables_drop_module(const UnwindTables *tables, Module *module);

/* How many rows a module could have, and fit, if these spans of rows were dropped. */
uint32_t unwind_tables_room_without(const UnwindTables *tables, const GArray *spans);

typedef struct {
    uint32_t generation;
    const Mappings *mappings;
    const struct jvm_entry *jvm;    /* NULL if it is none, or not yet ready */
    const struct java_layout *java; /* likewise, or if its objects cannot be read */
    bool jvm_is_starting;           /* its generated code will be understood soon */
    enum generator generator;
} ProcessLayout;

/*
 * Replaces *entry, which is all zero at first. The host's walker can then use it. Returns false if
 * the mappings do not fit, and the entry has none. BPF gets the Java layout at once, since nothing
 * leads to that before the entry is published.
 */
bool unwind_tables_describe(const UnwindTables *tables, const ProcessLayout *layout,
                            struct process_entry *entry);
void unwind_tables_release(const UnwindTables *tables, struct process_entry *entry);

/* Gives BPF the entry in place of `previous`. False if a map is full; the collector then walks. */
bool unwind_tables_publish(const UnwindTables *tables, pid_t pid, const struct process_entry *entry,
                           const struct jvm_entry *jvm, const struct process_entry *previous);
void unwind_tables_withdraw(const UnwindTables *tables, pid_t pid,
                            const struct process_entry *entry);
