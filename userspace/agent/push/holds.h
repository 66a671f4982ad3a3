/* The series whose last request failed. Each pauses by itself, so that it holds up no other. */
#pragma once

#include "format/wire/format.h"

typedef struct {
    unsigned failures; /* in a row */
    uint64_t until_ns; /* before which it is not tried again for a window */
} Hold;

typedef GHashTable Holds;

Holds *holds_new(void);
void holds_free(Holds *holds);

/* All zero for a series that has not failed. */
Hold holds_find(Holds *holds, SeriesKey series);

void holds_add_failure(Holds *holds, SeriesKey series, uint64_t now_ns);
void holds_lift(Holds *holds, SeriesKey series);

/* Forgets the series that nothing has been sent of for long, such as those of ended containers. */
void holds_age(Holds *holds, uint64_t now_ns);
