/* The executable mappings of a process. */
#pragma once

#include "system/process/guard.h"

#include <glib.h>
#include <stdint.h>

#define MAX_LISTED_MAPPINGS 16384 /* those above are left out */

/* Room for the unmapped ones that pile up until the collector reads /proc again. */
#define MAX_MAPPINGS (2 * MAX_LISTED_MAPPINGS + 1024)

/* A container can fork quickly, so few are copied: the highest, where libjvm and libc are. */
#define MAX_INHERITED_MAPPINGS 512

/* Whether it is a file's code that was copied to anonymous memory: see capture/moved_code.h. */
typedef enum {
    MOVE_NONE,
    MOVE_SUSPECTED, /* it is anonymous, and lies where a file's code would */
    MOVE_REFUTED,   /* nor is it a copy of code from another address */
    MOVE_CONFIRMED, /* it stands for a mapping of that file */
} Move;

typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint64_t inode;
    uint64_t seen_ns; /* it existed at this time */
    char *path;       /* a GRefString, as the process sees it; "" if anonymous */
    bool inherited;   /* from the parent, by a fork with no exec since */
    bool is_writable;
    Move move;
    struct Module *module;   /* what is known of the file, once its user has looked; not owned */
    bool debug_files_sought; /* `module` includes those that exist */
} Mapping;

/* A GArray of Mapping, sorted and without overlaps. */
typedef GArray Mappings;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Mappings, g_array_unref)

Mappings *mappings_new(void);

/* From the text of /proc/PID/maps. Reading gives NULL if it fails. */
Mappings *mappings_parse(const char *text);
Mappings *mappings_read(Guard *guard, int proc_fd);

/* Has the first area of a file at or above the address, executable or not, or else is empty. */
Mappings *mappings_read_file_above(Guard *guard, int proc_fd, uint64_t address);

/* Whether the address is in an area that is writable, not executable, and shared with nothing. */
bool mappings_have_private_data_at(Guard *guard, int proc_fd, uint64_t address);

/* The mappings of a child that was just forked: the highest MAX_INHERITED_MAPPINGS. */
Mappings *mappings_inherit(const Mappings *parent);

/*
 * Adds a copy of `added`, whose path is any string, in place of what it overlaps. Nothing reports
 * unmapping, so old ones pile up. Beyond MAX_MAPPINGS, it only removes what it overlaps.
 */
void mappings_insert(Mappings *mappings, const Mapping *added);

/* The next one after `previous`, or the first if NULL, whose file's code `added` would replace. */
const Mapping *mappings_next_replaced(const Mappings *mappings, const Mapping *added,
                                      const Mapping *previous);

/* Removes the one at this address, if any. */
void mappings_remove(Mappings *mappings, uint64_t address);

/* The result is valid until the next insertion. */
Mapping *mappings_find(const Mappings *mappings, uint64_t address);

static inline Mapping *mappings_at(const Mappings *mappings, guint index)
{
    return &g_array_index(mappings, Mapping, index);
}

static inline bool mapping_is_anonymous(const Mapping *mapping)
{
    return mapping->path[0] == '\0';
}

static inline bool mapping_awaits_comparison(const Mapping *mapping)
{
    return mapping->move == MOVE_SUSPECTED && !mapping->is_writable;
}

/* Tells whether both put the same file at the same addresses. */
bool mapping_same_placement(const Mapping *a, const Mapping *b);

/* The last part of the path. */
const char *mapping_file_name(const Mapping *mapping);
