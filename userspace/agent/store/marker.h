/* The two JSON files that mark a folder as a store. Both hold its id, so either can be lost. */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define STORE_FORMAT 1

#define MARKER_FILE "jprof-bpf-store.json"      /* written once */
#define PROGRESS_FILE "jprof-bpf-progress.json" /* written with each window */
#define MARKER_DRAFT "jprof-bpf-marker.tmp"     /* of either */
#define WINDOW_DRAFT "jprof-bpf-window.tmp"
#define PUSH_STATE_FILE "push.state"

#define UUID_SIZE 37

/* A stretch of windows, up to the newest, through which the wall clock made no step. */
typedef struct {
    char boot_id[UUID_SIZE];
    int64_t boot_unix_ms; /* when the machine booted, by that clock */
    int64_t first_sequence;
} SteadyClock;

/* What is missing or damaged is empty or 0. */
typedef struct {
    bool is_present; /* either file is there, in whatever state */
    bool is_sound;   /* MARKER_FILE is there and valid */
    char id[UUID_SIZE];
    int64_t last_sequence;
    SteadyClock steady;
} Marker;

/* Fails only for a later format, or if we may not read it. */
bool marker_read(int folder, const char *path, Marker *marker, GError **error);

/* New strings: the contents of MARKER_FILE and of PROGRESS_FILE. */
char *marker_identity_text(const Marker *marker);
char *marker_progress_text(const Marker *marker);
