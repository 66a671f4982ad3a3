/* What a profile measures: an event, and the unit in which its samples are weighed. */
#pragma once

#include <stdbool.h>

#define MICROSECOND_NS 1000

typedef enum {
    EVENT_CPU,
    EVENT_WALL,
    EVENT_LOCK,
    EVENT_ALLOC,
    EVENT_RSS,
    EVENT_HOLDER, /* the time of EVENT_LOCK again, on the stacks of those who held the locks */
    EVENT_COUNT,
} Event;

typedef enum {
    UNIT_SAMPLES,      /* each weighs 1 */
    UNIT_MICROSECONDS, /* in nanoseconds, 1,000 threads would reach 2^53 in 2.5 hours */
    UNIT_BYTES,
    UNIT_COUNT,
} Unit;

/* The unit is the event's own, or UNIT_SAMPLES for a file that only counts. */
typedef struct {
    Event event;
    Unit unit;
} Measure;

typedef struct {
    const char *name; /* in --event, file names and summary.json */
    Unit unit;
} EventTraits;

extern const EventTraits EVENTS[EVENT_COUNT];
extern const char *const UNIT_NAMES[UNIT_COUNT];

/* A bit for each Event. */
typedef unsigned EventSet;
#define EVENT_BIT(event) (1U << (event))
#define ALL_EVENTS (EVENT_BIT(EVENT_COUNT) - 1)

/* These return EVENT_COUNT and UNIT_COUNT for any other name, and for NULL. */
Event event_named(const char *name);
Unit unit_named(const char *name);

/* With those that are filed with them: wall brings the locks, and locks bring their holders. */
EventSet event_set_complete(EventSet events);

/* A new string, such as "cpu, wall". */
char *event_set_format(EventSet events);

static inline Measure measure_of(Event event)
{
    return (Measure){event, EVENTS[event].unit};
}
