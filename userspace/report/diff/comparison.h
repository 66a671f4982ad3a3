/* What changed between two profiles, by how much, and whether that is more than chance. */
#pragma once

#include "base/error.h"
#include "profile/attribution.h"

typedef enum {
    BASIS_RATES,  /* amounts for each second */
    BASIS_TOTALS, /* amounts of a whole run */
    BASIS_SHARES, /* percent of each side */
    BASIS_BY_INPUT,
} Basis;

/* As --compare names them. Ends in NULL. */
extern const char *const BASIS_NAMES[];

/* Amounts are in the comparison's unit. */
typedef struct {
    const char *name;
    MethodKind kind;
    double before, after; /* with callees */
    double margin;        /* a smaller change may be chance; 0 if that is not known */
} Change;

typedef struct {
    uint64_t weight;
    uint64_t idle_weight; /* that is left out */
    double worth;         /* the amount of one unit of weight */
    double seconds;       /* 0 if they are not known */
    uint32_t runs;        /* of a command; 0 if it is none */
    double sample_weight; /* the variance of a sum, for each unit of its weight */
} ComparedSide;

typedef struct {
    Measure measure;
    Basis basis;
    const char *unit;
    ComparedSide sides[SIDE_COUNT];
    Change whole;
    /* Of Change, the largest first. A method is left out if others explain most of its change. */
    GArray *methods, *endings;
    Attribution *attribution;
} Comparison;

/*
 * Both profiles have samples, and the same measure. Idle stacks also count if a side has no others.
 * Fails if the inputs do not tell what `basis` needs.
 */
Comparison *comparison_new(const Profile *before, const Profile *after, Basis basis, bool with_idle,
                           GError **error);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

/*
 * A new array of Change: the most specific methods that grew, beyond chance, by more than this
 * percentage of all before. The JIT compiler is none, as its work differs from run to run.
 */
GArray *comparison_find_growth(const Comparison *comparison, double percent);

static inline double change_size(const Change *change)
{
    return change->after - change->before;
}

static inline bool change_may_be_chance(const Change *change)
{
    return ABS(change_size(change)) < change->margin;
}
