/* Where each container runtime keeps names, and under which keys. A new runtime goes here. */
#pragma once

#include "system/container/node_files.h"

/* What a file says of one container. Any string may be NULL. */
typedef struct {
    char *name; /* the runtime's own name for it, which counts outside pods */
    char *image;
    char *namespace;
    char *pod;
    char *pod_uid;
    char *container; /* in its pod */
} Naming;

/* The key of the only Naming in a file that is one container's own. */
#define OWN_NAMING ""

typedef struct {
    const char *runtime;
    const char *home;
    const char *folder; /* below `home`; one of its parts may be a glob */
    const char *file;   /* in the folder; or, if it starts with "/", in its subfolder ID */
    const NodeFileFormat *format; /* gives Namings, by container id or as OWN_NAMING */
    const char *settings;         /* a JSON file that can move `home`, or NULL */
} RuntimeFiles;

/* Ends with a row of NULLs. */
extern const RuntimeFiles runtime_files[];

const char *runtime_files_home(const RuntimeFiles *row, NodeFiles *files);
