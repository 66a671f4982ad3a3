/* A window's stacks as backends get them: rooted and named as in reports, and of a bounded size. */
#pragma once

#include "profile/model.h"

/* Pyroscope's default. It cuts deeper stacks without a mark, which blames the wrong frame. */
#define WIRE_MAX_DEPTH 1000
#define WIRE_MAX_NAME_BYTES 16384
#define WIRE_MAX_STACK_BYTES (256 * 1024)

/* No encoding of a location with a new function takes more, beside the text itself. */
#define WIRE_LOCATION_BYTES 64

typedef enum {
    CODE_NONE, /* the process, and the mark of a truncated stack */
    CODE_JVM,
    CODE_NATIVE,
    CODE_KERNEL,
    CODE_TYPE_COUNT,
} CodeType;

/* These two are interned, as are their strings: equal ones are equal pointers. */
typedef struct {
    const char *name;
    const char *source_file; /* or NULL */
} WireFunction;

typedef struct {
    const WireFunction *function;
    uint32_t line;
    CodeType type;
} WireLocation;

typedef struct {
    StackId stack;
    uint64_t count;
} WireSample;

typedef struct WireStacks WireStacks;

WireStacks *wire_stacks_new(const Recording *window);
void wire_stacks_free(WireStacks *stacks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WireStacks, wire_stacks_free)

/* A new array of WireSample, one for each distinct stack of the profiles. */
GArray *wire_stacks_add(WireStacks *stacks, const GPtrArray *profiles);

/* Returns the top of *stack and takes it off, or NULL at EMPTY_STACK. */
const WireLocation *wire_stacks_pop(const WireStacks *stacks, StackId *stack);
