/* The names that kubelet and the container runtimes leave in the node's files. */
#pragma once

#include "base/error.h"
#include "system/container/container.h"

typedef struct NodeNames NodeNames;

/* `host_root` is where the node's /var and /run are mounted. Fails if it is no folder. */
NodeNames *node_names_new(const char *host_root, GError **error);
void node_names_free(NodeNames *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NodeNames, node_names_free)

/*
 * Adds what the files say now, updates `container->name`, and never takes a name away. Returns true
 * once the name is final.
 */
bool node_names_fill(NodeNames *names, Container *container);

/* Between these two, the node's files are checked for changes only once. */
void node_names_begin_batch(NodeNames *names);
void node_names_end_batch(NodeNames *names);

typedef struct {
    const char *runtime; /* whose it is: "kubelet", "Docker" */
    char *path;          /* as on the node */
    int error;           /* 0 if it can be read, else an errno; EBADMSG if it is no JSON */
} NameSource;

/* Tries each place that names are taken from. Returns a new array of NameSource. */
GPtrArray *node_names_try_sources(NodeNames *names);
