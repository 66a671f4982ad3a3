#include "profile/measure.h"

#include <glib.h>

const EventTraits EVENTS[] = {
    [EVENT_CPU] = {"cpu", UNIT_SAMPLES},        [EVENT_WALL] = {"wall", UNIT_MICROSECONDS},
    [EVENT_LOCK] = {"lock", UNIT_MICROSECONDS}, [EVENT_ALLOC] = {"alloc", UNIT_BYTES},
    [EVENT_RSS] = {"rss", UNIT_BYTES},          [EVENT_HOLDER] = {"holder", UNIT_MICROSECONDS},
};

const char *const UNIT_NAMES[] = {
    [UNIT_SAMPLES] = "samples",
    [UNIT_MICROSECONDS] = "microseconds",
    [UNIT_BYTES] = "bytes",
};

Event event_named(const char *name)
{
    Event event = 0;
    while (event < EVENT_COUNT && g_strcmp0(name, EVENTS[event].name) != 0)
        event++;
    return event;
}

Unit unit_named(const char *name)
{
    Unit unit = 0;
    while (unit < UNIT_COUNT && g_strcmp0(name, UNIT_NAMES[unit]) != 0)
        unit++;
    return unit;
}

EventSet event_set_complete(EventSet events)
{
    EventSet locks = EVENT_BIT(EVENT_LOCK) | EVENT_BIT(EVENT_HOLDER);
    return events & (EVENT_BIT(EVENT_WALL) | locks) ? events | locks : events;
}

char *event_set_format(EventSet events)
{
    GString *list = g_string_new(NULL);
    for (Event event = 0; event < EVENT_COUNT; event++) {
        if (events & EVENT_BIT(event))
            g_string_append_printf(list, "%s%s", list->len ? ", " : "", EVENTS[event].name);
    }
    return g_string_free(list, false);
}
