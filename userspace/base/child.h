/* Slow or risky work runs in a short-lived copy of this program, where it can harm only itself. */
#pragma once

#include "base/error.h"

/* A child is started as `jprof-bpf CHILD_OPTION ROLE ARGUMENT...`; cli/main.c lists the roles. */
#define CHILD_OPTION "--internal-child"
#define CHILD_FIRST_FD 3

typedef struct Child Child;

/* `succeeded` means exit status 0. The Child is gone when this is called. */
typedef void (*ChildDone)(bool succeeded, void *context);

typedef struct {
    const char *const *arguments; /* the role first, NULL last */
    const int *fds;               /* become CHILD_FIRST_FD and up; the caller keeps its own */
    size_t fd_count;
    unsigned timeout_ms; /* then it is killed, and reported as failed without waiting for it */
    ChildDone done;      /* called once, from the default main context */
    void *context;
    size_t max_data_bytes; /* its RLIMIT_DATA, unless 0 */
    int *wait_status;      /* unless NULL, is set before `done`; a timeout reads as SIGKILL */
} ChildRequest;

/*
 * The child has a session of its own, so Ctrl-C does not interrupt it. It has none of our standard
 * streams: it can outlive us, and a pipe's reader is then not to wait for it.
 */
Child *child_start(const ChildRequest *request, GError **error);

/*
 * Only starts one, from the first three members, for a caller that watches it in its own way.
 * `set_up` runs between fork and exec. Returns 0 on failure.
 */
GPid child_launch(const ChildRequest *request, bool keeps_stderr, GSpawnChildSetupFunc set_up,
                  void *data, GError **error);

pid_t child_pid(const Child *child);

/* Kills the child; `done` is not called. */
void child_cancel(Child *child);
