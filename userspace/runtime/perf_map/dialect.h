/* The runtimes whose perf maps are read, and what sets each apart. */
#pragma once

#include "bpf/tables.h"
#include "profile/frame.h"

#define NODE_EXPORT "_ZN4node5StartEiPPc"          /* node::Start */
#define CPYTHON_EXPORT "_Py_trampoline_func_start" /* only builds that take -X perf have it */

/* What a line of a map says of its code. */
typedef struct {
    const char *name; /* NULL if it is not to be shown */
    Tier tier;
    bool has_known_prologue; /* the walker knows each place in it that has no frame */
} Code;

typedef struct {
    const char *name;
    const char *exported;   /* a symbol of its program or library */
    const char *first_name; /* how the first line of its map begins */
    const char *advice;     /* for one that writes no map */
    Language language;
    enum generator generator;
    /*
     * True if it empties its map at the start, and reuses the addresses of dead code. Else it
     * reuses none, but only ever appends, so the file may have lines of other processes.
     */
    bool reuses_addresses;
    Code (*parse)(char *name); /* may change the text, and point into it */
} Dialect;

/* The last has no name. */
extern const Dialect DIALECTS[];
