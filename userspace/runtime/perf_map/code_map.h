/* The names of V8's code, from the perf map that it writes under --perf-basic-prof. */
#pragma once

#include <stdint.h>

typedef struct V8CodeMap V8CodeMap;

/* Takes over the descriptor. NULL unless the file begins with a line of V8's. */
V8CodeMap *v8_code_map_new(int fd);
void v8_code_map_free(V8CodeMap *map);

typedef enum {
    V8_OTHER, /* such as a regexp, WebAssembly or what Maglev compiled */
    V8_INTERPRETED,
    V8_COMPILED, /* by Sparkplug or TurboFan */
} V8CodeKind;

typedef struct {
    const char *name; /* NULL if it is not known. Valid until the next look-up */
    V8CodeKind kind;
} V8Code;

/* The code that was at `address` at that time. */
V8Code v8_code_map_find(V8CodeMap *map, uint64_t address, uint64_t time_ns);
