/*
 * A series is the events of one type with the same thread, stack, and class or state. Millions of
 * events make only thousands of series, so each is worked out once, and an event costs one look-up.
 */
#pragma once

#include "format/jfr/reading.h"
#include "format/jfr/stacks.h"

/* An event type that gives samples. */
typedef struct {
    Event event;
    JfrFieldName thread;
    JfrFieldName ending; /* a class or a state; FIELD_OTHER if it has neither */
} SampleType;

typedef struct {
    Profile *profile; /* NULL if its events are left out */
    Event event;
    bool lacks_times;
    StoredSample sum; /* of those that the profile does not have yet */
} Series;

typedef struct {
    Reading *reading;
    Chunk *chunk;
    StackReader stack_reader;
    Cache series[TYPE_COUNT];
    size_t series_count;
    Cache targets, stacks, marks; /* the parts that many series have in common */
    KeyMap profiles_known;        /* a set of those whose figures this chunk has added to */
} SeriesTable;

void series_table_init(SeriesTable *table, Reading *reading, Chunk *chunk);
void series_table_clear(SeriesTable *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SeriesTable, series_table_clear)

static inline MapKey series_key(const SampleType *type, const Record *event)
{
    const uint64_t *values = event->values;
    return (MapKey){values[FIELD_STACK_TRACE], values[type->thread],
                    type->ending ? values[type->ending] : 0};
}

Series *series_add(SeriesTable *table, const SampleType *type, const Record *event, GError **error);

/* It lasts until the next call. NULL on failure. */
static inline Series *series_of(SeriesTable *table, const SampleType *type, const Record *event,
                                GError **error)
{
    return cache_find(&table->series[event->type->name], series_key(type, event))
               ?: series_add(table, type, event, error);
}
