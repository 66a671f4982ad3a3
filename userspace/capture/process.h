/* One process from an exec to the next, or to its end: what walks and names its samples. */
#pragma once

#include "capture/generations.h"
#include "capture/rare_warnings.h"
#include "capture/replacements.h"
#include "capture/unwind/host_walk.h"
#include "runtime/hotspot/java_process.h"
#include "runtime/perf_map/code_map.h"
#include "runtime/tables/tables.h"
#include "system/process/events.h"
#include "system/process/mapped_file.h"

typedef struct {
    const UnwindTables *tables; /* NULL if no process is activated */
    ProcessEvents *events;      /* likewise */
    ModuleCache *modules;
    JavaSettings runtimes;
    Generations generations;
    RareWarnings warnings;
} ProcessServices;

typedef struct {
    ProcessServices *services;
    pid_t pid;
    pid_t ancestors[KNOWN_ANCESTORS]; /* nearest first; their roots lead to its files once it is
                                         gone */
    Mappings *mappings;
    guint mappings_when_read; /* how many /proc listed last */
    uint64_t read_ns;         /* when that was; 0 once it is sure that no exec was pending then */
    uint32_t generation;
    Replacements replacements;  /* since it became active */
    bool active;                /* it was selected; until then, nothing of it is opened */
    bool outdated;              /* `entry` lags behind */
    bool lacks_room;            /* for `entry`, in the arena or in BPF's maps */
    bool replaced;              /* its pid means another process now */
    bool mappings_in_doubt;     /* events were lost, or many may have been unmapped */
    uint64_t anonymous_code_ns; /* since when it has some that it may have moved; else 0 */
    TokenBucket seeking_time;   /* for moved_code_seek(), which a JIT could call for all the time */
    uint64_t exit_ns;           /* 0 while it lives */
    unsigned held_samples;      /* which need it to stay */
    struct process_entry entry;
    Guard guard;             /* its owner gives it `stalls` before it is read or activated */
    uint64_t next_review_ns; /* of a JVM's guard */
    JavaProcess *java;
    V8CodeMap *v8;
    unsigned v8_looks; /* that were made for it */
    uint64_t next_v8_look_ns;
    Profile *profile; /* where its last sample went */
    Share *share;     /* that profile's, once it is active */
} Process;

/* Takes over the mappings. */
Process *process_new(ProcessServices *services, pid_t pid, Mappings *mappings);
void process_free(Process *process);

void process_add_mapping(Process *process, const Mapping *mapping);

/* For one that there is no time to add. It only voids what it replaces. */
void process_miss_mapping(Process *process, const Mapping *mapping);

/* Reads the mappings from /proc again. Returns false if the pid is that of another program now. */
bool process_reread_mappings(Process *process);

void process_note_exit(Process *process, uint64_t time_ns);

/* Takes it out of BPF, since its pid is no longer its own. */
void process_note_replaced(Process *process, uint64_t time_ns);

bool process_maps_libjvm(const Process *process);

/*
 * For one that is not activated: finds its JVM and moves that along, and loads only what this
 * takes. Returns true while it waits for a file to be read.
 */
bool process_seek_jvm(Process *process);

/* Starts to load what a selected process is sure to need. */
void process_activate(Process *process);

/* Moves a starting JVM along, and brings the walker's tables up to date. */
void process_refresh(Process *process);

/*
 * Keeps its modules from being swept, and a JVM's guard up to date with its mounts. Tables that
 * found no room are tried again.
 */
void process_keep_up(Process *process);

typedef enum {
    CODE_KNOWN, /* as well as it ever will be */
    CODE_LOADING,
    CODE_UNMAPPED,
} CodeState;

/* Starts to load the table for an address, if that is needed. */
CodeState process_request_code(Process *process, uint64_t address);
void process_request_all_code(Process *process);

/* For a sample that was taken in this epoch of its JVM. */
WalkedProcess process_for_walker(const Process *process, uint32_t epoch);
