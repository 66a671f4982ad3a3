/* Ends the program when memory has run out: with a message, status 1, and no unfinished file. */
#pragma once

#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    const char *name; /* such as "the cgroup's limit" */
    uint64_t bytes;
} MemoryLimit;

/* RLIMIT_AS or RLIMIT_DATA. Its bytes are UINT64_MAX if it is not set. */
MemoryLimit memory_limit_of_resource(int resource);

/* From now on, an allocation that fails ends the program in this way. */
void out_of_memory_catch(void);

/* For a handler of fatal errors: returns unless errno says that memory was the cause. */
void out_of_memory_check(void);

/* Any thread may call it. It allocates nothing. */
G_NORETURN void out_of_memory_exit(MemoryLimit limit);

/* In a forked child, whose parent tidies up: it then only exits, with ENOMEM as its status. */
void out_of_memory_leave_to_parent(void);

/* A file or an empty folder that such an end removes, the latest first. */
typedef struct Leftover Leftover;
struct Leftover {
    int folder;
    const char *name;
    bool is_folder;
    Leftover *next;
};

/* Creates it, and returns what openat() or mkdirat() does. Forget it even after a failure. */
int leftover_create(Leftover *leftover, mode_t mode);
void leftover_forget(Leftover *leftover);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Leftover, leftover_forget)
