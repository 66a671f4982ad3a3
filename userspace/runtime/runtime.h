/*
 * A runtime is a kind of code that a process runs: native code from files, HotSpot's, or code that
 * a perf map names. A process has the native one, and each other that recognises it.
 *
 * To add one, give it a folder here with a RuntimeOps, and a row in RUNTIMES. If its frames have no
 * unwind tables, also give it a folder in bpf/walk/ and a line in walk_step().
 */
#pragma once

#include "profile/recording.h"
#include "runtime/hotspot/attach/gate.h"
#include "runtime/native/address_space.h"
#include "runtime/raw_stack.h"
#include "runtime/tables/tables.h"

typedef enum {
    STAGE_PREPARING,
    STAGE_SAMPLING,
    STAGE_ENDING,  /* no helper is loaded any more */
    STAGE_LISTING, /* there is no recording, and helpers are only forecasts */
} Stage;

typedef struct {
    Recording *recording;
    HelperMode helper_mode;
    bool keep_perf_map;
    bool fine_inlining;
    bool samples_waits;
    bool is_for_dump; /* which reads threads' names and locks by itself */
    GPtrArray *warnings;
    Stage stage;
} RuntimeSettings;

/* One runtime in one process. It is the first member of that runtime's own state. */
typedef struct Runtime {
    const struct RuntimeOps *ops;
    AddressSpace *space;
    struct Runtime *next; /* of the same process */
    bool is_stopped;
    /* The runtime sets these where they apply. */
    uint64_t naming_lag_ns; /* a sample must be this old before it can be named */
    const char *truncation; /* why no stack of the process can be whole */
    const char *advice;     /* how the user can get the names that are missing */
} Runtime;

/* The sample whose frames are being named. */
typedef struct {
    Recording *recording;
    uint32_t id_round; /* never 0; FrameIds that were cached in another round are void */
    struct NativeFrames *native;
    const struct sample_record *sample;
    UserStack stack;
    GArray *frames; /* of FrameId: those named so far, leaf first */
    guint certain;  /* how many of them stay, should the walk turn out to have gone astray */
} Naming;

#define MAX_NAMED_FRAMES (4 * MAX_USER_FRAMES) /* with the inlined ones */

static inline void naming_append(Naming *naming, FrameId id)
{
    g_array_append_val(naming->frames, id);
}

static inline const Frame *naming_last_frame(const Naming *naming)
{
    FrameId id = g_array_index(naming->frames, FrameId, naming->frames->len - 1);
    return recording_frame(naming->recording, id);
}

/* Only `name`, `recognise`, `update`, `publish` and `name_frames` are required. */
typedef struct RuntimeOps {
    const char *name;
    const char *library;    /* processes that map this file are prepared before sampling begins */
    const char *exports[3]; /* prefixes of the symbols that it needs in ElfDigest.exports */

    /* Asked whenever the mappings change. NULL, or its state from g_malloc(). */
    Runtime *(*recognise)(const RuntimeSettings *settings, AddressSpace *space);
    /* At each tick, and at the process's end. Sets space->outdated to have `publish` called. */
    void (*update)(Runtime *runtime);
    /* Fills in its part of what the walker knows of the process. */
    void (*publish)(const Runtime *runtime, ProcessLayout *layout);
    /* The memory that a late walk may read code from; NULL if it has changed since the sample. */
    Memory *(*memory_since)(Runtime *runtime, const struct sample_record *sample);

    /*
     * Appends the FrameIds of the first of `frames`, and of as many of the next as it likes, or
     * cuts the stack there. Returns how many it took: 0 if the first is not its own.
     */
    size_t (*name_frames)(Runtime *runtime, Naming *naming, const struct raw_frame *frames,
                          size_t count);
    /* A new text that says what is at the address, and how far in; NULL if it does not know. */
    char *(*locate)(const Runtime *runtime, uint64_t address, uint64_t *offset);

    /* The thread's whole name, valid until the next call. NULL if the kernel's must do. */
    const char *(*thread_name)(Runtime *runtime, const struct sample_record *sample);
    /* Whether that name cannot be read just now, so that the sample should be held for a moment. */
    bool (*thread_name_is_coming)(Runtime *runtime, const struct sample_record *sample);
    /*
     * What a thread waits for, and the own tid of the thread that holds that, or 0 if it is not
     * certain. The caller checks afterwards that the thread has not run. False if it must ask
     * again, as when a collection is moving objects.
     */
    bool (*read_awaited)(Runtime *runtime, const struct sample_record *sample,
                         struct awaited *awaited, uint32_t *owner_own_tid);
    /* The name of sample->awaited.klass, valid until the next call. NULL if it is not certain. */
    const char *(*awaited_class)(Runtime *runtime, const struct sample_record *sample);

    /* Adds its facts to the profile, and its troubles to the warnings, as a window or it ends. */
    void (*describe)(Runtime *runtime, Profile *profile);

    /* Begins to undo what it did to the process. That is done when it is no longer busy. */
    void (*stop)(Runtime *runtime);
    bool (*is_busy)(const Runtime *runtime);
    /* Frees what its state holds. */
    void (*clear)(Runtime *runtime);
} RuntimeOps;

extern const RuntimeOps NATIVE_RUNTIME, HOTSPOT_RUNTIME, PERF_MAP_RUNTIME;

/* Ends with NULL. */
extern const RuntimeOps *const RUNTIMES[];

bool runtimes_need_export(const char *symbol);
bool runtimes_need_preparing(const Mappings *mappings);
void runtime_free(Runtime *runtime);

/* The FrameIds of native functions, which all processes share. */
typedef struct NativeFrames NativeFrames;

NativeFrames *native_frames_new(void);
void native_frames_free(NativeFrames *native);
void native_frames_forget_module(NativeFrames *native, const Module *module);

/* Returns false if no file is mapped at the address. */
bool native_frames_find(Naming *naming, const AddressSpace *space, uint64_t address, FrameId *id);

/* For --verbose: true only once for each key, and only for so many. Takes over the key. */
bool is_first_mention(char *key);
