/* Folders and JSON files below the host root. Each is read again only once it has changed. */
#pragma once

#include "base/error.h"

#include <jansson.h>

#define NODE_FILE_MAX_BYTES (4 << 20)

typedef struct NodeFiles NodeFiles;

NodeFiles *node_files_new(const char *host_root, GError **error);
void node_files_free(NodeFiles *files);

/* Each path is checked once in a round. A new round invalidates the tables returned so far. */
void node_files_start_round(NodeFiles *files);

/* What is kept of a file or folder: a table with strings for keys. Give one of the two readers. */
typedef struct {
    void (*read_entry)(GHashTable *table, const char *name);
    void (*read_json)(GHashTable *table, const json_t *json);
    GDestroyNotify free_value;
} NodeFileFormat;

/*
 * NULL if it cannot be read; then errno is EFBIG for a file that is too large, EBADMSG for one
 * that is no JSON or no regular file, or the system's. A path must always get the same format.
 */
GHashTable *node_files_read(NodeFiles *files, const char *path, const NodeFileFormat *format);

/* The target of a symbolic link, or NULL. */
char *node_files_read_link(NodeFiles *files, const char *path);
