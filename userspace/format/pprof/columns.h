/* Which of a pprof file's values belong to which event, and how they become counts and weights. */
#pragma once

#include "base/rounding.h"
#include "format/pprof/unpacked.h"

#define NO_COLUMN SIZE_MAX

typedef struct {
    size_t count, weight; /* indexes into a sample's values, or NO_COLUMN */
    uint64_t factor;      /* turns the weight into nanoseconds, if it is a time */
    Rounding rounding;    /* turns that into `unit` */
    Unit unit;
} EventColumns;

typedef struct {
    EventSet events;
    EventColumns of[EVENT_COUNT];
    unsigned frequency_hz; /* of the CPU; 0 if it is not known */
} Columns;

typedef struct {
    uint64_t count, weight;
} Amount;

/* Fails if the file has no event that is known here. */
bool columns_choose(Unpacked *file, bool is_ours, Columns *columns, GError **error);

/* The count is 0 only if the sample has nothing of this event. */
bool columns_read(EventColumns *columns, const Pprof__Sample *sample, Amount *amount,
                  GError **error);
