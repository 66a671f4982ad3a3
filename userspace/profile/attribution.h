/*
 * Finds the method that each stack counts for, in an answer or in a diff.
 *
 * A stack's candidates are its frames of the highest Origin, so the application's if it has any.
 * It counts for the topmost candidate that is large, so that many small helpers add up in their
 * caller. But if a callee has two thirds of that one's size, the callee is more specific, and wins.
 */
#pragma once

#include "profile/origin.h"

#define SIDE_COUNT 2 /* before and after; an answer has only the first */

typedef enum {
    METHOD_APPLICATION,
    METHOD_LIBRARY, /* the JDK's too */
    METHOD_NATIVE,
    METHOD_GC, /* stands for all stacks of the collector's threads, and the next for the JIT's */
    METHOD_JIT,
    METHOD_ENDING,
    METHOD_KIND_COUNT,
} MethodKind;

extern const char *const METHOD_KIND_NAMES[METHOD_KIND_COUNT];

/* Amounts are weights, by side. */
typedef struct {
    const char *name; /* as text outputs have it; it lasts as long as the Attribution */
    MethodKind kind;
    bool is_candidate; /* in any stack */
    uint64_t total[SIDE_COUNT];
    double variance[SIDE_COUNT]; /* of that, from sampling; 0 if it is not known */

    double size;              /* set by the caller, before attribution_assign() */
    uint64_t own[SIDE_COUNT]; /* of the stacks that count for it */
    const char *destination;  /* the ending, or call out of the candidates, with most of those */
    uint64_t destination_weight;
} MethodAmounts;

/* Whoever makes one reads these, and sets only each method's `size`. */
typedef struct {
    GArray *methods;             /* of MethodAmounts */
    uint64_t total[SIDE_COUNT];  /* of all stacks */
    double variance[SIDE_COUNT]; /* of that, from sampling; 0 if it is not known */
    uint64_t gc_and_jit[SIDE_COUNT];

    Interner *names;
    GPtrArray *inputs;
} Attribution;

Attribution *attribution_new(void);
void attribution_free(Attribution *attribution);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Attribution, attribution_free)

/* Adds to the totals. The profiles are of one event and one recording, and must outlive it. */
void attribution_add(Attribution *attribution, const Profile *const *profiles, size_t count,
                     size_t side, bool with_idle);

/* A method is large from `large` on. One of `trunk` or more takes no stack from its callees. */
void attribution_assign(Attribution *attribution, double large, double trunk);

/* `methods` are indexes, the caller's first. */
typedef void (*PathVisitor)(void *context, const uint32_t *methods, size_t count, uint64_t weight);

/*
 * In place of attribution_assign(): visits each stack of the first side as its candidates, what
 * the last of them calls, and its ending.
 */
void attribution_visit_paths(Attribution *attribution, PathVisitor visit, void *context);

static inline MethodAmounts *attribution_method(const Attribution *attribution, size_t index)
{
    return &g_array_index(attribution->methods, MethodAmounts, index);
}
