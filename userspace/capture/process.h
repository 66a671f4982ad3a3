/* One process from an exec to the next, or to its end: its mappings, runtimes and tables. */
#pragma once

#include "base/messages.h"
#include "capture/generations.h"
#include "capture/replacements.h"
#include "capture/unwind/host_walk.h"
#include "runtime/runtime.h"
#include "system/container/container.h"
#include "system/process/events.h"

/* What all processes share. */
typedef struct {
    const UnwindTables *tables;
    ProcessEvents *events;
    ModuleCache *modules;
    RuntimeSettings runtimes;
    Generations generations;
    RareWarnings warnings;
} ProcessServices;

typedef struct {
    ProcessServices *services;
    AddressSpace space;
    Runtime *runtimes; /* a list, newest first; empty until it is active */
    bool active;       /* it was selected; until then, nothing of it is opened */

    guint mappings_when_read;   /* how many /proc listed last */
    uint64_t read_ns;           /* when that was; 0 once it is sure that no exec was pending then */
    bool read_unknown_program;  /* that reading did not find the program that was known before */
    uint64_t sure_from_ns;      /* an exec before this may have been among lost events */
    bool mappings_in_doubt;     /* events were lost, or many may have been unmapped */
    Replacements replacements;  /* since it became active */
    uint64_t anonymous_code_ns; /* since when it has some that it may have moved; else 0 */
    TokenBucket seeking_time;   /* for moved_code_seek(), which a JIT could call for all the time */

    ProcessLayout layout;       /* as its runtimes last published it */
    struct process_entry entry; /* the same, for the walker */
    bool lacks_room;            /* for `entry`, in the arena or in BPF's maps */

    uint64_t next_review_ns; /* of its guard */
    unsigned held_samples;   /* which need it to stay */
    uint64_t cpu_samples;    /* in this window */
    Container *container;    /* of its last sample, or of the scan; NULL before that */
} Process;

/* Takes over the mappings. */
Process *process_new(ProcessServices *services, pid_t pid, Mappings *mappings);
void process_free(Process *process);

void process_add_mapping(Process *process, const Mapping *mapping);

/* For a mapping that there is no time to add. It only voids what it replaces. */
void process_miss_mapping(Process *process, const Mapping *mapping);

/* Reads the mappings from /proc again. Returns false if the pid is that of another program now. */
bool process_reread_mappings(Process *process);

void process_note_exit(Process *process, uint64_t time_ns);

/* Takes it out of BPF, since its pid is no longer its own. */
void process_note_replaced(Process *process, uint64_t time_ns);

/* If it is active, recognises and updates its runtimes, and then the walker's tables. */
void process_refresh(Process *process);

/*
 * Call it each second. Keeps its modules from being swept, and its guard up to date with its
 * mounts. Tables that found no room are tried again.
 */
void process_keep_up(Process *process);

/* Stops its runtimes. That is done when it is no longer busy. */
void process_stop(Process *process);
bool process_can_stop(const Process *process);
bool process_is_busy(const Process *process);

typedef enum {
    CODE_KNOWN, /* as well as it ever will be */
    CODE_LOADING,
    CODE_UNMAPPED,
} CodeState;

/* Starts to load the table for an address, if that is needed. */
CodeState process_request_code(Process *process, uint64_t address);

/*
 * Ends the stack, as WALK_CODE_REPLACED, at the first frame whose name or caller is in doubt. None
 * is where the same file was loaded at the same place again. Returns false if only a file that is
 * still being read can tell that, which it does only if it `may_wait`.
 */
bool cut_at_replaced_code(Process *process, const struct sample_record *record, UserStack *stack,
                          bool may_wait);

/* As RuntimeOps.thread_name_is_coming. */
bool process_thread_name_is_coming(Process *process, const struct sample_record *sample);

/* As RuntimeOps.read_awaited. */
bool process_read_awaited(Process *process, const struct sample_record *sample,
                          struct awaited *awaited, uint32_t *owner_own_tid);

/* As RuntimeOps.awaited_class. */
const char *process_awaited_class(Process *process, const struct sample_record *sample);

/* What a late walk of this sample may use. */
WalkedProcess process_for_walker(const Process *process, const struct sample_record *sample);
