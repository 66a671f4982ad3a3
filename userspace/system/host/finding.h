/* What one check of the host has found. A recording prints its message, and doctor all of it. */
#pragma once

#include "base/error.h"

typedef enum {
    CHECK_OK,
    CHECK_WARNING, /* a recording works, but lacks what the message names */
    CHECK_FAILED,  /* a recording cannot work */
    CHECK_NOT_TRIED,
    CHECK_STATUS_COUNT,
} CheckStatus;

/* Where a fix is to be pasted. */
typedef enum {
    FIX_SHELL,
    FIX_OPTION, /* of jprof-bpf */
    FIX_DOCKER,
    FIX_POD_SPEC,
    FIX_CONTAINER_SPEC,
    FIX_BOOT,
    FIX_PLACE_COUNT,
} FixPlace;

typedef struct {
    CheckStatus status;
    /* The cause, what is lost and the fix in words; if not tried, the check that it waits on. */
    char *message;
    char *fixes[FIX_PLACE_COUNT]; /* one line each, or NULL */
    bool costs_only_helper;       /* so it is not shown under --helper never */
} Finding;

Finding *finding_new(CheckStatus status, const char *format, ...) G_GNUC_PRINTF(2, 3);
void finding_free(Finding *finding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Finding, finding_free)

/* Returns the finding. */
Finding *finding_fix(Finding *finding, FixPlace place, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Frees the finding. If it is a failure, makes it the error and returns false. */
bool finding_passes(Finding *finding, GError **error);

/* Fixes that several checks offer. Each function returns the finding that it adds to. */

/* This process's command line, under sudo and `wrapper`, which may be "". */
Finding *fix_by_sudo(Finding *finding, const char *wrapper);

Finding *fix_by_privileged_container(Finding *finding);

/* Mounts each of the host's `folders` read-only, at the same path below `root`. */
Finding *fix_by_mounts(Finding *finding, const char *const *folders, const char *root);
