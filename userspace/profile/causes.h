/* The answer: the few methods that carry most of an event, callees included. */
#pragma once

#include "profile/attribution.h"

typedef struct {
    char *name;
    MethodKind kind;
    uint64_t total;  /* with all callees */
    uint64_t weight; /* to show: `total`, or its own part if other causes have most of that */
    char *mostly;    /* the call or ending that has over half of `weight`, or NULL */
} Cause;

typedef struct {
    GArray *causes;  /* of Cause, the heaviest first */
    uint64_t weight; /* of all stacks */
} Answer;

/* The profiles are of one event and one recording. */
Answer answer_find(const Profile *const *profiles, size_t count, bool with_idle);
void answer_clear(Answer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Answer, answer_clear)

/*
 * A new array that borrows at most `most` of the causes. The application's heaviest is always
 * among them, unless there is room only for one.
 */
GPtrArray *answer_pick(const Answer *answer, guint most);
