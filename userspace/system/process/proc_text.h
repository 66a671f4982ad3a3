/* The text formats of /proc and of cgroup files. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <sys/types.h>

/* Empty if the file cannot be read. */
char *text_read(const char *folder, const char *name);

/* The words after `key` on the line that starts with it. Empty if there is none. */
GStrv text_field(const char *text, const char *key);

/* The first of those words as a decimal number; `otherwise` if it is missing, or "unlimited". */
uint64_t text_number(const char *text, const char *key, uint64_t otherwise);

typedef struct {
    uint64_t id;
    dev_t device;
    char *root; /* the folder of the filesystem that is mounted */
    char *point;
    char *type;
    char *options; /* of the filesystem */
} Mount;

/* The Mount of each line of a mountinfo file. */
GPtrArray *mounts_parse(const char *mountinfo);
