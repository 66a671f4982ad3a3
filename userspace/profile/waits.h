/*
 * Where threads spend their time, in the events of waiting. A stack's last function says little
 * there: nearly all end in the scheduler, below Unsafe.park or a socket's read. So a stack counts
 * for its site, the nearest frame that tells what the program was doing: its topmost of the
 * highest Origin, where a library is as good as the application.
 */
#pragma once

#include "profile/state.h"

/* The start of the stack that ends in its site; EMPTY_STACK if it has none. */
StackId stack_up_to_site(const Profile *profile, StackId stack);
/* NULL if the stack has none. */
const Frame *site_of_stack(const Profile *profile, StackId stack);

static inline bool event_has_sites(Event event)
{
    return event == EVENT_WALL || event == EVENT_LOCK || event == EVENT_HOLDER;
}

/* The state that it ends in, or STATE_COUNT. */
State state_of_stack(const Profile *profile, StackId stack);

/* The stacks that have one ending and one site. Its strings are the recording's. */
typedef struct {
    const char *ending; /* such as `[sleep]` or `[lock shop.Ledger]` */
    const char *site;   /* NULL if there is none, or if the state is not the site's doing */
    const char *suffix; /* frame_suffix() of the site */
    State state;
    uint64_t weight;
} Wait;

/* A new array of Wait, the heaviest first. `weights` is by StackId. */
GArray *waits_rank(const Profile *profile, GHashTable *weights);

/* A new string, as text outputs name the site, or NULL. */
char *wait_format_site(const Wait *wait);
